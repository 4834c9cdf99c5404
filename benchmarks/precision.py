"""What training in bfloat16 does to the North Dakota job's time and F1."""

from __future__ import annotations

import tempfile

from fairspace import api

from .datasets import north_dakota
from .timing import header, row, timed


def measure(precision: str) -> str:
    reports = []
    with tempfile.TemporaryDirectory() as folder:
        options = north_dakota("a") | {"precision": precision, "device": "cpu", "out": folder}
        seconds = timed(lambda: reports.append(api.train(**options)))
    return row(precision, f"{seconds:.1f}", f"{reports[0]['overall']:.4f}")


def main() -> None:
    print(header("precision", "seconds", "F1"))
    for precision in ("float32", "bfloat16") * 2:
        print(measure(precision), flush=True)


if __name__ == "__main__":
    main()
