"""`predict` and `audit` on a local Dask cluster, against this machine's threads."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from distributed import LocalCluster

from fairspace import api

from .interfaces import single_date
from .timing import header, row, timed_job

COMMANDS = ("predict", "audit")


def cluster(folder: Path) -> Iterator[str]:
    """Each worker has one thread, and has done the job once before, as on a cluster that stays up."""
    jobs = single_date(4096, folder)
    api.train(**jobs["train"], epochs=1)

    def seconds(**options: str) -> list[str]:
        return [f"{timed_job(command, jobs[command] | options)[0]:.1f} s" for command in COMMANDS]

    yield header("synthetic scene of 4096 x 4096", *COMMANDS)
    yield row("no cluster", *seconds())
    for workers in (1, 2):
        with LocalCluster(n_workers=workers, threads_per_worker=1, dashboard_address=None) as local:
            seconds(scheduler=local.scheduler_address)
            yield row(f"{workers} worker(s)", *seconds(scheduler=local.scheduler_address))
