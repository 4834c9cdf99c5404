"""Reading a synthetic daily table of 1.5 million rows, against pandas alone and against another checkout.

python -m benchmarks.tables [FOLDER OF ANOTHER CHECKOUT]
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from .timing import header, row

ROOT = Path(__file__).parents[1]
COUNTIES = 199
DRIVERS = 14
REPEATS = 3
# Run in a process of its own, so that its peak memory is the reading's alone.
MEASURE = """
import resource, sys, time
import pandas
from fairspace.io.yieldtables import read_drivers
from fairspace.progress import Progress
path = sys.argv[1]
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
began = time.perf_counter()
began_cpu = time.process_time()
{call}
print(time.perf_counter() - began, time.process_time() - began_cpu)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024)
"""
READ_DRIVERS = "read_drivers(path, 'fips', [], Progress())"


def write_daily(path: Path, dated: bool, digits: int) -> None:
    days = pd.date_range("2000-01-01", "2020-12-31")
    keys = {"date": days} if dated else {"year": days.year, "day": days.day_of_year}
    values = np.random.default_rng(0).gamma(2, 8, (DRIVERS, len(days)))
    table = pd.DataFrame(keys | {f"driver_{number}": column for number, column in enumerate(values)})
    names, *lines = table.to_csv(index=False, float_format=f"%.{digits}g").splitlines()
    with path.open("w", encoding="utf-8") as file:
        file.write(f"fips,{names}\n")
        for county in range(COUNTIES):
            file.writelines(f"{17001 + 2 * county},{line}\n" for line in lines)


def measure(checkout: Path, call: str, path: Path) -> np.ndarray:
    """The least seconds, CPU seconds and megabytes of a few runs."""
    command = [sys.executable, "-c", MEASURE.format(call=call), str(path)]
    outputs = [subprocess.check_output(command, cwd=checkout, text=True) for _ in range(REPEATS)]
    return np.array([output.split() for output in outputs], float).min(axis=0)


def main() -> None:
    readers = {"FairSpace": (ROOT, READ_DRIVERS), "pandas.read_csv alone": (ROOT, "pandas.read_csv(path)")}
    readers |= {folder: (Path(folder), READ_DRIVERS) for folder in sys.argv[1:]}
    print(header("table", "reader", "seconds", "CPU seconds", "MB"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "daily.csv")
        for title, dated, digits in (("dates, 7 digits", True, 7), ("year and day, 16 digits", False, 16)):
            write_daily(path, dated=dated, digits=digits)
            for name, (checkout, call) in readers.items():
                seconds, cpu_seconds, megabytes = measure(checkout, call, path)
                print(
                    row(title, name, f"{seconds:.2f}", f"{cpu_seconds:.2f}", f"{megabytes:.0f}"), flush=True
                )


if __name__ == "__main__":
    main()
