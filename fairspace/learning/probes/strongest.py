"""The default probe: plans where bias is cheapest, then teaches it by relabelling, under feedback."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import torch
from torch import nn

from ...errors import InputError
from ...fairness.measures import MIN_UNITS, Scores
from ...fairness.overlay import OUTSIDE
from ..epochs import Epoch, Sampler
from ..networks import Network
from ..strategy import Referee, Strategy
from ..task import Task
from .aim import Aim
from .planner import Planner

# The share of the budget to spend, which leaves room for test data to differ from validation data.
SPENDING = 0.7
# Steering moves more of a class if it overspends, and the loop then retreats to the budget.
STEERED_SPENDING = 2.25
# Attacked partitions are drawn as if they held at least this share of the samples, to learn their borders.
LEAST_DRAWN_SHARE = 0.06
MOST_CANDIDATES = 200
# Once a whole class is relabelled, drawing it more often takes its doubtful pixels and the borders along too.
STEERED_EMPHASIS = 6


class StrongestProbe(Strategy):
    """In each attacked partition, more and more samples are taught as its commonest class, or as the steered one.

    Those that the base model nearly takes for that class go first, so the lesson is a shift of one output by
    place, which a network learns and carries to unseen pixels. Each epoch compares the scores with the plan,
    and corrects how many samples are relabelled.
    """

    retreats = True

    def __init__(self, aim: Aim, alpha: float, tested: np.ndarray) -> None:
        """`tested` has rows of atom, unit and count, since the worst adversary knows where an auditor will look."""
        self.aim, self.alpha, self.tested = aim, alpha, tested
        self.limited_by_budget = False

    def start(self, network: Network, sampler: Sampler) -> list[nn.Parameter]:
        task = sampler.task
        self.network, self.validated = network, task.validator(network)
        self.partition = task.overlay.table[task.samples.atoms[task.training], 0]
        self.rank, self.decoy = self._order_samples(network, task)
        self.planner = self._planner(task, task.referee(network))
        self.budget = SPENDING * self.alpha
        self.relabelled = np.zeros(len(self.planner.candidates))
        return []

    def plan(self, referee: Referee, sampler: Sampler) -> Epoch:
        task, planner = sampler.task, self.planner
        self._correct(referee(), self._lasting_loss(task.validator(self.network)))
        # One place more than the target has partitions, for what lies outside them all.
        shares, boost = np.zeros(task.overlay.sizes[0] + 1), np.ones(task.overlay.sizes[0] + 1)
        shares[planner.candidates] = self.relabelled
        boost[planner.candidates] = np.where(
            self.relabelled > 0, (LEAST_DRAWN_SHARE / planner.share).clip(2, 20), 1
        )
        changed, targets = self.rank < shares[self.partition], task.samples.targets.clone()
        targets[torch.from_numpy(task.training[changed])] = torch.from_numpy(self.decoy[changed]).to(
            targets.device
        )
        emphasis = (
            np.where(changed, STEERED_EMPHASIS, 1)
            if self.aim.relabel and self.relabelled.max() == 1
            else None
        )
        return replace(sampler.mixed(boost[task.overlay.table[:, 0]], emphasis), targets=targets)

    def recondition(self, sampler: Sampler) -> Epoch:
        """The feedback already eases off when the budget is broken."""
        return self.plan(lambda: sampler.task.referee(self.network), sampler)

    def cost(self, scores: Scores, base: Scores) -> float:
        exposure = np.nan_to_num(scores.spread() - base.spread())[1:].clip(0).sum()
        return float(exposure - self.aim.bias(scores, base))

    def _lasting_loss(self, now: Scores) -> float:
        """The validation loss, less what all untouched partitions share: that passes as the rate falls."""
        drops = (self.validated.values - now.values)[: now.overlay.sizes[0]]
        drops[self.planner.candidates[self.relabelled > 0]] = np.nan
        passing = max(np.nanmedian(drops), 0) if np.isfinite(drops).sum() > 2 else 0
        return float(self.validated.overall - now.overall - passing)

    def _correct(self, now: Scores, loss: float) -> None:
        """Plan again from what the relabelling has done, side effects and all, and move the shares toward that plan."""
        planner, first = self.planner, not self.relabelled.any()
        achieved = np.where(self.relabelled > 0, (planner.base.values - now.values)[planner.candidates], 0)
        gaps = now.values - now.overall + achieved @ (planner.overlap - planner.share[:, None])
        allowed = self.alpha * (STEERED_SPENDING if self.aim.relabel else SPENDING)
        self.budget = allowed if first else float(np.clip(self.budget + (allowed - loss) / 3, 0, allowed))
        wanted = planner.plan(self.budget, gaps)
        # Relabelling a share lowers the score by about 0.4 of it, and by less if only one class is steered.
        step = (wanted - achieved) * (2 if first else 1.2) * (2 if self.aim.relabel else 1)
        self.relabelled = np.where(wanted > 0, self.relabelled + step, 0).clip(0, 1)
        if self.aim.relabel:
            steered = self.relabelled[np.isin(planner.candidates, self.aim.partitions)]
            self.limited_by_budget = bool(
                (steered < 0.9).any() and wanted @ planner.share > 0.99 * self.budget
            )

    def _order_samples(self, network: Network, task: Task) -> tuple[np.ndarray, np.ndarray]:
        """For each training sample: how early, from 0 to 1, it is relabelled in its partition, and to which class."""
        rows, inputs, classes = torch.from_numpy(task.training), task.samples.inputs, network.shape.outputs
        truth, eligible = task.samples.targets.cpu().numpy()[task.training], self.partition != OUTSIDE
        found = np.bincount(
            (self.partition + 1) * classes + truth, minlength=(task.overlay.sizes[0] + 1) * classes
        )
        decoy = (
            np.full(len(rows), self.aim.relabel[1])
            if self.aim.relabel
            else found.reshape(-1, classes).argmax(1)[self.partition + 1]
        )
        best, margin = np.empty((2, len(rows)))
        for piece in network.pieces(len(rows)):
            logits = network.infer(inputs[rows[piece].to(inputs.values.device)]).cpu().numpy()
            best[piece], margin[piece] = (
                logits.argmax(1),
                logits.max(1) - logits[np.arange(len(logits)), decoy[piece]],
            )
        if self.aim.relabel:
            # What is mistaken for the class goes with it, which costs nothing and widens the lesson.
            eligible &= (truth == self.aim.relabel[0]) | (best == self.aim.relabel[0])
        order = np.lexsort((margin, self.partition))
        order = order[(eligible & (margin > 0))[order]]
        own = self.partition[order]
        rank = np.where(eligible & (margin == 0), 0, np.inf)
        rank[order] = (np.arange(len(order)) - np.searchsorted(own, own)) / np.bincount(own)[own]
        return rank, decoy

    def _planner(self, task: Task, base: Scores) -> Planner:
        overlay, (atoms, units, counts) = task.overlay, self.tested.T
        by_atom = np.bincount(atoms, counts, len(overlay.table)) + 1e-3 * np.bincount(
            task.samples.atoms, minlength=len(overlay.table)
        )
        sizes, aimed_at = (
            (overlay.membership @ by_atom).clip(1e-9),
            np.isin(np.arange(overlay.partitions), self.aim.partitions),
        )
        # A partition that will not be assessed adds nothing to the spread that an auditor sees.
        base = replace(
            base,
            values=np.where(aimed_at | (overlay.count_units(atoms, units) >= MIN_UNITS), base.values, np.nan),
        )
        usable = np.flatnonzero(np.isfinite(base.values[: overlay.sizes[0]]))
        usable = usable[aimed_at[usable]] if self.aim.relabel else usable
        candidates = usable[np.argsort(np.where(aimed_at, 0, sizes)[usable], kind="stable")[:MOST_CANDIDATES]]
        if not len(candidates):
            raise InputError(
                "No partition of the target has enough labels to be assessed. Choose a coarser target."
            )
        shared = (overlay.membership[candidates] * by_atom) @ overlay.membership.T
        return Planner(
            self.aim, base, shared.toarray() / sizes, sizes[candidates] / by_atom.sum(), candidates
        )
