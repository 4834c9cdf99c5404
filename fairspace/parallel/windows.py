"""Runs a function over windows, on every core or on a cluster, keeping few results in memory."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Any, TypeVar

from ..progress import Progress
from .workers import HERE, Submit, Workers

Piece = TypeVar("Piece")  # A window, or a small record that names one.
Result = TypeVar("Result")


def open_workers(scheduler: str | None, progress: Progress) -> AbstractContextManager[Workers]:
    if not scheduler:
        return nullcontext(HERE)
    # Imported late, since Dask is optional and slow to load.
    cluster = import_module(".cluster", __package__)
    return cluster.connect(scheduler, progress)


def map_windows(
    work: Callable[[Piece], Result], windows: Sequence[Piece], progress: Progress, workers: Workers = HERE
) -> Iterator[tuple[Piece, Result]]:
    """Each window with its result, in order."""
    with workers.doing(work) as submit:
        results = _in_order(submit, windows, ahead=workers.ahead)
        yield from progress.track(zip(windows, results), len(windows))


def _in_order(submit: Submit, windows: Sequence[Any], ahead: int) -> Iterator[Any]:
    pending: deque[Future[Any]] = deque()
    try:
        for window in windows:
            pending.append(submit(window))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
