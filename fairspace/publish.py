"""Puts finished files in place, all or none, so that a failed run leaves earlier outputs whole."""

from __future__ import annotations

import hashlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path

from .errors import InputError, OutputError

STAGING = ".fairspace-"
# Left beside a replaced file, these would describe, or be replayed into, the new one.
SIDECARS = (".aux.xml", ".ovr", "-wal", "-shm")


@contextmanager
def staged(folder: Path, obsolete: Iterable[str] = ()) -> Iterator[Path]:
    """An empty folder whose files move into `folder` if the block succeeds.

    `obsolete` names files that an earlier run may have left, and that must not outlive its results.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            with _turn_at(folder):
                _remove_abandoned(folder)
                scratch = Path(tempfile.mkdtemp(prefix=STAGING, dir=folder))
                stack.callback(_discard, scratch)
                stack.enter_context(_lock(scratch, 0))
            new, old = scratch / "new", scratch / "old"
            new.mkdir()
            old.mkdir()
            yield new
            with _turn_at(folder):
                _swap(new, folder, old, obsolete)
    except (OSError, sqlite3.Error) as error:
        raise OutputError(
            f"Cannot write to {folder}: {getattr(error, 'strerror', None) or error}. Check that the folder is writable, "
            "that the disk has room, and that no other program holds the outputs open."
        ) from error


@contextmanager
def _lock(folder: Path, wait: float) -> Iterator[None]:
    """SQLite's file lock works on every system, and ends with its process, however that dies."""
    with closing(sqlite3.connect(folder / "lock", timeout=wait, isolation_level=None)) as connection:
        connection.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
        yield


def _turn_at(folder: Path) -> AbstractContextManager[None]:
    """Two runs into one folder take turns, so that their files never mix."""
    key = hashlib.sha256(os.fsencode(f"{Path.home()} {folder.resolve()}")).hexdigest()[:16]
    place = Path(tempfile.gettempdir(), f"fairspace-{key}")
    place.mkdir(exist_ok=True)
    return _lock(place, 60)


def _discard(scratch: Path) -> None:
    with _turn_at(scratch.parent):
        shutil.rmtree(scratch, ignore_errors=True)


def _remove_abandoned(folder: Path) -> None:
    """What a killed run left half-written. A living run holds its own lock, and `old` may hold earlier outputs."""
    for scratch in folder.glob(f"{STAGING}*"):
        with suppress(sqlite3.Error, OSError):
            with _lock(scratch, 0):
                abandoned = not any(scratch.glob("old/*"))
            if abandoned:
                shutil.rmtree(scratch)


def _swap(new: Path, folder: Path, old: Path, obsolete: Iterable[str]) -> None:
    names = sorted(path.name for path in new.iterdir())
    replaced = {name + suffix for name in (*names, *obsolete) for suffix in ("", *SIDECARS)}
    moves = [(folder / name, old / name) for name in sorted(replaced) if (folder / name).is_file()]
    moves += [(new / name, folder / name) for name in names]
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise


def refuse_overwriting(inputs: Iterable[str], outputs: Iterable[Path]) -> None:
    targets = {path.resolve() for path in outputs}
    for source in inputs:
        if Path(source.partition("|")[0]).resolve() in targets:
            raise InputError(f"{source} is an input, and this run would replace it. Choose another output.")
