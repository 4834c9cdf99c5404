"""Hot spots that need no partitioning: a scan for poor regions, and a smooth local score."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from .measures import MIN_UNITS
from .noise import Noise
from .scores import TINY, ClassScore
from .shuffle import LEVEL, SHUFFLES, tail_share
from .tally import BlockCounts

MOST_SPOTS = 10
LARGEST_SHARE = 0.5
SMOOTHED_BLOCKS = 50

# From rectangles' sums of each row of values, their sizes and their variances on fair maps, to z values and
# log-likelihood ratios.
Statistic = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class HotSpot:
    """A rectangle of blocks that is significantly worse than the rest."""

    rows: slice
    columns: slice
    score: float
    share: float  # Of all samples.
    log_likelihood_ratio: float
    p_value: float

    def holds(self, blocks: BlockCounts) -> np.ndarray:
        return _within(
            blocks, np.array([self.rows.start, self.rows.stop, self.columns.start, self.columns.stop])
        )

    def score_of(self, blocks: BlockCounts) -> float:
        """Another map's score here, on the same labels."""
        return float(blocks.score.value(blocks.counts[self.holds(blocks)].sum(0)))


def _within(blocks: BlockCounts, corners: np.ndarray) -> np.ndarray:
    top, bottom, left, right = corners
    in_rows = (blocks.row >= top) & (blocks.row < bottom)
    inside: np.ndarray = in_rows & (blocks.column >= left) & (blocks.column < right)
    return inside


def bernoulli_ratio(inside: np.ndarray, size: np.ndarray, total: float, total_size: float) -> np.ndarray:
    """Kulldorff's log-likelihood ratio for a region having another rate than the rest."""

    def likelihood(cases: np.ndarray | float, trials: np.ndarray | float) -> np.ndarray:
        rate = np.clip(cases / np.maximum(trials, TINY), 0, 1)
        return -trials * (special.entr(rate) + special.entr(1 - rate))

    apart = likelihood(inside, size) + likelihood(total - inside, total_size - size)
    return apart - likelihood(total, total_size)


def variance_ratio(inside: np.ndarray, size: np.ndarray, total: float, total_size: float) -> np.ndarray:
    """The same for normal errors having another variance, from sums of squares."""

    def likelihood(squares: np.ndarray | float, trials: np.ndarray | float) -> np.ndarray:
        return -trials / 2 * np.log(np.maximum(squares / np.maximum(trials, TINY), TINY))

    apart = likelihood(inside, size) + likelihood(total - inside, total_size - size)
    return apart - likelihood(total, total_size)


def find_hot_spots(blocks: BlockCounts, rng: np.random.Generator) -> list[HotSpot]:
    """Rectangles whose errors stand out more than any rectangle does on 95% of fair maps, worst first.

    Each rectangle's likelihood ratio is divided by its design effect, since its samples are not independent.
    """
    loss = blocks.score.loss(blocks.counts)
    total_size = blocks.size.sum()
    rate = loss.sum() / total_size
    of_classes = isinstance(blocks.score, ClassScore)
    ratio_of = bernoulli_ratio if of_classes else variance_ratio
    unit_variance = rate * (1 - rate) if of_classes else 2 * rate**2
    if unit_variance <= 0:
        return []

    def statistic(sums: np.ndarray, size: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inside = sums[0]
        ratio = ratio_of(inside, size, loss.sum(), total_size).clip(0)
        design_effect = variance / (unit_variance * size * (1 - size / total_size))
        return np.sign(inside - rate * size) * np.sqrt(2 * ratio / design_effect), ratio

    noise = Noise.fit(blocks, loss - rate * blocks.size)
    fair = noise.draw(SHUFFLES, rng)
    return scan(blocks, loss[None], fair=fair, statistic=statistic, widening=noise.uncertainty(SHUFFLES, rng))


def scan(
    blocks: BlockCounts,
    values: np.ndarray,
    fair: np.ndarray,
    statistic: Statistic,
    widening: np.ndarray | float,
) -> list[HotSpot]:
    """Rectangles whose statistic passes the largest that 95% of the `fair` draws, by blocks, have anywhere."""
    seen = _summed_area(blocks, np.vstack([blocks.size, blocks.unit_count, values]))
    simulated_table = _summed_area(blocks, fair)
    found = []
    largest = np.zeros(len(fair), np.float32)
    for corners in _rectangles(*seen.shape[:2]):
        sums = _sums(seen, corners).T
        size, units = sums[:2]
        usable = (units >= MIN_UNITS - 0.5) & (size <= LARGEST_SHARE * blocks.size.sum())
        simulated = _sums(simulated_table, corners[:, usable])
        variance = np.einsum("ij,ij->i", simulated, simulated).clip(TINY) / len(fair)
        largest = np.maximum(largest, (simulated / np.sqrt(variance)[:, None]).max(0, initial=0))
        z, ratio = statistic(sums[2:, usable], size[usable], variance)
        found.append(np.vstack([corners[:, usable], z, ratio]))
    return _separate_spots(blocks, np.hstack(found), largest * widening)


def strongest_region(blocks: BlockCounts, residuals: np.ndarray, largest_share: float) -> np.ndarray:
    """Which blocks lie in the rectangle whose residuals are furthest from 0 for its size."""
    table = _summed_area(blocks, np.stack([residuals, blocks.size]))
    corners = np.hstack([np.zeros((4, 1), int), *_rectangles(*table.shape[:2])])
    inside, size = _sums(table, corners).T
    allowed = (size > 1e-6 * blocks.size.min()) & (size <= largest_share * blocks.size.sum())
    strength = np.where(allowed, inside**2 / size.clip(TINY), 0)
    return _within(blocks, corners[:, strength.argmax()])


def _separate_spots(blocks: BlockCounts, candidates: np.ndarray, largest: np.ndarray) -> list[HotSpot]:
    """`candidates` has rows for the four sides, the z value and the likelihood ratio."""
    spots: list[HotSpot] = []
    critical = np.quantile(largest, 1 - LEVEL, method="higher")
    candidates = candidates[:, candidates[4] > critical]
    while candidates.shape[1] and len(spots) < MOST_SPOTS:
        # Among significant rectangles, the likelihood itself best outlines the region.
        best = candidates[:, candidates[5].argmax()]
        top, bottom, left, right, z, ratio = best
        held = _within(blocks, best[:4])
        spot = HotSpot(
            rows=_span(blocks.row[held]),
            columns=_span(blocks.column[held]),
            score=float(blocks.score.value(blocks.counts[held].sum(0))),
            share=blocks.size[held].sum() / blocks.size.sum(),
            log_likelihood_ratio=ratio,
            p_value=float(tail_share(largest, z)),
        )
        spots.append(spot)
        tops, bottoms, lefts, rights = candidates[:4]
        candidates = candidates[:, (bottoms <= top) | (tops >= bottom) | (rights <= left) | (lefts >= right)]
    return spots


def _span(places: np.ndarray) -> slice:
    return slice(int(places.min()), int(places.max()) + 1)


def _rectangles(height: int, width: int) -> Iterator[np.ndarray]:
    """Top, bottom, left and right of the rectangles of each shape, on a lattice with so many corners."""

    def sides(corners: int) -> np.ndarray:
        return np.unique(np.rint(np.geomspace(max(corners // 40, 1), corners - 1, 11)).astype(int))

    def starts(corners: int, side: int) -> np.ndarray:
        return np.unique([*range(0, corners - side, -(-side // 4)), corners - side - 1])

    for rows in sides(height):
        for columns in sides(width):
            if max(rows, columns) <= 4 * min(rows, columns):
                top, left = np.meshgrid(starts(height, rows), starts(width, columns))
                yield np.stack([top, top + rows, left, left + columns]).reshape(4, -1)


def _summed_area(blocks: BlockCounts, values: np.ndarray) -> np.ndarray:
    """Rows by columns of corners, by the rows of `values`."""
    laid = np.moveaxis(blocks.lattice(values), 0, -1)
    return np.pad(laid, ((1, 0), (1, 0), (0, 0))).cumsum(0).cumsum(1)


def _sums(table: np.ndarray, corners: np.ndarray) -> np.ndarray:
    top, bottom, left, right = corners
    sums: np.ndarray = table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left]
    return sums


def local_score(blocks: BlockCounts) -> np.ndarray:
    """Accuracy, or RMSE, on the lattice, under a Gaussian kernel that spans about 50 blocks with samples.

    NaN where the kernel holds too few samples to say.
    """
    density = len(blocks.size) / blocks.extent**2
    sigma = np.sqrt(SMOOTHED_BLOCKS / (4 * np.pi * density))

    def smoothed(values: np.ndarray) -> np.ndarray:
        smooth: np.ndarray = ndimage.gaussian_filter(blocks.lattice(values), sigma, mode="constant")
        return smooth

    support = smoothed(np.ones(len(blocks.size)))
    mean_loss = smoothed(blocks.score.loss(blocks.counts)) / smoothed(blocks.size).clip(TINY)
    mean_loss[support <= density / 4] = np.nan
    return 1 - mean_loss if isinstance(blocks.score, ClassScore) else np.sqrt(mean_loss)
