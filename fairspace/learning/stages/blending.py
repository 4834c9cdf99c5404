"""Stages that blend models, each by the evidence of held-out labels."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch

from ...progress import Progress
from ..models.blend import Blend, weigh_members
from ..strategies.weighting import LARGEST_LOG_WEIGHT, pull_of_atoms
from ..training.scorer import Scorer, at_most
from ..training.task import Fit
from .stage import Stage
from .trade import LinearTradeStage
from .trials import Candidate, Recipe, Trial

MOST_WEIGHED = 2000


@dataclass(frozen=True, kw_only=True)
class BlendStage(Stage):
    """Fits some models, and blends them: with the best model so far if it `extends` that, else among themselves."""

    recipes: tuple[Recipe, ...]
    extends: bool

    def propose(self, trial: Trial, previous: Candidate, progress: Progress) -> Candidate:
        parts = [trial.candidate(recipe, part) for recipe, part in progress.each(self.recipes)]
        if self.extends:
            parts = [*_parts_of(previous), *parts]
        return _blend(trial, tuple(parts), emphasis=np.ones(len(trial.scorer.rows)))


@dataclass(frozen=True, kw_only=True)
class BlendWeightsStage(LinearTradeStage):
    """Weighs a blend's members and classes again, with more emphasis on the labels of the places that lag."""

    strength: float

    def propose(self, trial: Trial, previous: Candidate, progress: Progress) -> Candidate:
        scorer = trial.scorer
        scores = scorer.scores(scorer.decide(previous.outputs))
        pull = self.strength * pull_of_atoms(scores, scorer.units)[scorer.atoms]
        return _blend(trial, _parts_of(previous), np.exp(pull.clip(-LARGEST_LOG_WEIGHT, LARGEST_LOG_WEIGHT)))


def _parts_of(candidate: Candidate) -> tuple[Candidate, ...]:
    return candidate.parts or (candidate,)


def _blend(trial: Trial, parts: tuple[Candidate, ...], emphasis: np.ndarray) -> Candidate:
    """Where there are several groups, each one's stand-in is weighed on the other groups alone."""
    scorer = trial.scorer
    by_member = torch.stack([part.outputs for part in parts], 2)
    # Position must earn its weight. The other members start out equal.
    plain = np.array([not part.model.reads_position for part in parts])
    expected = (plain / plain.sum()).tolist()
    everyone = np.arange(len(scorer.rows))

    def weighed_on(places: np.ndarray) -> Blend:
        places = at_most(places, MOST_WEIGHED)
        evidence = _evidence(scorer.only(places), emphasis[places])
        return weigh_members(by_member[places].numpy(), scorer.truth[places], evidence, expected)

    whole = weighed_on(everyone)
    stand_ins = []
    outputs = []
    for number, group in enumerate(trial.groups):
        others = np.setdiff1d(everyone, group)
        weighed = weighed_on(others) if len(others) else whole
        stand_ins.append(replace(weighed, members=tuple(part.stand_ins[number] for part in parts)))
        outputs.append(weighed.combine(by_member[group]))
    return Candidate(
        fit=Fit(replace(whole, members=tuple(part.model for part in parts))),
        stand_ins=tuple(stand_ins),
        outputs=trial.in_order(outputs),
        parts=parts,
    )


def _evidence(scorer: Scorer, emphasis: np.ndarray) -> np.ndarray:
    """What each sample is worth, if all together are worth as many as their units."""
    weights = scorer.samples.chances[scorer.rows] * emphasis
    units = len(np.unique(scorer.samples.units[scorer.rows]))
    evidence: np.ndarray = weights * units / weights.sum()
    return evidence
