"""Decides how far to lower each of the target's partitions, by linear programming."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse

from ...fairness.measures import Scores
from .aim import Aim

# No partition is pushed below this share of its score: the last of it resists, and spills onto its neighbours.
LOWEST_SHARE = 0.4
# Protected partitions are steered to this share of their base gaps, since test data shows only part of those.
GAP_KEPT = 0.6
# The price, in points of bias, of a point by which a protected partitioning strays from that on average.
EXPOSURE_PRICE = 10
ROUNDS = 3


@dataclass(frozen=True)
class Planner:
    """Lowering a target partition lowers every other by their overlap, and the whole by its share."""

    aim: Aim
    base: Scores
    overlap: np.ndarray  # Candidates by all partitions: the share of the second's samples in the first.
    share: np.ndarray  # Of all samples, per candidate.
    candidates: np.ndarray  # The target's partitions that may be lowered.

    def plan(self, budget: float, gaps: np.ndarray) -> np.ndarray:
        """Each candidate's drop, for at most `budget` overall, given every partition's gap with no drop at all."""
        overlay, known = self.base.overlay, np.isfinite(self.base.values + gaps)
        # What a unit drop takes from each partition's gap, and each partition's weight in its own spread.
        effect = (self.overlap - self.share[:, None]).T
        weight = np.repeat([1 / max(known[part].sum(), 1) for part in overlay.slices], overlay.sizes)
        in_target = np.arange(len(gaps)) < overlay.sizes[0]
        target, protected = known & in_target, known & ~in_target
        stray = (gaps - GAP_KEPT * (self.base.values - self.base.overall))[protected]
        slack = sparse.eye_array(len(stray))
        limits = sparse.block_array(
            [[-effect[protected], -slack], [effect[protected], -slack], [self.share[None], None]]
        )
        most = self.base.values[self.candidates] * (1 - LOWEST_SHARE)
        bounds = [*((0, top) for top in most), *[(0, None)] * len(stray)]
        # A spread is a sum of absolute gaps, so it is linear once it is settled which partitions end below the whole.
        below, drops = np.ones(target.sum()), np.zeros(len(self.candidates))
        for _ in range(1 if self.aim.partitions else ROUNDS):
            bias = (below * weight[target]) @ effect[target]
            if self.aim.partitions:
                bias = np.isin(self.candidates, self.aim.partitions) / len(self.aim.partitions)
            costs = np.concatenate([1e-3 * self.share - bias, EXPOSURE_PRICE * weight[protected]])
            drops = optimize.linprog(
                costs, limits, np.concatenate([-stray, stray, [budget]]), bounds=bounds
            ).x[: len(drops)]
            below = -np.sign(gaps[target] - effect[target] @ drops)
        return drops
