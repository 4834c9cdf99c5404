"""Chooses where torch runs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ..errors import EngineError


def choose_device(name: str = "auto") -> torch.device:
    """CUDA, then MPS, then the CPU; or the one asked for."""
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(kind for kind, present in available.items() if present))
    if not available[name]:
        build = "has no CUDA support" if name == "cuda" and not torch.version.cuda else "finds no such GPU"
        raise EngineError(
            f"The device {name} was asked for, but torch {torch.__version__} {build}. Choose the device auto or "
            "cpu, or set up the engine again on a machine with that GPU."
        )
    return torch.device(name)


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"cuda ({torch.cuda.get_device_name(device)})"
    return f"cpu ({torch.get_num_threads()} threads)" if device.type == "cpu" else "mps (Apple GPU)"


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
