"""The survey statistics, on many samples of a synthetic map that is held in arrays."""

import numpy as np
import pytest
from scenes import patchwork, write_raster
from scipy import ndimage, sparse, stats

from benchmarks.draws import Population
from benchmarks.signoff import two_rounds
from fairspace.fairness.scores import ClassScore
from fairspace.fairness.survey.bounds import Interval, wilson
from fairspace.fairness.survey.sample import Sample, critical_value
from fairspace.fairness.survey.verdicts import UNDECIDED, verdicts
from fairspace.sampling.drawing.rounds import first_round

SCORE = ClassScore(5)


@pytest.fixture(scope="module")
def population(tmp_path_factory):
    """Errors are speckle, whose rate varies smoothly. Class 5 is rare, and never mapped."""
    rng = np.random.default_rng(3)
    folder = tmp_path_factory.mktemp("population")
    truth = patchwork(400, 20, 4, rng)
    rate = ndimage.zoom(rng.uniform(0.05, 0.5, (5, 5)), 80, order=1)
    mapped = np.where(rng.random(truth.shape) < rate, truth % 4 + 1, truth)
    truth[rng.random(truth.shape) < 0.005] = 5
    return Population.read(
        write_raster(folder / "m.tif", mapped), write_raster(folder / "t.tif", truth), None
    )


@pytest.fixture(scope="module")
def first(population):
    return first_round(population.pixels, size=480, margin=None, expected=0.7)


@pytest.fixture(scope="module")
def draws(population, first):
    rng = np.random.default_rng(4)
    members = population.members(first)
    return [population.draw(members, first, rng) for _ in range(40)]


def test_the_stratified_variance_is_the_textbooks(rng):
    stratum = np.repeat([0, 1], [5, 9])
    values = rng.normal(size=14)
    expected = sum(np.sum(stratum == one) * values[stratum == one].var(ddof=1) for one in (0, 1))
    assert Sample(stratum, np.ones(14)).variance(sparse.csr_array(values[None])) == pytest.approx([expected])


def test_wilsons_interval_is_scipys():
    expected = stats.binomtest(17, 25).proportion_ci(method="wilson")
    assert wilson(np.array(17 / 25), np.array(1.959964**2 / 25)) == pytest.approx(tuple(expected))


def test_all_rounds_together_spend_five_per_cent():
    assert 2 * stats.norm.sf(critical_value(np.arange(1, 15))).sum() == pytest.approx(0.05)


def test_a_verdict_follows_the_direction_of_its_score():
    interval = Interval(np.array([0.7, 0.5, 0.6, np.nan]), np.array([0.9, 0.6, 0.8, np.nan]))
    assert verdicts(interval, 0.7).tolist() == ["pass", "fail", "undecided", "undecided"]
    assert verdicts(interval, 0.65, higher_is_better=False).tolist()[:2] == ["fail", "pass"]


def test_intervals_cover_scores_and_areas_even_of_a_class_that_is_seldom_met(population, draws):
    true = population.true_scores(SCORE)
    intervals = np.array([draw.scores(SCORE)[1] for draw in draws])
    assert 0.93 < np.mean((intervals[:, 0] <= true) & (true <= intervals[:, 1])) < 0.995
    areas = [draw.areas() for draw in draws]
    true_area = population.true_pixels
    covered = np.mean([(one.low <= true_area) & (true_area <= one.high) for one in areas], axis=(0, 1))
    assert (covered > 0.93).all()
    assert all((one.high > one.low).all() and (one.error > 0).all() for one in areas)
    assert np.mean([one.estimate.sum(0) for one in areas], 0) == pytest.approx(
        true_area.sum(0), rel=0.03, abs=200
    )


def test_two_rounds_seldom_decide_a_zone_that_lies_at_the_threshold(population, first, draws, rng):
    members = population.members(first)
    true = population.true_scores(SCORE)
    found = np.hstack([two_rounds(draw, first, members, true, SCORE, rng) for draw in draws[:25]])
    assert np.mean((found != UNDECIDED).any(0)) < 0.06


def test_the_sharper_estimate_reads_the_error_rate_off_the_map(population, draws):
    true = population.true_scores(SCORE)
    direct = np.array([draw.scores(SCORE)[0] for draw in draws[:5]])
    sharp = [draw.sharper(SCORE)[0] for draw in draws[:5]]
    assert np.std([one.value - true for one in sharp]) < 0.6 * np.std(direct - true)
    assert np.mean([(one.low < true) & (true < one.high) for one in sharp]) > 0.9
