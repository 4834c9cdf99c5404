"""What a reader chose or left out, for the log of the run in progress."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from .progress import Progress

_current: ContextVar[Progress | None] = ContextVar("progress", default=None)


def note(message: str) -> None:
    """Says the message once, however often a run reads the same file."""
    progress = _current.get()
    if progress and message not in progress.messages:
        progress.say(message)


@contextmanager
def notes_to(progress: Progress) -> Iterator[None]:
    token = _current.set(progress)
    try:
        yield
    finally:
        _current.reset(token)
