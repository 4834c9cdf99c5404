"""The hidden folder in which a run writes, so that a failed run leaves earlier outputs whole."""

from __future__ import annotations

import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..errors import OutputError
from .exchange import Exchange
from .ledger import LEDGER
from .locks import locked, turn_at
from .publisher import current_publisher

STAGING = ".fairspace-"
FINISHED = "finished"  # Marks a staging folder whose `old` holds only what was rightly replaced.


class ResultsSetAside(OutputError):
    """The work is done, but its files lie in another folder than the one asked for."""


@contextmanager
def staged(folder: Path, obsolete: Iterable[str] = ()) -> Iterator[Path]:
    """An empty folder whose files move into `folder` if the block succeeds.

    `obsolete` names files that an earlier run of this command may have left, and that must not outlive its results.
    """
    try:
        with _scratch_in(folder) as scratch:
            try:
                yield scratch / "new"
            except ResultsSetAside as error:
                # Another output of this run could not be placed. These are as finished as that one.
                raise ResultsSetAside(f"{error} More are in {_set_aside(scratch)}.") from error
            _publish(scratch, obsolete)
    except OSError as error:
        if isinstance(error, BrokenPipeError) or _concerns_another_place(error, folder):
            raise
        raise _cannot_write(folder, error) from error


def refuse_unwritable(folder: Path) -> None:
    """By trying, since on Windows and on network drives the permissions do not tell."""
    try:
        with _scratch_in(folder):
            pass
    except OSError as error:
        raise _cannot_write(folder, error) from error


def _cannot_write(folder: Path, error: OSError) -> OutputError:
    return OutputError(
        f"Cannot write to {folder}: {error.strerror or error}. Check that the folder is writable, and that "
        "the disk has room."
    )


def _publish(scratch: Path, obsolete: Iterable[str]) -> None:
    folder = scratch.parent
    try:
        with turn_at(folder):
            exchange = Exchange(
                folder=folder, new=scratch / "new", old=scratch / "old", publisher=current_publisher()
            )
            exchange.run(obsolete)
    except (OutputError, OSError) as error:
        cause = str(error) if isinstance(error, OutputError) else _failed_move(error, folder)
        raise ResultsSetAside(
            f"{cause} Nothing is lost: the new results are in {_set_aside(scratch)}."
        ) from error
    (scratch / FINISHED).touch()


def _failed_move(error: OSError, folder: Path) -> str:
    place = folder / Path(error.filename).name if error.filename else folder
    return f"Cannot replace {place}: {error.strerror or error}. Close any program that has it open."


def _set_aside(scratch: Path) -> Path:
    """Finished results go to a visible folder of their own."""
    name = "-".join(
        [current_publisher().command or "results", time.strftime("%Y%m%d-%H%M%S"), scratch.name[-4:]]
    )
    (scratch / "new" / LEDGER).unlink(missing_ok=True)
    return (scratch / "new").rename(scratch.parent / name)


def _concerns_another_place(error: OSError, folder: Path) -> bool:
    """An input that cannot be read is no fault of the output folder."""
    if not isinstance(error.filename, str):
        return False
    place = Path(error.filename).absolute()
    return not (place.is_relative_to(folder.absolute()) or folder.absolute().is_relative_to(place))


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    # Not mkdtemp: on Windows that gives a private ACL, which the results would keep when they move.
    scratch = folder / f"{STAGING}{secrets.token_hex(4)}"
    with ExitStack() as stack:
        with turn_at(folder):
            is_new_folder = not folder.exists()
            folder.mkdir(parents=True, exist_ok=True)
            _remove_abandoned(folder)
            (scratch / "new").mkdir(parents=True)
            stack.callback(_discard, scratch, with_folder=is_new_folder)
            (scratch / "old").mkdir()
            # Some cluster file systems have no locks. No run then takes another's folder for abandoned.
            with suppress(OSError):
                stack.enter_context(locked(scratch / "lock"))
        yield scratch


def _discard(scratch: Path, with_folder: bool) -> None:
    with turn_at(scratch.parent):
        if not _holds_earlier_outputs(scratch):
            shutil.rmtree(scratch, ignore_errors=True)
        if with_folder:
            with suppress(OSError):
                scratch.parent.rmdir()  # Only if the run left it empty.


def _remove_abandoned(folder: Path) -> None:
    """What a killed run left half-written. A living run holds its own lock."""
    for scratch in folder.glob(f"{STAGING}*"):
        with suppress(OSError):
            with locked(scratch / "lock"):
                is_spent = not _holds_earlier_outputs(scratch)
            if is_spent:
                shutil.rmtree(scratch)


def _holds_earlier_outputs(scratch: Path) -> bool:
    return any(scratch.glob("old/*")) and not (scratch / FINISHED).exists()
