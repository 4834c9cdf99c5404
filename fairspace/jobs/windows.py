"""Runs a function over windows on every core, keeping few results in memory."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from rasterio.windows import Window

from ..progress import Progress

Result = TypeVar("Result")
# Each worker holds about 100 MB.
WORKERS = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 8)


def map_windows(
    work: Callable[[Window], Result], windows: Sequence[Window], progress: Progress
) -> Iterator[tuple[Window, Result]]:
    """Each window with its result, in order."""
    with ThreadPoolExecutor(WORKERS) as pool:
        yield from progress.track(zip(windows, _ahead(pool, work, windows, 2 * WORKERS)), len(windows))


def _ahead(
    executor: Executor, work: Callable[[Window], Result], windows: Sequence[Window], depth: int
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    try:
        for window in windows:
            pending.append(executor.submit(work, window))
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
