"""What stages, cross-validation, mapping and the model file know of a model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import torch
from torch import Tensor

from ..inputs.rows import Inputs


@dataclass(frozen=True)
class Stored:
    """A model as data, with no pickle: JSON, tensors, and the models that it is made of."""

    settings: dict[str, Any] = field(default_factory=dict)
    tensors: dict[str, Tensor] = field(default_factory=dict)
    members: tuple[Model, ...] = ()


class Model(ABC):
    """Something fitted. A `Learner` makes one, and `kinds.KINDS` lists those that a model file can hold."""

    kind: ClassVar[str]

    @abstractmethod
    def infer(self, inputs: Inputs) -> Tensor:
        """Samples by outputs: each class's log-probability, up to a constant, or a number."""

    @property
    @abstractmethod
    def reads_context(self) -> bool: ...

    @property
    @abstractmethod
    def reads_position(self) -> bool: ...

    @abstractmethod
    def stored(self) -> Stored: ...

    @classmethod
    @abstractmethod
    def restore(cls, stored: Stored) -> Model: ...

    def on(self, device: torch.device) -> Model:
        """A copy that runs on the device, for the kinds that gain from one."""
        return self

    def toward(self, other: Model, share: float) -> Model:
        """The model so far along the way to `other`, from which this one was made, or the reverse."""
        raise NotImplementedError(f"A {self.kind} cannot be moved part of the way to another.")
