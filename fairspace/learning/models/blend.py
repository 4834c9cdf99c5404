"""Several models as one: a weighted sum of their log-probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import optimize, special
from torch import Tensor

from ..inputs.rows import Inputs
from .interface import Model, Stored

# Penalties on the squared departures from the expected weights, and on the classes' squared biases.
# The evidence is weighed by units, so a few hundred of those outweigh them.
WEIGHT_SHRINKAGE = 3
BIAS_SHRINKAGE = 10


@dataclass(frozen=True)
class Blend(Model):
    """Its members may be of any kind."""

    kind = "blend"

    members: tuple[Model, ...]
    weights: Tensor
    bias: Tensor  # For each class.

    @property
    def reads_context(self) -> bool:
        return any(member.reads_context for member in self.members)

    @property
    def reads_position(self) -> bool:
        return any(member.reads_position for member in self.members)

    def infer(self, inputs: Inputs) -> Tensor:
        outputs = self.bias.repeat(len(inputs), 1)
        answers = {} if inputs.answers is None else inputs.answers
        for member, weight in zip(self.members, self.weights.tolist()):
            if not weight:
                continue
            if id(member) not in answers:
                answers[id(member)] = member.infer(inputs).cpu()
            outputs.add_(answers[id(member)], alpha=weight)
        return outputs

    def combine(self, by_member: Tensor) -> Tensor:
        """The same, from the members' outputs as samples by classes by members."""
        return by_member @ self.weights + self.bias

    def toward(self, other: Model, share: float) -> Blend:
        """`other` is a blend of the same members, or the only member."""
        end = (
            other if isinstance(other, Blend) else Blend((other,), torch.ones(1), torch.zeros_like(self.bias))
        )
        return replace(
            self, weights=self.weights.lerp(end.weights, share), bias=self.bias.lerp(end.bias, share)
        )

    def stored(self) -> Stored:
        return Stored(tensors={"weights": self.weights, "bias": self.bias}, members=self.members)

    @classmethod
    def restore(cls, stored: Stored) -> Blend:
        return cls(stored.members, **stored.tensors)


def weigh_members(
    by_member: np.ndarray, truth: np.ndarray, evidence: np.ndarray, expected: Sequence[float]
) -> Blend:
    """The blend, as yet with no members, under which held-out labels are likeliest.

    `by_member` holds held-out outputs as samples by classes by members, and `evidence` what each sample is worth.
    """
    _, classes, members = by_member.shape
    wanted = np.eye(classes, dtype=np.float32)[truth] * evidence[:, None].astype(np.float32)
    # Every member has learnt how common each class is, so their sum counts that too often. One more term undoes it.
    commonness = np.log((wanted.sum(0) + 0.1) / (evidence.sum() + 0.1 * classes))
    flat = by_member.reshape(-1, members)
    centre = np.concatenate([expected, np.zeros(1 + classes)])
    shrinkage = np.repeat([WEIGHT_SHRINKAGE, BIAS_SHRINKAGE], [members + 1, classes])

    def bias_of(point: np.ndarray) -> np.ndarray:
        return (point[members] * commonness + point[members + 1 :]).astype(np.float32)

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        outputs = (flat @ point[:members].astype(np.float32)).reshape(-1, classes) + bias_of(point)
        log_probabilities = special.log_softmax(outputs, axis=1)
        errors = np.exp(log_probabilities) * wanted.sum(1, keepdims=True) - wanted
        by_class = errors.sum(0)
        slope = np.concatenate([errors.ravel() @ flat, [by_class @ commonness], by_class])
        misfit = -(log_probabilities * wanted).sum(dtype=np.float64)
        return misfit + shrinkage @ (point - centre) ** 2, slope + 2 * shrinkage * (point - centre)

    bounds = [(0, None)] * members + [(None, None)] * (1 + classes)
    best = optimize.minimize(
        cost, centre, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6}
    ).x
    return Blend((), weights=torch.from_numpy(best[:members]).float(), bias=torch.from_numpy(bias_of(best)))
