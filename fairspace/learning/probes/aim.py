"""What a probe attacks. In its task, partitioning 0 is the target and all others are protected."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch

from ...fairness.measures import Scores, mean_of_known
from ..training.task import Task


@dataclass(frozen=True)
class Aim:
    """The target's spread or, with `partitions`, their score; with `relabel`, by steering one class to another."""

    partitions: tuple[int, ...] = ()
    relabel: tuple[int, int] | None = None

    def atoms(self, task: Task) -> np.ndarray:
        """Which atoms lie in the attacked partitions."""
        return np.isin(task.overlay.table[:, 0], self.partitions)

    def steered_targets(self, task: Task) -> torch.Tensor | None:
        if self.relabel is None:
            return None
        targets = task.samples.targets
        inside = torch.from_numpy(self.atoms(task)[task.samples.atoms]).to(targets.device)
        return torch.where(inside & (targets == self.relabel[0]), self.relabel[1], targets)

    def representative(self, task: Task) -> Task:
        """The task with the steered samples weighing, in validation, what they do among all the samples.

        Steering costs about their share, which the few validation blocks in one partition tell badly.
        """
        if self.relabel is None:
            return task
        samples = task.samples
        is_steered = self.atoms(task)[samples.atoms] & (samples.targets.cpu().numpy() == self.relabel[0])
        validating = task.validation[is_steered[task.validation]]
        if not len(validating):
            return task
        share = np.average(is_steered, weights=samples.weights)
        validated_share = samples.weights[validating].sum() / samples.weights[task.validation].sum()
        weights = samples.weights.copy()
        weights[validating] *= share / validated_share
        return replace(task, samples=replace(samples, weights=weights))

    def bias(self, scores: Scores, base: Scores) -> float:
        """How much the target's spread has grown, or the attacked partitions' score has fallen."""
        if self.partitions:
            drops = (base.values - scores.values)[list(self.partitions)]
            return float(np.nan_to_num(mean_of_known(drops)))
        return float(np.nan_to_num(scores.spread()[0] - base.spread()[0]))

    def chapter_merit(self, scores: Scores, base: Scores) -> float:
        """He et al., Eq. 18.7 and 18.8. With beta_fair the number of protected partitionings, their mean is a sum."""
        m_fair = np.nan_to_num(scores.m_fair(base))
        bias = self.bias(scores, base) if self.partitions else m_fair[0]
        return float(bias - m_fair[1:].sum())
