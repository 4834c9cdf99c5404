"""Every kind of model that a model file can hold."""

from __future__ import annotations

from .interface import Model
from .network import Network

KINDS: dict[str, type[Model]] = {model.kind: model for model in (Network,)}
