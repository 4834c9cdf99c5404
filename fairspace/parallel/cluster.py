"""Takes the work on windows to a Dask cluster, whose workers read the rasters themselves."""

from __future__ import annotations

import ctypes
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from typing import Any
from uuid import uuid4

from .. import __version__
from ..errors import EngineError, FairSpaceError, InputError
from ..io.rasters import gdal_settings
from ..progress import Progress
from .workers import Submit, Workers

try:
    import distributed
    from distributed.protocol import deserialize_bytes, serialize_bytes
except ModuleNotFoundError as missing:
    raise EngineError(
        f'--scheduler needs Dask, which is optional. Install it: "{sys.executable}" -m pip install "dask[distributed]"'
    ) from missing

SECONDS_TO_CONNECT = 10
SECONDS_FOR_A_WORKER = 120
# From malloc.h, and the threshold that glibc reaches when it is left alone.
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
LARGEST_KEPT = 32 * 2**20


class Cluster(Workers):
    """A cluster's workers. If one dies, Dask gives its windows to the others."""

    def __init__(self, client: distributed.Client) -> None:
        self.client = client
        self.threads = client.nthreads()
        self.ahead = 4 * sum(self.threads.values())

    @contextmanager
    def doing(self, work: Callable[[Any], Any]) -> Iterator[Submit]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # As a task's result the work travels once to each worker, and can be made again if they all die.
            packed = self.client.submit(bytes, serialize_bytes(work, serializers=["pickle"]), pure=False)
        executor = self.client.get_executor(pure=False)
        job = uuid4().int
        yield lambda window: executor.submit(_work_on, packed, job, window)


def _work_on(packed: bytes, job: int, window: Any) -> Any:
    try:
        with gdal_settings():
            return _unpack(packed, job)(window)
    except FairSpaceError as error:
        bare = type(error)(*error.args)
    # Without GDAL's error as its cause, which Dask cannot send back.
    raise bare


@lru_cache(maxsize=2)
def _unpack(packed: bytes, job: int) -> Any:
    """Once per worker and job: the same work may meet changed files in a later job."""
    _keep_freed_memory()
    return deserialize_bytes(packed)


def _keep_freed_memory() -> None:
    """Dask has glibc hand back every freed array, and faulting them in again takes longer than the work on them."""
    libc = ctypes.CDLL(None) if sys.platform == "linux" else None
    if libc is not None and hasattr(libc, "mallopt") and "MALLOC_TRIM_THRESHOLD_" in os.environ:
        libc.mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT)
        libc.mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_KEPT)


@contextmanager
def connect(address: str, progress: Progress) -> Iterator[Cluster]:
    try:
        client = distributed.Client(address.strip(), timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Give its address as tcp://host:8786."
        ) from error
    with client:
        _check_workers(client, address, progress)
        cluster = Cluster(client)
        progress.say(f"Cluster: {len(cluster.threads)} worker(s), {sum(cluster.threads.values())} thread(s).")
        try:
            yield cluster
        except distributed.KilledWorker as error:
            raise EngineError(
                f"Workers of {address} died again and again on one window. Give each thread 1 GB of memory."
            ) from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise EngineError(
                f"Lost the Dask scheduler at {address}. Start it, and run this again."
            ) from error


def _check_workers(client: distributed.Client, address: str, progress: Progress) -> None:
    if not client.nthreads():
        progress.say(f"Waiting for a worker to join {address}.")
    try:
        client.wait_for_workers(1, SECONDS_FOR_A_WORKER)
    except (TimeoutError, distributed.TimeoutError) as error:
        raise EngineError(
            f"The Dask scheduler at {address} has no workers. Start one: dask worker {address}"
        ) from error
    # A lambda travels whole, so it runs where FairSpace is missing too.
    versions = client.run(lambda: import_module("fairspace").__version__, on_error="return")
    for worker, version in versions.items():
        if version != __version__:
            found = f"FairSpace {version}" if isinstance(version, str) else "no FairSpace"
            raise EngineError(
                f"The worker {worker} has {found}. Install FairSpace {__version__} on every worker."
            )
