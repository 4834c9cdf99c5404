"""The networks: an MLP, and the LSTM with attention of He et al., Eq. 18.10 to 18.12."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any, cast

import torch
from torch import Tensor, nn

from ..inputs.rows import Inputs
from .interface import Model, Stored
from .products import HAS_WIDE_VECTORS, linear_by_units, wide_linear

# Pieces whose activations stay in the CPU's cache run several times faster than one large piece.
CPU_PIECE = 2000
# Activations at a time on a GPU. With an LSTM's gates and workspace they take under 1 GB.
GPU_ACTIVATIONS = 2**24
SMALLEST_PIECE = 64


@dataclass(frozen=True)
class Architecture:
    """All that is needed to rebuild a network."""

    core: int
    outputs: int
    width: int = 128
    depth: int = 2
    periods: int = 0  # If not 0, the core inputs are so many periods of a series, which an LSTM reads.
    context: int = 0
    position: int = 0
    period_outputs: int = 0  # Outputs of a head on the LSTM's state in every period, such as carbon fluxes.


class SeriesReader(nn.Module):
    """An LSTM whose hidden states are pooled by attention."""

    def __init__(self, features: int, units: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, units, batch_first=True)
        self.attention = nn.Linear(units, 1)

    def forward(self, series: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The embedding (Eq. 18.11), the hidden states, and the weight of each period (Eq. 18.10)."""
        # In training mode cuDNN keeps every gate for a backward pass, whether or not one will come.
        self.lstm.train(torch.is_grad_enabled())
        hidden, _ = self.lstm(series)
        weights = self.attention(hidden).softmax(1)
        return (weights * hidden).sum(1), hidden, weights.squeeze(2)


class Network(nn.Module, Model):
    """Dense layers over the inputs, or over the LSTM's embedding and the inputs beside it."""

    kind = "network"

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        units = max(shape.width // 2, 1)
        self.reader = SeriesReader(shape.core // shape.periods, units) if shape.periods else nn.Identity()
        core = units if shape.periods else shape.core
        sizes = [shape.context + core + shape.position] + [shape.width] * shape.depth
        self.layers: Any = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(sizes))
        self.head = nn.Linear(sizes[-1], shape.outputs)
        self.step_head = nn.Linear(units, shape.period_outputs) if shape.period_outputs else nn.Identity()

    @classmethod
    @torch.no_grad()
    def drawn(cls, shape: Architecture, generator: torch.Generator) -> Network:
        """With torch's usual first weights, but from a generator that no other thread draws on."""
        network = cls(shape)
        for module in network.modules():
            for parameter in module.parameters(recurse=False):
                fan = (
                    module.in_features if isinstance(module, nn.Linear) else cast(nn.LSTM, module).hidden_size
                )
                parameter.uniform_(-(fan**-0.5), fan**-0.5, generator=generator)
        return network

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    @property
    def reads_context(self) -> bool:
        return self.shape.context > 0

    @property
    def reads_position(self) -> bool:
        return self.shape.position > 0

    def columns_of(self, inputs: Inputs) -> Tensor:
        shape = self.shape
        return inputs.columns(context=shape.context, core=shape.core, position=shape.position)

    def read_series(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shape = self.shape
        series = inputs[:, shape.context : shape.context + shape.core].unflatten(1, (shape.periods, -1))
        found: tuple[Tensor, Tensor, Tensor] = self.reader(series)
        return found

    def embed(self, inputs: Tensor) -> Tensor:
        return self._dense(self._dense_inputs(inputs))

    def embed_with_periods(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The embedding, and the outputs in every period."""
        pooled, hidden, _ = self.read_series(inputs)
        return self._dense(self._beside(inputs, pooled)), self.step_head(hidden)

    def _dense_inputs(self, inputs: Tensor) -> Tensor:
        return self._beside(inputs, self.read_series(inputs)[0]) if self.shape.periods else inputs

    def _beside(self, inputs: Tensor, pooled: Tensor) -> Tensor:
        """The inputs with the LSTM's embedding in place of the series."""
        context = inputs[:, : self.shape.context]
        position = inputs[:, self.shape.context + self.shape.core :]
        return torch.cat([context, pooled, position], 1)

    def _dense(self, inputs: Tensor) -> Tensor:
        for layer in self.layers:
            inputs = layer(inputs).relu_()
        return inputs

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.embed(inputs))
        return outputs

    def pieces(self, rows: int) -> list[slice]:
        """Runs of rows that suit the device's cache or memory."""
        periods = max(self.shape.periods, 1)
        if self.device.type == "cpu":
            size = CPU_PIECE // max(periods // 8, 1)
        else:
            size = GPU_ACTIVATIONS // (self.shape.width * periods)
        size = max(size, SMALLEST_PIECE)
        return [slice(start, start + size) for start in range(0, rows, size)]

    @torch.no_grad()
    def infer(self, inputs: Inputs) -> Tensor:
        columns = self.columns_of(inputs)
        outputs = self.head.weight.new_empty(self.shape.outputs, len(inputs))
        for piece in self.pieces(len(inputs)):
            hidden = self._dense_inputs(columns[piece].to(self.device, torch.float32))
            is_wide = HAS_WIDE_VECTORS and hidden.is_cpu and len(hidden) == CPU_PIECE
            linear = wide_linear if is_wide else linear_by_units
            for layer in self.layers:
                hidden = linear(hidden, layer.weight, layer.bias).relu_()
            outputs[:, piece] = linear(hidden, self.head.weight, self.head.bias).T
        return outputs.T

    def widened(self, context: int = 0, position: int = 0) -> Network:
        """A copy that takes more inputs, and at first ignores them."""
        shape = replace(
            self.shape,
            context=self.shape.context + context,
            position=self.shape.position + position,
        )
        state = self.state_dict()
        first = "layers.0.weight" if shape.depth else "head.weight"
        state[first] = nn.functional.pad(state[first], (context, position))
        wider = Network(shape)
        wider.load_state_dict(state)
        return wider.to(self.device)

    def on(self, device: torch.device) -> Network:
        copy = deepcopy(self).to(device)
        if self.shape.periods:
            # A copy's weights lie apart in memory, and cuDNN would gather them at every call.
            cast(SeriesReader, copy.reader).lstm.flatten_parameters()
        return copy

    @torch.no_grad()
    def toward(self, other: Model, share: float) -> Network:
        between = self.on(self.device)
        for own, others in zip(between.parameters(), cast(Network, other).parameters()):
            own.lerp_(others, share)
        return between

    def stored(self) -> Stored:
        return Stored(settings=asdict(self.shape), tensors=self.state_dict())

    @classmethod
    def restore(cls, stored: Stored) -> Network:
        network = cls(Architecture(**stored.settings))
        network.load_state_dict(stored.tensors)
        return network
