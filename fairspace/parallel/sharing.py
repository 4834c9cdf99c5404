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
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

# GNU's runtime, in torch for Linux, counts turns of a loop. Intel's, for Windows, and LLVM's, for macOS, count
# milliseconds. Microsoft's, in scikit-learn for Windows, knows only the policy, which the others' variables override.
SHORT_SPINS = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "1", "OMP_WAIT_POLICY": "PASSIVE"}
INTEL_RUNTIME = "libiomp5md.dll"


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
    return runtime if hasattr(runtime, "kmp_set_blocktime") or hasattr(runtime, "GOMP_parallel") else None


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
    """GNU's runtime has no call for this, but spins briefly while it has more threads than cores. So park some."""
    is_parked = threading.Event()
    is_over = threading.Event()

    def park() -> None:
        harmless = ctypes.cast(runtime.omp_get_thread_num, ctypes.c_void_p)
        runtime.GOMP_parallel(harmless, None, runtime.omp_get_num_procs() + 1, 0)
        is_parked.set()
        is_over.wait()

    thread = threading.Thread(target=park, daemon=True)
    thread.start()
    is_parked.wait()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
