"""The optimizer, and the schedule of its rate."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

WARM_UP = 0.05
WEIGHT_DECAY = 0.15
BETAS = (0.9, 0.99)


@dataclass(frozen=True)
class Schedule:
    """The rate rises over the first 5% of the epochs, then falls in a straight line to 0."""

    epochs: int
    learning_rate: float
    batch_size: int | None = None
    input_noise: float = 0.0
    bfloat16: bool = False
    captured: bool = False  # Whether steps are replayed as a CUDA graph.

    def rate(self, epoch: np.ndarray) -> np.ndarray:
        done = epoch / self.epochs
        return self.learning_rate * np.minimum(done / WARM_UP, 1) * (1 - done)


class AdamW:
    """torch's fused update, without its optimizer class, which takes a second to import and a tenth of each step."""

    def __init__(self, parameters: list[nn.Parameter]) -> None:
        self.parameters = parameters
        self.means = [torch.zeros_like(one) for one in parameters]
        self.squares = [torch.zeros_like(one) for one in parameters]
        self.counts = [one.new_zeros(()) for one in parameters]

    @torch.no_grad()
    def step(self, gradients: list[Tensor | None], rate: float | Tensor, climb: bool) -> None:
        used = {index: found.contiguous() for index, found in enumerate(gradients) if found is not None}
        adamw(
            params=[self.parameters[index] for index in used],
            grads=list(used.values()),
            exp_avgs=[self.means[index] for index in used],
            exp_avg_sqs=[self.squares[index] for index in used],
            max_exp_avg_sqs=[],
            state_steps=[self.counts[index] for index in used],
            fused=True,
            amsgrad=False,
            beta1=BETAS[0],
            beta2=BETAS[1],
            lr=rate,
            weight_decay=WEIGHT_DECAY,
            eps=1e-8,
            maximize=climb,
        )
