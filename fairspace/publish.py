"""Puts finished files in place, all or none, so that a failed run leaves earlier outputs whole."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError, OutputError

# Left beside a replaced file, these would describe, or be replayed into, the new one.
SIDECARS = (".aux.xml", ".ovr", "-wal", "-shm")


@contextmanager
def staged(folder: Path, obsolete: Iterable[str] = ()) -> Iterator[Path]:
    """An empty folder whose files move into `folder` if the block succeeds.

    `obsolete` names files that an earlier run may have left, and that must not outlive its results.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fairspace-", dir=folder) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            old.mkdir()
            yield new
            _swap(new, folder, old, obsolete)
    except OSError as error:
        raise OutputError(
            f"Cannot write to {folder}: {error.strerror or error}. Check that the folder is writable, that "
            "the disk has room, and that no other program holds the outputs open."
        ) from error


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
