"""Replays a training step as a CUDA graph, since a small network is bound by launches and not by arithmetic."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor

# The first steps set up libraries' handles and workspaces, which cannot be done while capturing.
WARM_UP_STEPS = 3


class Captured:
    """Runs one step again and again, on tensors of fixed shapes that hold all that changes between calls.

    It keeps no reference to the step. In a cycle with the step's owner, its graph would be freed whenever the
    garbage collector next ran, and freeing a graph during another's capture breaks that capture.
    """

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.calls = 0
        self.buffers: list[Tensor] = []
        self.stream = torch.cuda.Stream()
        self.graph = torch.cuda.CUDAGraph()

    def __call__(self, step: Callable[..., None], *given: Tensor) -> None:
        if not self.buffers:
            self.buffers = [torch.empty(one.shape, dtype=one.dtype, device=self.device) for one in given]
        for buffer, one in zip(self.buffers, given):
            buffer.copy_(one, non_blocking=True)
        self.calls += 1
        if self.calls <= WARM_UP_STEPS:
            self._warm_up(step)
            return
        if self.calls == WARM_UP_STEPS + 1:
            # Capturing runs nothing, so this call's step is the first replay.
            with torch.cuda.graph(self.graph, stream=self.stream):
                step(*self.buffers)
        self.graph.replay()

    def _warm_up(self, step: Callable[..., None]) -> None:
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            step(*self.buffers)
        torch.cuda.current_stream().wait_stream(self.stream)
