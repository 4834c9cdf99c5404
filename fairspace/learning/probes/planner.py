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
# The bias of chosen partitions is their whole drop, not a mean over many, and must not outbid that price.
PARTITION_EXPOSURE_PRICE = 100
# A slight price on the overall score, so that nothing is lowered for no reason.
OVERALL_PRICE = 1e-3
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
        overlay = self.base.overlay
        known = np.isfinite(self.base.values + gaps)
        in_target = np.arange(len(gaps)) < overlay.sizes[0]
        target = known & in_target
        protected = known & ~in_target
        # What a unit drop takes from each partition's gap, and each partition's weight in its own spread.
        effect = (self.overlap - self.share[:, None]).T
        weight = np.repeat([1 / max(known[part].sum(), 1) for part in overlay.slices], overlay.sizes)
        stray = (gaps - GAP_KEPT * (self.base.values - self.base.overall))[protected]

        def cheapest(bias: np.ndarray, exposure_price: float) -> np.ndarray:
            prices = np.concatenate([OVERALL_PRICE * self.share - bias, exposure_price * weight[protected]])
            return self._solve(prices, effect[protected], stray, budget)

        if self.aim.partitions:
            aimed_at = np.isin(self.candidates, self.aim.partitions)
            return cheapest(aimed_at / len(self.aim.partitions), PARTITION_EXPOSURE_PRICE)
        # A spread is a sum of absolute gaps, so it is linear once it is settled which partitions end below the whole.
        below = np.ones(target.sum())
        for _ in range(ROUNDS):
            drops = cheapest((below * weight[target]) @ effect[target], EXPOSURE_PRICE)
            below = -np.sign(gaps[target] - effect[target] @ drops)
        return drops

    def _solve(self, prices: np.ndarray, effect: np.ndarray, stray: np.ndarray, budget: float) -> np.ndarray:
        """The unknowns are the candidates' drops, and then how far each protected partition still strays."""
        slack = sparse.eye_array(len(stray))
        most = self.base.values[self.candidates] * (1 - LOWEST_SHARE)
        solution = optimize.linprog(
            prices,
            A_ub=sparse.block_array([[-effect, -slack], [effect, -slack], [self.share[None], None]]),
            b_ub=np.concatenate([-stray, stray, [budget]]),
            bounds=[(0, top) for top in most] + [(0, None)] * len(stray),
        )
        drops: np.ndarray = solution.x[: len(self.candidates)]
        return drops
