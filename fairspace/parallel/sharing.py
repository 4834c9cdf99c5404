"""Shares the machine with other programs.

Between two operations, OpenMP's threads spin on their cores for up to 200 ms. Beside other work they spend their turns
on that, while the thread that they wait for gets none, and a job takes ten times as long. A short spin costs an idle
machine nothing. The number of threads is left alone, since results depend on it in their last digits.
"""

from __future__ import annotations

import ctypes
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path

# GNU's runtime, in torch for Linux, counts turns of a loop. Intel's, for Windows, and LLVM's, for macOS, count
# milliseconds. Microsoft's, in scikit-learn for Windows, knows only the policy, which the others' variables override.
SHORT_SPINS = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "1", "OMP_WAIT_POLICY": "PASSIVE"}
INTEL_RUNTIME = "libiomp5md.dll"
SECONDS_BETWEEN_LOOKS = 0.5
BUSY_CORES = 0.6
TICKS_PER_SECOND = 100


@cache
def shorten_spins() -> bool:
    """Sets the variables, unless the user has set any. True if torch was loaded too early to read them."""
    if SHORT_SPINS.keys() & os.environ.keys():
        return False
    os.environ.update(SHORT_SPINS)
    return "torch" in sys.modules


def short_spins() -> AbstractContextManager[None]:
    """The same for the length of a run, in a program that imported torch first."""
    runtime = torchs_runtime() if shorten_spins() else None
    if runtime is None:
        return nullcontext()
    return _short_block_time(runtime) if hasattr(runtime, "kmp_set_blocktime") else _throttled(runtime)


def torchs_runtime() -> ctypes.CDLL | None:
    # Elsewhere than on Windows, a look-up in a library goes on into those that it links to.
    library = INTEL_RUNTIME if sys.platform == "win32" else sys.modules["torch"]._C.__file__
    try:
        runtime = ctypes.CDLL(library)
    except OSError:
        return None
    is_gnus = sys.platform == "linux" and hasattr(runtime, "GOMP_parallel")
    return runtime if is_gnus or hasattr(runtime, "kmp_set_blocktime") else None


@contextmanager
def _short_block_time(runtime: ctypes.CDLL) -> Iterator[None]:
    before = runtime.kmp_get_blocktime()
    runtime.kmp_set_blocktime(min(before, int(SHORT_SPINS["KMP_BLOCKTIME"])))
    try:
        yield
    finally:
        runtime.kmp_set_blocktime(before)


@contextmanager
def _throttled(runtime: ctypes.CDLL) -> Iterator[None]:
    """GNU's runtime has no call for this, but hardly spins while it has more threads than cores. So park some.

    That would cost an idle machine a third of its speed, so it waits until other programs are at work.
    """
    is_over = threading.Event()

    def park_when_busy() -> None:
        before = seconds_used_by_others()
        while not is_over.wait(SECONDS_BETWEEN_LOOKS):
            now = seconds_used_by_others()
            if now - before > BUSY_CORES * SECONDS_BETWEEN_LOOKS:
                harmless = ctypes.cast(runtime.omp_get_thread_num, ctypes.c_void_p)
                runtime.GOMP_parallel(harmless, None, runtime.omp_get_num_procs() + 1, 0)
                is_over.wait()
            before = now

    thread = threading.Thread(target=park_when_busy, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


def seconds_used_by_others() -> float:
    """The CPU time of all other processes since Linux started."""
    _, user, nice, system, *_ = Path("/proc/stat").read_bytes().split(maxsplit=4)
    return (int(user) + int(nice) + int(system)) / TICKS_PER_SECOND - time.process_time()
