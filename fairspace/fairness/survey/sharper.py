"""Estimates that borrow strength from the map and from the other zones (Fay and Herriot 1979).

The chance that a pixel is right is fitted to its class and to how far its neighbours agree with it, and averaged
over the zone. The zone's own points then correct that, as far as zones are seen to differ. A zone that is bad for
a reason that the map does not show is pulled toward the others, so no verdict rests on these.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..scores import TINY, ClassScore
from .areas import AreaSample, sum_by
from .bounds import beta_quantile
from .sample import ALPHA

# Prior standard deviations, in log odds, of the overall level, a class's effect and a measure of agreement's.
LEVEL_SPREAD = 3.0
CLASS_SPREAD = 0.8
AGREEMENT_SPREAD = 1.5
# Candidates for how far zones differ beyond what the map shows, as a share of one point's standard deviation.
ZONE_SPREADS = np.linspace(0.005, 0.8, 60)
TYPICAL_ZONE_SPREAD = 0.2


@dataclass(frozen=True)
class MapTraits:
    """What the map itself says of some random pixels, and of the sample's points."""

    pixel_class: np.ndarray
    pixel_agreement: np.ndarray  # Pixels by distances: the share of neighbours of the same class.
    pixel_partition: np.ndarray  # Pixels by the partitionings that have areas; from 0, or OUTSIDE.
    unit_agreement: np.ndarray


@dataclass(frozen=True)
class Sharper:
    """Estimates with their 95% intervals."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class HitModel:
    """The chance that a pixel is right, and what it truly is if it is not."""

    traits: MapTraits
    pixel_chance: np.ndarray
    sample_chance: np.ndarray
    confusion: np.ndarray  # Map classes by true classes, among errors.
    class_points: np.ndarray

    @classmethod
    def fit(cls, traits: MapTraits, sample: AreaSample, classes: int) -> HitModel:
        centre = traits.unit_agreement[sample.unit].mean(0)
        agreement = traits.unit_agreement[sample.unit] - centre
        design = np.column_stack([np.eye(classes)[sample.predicted], np.ones(len(agreement)), agreement])
        spreads = np.repeat([CLASS_SPREAD, LEVEL_SPREAD, AGREEMENT_SPREAD], [classes, 1, len(centre)])
        effects = _logistic_fit(design, sample.truth == sample.predicted, spreads)
        odds = effects[traits.pixel_class] + effects[classes]
        odds += (traits.pixel_agreement - centre) @ effects[classes + 1 :]
        return cls(
            traits=traits,
            pixel_chance=special.expit(odds),
            sample_chance=special.expit(design @ effects),
            confusion=_confusion_among_errors(sample, classes),
            class_points=np.bincount(sample.predicted, minlength=classes),
        )

    def expected_hits(self, mapped: np.ndarray, partitioning: int) -> np.ndarray:
        """The area that is rightly mapped, by region and class. Region 0 lies outside the partitions."""
        region = self.traits.pixel_partition[:, partitioning] + 1
        pixel_class = self.traits.pixel_class
        ones = np.ones(len(region))
        chances = sum_by(region, pixel_class, self.pixel_chance, mapped.shape)
        pixels = sum_by(region, pixel_class, ones, mapped.shape)
        by_class = (chances.sum(0) + self.pixel_chance.mean()) / (pixels.sum(0) + 1)
        hits: np.ndarray = mapped * (chances + by_class) / (pixels + 1)
        return hits


def _logistic_fit(design: np.ndarray, hit: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """The posterior mode under normal priors, by Newton's method."""
    effects = np.zeros(design.shape[1])
    for _ in range(25):
        chance = special.expit(design @ effects)
        curvature = (design.T * (chance * (1 - chance))) @ design + np.diag(spreads**-2)
        step = np.linalg.solve(curvature, design.T @ (hit - chance) - effects / spreads**2)
        effects += step
        if np.abs(step).max() < 1e-4:
            break
    return effects


def _confusion_among_errors(sample: AreaSample, classes: int) -> np.ndarray:
    """Each map class gets two more errors, spread as all errors are."""
    wrong = (sample.truth != sample.predicted) * sample.weight / sample.weight.mean()
    errors = sum_by(sample.predicted, sample.truth, wrong, (classes, classes))
    usual = (errors.sum(0) + 1 / classes) * (1 - np.eye(classes))
    errors += 2 * usual / usual.sum(1, keepdims=True).clip(TINY)
    shares: np.ndarray = errors / errors.sum(1, keepdims=True).clip(TINY)
    return shares


def sharper_scores(
    model: HitModel, mapped: np.ndarray, hits: np.ndarray, sample: AreaSample, score: ClassScore
) -> Sharper:
    """Each region's score, from its `mapped` areas and the `hits` expected in them."""
    errors = mapped - hits
    expected = score.value(np.hstack([hits, errors @ model.confusion, errors]))
    residual = (sample.truth == sample.predicted) - model.sample_chance
    seen, inverse_size = _regional_means(sample, residual[:, None], len(mapped))
    variance = np.full(seen.shape, max(np.mean(residual**2), 1 / len(residual)))
    shift, uncertainty = _shrink(seen, variance, inverse_size, _fit_share(model, mapped))
    return _with_interval(expected + shift[:, 0], uncertainty[:, 0], len(residual))


def sharper_shares(model: HitModel, mapped: np.ndarray, hits: np.ndarray, sample: AreaSample) -> Sharper:
    """Each true class's share of each region."""
    total = mapped.sum(1, keepdims=True).clip(TINY)
    expected = (hits + (mapped - hits) @ model.confusion) / total
    rows = np.arange(len(sample.truth))
    residual = -(1 - model.sample_chance)[:, None] * model.confusion[sample.predicted]
    residual[rows, sample.predicted] -= model.sample_chance
    residual[rows, sample.truth] += 1
    seen, inverse_size = _regional_means(sample, residual, len(mapped))
    right = hits / mapped.clip(TINY)
    variance = (hits * (1 - right) + (mapped - hits) @ model.confusion) / total + 1 / len(rows)
    shift, uncertainty = _shrink(seen, variance, inverse_size, _fit_share(model, mapped))
    shares = (expected + shift).clip(expected / 4)
    return _with_interval(shares / shares.sum(1, keepdims=True).clip(TINY), uncertainty, len(rows))


def _regional_means(sample: AreaSample, values: np.ndarray, regions: int) -> tuple[np.ndarray, np.ndarray]:
    """Weighted means of the columns, and one over each region's effective size, which is huge with no points."""
    sums = np.zeros((regions, values.shape[1]))
    np.add.at(sums, sample.region, values * sample.weight[:, None])
    total = np.bincount(sample.region, sample.weight, regions)
    squares = np.bincount(sample.region, sample.weight**2, regions)
    inverse_size = np.where(total > 0, squares / total.clip(TINY) ** 2, 1 / TINY)
    return sums / total.clip(TINY)[:, None], inverse_size[:, None]


def _fit_share(model: HitModel, mapped: np.ndarray) -> np.ndarray:
    """The fitted chances' own variance in each region, as a share of one point's."""
    shares = mapped / mapped.sum(1, keepdims=True).clip(TINY)
    fit: np.ndarray = shares**2 @ (1 / (model.class_points + 4))
    return fit[:, None]


def _shrink(
    seen: np.ndarray, variance: np.ndarray, inverse_size: np.ndarray, fit_share: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean and variance of each region's true residual, over all the candidate spreads."""
    between = ZONE_SPREADS[:, None, None] ** 2
    total = between + inverse_size
    standardised = (seen**2 / variance).sum(1, keepdims=True)
    fit = -0.5 * (standardised / total + seen.shape[1] * np.log(total)).sum((1, 2))
    chance = special.softmax(fit - 0.5 * (ZONE_SPREADS / TYPICAL_ZONE_SPREAD) ** 2)
    trust = between / total
    mean_trust = np.tensordot(chance, trust, 1)
    left = np.tensordot(chance, (1 - trust) * between + (1 - trust) ** 2 * fit_share, 1)
    doubt = np.tensordot(chance, (trust - mean_trust) ** 2, 1)
    return mean_trust * seen, left * variance + doubt * seen**2


def _with_interval(value: np.ndarray, variance: np.ndarray, points: int) -> Sharper:
    value = value.clip(0, 1)
    inside = value.clip(0.5 / points, 1 - 0.5 / points)
    low = beta_quantile(inside, variance, ALPHA / 2)
    high = beta_quantile(inside, variance, 1 - ALPHA / 2)
    return Sharper(value, np.minimum(low, value), np.maximum(high, value))
