from dataclasses import replace

import numpy as np
import pytest
import torch

from fairspace.fairness.overlay import Overlay
from fairspace.fairness.scores import Rmse
from fairspace.learning.networks import Inputs
from fairspace.learning.task import Samples, Task
from fairspace.learning.yields import kriging
from fairspace.learning.yields.heldout import HeldOutYears
from fairspace.learning.yields.kriging import Process, Record, fit_response, tiles_of
from fairspace.progress import Progress

ZONES, YEARS, KNOWN = 36, 16, 36 * 12
PLACES = np.indices((6, 6)).reshape(2, -1).T.astype(float)
ZONE, YEAR = np.tile(np.arange(ZONES), YEARS), np.repeat(2000 + np.arange(YEARS), ZONES)
WEST = PLACES[ZONE, 0] < 3


@pytest.fixture
def world(rng, monkeypatch):
    """Rain raises yields in the east, and lowers them in the west."""
    monkeypatch.setattr(kriging, "ITERATIONS", 12)
    monkeypatch.setattr(kriging, "SAMPLES_PER_ITERATION", 200)
    levels = torch.tensor(rng.normal(size=(len(ZONE), 4, 2))).float()
    departures = np.where(WEST, -0.5, 0.5) * levels[..., 0].sum(1).numpy() + rng.normal(0, 0.1, len(ZONE))
    past = departures[:KNOWN]
    record = Record(
        levels[:KNOWN], ZONE[:KNOWN], YEAR[:KNOWN], past, np.tile(past[:, None], 12), PLACES, ZONES
    )

    def error(response):
        return np.std(response.at(levels[KNOWN:], ZONE[KNOWN:], YEAR[KNOWN:]) - departures[KNOWN:])

    return record, error


def test_regions_get_their_own_response_unless_it_is_turned_off(world):
    record, error = world
    local, shared = (error(fit_response(record, local, 0, Progress())[0]) for local in (True, False))
    assert local < 0.6 < 0.9 < shared


def test_predictions_and_held_out_years_are_the_textbook_posterior_mean(world, monkeypatch):
    monkeypatch.setattr(kriging, "ITERATIONS", 0)
    monkeypatch.setattr(kriging, "MEMBERS", 1)
    record, zones = world[0], np.arange(ZONES)
    response, held_out = fit_response(record, True, 0, Progress())
    process = Process(record, True, torch.Generator().manual_seed(0))
    rows, place = process.samples_of(zones)
    full = (
        process.covariance(zones, rows, place, process.features(rows, place, ZONES)[0])
        .detach()
        .double()
        .numpy()
    )
    own = record.year == 2003
    assert held_out[own] == pytest.approx(
        full[own][:, ~own] @ np.linalg.solve(full[~own][:, ~own], record.departures[~own]), abs=1e-4
    )
    *_, shared, noise = (one.detach().numpy() for one in process.between(zones))
    lasting = full - np.kron(np.eye(12), shared + noise * np.eye(ZONES))
    assert response.at(record.levels, record.zone, record.year) == pytest.approx(
        lasting @ np.linalg.solve(full, record.departures), abs=2e-3
    )


def test_held_out_years_do_not_flatter_a_fit_to_pure_noise(world, rng):
    noise = rng.normal(size=(12, ZONES))
    noise -= noise.mean(0)
    left_out = noise[..., None] + noise.T / 11
    record = replace(world[0], departures=noise.ravel(), left_out=left_out.reshape(KNOWN, 12))
    truth = noise.ravel() * 12 / 11
    assert np.std(truth - fit_response(record, True, 0, Progress())[1]) > 0.995 * np.std(truth)


def test_tiles_predict_nearly_as_well_as_one_solution(world, monkeypatch):
    record, error = world
    monkeypatch.setattr(kriging, "MOST_SOLVED", 240)
    monkeypatch.setattr(kriging, "MOST_IN_TILE", 240)
    response, held_out = fit_response(record, True, 0, Progress())
    assert error(response) < 0.7
    assert held_out.all()


def test_a_zone_with_no_samples_and_zones_with_no_places_are_safe(world):
    response, held_out = fit_response(replace(world[0], places=None, zones=ZONES + 1), True, 0, Progress())
    assert np.isfinite(held_out).all()
    assert not response.coefficients[ZONES].any()


@pytest.mark.parametrize("seed", range(5))
def test_tiles_share_out_the_zones_and_stay_solvable(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(0, 60, rng.integers(1, 3000))
    tiles = tiles_of(rng.normal(size=(len(sizes), 2)), sizes)
    assert sorted(np.concatenate([tile.own for tile in tiles])) == list(range(len(sizes)))
    assert max(sizes[tile.zones].sum() for tile in tiles) <= kriging.MOST_SOLVED


def test_a_change_must_gain_in_many_years_and_keep_the_budget(rng):
    rows, ones = np.arange(len(ZONE)), np.ones(len(ZONE))
    samples = Samples(Inputs(torch.zeros(len(ZONE), 1)), torch.zeros(len(ZONE)), ZONE, YEAR, ones, ones)
    task = Task(samples, rows, rows, Overlay(WEST[:ZONES, None].astype(int), (2,)), Rmse())
    errors = rng.normal(size=len(ZONE)) * np.where(WEST, 3, 1)
    years, mended = HeldOutYears(task, errors, 0.02), errors / np.where(WEST, 3, 1)
    assert years.objection(mended, errors) == ""
    assert "no clear gain" in years.objection(np.where(YEAR == 2005, mended, errors), errors)
    assert "budget" in years.objection(mended * 3, errors)
    assert (years.best_share(mended, errors), years.best_share(-3 * errors, errors)) == (0.75, 0.25)
