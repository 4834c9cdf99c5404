"""Every kind of model that a model file can hold."""

from __future__ import annotations

from .blend import Blend
from .interface import Model
from .kernel import Kernel
from .linear import Linear
from .network import Network
from .regional import RegionalShares
from .trees import Trees

_MODELS: tuple[type[Model], ...] = (Network, Trees, Linear, Kernel, RegionalShares, Blend)
KINDS = {model.kind: model for model in _MODELS}
