import numpy as np
import pytest
from scipy import ndimage

from fairspace.fairness.audit import Audit
from fairspace.fairness.overlay import Overlay, distinct_rows
from fairspace.fairness.paired import Paired
from fairspace.fairness.scan import bernoulli_ratio
from fairspace.fairness.scores import ClassScore, Rmse
from fairspace.fairness.survey.areas import AreaSample, estimate_areas
from fairspace.fairness.tally import BlockCounts, Tally, Units

SIDE, BLOCK = 256, 8


def audit_of(wrong, seed=0):
    """A map of two classes, under a 4x4 grid."""
    rows, columns = np.indices(wrong.shape).reshape(2, -1)
    across, truth = len(wrong) // BLOCK, (rows + columns) % 2
    atoms = rows * 4 // len(wrong) * 4 + columns * 4 // len(wrong)
    tally = Tally.of_classes(rows // BLOCK * across + columns // BLOCK, atoms, truth, truth ^ wrong.ravel())
    units = Units(*np.divmod(np.arange(across**2), across), np.ones(across**2), np.zeros(across**2, int))
    return Audit(
        BlockCounts(tally, units, ClassScore(2, "accuracy")), Overlay(np.arange(16)[:, None], (16,)), seed
    )


def patchy(rng, width):
    field = ndimage.uniform_filter(rng.standard_normal((SIDE, SIDE)), width, mode="wrap") * width
    return field > 0.5244  # Wrong three times in ten.


def test_the_scan_statistic_of_sacharidis_et_al():
    assert bernoulli_ratio(np.array(14_719), np.array(17_874), 127_286, 206_418) == pytest.approx(
        1963.067, abs=1e-3
    )


def test_the_area_estimates_of_olofsson_et_al():
    matrix = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    predicted, truth = np.divmod(np.repeat(np.arange(16), matrix.ravel()), 4)
    mapped = np.array([[18_000.0, 13_500, 288_000, 580_500]])
    sample = AreaSample(0 * truth, np.arange(len(truth)), truth, predicted, np.ones(len(truth)))
    areas = estimate_areas(mapped, np.ones((1, 4)), sample)
    assert areas.estimate[0] == pytest.approx([21_158, 11_686, 285_770, 581_386], abs=0.6)
    assert 1.96 * areas.error[0] == pytest.approx([6158, 3756, 15_510, 16_282], abs=0.6)


def test_the_floor_of_independent_errors_is_the_binomial_one(rng):
    expected = np.sqrt(2 / np.pi * 0.21 / (SIDE**2 / 16) * 15 / 16)
    floors = [audit_of(rng.random((SIDE, SIDE)) < 0.3).chance.noise_floor()[0] for _ in range(4)]
    assert np.mean(floors) == pytest.approx(expected, rel=0.1)


def test_patchy_fair_maps_are_seldom_flagged_and_intervals_cover(rng):
    audits = [audit_of(patchy(rng, 14), seed) for seed in range(30)]
    assert sum(audit.chance.p_values()[1] <= 0.05 for audit in audits) <= 4
    assert sum(bool(audit.hot_spots) for audit in audits) <= 4
    assert np.mean([(audit.intervals[0] < 0.7) & (audit.intervals[1] > 0.7) for audit in audits]) > 0.9
    floor = np.mean([audit.chance.noise_floor() for audit in audits])
    assert floor == pytest.approx(np.mean([audit.scores.spread() for audit in audits]), rel=0.2)
    assert np.median([audit.chance.square_side for audit in audits]) > 1


def test_two_planted_regions_are_found_and_flagged(rng):
    rate = np.full((SIDE, SIDE), 0.2)
    rate[:64, 192:], rate[128:192, :64] = 0.4, 0.3
    audit = audit_of(rng.random(rate.shape) < rate)
    assert [(spot.rows, spot.columns) for spot in audit.hot_spots[:2]] == [
        np.s_[0:8, 24:32],
        np.s_[16:24, 0:8],
    ]
    assert np.flatnonzero(audit.chance.weak_partitions()[0] <= 0.05).tolist() == [3, 8]
    assert audit.chance.p_values()[1] <= 0.01


def test_too_few_blocks_withhold_the_p_value(rng):
    audit = audit_of(rng.random((32, 32)) < 0.3)
    assert np.isnan(audit.chance.p_values()[1])


def test_a_perfect_map_is_fair_and_its_intervals_are_not_points():
    audit = audit_of(np.zeros((SIDE, SIDE), bool))
    assert (audit.chance.p_values()[1], audit.hot_spots) == (1, [])
    assert (audit.intervals[0] < 1).all()


@pytest.mark.parametrize("width", [3, 40, 2**40])
def test_distinct_rows_agree_with_numpy(rng, width):
    rows = rng.integers(-width, width, (30, 3))[rng.integers(30, size=300)]
    _, first, inverse = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    found = distinct_rows(list(rows.T))
    assert (found[0].tolist(), found[1].tolist()) == (first.tolist(), inverse.tolist())


def test_one_crowded_place_cannot_excuse_itself(rng):
    """Scattered points show that errors are independent, so a crowd of wrong ones is no patch."""
    rows, columns = np.hstack([rng.integers(50, size=(2, 2000)), rng.integers(58, 60, (2, 120))])
    wrong = rng.random(2120) < np.repeat([0.5, 0.9], [2000, 120])
    zeros = np.zeros(2120, int)
    tally = Tally.of_classes(np.arange(2120), zeros, zeros, wrong.astype(int))
    blocks = BlockCounts(tally, Units(rows, columns, np.ones(2120), zeros), ClassScore(2, "accuracy"))
    (spot,) = Audit(blocks, Overlay(np.zeros((1, 1), int), (1,))).hot_spots
    assert (spot.rows, spot.columns) == np.s_[58:60, 58:60]


@pytest.mark.parametrize(
    "score",
    [ClassScore(3), ClassScore(3, "accuracy"), ClassScore(3, "macro-f1"), ClassScore(3, single=1), Rmse()],
    ids=str,
)
def test_a_gradient_is_the_slope_of_its_score(score, rng):
    counts = rng.uniform(1, 50, score.width)
    steps = 1e-5 * np.eye(score.width)
    slopes = (score.value(counts + steps) - score.value(counts - steps)) / 2e-5
    assert score.gradient(counts) == pytest.approx(slopes, abs=1e-8)


def test_the_paired_scan_finds_harm_that_the_maps_own_unevenness_hides(rng):
    wrong = patchy(rng, 20)
    other = wrong ^ (rng.random(wrong.shape) < 0.02)
    harmed = wrong ^ (rng.random(wrong.shape) < 0.02)
    assert not Paired(audit_of(harmed), audit_of(other)).worse_spots
    harmed[64:128, 128:192] |= rng.random((64, 64)) < 0.08
    paired = Paired(audit_of(harmed), audit_of(other))
    assert not paired.first.hot_spots
    assert not paired.swapped.worse_spots
    (spot,) = paired.worse_spots
    assert [spot.rows.start, spot.rows.stop, spot.columns.start, spot.columns.stop] == pytest.approx(
        [8, 16, 16, 24], abs=2
    )
    assert paired.intervals.high[6] < -0.03
    assert np.sum((paired.intervals.low < 0) & (paired.intervals.high > 0)) >= 13
