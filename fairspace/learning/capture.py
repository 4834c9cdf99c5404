"""Replays a training step as a CUDA graph, since a small network is bound by launches and not by arithmetic."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor

# The first steps set up libraries' handles and workspaces, which cannot be done while capturing.
WARM_UP_STEPS = 3


class Captured:
    """Calls `step` on tensors of fixed shapes. It must take from them all that changes between calls."""

    def __init__(self, step: Callable[..., None], device: torch.device) -> None:
        self.step, self.device, self.calls = step, device, 0
        self.buffers: list[Tensor] = []
        self.stream, self.graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

    def __call__(self, *given: Tensor) -> None:
        self.buffers = self.buffers or [
            torch.empty(one.shape, dtype=one.dtype, device=self.device) for one in given
        ]
        for buffer, one in zip(self.buffers, given):
            buffer.copy_(one, non_blocking=True)
        self.calls += 1
        if self.calls <= WARM_UP_STEPS:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                self.step(*self.buffers)
            torch.cuda.current_stream().wait_stream(self.stream)
            return
        if self.calls == WARM_UP_STEPS + 1:
            # Capturing runs nothing, so this call's step is the first replay.
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.step(*self.buffers)
        self.graph.replay()
