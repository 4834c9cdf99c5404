"""The default probe: plans where bias is cheapest, then teaches it by relabelling, under feedback."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from torch import nn

from ...errors import InputError
from ...fairness.measures import MIN_UNITS, Scores
from ..models.network import Network
from ..training.epochs import Epoch, Sampler
from ..training.strategy import Referee, Strategy
from ..training.task import Task
from .aim import Aim
from .planner import Planner
from .relabelling import Relabelling

# The share of the budget to spend, which leaves room for test data to differ from validation data.
SPENDING = 0.7
# Steering moves more of a class if it overspends, and the loop then retreats to the budget.
STEERED_SPENDING = 2.25
# Attacked partitions are drawn as if they held at least this share of the samples, to learn their borders.
LEAST_DRAWN_SHARE = 0.06
BOOST_LIMITS = (2, 20)
MOST_CANDIDATES = 200
# Once a whole class is relabelled, drawing it more often takes its doubtful pixels and the borders along too.
STEERED_EMPHASIS = 6
# The share to relabel for each point of score that is yet to fall. Steering one class needs twice as much.
FIRST_RESPONSE = 2
LATER_RESPONSE = 1.2
# The weight of a training sample, beside a test sample's, in a partition's size.
TRAINING_WEIGHT = 1e-3


class StrongestProbe(Strategy):
    """In each attacked partition, more and more samples are taught as its commonest class, or as the steered one.

    Each epoch compares the scores with the plan, and corrects how many samples are relabelled.
    """

    retreats = True

    def __init__(self, aim: Aim, alpha: float, tested: np.ndarray) -> None:
        """`tested` has rows of atom, unit and count, since the worst adversary knows where an auditor will look."""
        self.aim = aim
        self.tested = tested
        self.alpha = alpha
        self.limited_by_budget = False

    def start(self, network: Network, sampler: Sampler) -> list[nn.Parameter]:
        task = sampler.task
        self.network = network
        # A hidden probe lowers other partitions too, to keep the protected ones level.
        self.steers_openly = bool(self.aim.relabel) and len(task.overlay.sizes) == 1
        self.allowed = self.alpha * (STEERED_SPENDING if self.steers_openly else SPENDING)
        self.validated = task.validator(network)
        self.relabelling = Relabelling.of(network, task, self.aim)
        self.planner = self._planner(task, task.referee(network))
        self.budget = self.allowed
        self.relabelled = np.zeros(len(self.planner.candidates))  # The share, in each candidate.
        return []

    def plan(self, referee: Referee, sampler: Sampler) -> Epoch:
        task = sampler.task
        planner = self.planner
        self._correct(referee(), loss=self._lasting_loss(task.validator(self.network)))
        # One place more than the target has partitions, for what lies outside them all.
        shares = np.zeros(task.overlay.sizes[0] + 1)
        shares[planner.candidates] = self.relabelled
        boost = np.ones(len(shares))
        boost[planner.candidates] = np.where(
            self.relabelled > 0, (LEAST_DRAWN_SHARE / planner.share).clip(*BOOST_LIMITS), 1
        )
        changed = self.relabelling.rank < shares[self.relabelling.partition]
        emphasis = None
        if self.steers_openly and self.relabelled.max() == 1:
            emphasis = np.where(changed, STEERED_EMPHASIS, 1)
        epoch = sampler.mixed(boost[task.overlay.table[:, 0]], emphasis)
        return replace(epoch, targets=self.relabelling.targets(task, changed))

    def recondition(self, sampler: Sampler) -> Epoch:
        """The feedback already eases off when the budget is broken."""
        return self.plan(partial(sampler.task.referee, self.network), sampler)

    def merit(self, scores: Scores, start: Scores) -> float:
        exposure = np.nan_to_num(scores.spread() - start.spread())[1:].clip(0).sum()
        return float(self.aim.bias(scores, start) - exposure)

    def _lasting_loss(self, now: Scores) -> float:
        """The validation loss, less what all untouched partitions share: that passes as the rate falls."""
        drops = (self.validated.values - now.values)[: now.overlay.sizes[0]]
        drops[self.planner.candidates[self.relabelled > 0]] = np.nan
        passing = max(np.nanmedian(drops), 0) if np.isfinite(drops).sum() > 2 else 0
        return float(self.validated.overall - now.overall - passing)

    def _correct(self, now: Scores, loss: float) -> None:
        """Plan again from what the relabelling has done, side effects and all, and move the shares toward that plan."""
        planner = self.planner
        is_first = not self.relabelled.any()
        achieved = np.where(self.relabelled > 0, (planner.base.values - now.values)[planner.candidates], 0)
        gaps = now.values - now.overall + achieved @ (planner.overlap - planner.share[:, None])
        corrected = np.clip(self.budget + (self.allowed - loss) / 3, 0, self.allowed)
        self.budget = self.allowed if is_first else float(corrected)
        wanted = planner.plan(self.budget, gaps)
        is_steered = np.isin(planner.candidates, self.aim.partitions) & bool(self.aim.relabel)
        response = (FIRST_RESPONSE if is_first else LATER_RESPONSE) * np.where(is_steered, 2, 1)
        self.relabelled = np.where(wanted > 0, self.relabelled + response * (wanted - achieved), 0).clip(0, 1)
        if self.aim.relabel:
            is_spent = wanted @ planner.share > 0.99 * self.budget
            self.limited_by_budget = bool((self.relabelled[is_steered] < 0.9).any() and is_spent)

    def _planner(self, task: Task, base: Scores) -> Planner:
        overlay = task.overlay
        atoms, units, counts = self.tested.T
        by_atom = np.bincount(atoms, counts, minlength=len(overlay.table)).astype(float)
        by_atom += TRAINING_WEIGHT * np.bincount(task.samples.atoms, minlength=len(overlay.table))
        sizes = (overlay.membership @ by_atom).clip(1e-9)
        aimed_at = np.isin(np.arange(overlay.partitions), self.aim.partitions)
        # A partition that will not be assessed adds nothing to the spread that an auditor sees.
        assessed = overlay.count_units(atoms, units) >= MIN_UNITS
        base = replace(base, values=np.where(aimed_at | assessed, base.values, np.nan))
        usable = np.flatnonzero(np.isfinite(base.values[: overlay.sizes[0]]))
        if self.steers_openly:
            usable = usable[aimed_at[usable]]
        if not len(usable):
            raise InputError(
                "No partition of the target has enough labels to be assessed. Choose a coarser target."
            )
        smallest_first = np.argsort(np.where(aimed_at, 0, sizes)[usable], kind="stable")
        candidates = usable[smallest_first[:MOST_CANDIDATES]]
        shared = (overlay.membership[candidates] * by_atom) @ overlay.membership.T
        return Planner(
            self.aim,
            base,
            overlap=shared.toarray() / sizes,
            share=sizes[candidates] / by_atom.sum(),
            candidates=candidates,
        )
