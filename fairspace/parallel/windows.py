"""Runs a function over windows, on every core or on a cluster, keeping few results in memory."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module
from typing import Any, TypeVar

from rasterio.windows import Window

from ..progress import Progress

Result = TypeVar("Result")
Submit = Callable[[Window], "Future[Any]"]
# Each thread holds about 100 MB.
THREADS = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 8)


class Workers:
    """This machine's cores."""

    ahead = 2 * THREADS  # How many windows may be in hand at once.

    @contextmanager
    def doing(self, work: Callable[[Window], Any]) -> Iterator[Submit]:
        with ThreadPoolExecutor(THREADS) as pool:
            yield lambda window: pool.submit(work, window)


HERE = Workers()


def open_workers(scheduler: str | None, progress: Progress) -> AbstractContextManager[Workers]:
    # Imported late, since Dask is optional and slow to load.
    return (
        import_module(".cluster", __package__).connect(scheduler, progress)
        if scheduler
        else nullcontext(HERE)
    )


def map_windows(
    work: Callable[[Window], Result], windows: Sequence[Window], progress: Progress, workers: Workers = HERE
) -> Iterator[tuple[Window, Result]]:
    """Each window with its result, in order."""
    with workers.doing(work) as submit:
        yield from progress.track(zip(windows, _ahead(submit, windows, workers.ahead)), len(windows))


def _ahead(submit: Submit, windows: Sequence[Window], depth: int) -> Iterator[Any]:
    pending: deque[Future[Any]] = deque()
    try:
        for window in windows:
            pending.append(submit(window))
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
