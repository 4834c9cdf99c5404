import numpy as np
import pytest
import torch

from fairspace.fairness.years import redraw_errors, spatial_patterns
from fairspace.learning.yields.physics import imbalance
from fairspace.learning.yields.shift import sample_weights, weights_from_odds
from fairspace.learning.yields.trend import Trend, left_out_trends


def test_the_plain_trend_is_each_zones_least_squares_line(rng):
    zone, year, value = rng.integers(3, size=60), rng.integers(2000, 2020, 60), rng.normal(150, 20, 60)
    trend = Trend.fit(zone, year, value, 4)
    for one in range(3):
        assert trend.at(one, 2025) == pytest.approx(
            np.polyval(np.polyfit(year[zone == one], value[zone == one], 1), 2025)
        )
    assert np.isnan(trend.at(3, 2025))
    others = (zone == zone[0]) & (year != year[0])
    assert left_out_trends(zone, year, value, 4, 0, year[:1])[0].at(zone[0], year[0]) == pytest.approx(
        np.polyval(np.polyfit(year[others], value[others], 1), year[0])
    )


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
        spatial_patterns(places, 144),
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
