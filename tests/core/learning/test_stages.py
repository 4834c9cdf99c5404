from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch

from fairspace.learning.models.interface import Model
from fairspace.learning.stages.baselines import baseline_stage
from fairspace.learning.stages.plans import NEGLIGIBLE, Fairness, weights_stage
from fairspace.learning.stages.rule import Rule
from fairspace.learning.stages.stage import Stage, run_stages
from fairspace.learning.stages.trials import ALWAYS_TRAINS, CrossValidation, Holdout
from fairspace.learning.training.objectives import accuracy, gain_with_error, parity, weakest_places
from fairspace.learning.training.task import Fit, Learner
from fairspace.progress import Progress


@dataclass
class Threshold(Model):
    """A model that is no network, and that remembers what it saw."""

    value: float
    seen: frozenset
    kind = "threshold"
    reads_context = reads_position = False
    stored = restore = None

    def infer(self, inputs):
        return torch.stack([self.value - inputs.values[:, 0], inputs.values[:, 0] - self.value], 1)


@dataclass(frozen=True, eq=False)
class ThresholdLearner(Learner):
    value: float

    def fit(self, task, start, seed, progress):
        return Fit(Threshold(self.value, frozenset(task.training.tolist())))


def test_any_model_goes_through_stages_and_only_gains_are_kept(make_strips):
    stages = [
        Stage(name, "model", Rule(accuracy, 0), (ThresholdLearner(value),))
        for name, value in (("better", 0.2), ("worse", -2), ("same", 0.2))
    ]
    results = run_stages(Holdout(make_strips().task, 0), ThresholdLearner(2), stages, Progress())
    assert [result.kept for result in results] == [True, True, False, False]
    assert results[-1].best is results[1].best


def test_no_stand_in_saw_the_samples_that_it_predicts_nor_the_fold_left_out(make_strips):
    folds = np.arange(8000) % 6 - 1
    trial = CrossValidation(make_strips().task, 0, folds).without(2)
    candidate = trial.candidate((ThresholdLearner(0),), Progress())
    assert set(folds[trial.scorer.rows]) == {0, 1, 3, 4}
    assert set(folds[list(candidate.model.seen)]) == {ALWAYS_TRAINS, 0, 1, 3, 4}
    for model, group in zip(candidate.stand_ins, trial.groups):
        (own,) = set(folds[trial.scorer.rows[group]])
        assert set(folds[list(model.seen)]) == {ALWAYS_TRAINS, 0, 1, 3, 4} - {own}
    assert torch.equal(candidate.outputs, candidate.model.infer(trial.scorer.inputs))


def spoilt(scorer, shares, rng):
    """The truth, with so many errors in each strip."""
    return scorer.truth ^ (rng.random(len(scorer.truth)) < np.array(shares)[scorer.atoms])


def test_the_default_rule_lifts_the_weak_and_never_levels_down(make_strips, rng):
    scorer = make_strips().task.validator
    uneven = spoilt(scorer, [0.05, 0.05, 0.05, 0.3], rng)
    levelled = spoilt(scorer, [0.13, 0.13, 0.13, 0.15], rng)
    lifted = spoilt(scorer, [0.05, 0.05, 0.05, 0.15], rng)
    default = Fairness(alpha=None, strength=1).rule
    assert default.objective is weakest_places
    assert "cost too much" in default.objection(scorer, new=levelled, previous=uneven)
    assert not default.objection(scorer, new=lifted, previous=uneven)
    assert not Rule(parity, alpha=0.05).objection(scorer, new=levelled, previous=uneven)


def test_the_jackknife_gives_the_standard_error_of_a_paired_difference(make_strips, rng):
    scorer = make_strips().task.validator
    scorer = replace(scorer, score=replace(scorer.score, kind="accuracy"))
    errors = []
    for _ in range(10):
        new, previous = (spoilt(scorer, [0.2] * 4, rng) for _ in range(2))
        gain, error, _ = gain_with_error(accuracy, scorer, new, previous)
        assert gain == pytest.approx((new == scorer.truth).mean() - (previous == scorer.truth).mean())
        errors.append(error)
    assert np.mean(errors) == pytest.approx(np.sqrt(2 * 0.2 * 0.8 / 4000), rel=0.15)


def test_the_base_model_is_returned_when_nothing_is_fairer(make_strips):
    strips = make_strips()
    base, idle = strips.run(baseline_stage("referee", strips.learner, alpha=0.01, strength=0, length=1))
    assert not idle.kept
    assert idle.best.model is base.best.model


def test_a_budget_buys_parity_and_the_default_spends_none(make_strips, device):
    strips = make_strips(device, epochs=8)
    scores = {}
    for alpha in (None, 0.05):
        base, weighted = strips.run(weights_stage(strips.learner, Fairness(alpha, strength=1)))
        reference = strips.task.validator(base.best.model)
        scores[alpha] = strips.task.validator(weighted.best.model)
        (chosen,) = (step for step in weighted.trade if step.chosen)
        assert (weighted.trade[0].overall, chosen.overall) == pytest.approx(
            (reference.overall, scores[alpha].overall)
        )
    assert scores[None].overall >= reference.overall - NEGLIGIBLE
    assert scores[None].values[3] >= reference.values[3]
    assert scores[0.05].overall >= reference.overall - 0.05
    assert scores[0.05].values[3] > reference.values[3] + 0.015
