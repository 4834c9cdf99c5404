"""Chooses where torch runs."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np
import torch

from ..errors import EngineError
from ..progress import Progress

CPU = torch.device("cpu")
_MPS_LOCK = threading.RLock()


def choose_device(name: str = "auto") -> torch.device:
    """CUDA, then MPS, then the CPU; or the one asked for."""
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, present in available.items() if present)
    if not available[name]:
        build = "has no CUDA support" if name == "cuda" and not torch.version.cuda else "finds no such GPU"
        raise EngineError(
            f"The device {name} was asked for, but torch {torch.__version__} {build}. Choose the device auto or "
            "cpu, or set up the engine again on a machine with that GPU."
        )
    if name == "cuda":
        # So that an LSTM gives what it gives on the CPU, and the same each time.
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.deterministic = True
    return torch.device(name)


def announced_device(name: str, progress: Progress) -> torch.device:
    device = choose_device(name)
    progress.say(f"Device: {describe_device(device)}")
    return device


def turn_on(device: torch.device) -> AbstractContextManager[object]:
    """For all of a thread's work on the device, since MPS crashes if two threads call it at once."""
    return _MPS_LOCK if device.type == "mps" else nullcontext()


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"cuda ({torch.cuda.get_device_name(device)})"
    return f"cpu ({torch.get_num_threads()} threads)" if device.type == "cpu" else "mps (Apple GPU)"


def preparing_device(device: torch.device) -> torch.device:
    """Where inputs are made and epochs drawn. MPS lacks the float64 for that, and takes one thread at a time."""
    return device if device.type == "cuda" else CPU


def feed(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """The array on the device. A GPU copies from pinned memory while the host goes on."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def resident(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """The tensor on the device or, where that is short of memory, left on the host to be streamed."""
    try:
        if device.type == "cuda" and 2 * tensor.nbytes > torch.cuda.mem_get_info(device)[0]:
            return tensor
        return tensor.to(device)
    except RuntimeError as error:
        # MPS raises a plain RuntimeError where CUDA raises its subclass OutOfMemoryError.
        if "out of memory" not in str(error):
            raise
        return tensor


@contextmanager
def one_thread_each() -> Iterator[None]:
    """For work that is shared among threads already, or too small to share."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
