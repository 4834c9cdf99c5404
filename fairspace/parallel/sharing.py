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
from contextlib import contextmanager, suppress
from pathlib import Path

# GNU's runtime, in torch for Linux, counts turns of a loop. Intel's, for Windows, and LLVM's, for macOS, count
# milliseconds, and offer their core to others as they spin.
SHORT_SPINS = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "1"}
USERS_CHOICE = "OMP_WAIT_POLICY"
INTEL_RUNTIME = "libiomp5md.dll"


def shorten_spins() -> None:
    """A runtime reads its variable once, as torch loads. The user's own settings stand."""
    if "torch" not in sys.modules and USERS_CHOICE not in os.environ:
        for name, value in SHORT_SPINS.items():
            os.environ.setdefault(name, value)


@contextmanager
def short_spins() -> Iterator[None]:
    """The same for the length of a run, in a program that loaded torch before `shorten_spins` could act."""
    runtime = _runtime_with_long_spins()
    if runtime is None:
        yield
    else:
        with _short_block_time(runtime) if hasattr(runtime, "kmp_set_blocktime") else _throttled(runtime):
            yield


def _runtime_with_long_spins() -> ctypes.CDLL | None:
    if "torch" not in sys.modules or USERS_CHOICE in os.environ or SHORT_SPINS.keys() <= os.environ.keys():
        return None
    torch = sys.modules["torch"]
    # Elsewhere than on Windows, a look-up in a library goes on into those that it links to.
    library = INTEL_RUNTIME if sys.platform == "win32" else str(Path(torch._C.__file__))
    with suppress(OSError):
        runtime = ctypes.CDLL(library)
        if hasattr(runtime, "kmp_set_blocktime") and "KMP_BLOCKTIME" not in os.environ:
            return runtime
        if not hasattr(runtime, "kmp_set_blocktime") and hasattr(runtime, "GOMP_parallel"):
            return None if "GOMP_SPINCOUNT" in os.environ else runtime
    return None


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
