"""Clocks, and tables in Markdown."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from fairspace.options import COMMANDS

FAIRSPACE = (sys.executable, "-m", "fairspace")
# The child starts from a small process of its own, or it would inherit this one's peak memory.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def timed_command(*arguments: Any) -> tuple[float, float]:
    """Seconds, and peak memory in GB."""
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *map(str, arguments)], capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - began, int(done.stdout) / 2**20


def timed_job(command: str, options: dict[str, Any]) -> tuple[float, float]:
    """The same for one of FairSpace's commands."""
    return timed_command(*FAIRSPACE, command, *COMMANDS[command](**options).arguments())


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def header(*cells: str) -> str:
    return f"{row(*cells)}\n{'|---' * len(cells)}|"
