"""Whoever does the work on windows. A cluster takes the same part."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

Submit = Callable[[Any], "Future[Any]"]
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(CORES, 8)  # Each holds about 100 MB.


class Workers:
    """This machine's cores."""

    ahead = 2 * THREADS  # How many windows may be in hand at once.

    @contextmanager
    def doing(self, work: Callable[[Any], Any]) -> Iterator[Submit]:
        with ThreadPoolExecutor(THREADS) as pool:
            yield lambda window: pool.submit(work, window)


HERE = Workers()
