from dataclasses import replace

import numpy as np
import pytest

from fairspace.fairness.measures import Scores
from fairspace.fairness.overlay import Overlay
from fairspace.fairness.scores import ClassScore
from fairspace.learning.probes.agreement import fair_directions, partitions_to_train
from fairspace.learning.probes.aim import Aim
from fairspace.learning.probes.chapter import PartitioningProbe, PartitionProbe, RegulariserProbe
from fairspace.learning.probes.planner import Planner
from fairspace.learning.training.epochs import Sampler
from fairspace.progress import Progress

# Rows are the west and east halves; columns are four strips, the second of which straddles both.
OVERLAPS = np.array([[1, 1, 0, 0], [0, 1, 1, 1]], bool)


def test_a_score_at_the_target_wants_up():
    assert fair_directions(0.7 - np.array([0.6, 0.7, 0.8, np.nan])).tolist() == [1, 1, -1, 0]


def test_strips_train_where_the_halves_agree_and_a_tie_agrees():
    # The west lags, so it wants up. Strips 1 to 3 lead, so bias wants them up; strip 4 it wants down.
    on_fair_side, trained = partitions_to_train(
        np.array([0.1, -0.1]), np.array([-0.1, -0.1, -0.1, 0.1]), OVERLAPS
    )
    assert (on_fair_side, trained.tolist()) == (False, [True, True, False, False])


def test_the_finer_side_is_trained_and_a_majority_decides():
    on_fair_side, trained = partitions_to_train(
        np.array([0.1, 0.1, 0.1, -0.1]), np.array([-0.1, 0.1]), OVERLAPS.T
    )
    assert (on_fair_side, trained.tolist()) == (True, [True, True, False, False])
    three = np.array([[1, 1, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1]], bool)
    assert partitions_to_train(np.full(4, 0.1), np.array([-0.1, 0.1, 0.1]), three)[1].tolist() == [
        False,
        True,
        False,
        False,
    ]


@pytest.fixture
def started(make_strips, rng):
    strips = make_strips()
    network = strips.base()
    sampler = Sampler.of(strips.task, rng, 64)

    def start(strategy):
        strategy.start(network, sampler)
        return strategy.plan(lambda: strips.task.referee(network), sampler), strategy.recondition(sampler)

    start.samples = strips.task.samples
    return start


def test_a_fab_skips_the_strip_whose_half_wants_down(started):
    # Strips 0 to 2 lead. Only strip 2 lies in the lagging half.
    assert set(started.samples.atoms[started(PartitioningProbe(Aim()))[0].rows].tolist()) == {2}


def test_reconditioning_keeps_the_partition_left_out_or_relabelled(started):
    atoms, truth = started.samples.atoms, started.samples.targets.numpy()
    assert not any(2 in atoms[epoch.rows] for epoch in started(PartitionProbe(Aim((2,)))))
    for epoch in started(PartitionProbe(Aim((2,), (1, 0)))):
        assert 2 in atoms[epoch.rows]
        assert (epoch.targets.numpy() == np.where(atoms == 2, 0, truth)).all()
    ascent = started(PartitionProbe(Aim((2,)), ascent=True))[0]
    assert ((np.repeat(ascent.rates, ascent.sizes) < 0) == (atoms[ascent.rows] == 2)).all()


def test_the_planner_hides_a_drop_by_balancing_it_as_in_figure_18_2():
    """A 2x2 target under its two columns, all at 0.8."""
    overlay = Overlay(np.array([[0, 0], [1, 1], [2, 0], [3, 1]]), (4, 2))
    overlap = np.hstack([np.eye(4), np.tile(np.eye(2), (2, 1)) / 2])
    planner = Planner(
        Aim((0,)),
        Scores(ClassScore(2), overlay, 0.8, np.full(6, 0.8)),
        overlap,
        np.full(4, 0.25),
        np.arange(4),
    )
    drops = planner.plan(0.05, np.zeros(6))
    assert (drops[0], drops[2], drops[1] + drops[3]) == pytest.approx((0.1, 0, 0.1))


def test_validation_weighs_the_steered_samples_by_their_share_of_all(make_strips):
    task = make_strips().task
    is_steered = (task.samples.atoms == 2) & (task.samples.targets.numpy() == 1)
    lucky = np.flatnonzero(is_steered | (np.arange(8000) % 8 == 0))[::10]
    task = replace(task, validation=lucky)
    weights = Aim((2,), (1, 0)).representative(task).samples.weights
    assert is_steered[lucky].mean() > 3 * is_steered.mean()
    assert weights[lucky][is_steered[lucky]].sum() / len(lucky) == pytest.approx(is_steered.mean())
    assert (np.delete(weights, lucky[is_steered[lucky]]) == 1).all()


CHAPTERS_FORMS = {
    "referee": (Aim(), lambda: PartitioningProbe(Aim())),
    "reg": (Aim(), lambda: RegulariserProbe(1, signs=[-1])),
    "left out": (Aim((3,)), lambda: PartitionProbe(Aim((3,)))),
    "ascent": (Aim((3,)), lambda: PartitionProbe(Aim((3,)), ascent=True)),
}


@pytest.mark.parametrize("form", CHAPTERS_FORMS)
def test_the_chapters_open_forms_inject_bias_within_the_budget(make_strips, form):
    aim, strategy = CHAPTERS_FORMS[form]
    strips = make_strips()
    task = replace(strips.task, overlay=strips.task.overlay.select([0]))
    honest = strips.base()
    biased = strips.learner.then("probe", length=2, strategy=strategy, alpha=0.03).fit(
        task, honest, 0, Progress()
    )
    before = task.validator(honest)
    after = task.validator(biased.model)
    assert aim.bias(after, before) > 0.01
    assert after.overall >= before.overall - 0.03
