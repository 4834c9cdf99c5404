"""Who is writing: the command under way, and the files that it reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property

from .dependencies import Dependencies


@dataclass(frozen=True)
class Publisher:
    """`named` means that the user named each output file, as in Processing, where others name a folder."""

    command: str = ""
    inputs: tuple[str, ...] = ()
    named: bool = False

    @cached_property
    def dependencies(self) -> Dependencies:
        return Dependencies(self.inputs)


_CURRENT: ContextVar[Publisher] = ContextVar("publisher")


@contextmanager
def publishing(command: str, inputs: Iterable[str], named: bool = False) -> Iterator[None]:
    """Within this block, files are published as the work of `command`, and `inputs` are protected."""
    token = _CURRENT.set(Publisher(command=command, inputs=tuple(inputs), named=named))
    try:
        yield
    finally:
        _CURRENT.reset(token)


def current_publisher() -> Publisher:
    return _CURRENT.get(Publisher())
