"""File locks, which end with their process however that dies."""

from __future__ import annotations

import hashlib
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

POLL_SECONDS = 0.01
SECONDS_FOR_A_TURN = 600

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def locked(path: Path, wait_seconds: float = 0) -> Iterator[None]:
    """Raises an OSError if another holds the lock for longer than that."""
    deadline = time.monotonic() + wait_seconds
    with path.open("ab") as file:
        while True:
            try:
                _take(file.fileno())
                break
            except (BlockingIOError, PermissionError):
                if time.monotonic() >= deadline:
                    raise
                time.sleep(POLL_SECONDS)
        yield


def turn_at(folder: Path) -> AbstractContextManager[None]:
    """Two runs into one folder take turns, so that their files never mix."""
    key = hashlib.sha256(os.fsencode(f"{Path.home()} {folder.resolve()}")).hexdigest()[:16]
    return locked(Path(tempfile.gettempdir(), f"fairspace-{key}.lock"), SECONDS_FOR_A_TURN)


def is_held_open(path: Path) -> bool:
    """Windows refuses to rename a file that a program has open, even to its own name."""
    if sys.platform != "win32":
        return False
    try:
        path.rename(path)
    except PermissionError:
        return True
    return False
