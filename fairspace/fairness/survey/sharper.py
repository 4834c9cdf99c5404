"""Estimates that borrow strength from the map and from the other zones (Fay and Herriot 1979).

A model of each pixel's true class is summed over the zone. The zone's own points then correct that, as far as zones
are seen to differ from the model. A zone that is bad for a reason that the map does not show is pulled toward the
others, so no verdict rests on these.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from ..scores import TINY, ClassScore
from .areas import AreaSample, sum_by
from .bounds import beta_quantile
from .sample import ALPHA
from .truthmodel import Landscape, Surroundings, true_class_chances

SUMMED_PIXELS = 20_000
PIXELS_PER_REGION = 100
# Candidates for how far zones differ from the model, as a share of one point's standard deviation.
ZONE_SPREADS = np.linspace(0.005, 0.8, 40)
TYPICAL_ZONE_SPREAD = 0.2
# What the model knows of a zone before its own points, as a number of points: for its score, and for its classes.
SCORE_KNOWLEDGE = 250
CLASS_KNOWLEDGE = 60


@dataclass(frozen=True)
class MapTraits:
    """What the map shows at some random pixels, and at each unit of the sample."""

    pixels: Surroundings
    pixel_partition: np.ndarray  # Pixels by the partitionings that have areas; from 0, or OUTSIDE.
    units: Surroundings


@dataclass(frozen=True)
class Sharper:
    """Estimates with their 95% intervals."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Borrowing:
    """The chance of each true class, at some of the map's pixels and at each row of the sample."""

    pixel_class: np.ndarray
    pixel_partition: np.ndarray
    pixel_chances: np.ndarray
    sample_chances: np.ndarray

    @classmethod
    def fit(cls, traits: MapTraits, sample: AreaSample, classes: int) -> Borrowing:
        points = traits.units[sample.unit]
        wanted = SUMMED_PIXELS + PIXELS_PER_REGION * traits.pixel_partition.max(initial=0)
        summed = np.random.default_rng(0).permutation(len(traits.pixels))[:wanted]
        chances = true_class_chances(Landscape(traits.pixels, points, classes), sample.truth)
        return cls(
            pixel_class=traits.pixels.mapped[summed],
            pixel_partition=traits.pixel_partition[summed],
            pixel_chances=chances(traits.pixels[summed]),
            sample_chances=chances(points),
        )

    def scores(self, mapped: np.ndarray, partitioning: int, sample: AreaSample, score: ClassScore) -> Sharper:
        """Each region's score. `mapped` is by region and class, and region 0 lies outside the partitions."""
        hits, truths = self._expected(mapped, partitioning)
        counts = np.hstack([hits, truths - hits, mapped - hits]).clip(0)
        gradient = score.gradient(counts) * mapped.sum(1, keepdims=True)
        by_hit, by_miss, by_alarm = np.split(gradient, 3, axis=1)
        # What each point would add to its region's score under each true class.
        rows = np.arange(len(sample.truth))
        at = (sample.region, sample.predicted)
        pulls = by_miss[sample.region] + by_alarm[at][:, None]
        pulls[rows, sample.predicted] = by_hit[at]
        residual = pulls[rows, sample.truth] - (pulls * self.sample_chances).sum(1)
        overall = np.average(sample.truth == sample.predicted, weights=sample.weight)
        variance = np.full((len(mapped), 1), overall * (1 - overall) + 1 / len(rows))
        shift, doubt = _shrink(sample, residual[:, None], variance, SCORE_KNOWLEDGE)
        return _with_interval(score.value(counts) + shift[:, 0], doubt[:, 0], len(rows))

    def shares(self, mapped: np.ndarray, partitioning: int, sample: AreaSample) -> Sharper:
        """Each true class's share of each region."""
        total = mapped.sum(1, keepdims=True).clip(TINY)
        hits, truths = self._expected(mapped, partitioning)
        residual = -self.sample_chances.astype(float)
        residual[np.arange(len(residual)), sample.truth] += 1
        commission = hits * (1 - hits / mapped.clip(TINY))
        omission = (truths - hits).clip(0) * (1 - (truths - hits) / total)
        variance = (commission + omission) / total + 1 / len(residual)
        shift, doubt = _shrink(sample, residual, variance, CLASS_KNOWLEDGE)
        shares = (truths / total + shift).clip(truths / total / 4)
        return _with_interval(shares / shares.sum(1, keepdims=True).clip(TINY), doubt, len(residual))

    def _expected(self, mapped: np.ndarray, partitioning: int) -> tuple[np.ndarray, np.ndarray]:
        """By region and class: the area that is rightly mapped, and the true area.

        Each of a region's map classes gets one more pixel, which is as that class is everywhere.
        """
        classes = mapped.shape[1]
        region = self.pixel_partition[:, partitioning] + 1
        pixel = np.arange(len(region))
        area_each = mapped / (sum_by(region, self.pixel_class, None, mapped.shape) + 1)
        area = area_each[region, self.pixel_class]
        in_class = sparse.csr_array((np.ones(len(pixel)), (self.pixel_class, pixel)), (classes, len(pixel)))
        usual = (
            in_class @ self.pixel_chances + np.eye(classes) + self.pixel_chances.sum(0) / max(len(pixel), 1)
        )
        usual /= usual.sum(1, keepdims=True)
        right = area * self.pixel_chances[pixel, self.pixel_class]
        hits = sum_by(region, self.pixel_class, right, mapped.shape) + area_each * np.diag(usual)
        in_region = sparse.csr_array((area, (region, pixel)), (len(mapped), len(pixel)))
        return hits, in_region @ self.pixel_chances + area_each @ usual


def _shrink(
    sample: AreaSample, residuals: np.ndarray, variance: np.ndarray, knowledge: float
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean and variance of each region's mean residuals, over all the candidate spreads.

    `variance` is one point's, by region and column of `residuals`.
    """
    seen, size = _regional_means(sample, residuals, len(variance))
    between = ZONE_SPREADS[:, None, None] ** 2
    total = between + 1 / size.clip(TINY)
    standardised = (seen**2 / variance).sum(1, keepdims=True)
    fit = -0.5 * (standardised / total + seen.shape[1] * np.log(total)).sum((1, 2))
    chance = special.softmax(fit - 0.5 * (ZONE_SPREADS / TYPICAL_ZONE_SPREAD) ** 2)
    trust = between / total
    mean_trust = np.tensordot(chance, trust, 1)
    of_model = 1 / (size + knowledge) + 1 / len(residuals)
    left = np.tensordot(chance, (1 - trust) * between + (1 - trust) ** 2 * of_model, 1)
    of_trust = np.tensordot(chance, (trust - mean_trust) ** 2, 1)
    return mean_trust * seen, left * variance + of_trust * seen**2


def _regional_means(sample: AreaSample, values: np.ndarray, regions: int) -> tuple[np.ndarray, np.ndarray]:
    """Weighted means of the columns, and each region's effective number of points."""
    rows = np.arange(len(values))
    weights = sparse.csr_array((sample.weight, (sample.region, rows)), (regions, len(rows)))
    total = weights.sum(1)[:, None]
    return weights @ values / total.clip(TINY), total**2 / weights.power(2).sum(1)[:, None].clip(TINY)


def _with_interval(value: np.ndarray, variance: np.ndarray, points: int) -> Sharper:
    value = value.clip(0, 1)
    inside = value.clip(0.5 / points, 1 - 0.5 / points)
    low = beta_quantile(inside, variance, ALPHA / 2)
    high = beta_quantile(inside, variance, 1 - ALPHA / 2)
    return Sharper(value, np.minimum(low, value), np.maximum(high, value))
