"""Runs a few long jobs on this machine's cores, with their progress, and stops them when the run is cancelled."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeVar

from ..progress import Progress
from .workers import THREADS

Result = TypeVar("Result")
SECONDS_BETWEEN_REPORTS = 0.25


def side_by_side(jobs: Sequence[Callable[[Progress], Result]], progress: Progress) -> list[Result]:
    """Each job's result. A job can be stopped whenever it reports progress."""
    is_over = threading.Event()
    latest: list[dict[str, Any]] = [{"fraction": 0.0, "step": progress.step} for _ in jobs]

    def hear(number: int, event: dict[str, Any]) -> None:
        if is_over.is_set():
            raise CancelledError
        latest[number].update(event)

    # Libraries that silence warnings for a moment can leave the filters changed, if two threads do so at once.
    with warnings.catch_warnings(), ThreadPoolExecutor(THREADS) as pool:
        futures = [pool.submit(job, Progress(partial(hear, number))) for number, job in enumerate(jobs)]
        try:
            while not all(future.done() for future in futures):
                finished, _ = wait(futures, SECONDS_BETWEEN_REPORTS, return_when=FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                _report(latest, progress)
            return [future.result() for future in futures]
        finally:
            is_over.set()
            for future in futures:
                future.cancel()


def _report(latest: list[dict[str, Any]], progress: Progress) -> None:
    """The mean of the jobs' fractions, under the step of the first that is still running."""
    step = next((one["step"] for one in latest if one["fraction"] < 1), "")
    progress.part(0, 1, step).reach(sum(one["fraction"] for one in latest) / len(latest))
