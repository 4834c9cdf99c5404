"""The parts of a yield model, on arrays, against textbook formulas."""

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from fairspace.fairness.overlay import Overlay
from fairspace.fairness.years import redraw_errors, spatial_patterns
from fairspace.learning.yields import budget, regression
from fairspace.learning.yields.blend import Blend, Tried
from fairspace.learning.yields.intervals import Intervals
from fairspace.learning.yields.networks.guided import SimulatedYears
from fairspace.learning.yields.networks.physics import Simulation, imbalance
from fairspace.learning.yields.networks.shift import sample_weights, weights_from_odds
from fairspace.learning.yields.panel import Panel
from fairspace.learning.yields.regional import kriging, tiles
from fairspace.learning.yields.regional.persistence import fit_persistence
from fairspace.learning.yields.regional.process import Process
from fairspace.learning.yields.states import season_states
from fairspace.learning.yields.trainingset import TrainingSet
from fairspace.learning.yields.trend import Trend, YieldHistory
from fairspace.progress import Progress

ZONES = 36
PLACES = np.indices((6, 6)).reshape(2, -1).T.astype(float)
ZONE = np.tile(np.arange(ZONES), 16)
YEAR = np.repeat(np.arange(2000, 2016), ZONES)
PAST = YEAR < 2012
WEST = PLACES[ZONE, 0] < 3


@pytest.fixture
def panel(rng):
    return Panel(ZONE, YEAR, rng.normal(5, 1, (len(ZONE), 4, 2)).astype(np.float32), np.empty((len(ZONE), 0)))


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(kriging, "ITERATIONS", 12)
    monkeypatch.setattr(kriging, "SAMPLES_PER_ITERATION", 200)


def training_set(panel, yields, places=PLACES, zones=ZONES):
    history = YieldHistory(ZONE[PAST], YEAR[PAST], yields[PAST], zones)
    return TrainingSet(
        panel[PAST], yields[PAST], history, Overlay(np.arange(zones)[:, None], (zones,)), places
    )


def opposite_responses(panel, rng):
    """Rain raises yields in the east, and lowers them in the west."""
    return np.where(WEST, -0.5, 0.5) * (panel.series[..., 0] - 5).sum(1) + rng.normal(0, 0.1, len(ZONE))


def error_in_new_years(tried, data, panel, yields):
    new = panel[~PAST]
    departures = tried.part.departures(new, data.scaling, np.full(len(new), new.periods))
    return np.std(data.trend.at(new.zone, new.year) + data.deviation * departures - yields[~PAST])


def test_the_plain_trend_is_each_zones_least_squares_line(rng):
    zone, year, value = rng.integers(3, size=60), rng.integers(2000, 2020, 60), rng.normal(150, 20, 60)
    trend = Trend.fit(zone, year, value, 4)
    for one in range(3):
        assert trend.at(one, 2025) == pytest.approx(
            np.polyval(np.polyfit(year[zone == one], value[zone == one], 1), 2025)
        )
    assert np.isnan(trend.at(3, 2025))
    others = (zone == zone[0]) & (year != year[0])
    assert YieldHistory(zone, year, value, 4).trend(pooling=0, without=year[0]).at(
        zone[0], year[0]
    ) == pytest.approx(np.polyval(np.polyfit(year[others], value[others], 1), year[0]))


def test_conservation_is_squared_once_and_skips_unknown_gpp():
    fluxes = torch.tensor([[[3.0, 2, -5], [3, 2, -2], [9, 9, 9]]])
    assert imbalance(fluxes, torch.tensor([[10, 10, torch.nan]])).item() == pytest.approx((0 + 3**2) / 2)


def test_one_outlier_does_not_flatten_the_weights():
    weights = weights_from_odds(np.append(np.linspace(0.5, 2, 99), 1e9))
    assert (weights.min(), weights.max()) == pytest.approx((0.1, 1))
    assert 0.5 < np.median(weights) < 0.65


def test_samples_like_the_target_years_weigh_more():
    torch.manual_seed(0)
    training = torch.randn(600, 4)
    weights = sample_weights(training, torch.randn(200, 4) + torch.tensor([1.5, 0, 0, 0]))
    assert weights[training[:, 0] > 1].mean() > 3 * weights[training[:, 0] < -1].mean()


def test_the_null_keeps_each_years_pattern_and_so_seldom_flags_weather(rng):
    places = np.indices((12, 12)).reshape(2, -1).T + rng.uniform(-0.2, 0.2, (144, 2))
    region, patterns = (
        (np.indices((12, 12)) // 3 * [[[4]], [[1]]]).sum(0).ravel(),
        spatial_patterns(places),
    )
    mixing = np.exp(-np.square(places[:, None] - places).sum(2) / 8)
    mixing /= np.linalg.norm(mixing, axis=1, keepdims=True)

    def spread(errors):
        squares = np.square(errors).mean(0)
        return np.abs(
            np.sqrt(squares @ np.eye(16)[region] / 9) - np.sqrt(squares.mean(-1, keepdims=True))
        ).mean(-1)

    def flagged(years, basis):
        return (
            np.mean(spread(np.stack([redraw_errors(year, basis, rng) for year in years])) >= spread(years))
            <= 0.05
        )

    fair = [rng.normal(size=(2, 144)) @ mixing.T for _ in range(40)]
    assert sum(flagged(years, patterns) for years in fair) <= 5
    assert sum(flagged(years, None) for years in fair) >= 25
    assert flagged(rng.normal(size=(8, 144)) @ mixing.T * np.where(region % 4 == 0, 2.5, 1), patterns)


def test_the_regression_of_each_date_is_a_ridge_fitted_for_that_date_alone(panel, rng, monkeypatch):
    monkeypatch.setattr(regression, "SHARED", 0)
    monkeypatch.setattr(regression, "relevance", np.ones_like)
    monkeypatch.setattr(regression, "PENALTIES", (0.2,))
    anomalies = panel.series - 5
    departures = anomalies.sum((1, 2)) + rng.normal(size=len(ZONE))
    fitted, held_out = regression.Regression.fit(anomalies, departures, YEAR)
    ridge = Ridge(0.2 * len(ZONE), fit_intercept=False)
    own = YEAR == 2003
    for seen in (1, 3):
        columns = anomalies[:, :seen].reshape(len(ZONE), -1)
        assert fitted.coefficients[seen, : 2 * seen] == pytest.approx(
            ridge.fit(columns, departures).coef_, abs=1e-4
        )
        without = ridge.fit(columns[~own], departures[~own])
        assert held_out[seen, own] == pytest.approx(without.predict(columns[own]), abs=1e-4)


def test_regions_get_their_own_response_unless_it_is_turned_off(panel, rng):
    yields = opposite_responses(panel, rng)
    data = training_set(panel, yields)
    local = kriging.fit_response(data, local=True, seed=0, progress=Progress())
    shared = kriging.fit_response(data, local=False, seed=0, progress=Progress())
    assert error_in_new_years(local, data, panel, yields) < 0.6
    assert error_in_new_years(shared, data, panel, yields) > 0.9
    by_date = np.std(local.held_out - data.departures, axis=1)
    assert by_date[0] > 0.95
    assert (np.diff(by_date) < -0.03).all()


def test_predictions_and_held_out_years_are_the_textbook_posterior_mean(panel, rng, monkeypatch):
    monkeypatch.setattr(kriging, "ITERATIONS", 0)
    monkeypatch.setattr(kriging, "MEMBERS", 1)
    data = training_set(panel, opposite_responses(panel, rng))
    tried = kriging.fit_response(data, local=True, seed=0, progress=Progress())
    process = Process(
        season_states(data.panel, data.scaling),
        zone=ZONE[PAST],
        year=YEAR[PAST],
        places=PLACES,
        local=True,
        generator=torch.Generator().manual_seed(0),
    ).requires_grad_(False)
    full = process.covariance(process.subset(np.arange(ZONES))).double().numpy()
    own = YEAR[PAST] == 2003
    others = data.departures_without_each_year[~own, 3]
    assert tried.held_out[-1, own] == pytest.approx(
        full[own][:, ~own] @ np.linalg.solve(full[~own][:, ~own], others), abs=1e-4
    )
    between = process.between(np.arange(ZONES))
    lasting = full - np.kron(np.eye(12), between.year + between.noise * torch.eye(ZONES))
    predicted = tried.part.departures(data.panel, data.scaling, np.full(PAST.sum(), 4))
    assert predicted == pytest.approx(lasting @ np.linalg.solve(full, data.departures_from_trend), abs=2e-3)


def test_held_out_years_do_not_flatter_a_fit_to_pure_noise(panel, rng):
    data = training_set(panel, rng.normal(size=len(ZONE)))
    parts = {
        "response": kriging.fit_response(data, local=True, seed=0, progress=Progress()),
        "persistence": fit_persistence(data, np.zeros(PAST.sum())),
    }
    assert np.std(data.departures - Blend.fit(parts, data.departures, YEAR[PAST]).at_harvest) > 0.98


def test_tiles_predict_nearly_as_well_as_one_solution(panel, rng, monkeypatch):
    monkeypatch.setattr(tiles, "MOST_SOLVED", 240)
    monkeypatch.setattr(tiles, "MOST_IN_TILE", 240)
    yields = opposite_responses(panel, rng)
    data = training_set(panel, yields)
    tried = kriging.fit_response(data, local=True, seed=0, progress=Progress())
    assert error_in_new_years(tried, data, panel, yields) < 0.7
    assert tried.held_out.all()


def test_a_zone_with_no_samples_and_zones_with_no_places_are_safe(panel, rng):
    data = training_set(panel, opposite_responses(panel, rng), places=None, zones=ZONES + 1)
    tried = kriging.fit_response(data, local=True, seed=0, progress=Progress())
    assert np.isfinite(tried.held_out).all()
    assert not tried.part.coefficients[ZONES].any()


@pytest.mark.parametrize("seed", range(5))
def test_tiles_share_out_the_zones_and_stay_solvable(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(0, 60, rng.integers(1, 3000))
    found = tiles.tiles_of(rng.normal(size=(len(sizes), 2)), sizes)
    assert sorted(np.concatenate([tile.own for tile in found])) == list(range(len(sizes)))
    assert max(sizes[tile.zones].sum() for tile in found) <= tiles.MOST_SOLVED


def test_a_zone_that_has_lately_done_well_is_expected_to_again(panel, rng):
    data = training_set(panel, rng.normal(0, 0.1, len(ZONE)) + (ZONE == 7) * (YEAR >= 2009))
    expected = fit_persistence(data, np.zeros(PAST.sum())).part.departures(
        panel[YEAR == 2012], data.scaling, 4
    )
    assert expected.argmax() == 7


def test_a_blend_follows_the_part_that_knows_on_each_date(rng):
    truth, noise = rng.normal(size=(2, len(ZONE)))
    parts = {"early": Tried(None, np.stack([truth, noise])), "late": Tried(None, np.stack([noise, truth]))}
    assert Blend.fit(parts, truth, YEAR).weights == pytest.approx(np.eye(2), abs=0.06)
    timid = {"timid": Tried(None, truth[None] / 3)}
    assert Blend.fit(timid, truth, YEAR).weights.item() == pytest.approx(1.25)


def test_intervals_cover_a_new_year_and_widen_for_noisy_zones_and_shared_errors(panel, rng):
    yields = rng.normal(size=len(ZONE)) * np.where(WEST, 2, 1) + np.repeat(rng.normal(size=16), ZONES)
    data = training_set(panel, yields)
    nothing = np.zeros((1, PAST.sum()))
    intervals = Intervals.fit(data, predicted=nothing, novelty=nothing)
    new = panel[~PAST]
    zeros = np.zeros(len(new), int)
    margins = data.deviation * intervals.margins(zeros, new.zone, novelty=zeros, predicted=zeros)[0]
    assert 0.85 < np.mean(np.abs(yields[~PAST] - data.trend.at(new.zone, new.year)) < margins) < 0.99
    assert margins[WEST[~PAST]].mean() > 1.1 * margins[~WEST[~PAST]].mean()
    assert 0.1 < intervals.correlation(0, np.arange(ZONES), np.ones(ZONES)) < 0.5


def test_a_held_out_year_is_held_out_of_the_simulation_unless_the_targets_are_simulated_too():
    simulated = np.arange(2000, 2005)
    training = np.arange(2001, 2004)
    assert simulated[SimulatedYears(simulated, training, False).allowed([2001, 2003])].tolist() == [
        2000,
        2001,
        2003,
        2004,
    ]
    assert SimulatedYears(simulated, training, True).allowed([2001, 2003]).all()


def test_the_carbon_budget_learns_from_a_simulation_when_growth_fills_the_grain(panel, rng, monkeypatch):
    monkeypatch.setattr(budget, "STEPS", 80)
    grain = panel.series[:, 2, 0]
    data = training_set(panel, grain + rng.normal(0, 0.3, len(ZONE)))
    unknown = np.full((PAST.sum(), 4, 3), np.nan)
    simulation = Simulation(data.panel, unknown[..., 0], unknown, departures=grain[PAST] - 5, gpp_variable=0)
    years = SimulatedYears(YEAR[PAST], data.years, covers_targets=False)
    tried = budget.fit_budget(data, simulation, years, seed=0, progress=Progress())
    assert error_in_new_years(tried, data, panel, grain) < 0.65
    errors = np.std(tried.held_out - data.departures, axis=1)
    assert errors[2] > 0.9 > 0.7 > errors[4]
