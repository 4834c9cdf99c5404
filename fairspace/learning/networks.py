"""The networks: an MLP, and the LSTM with attention of He et al., Eq. 18.10 to 18.12."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

# Pieces whose activations stay in the CPU's cache run several times faster than one large piece.
CPU_PIECE, GPU_PIECE = 2048, 2**17


@dataclass(frozen=True)
class Inputs:
    """Rows of [neighbourhood | core | location], so that any network's inputs are one run of columns."""

    values: Tensor
    core_start: int = 0

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Tensor | slice) -> Inputs:
        return Inputs(self.values[rows], self.core_start)

    def columns(self, shape: Architecture) -> Tensor:
        return self.values[:, self.core_start - shape.context : self.core_start + shape.core + shape.position]


@dataclass(frozen=True)
class Architecture:
    """All that is needed to rebuild a network."""

    core: int
    outputs: int
    width: int = 128
    depth: int = 2
    periods: int = 0  # If not 0, the core inputs are this many steps of a series, which an LSTM reads.
    context: int = 0
    position: int = 0
    period_outputs: int = 0  # Outputs of a head on the LSTM's state at every step, such as carbon fluxes.


class SeriesReader(nn.Module):
    """An LSTM whose hidden states are pooled by attention."""

    def __init__(self, features: int, units: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, units, batch_first=True)
        self.attention = nn.Linear(units, 1)

    def forward(self, series: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The embedding (Eq. 18.11), the hidden states, and the weight of each step (Eq. 18.10)."""
        hidden = self.lstm(series)[0]
        weights = self.attention(hidden).softmax(1)
        return (weights * hidden).sum(1), hidden, weights.squeeze(2)


class Network(nn.Module):
    """Dense layers over the inputs, or over the LSTM's embedding and the inputs beside it."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        units = max(shape.width // 2, 1)
        self.reader = SeriesReader(shape.core // shape.periods, units) if shape.periods else nn.Identity()
        entry = shape.context + (units if shape.periods else shape.core) + shape.position
        sizes = (entry, *[shape.width] * shape.depth)
        self.layers: Any = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(sizes))
        self.head = nn.Linear(sizes[-1], shape.outputs)
        self.step_head = nn.Linear(units, shape.period_outputs) if shape.period_outputs else nn.Identity()

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    def read_series(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shape = self.shape
        found: tuple[Tensor, Tensor, Tensor] = self.reader(
            inputs[:, shape.context : shape.context + shape.core].unflatten(1, (shape.periods, -1))
        )
        return found

    def embed(self, inputs: Tensor) -> Tensor:
        return self._dense(inputs, self.read_series(inputs)[0] if self.shape.periods else None)

    def embed_with_steps(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The embedding, and the outputs at every step."""
        pooled, hidden, _ = self.read_series(inputs)
        return self._dense(inputs, pooled), self.step_head(hidden)

    def _dense(self, inputs: Tensor, pooled: Tensor | None) -> Tensor:
        if pooled is not None:
            inputs = torch.cat(
                [inputs[:, : self.shape.context], pooled, inputs[:, self.shape.context + self.shape.core :]],
                1,
            )
        for layer in self.layers:
            inputs = layer(inputs).relu_()
        return inputs

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.embed(inputs))
        return outputs

    def pieces(self, rows: int) -> list[slice]:
        size = max(
            (CPU_PIECE if self.device.type == "cpu" else GPU_PIECE) // max(self.shape.periods // 8, 1), 64
        )
        return [slice(start, start + size) for start in range(0, rows, size)]

    @torch.no_grad()
    def infer(self, inputs: Inputs) -> Tensor:
        """The outputs for a piece of the inputs, wherever and however they are stored."""
        embedding = self.embed(inputs.columns(self.shape).to(self.device, torch.float32))
        # Outputs by samples, since the CPU is slow at products with few columns.
        return torch.addmm(self.head.bias[:, None], self.head.weight, embedding.T).T

    def widened(self, context: int = 0, position: int = 0) -> Network:
        """A copy that takes more inputs, and at first ignores them."""
        wider = Network(
            replace(self.shape, context=self.shape.context + context, position=self.shape.position + position)
        )
        state = self.state_dict()
        first = "layers.0.weight" if self.shape.depth else "head.weight"
        state[first] = nn.functional.pad(state[first], (context, position))
        wider.load_state_dict(state)
        return wider.to(self.device)
