"""Hot spots that need no partitioning: a scan for poor regions, and a smooth local score."""

from __future__ import annotations

from collections.abc import Iterator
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


@dataclass(frozen=True)
class HotSpot:
    """A rectangle of cells that is significantly worse than the rest."""

    rows: slice
    columns: slice
    score: float
    share: float  # Of all samples.
    log_likelihood_ratio: float
    p_value: float

    def holds(self, cells: BlockCounts) -> np.ndarray:
        return _within(cells, self.rows.start, self.rows.stop, self.columns.start, self.columns.stop)


def _within(cells: BlockCounts, top: int, bottom: int, left: int, right: int) -> np.ndarray:
    return (cells.row >= top) & (cells.row < bottom) & (cells.column >= left) & (cells.column < right)


def bernoulli_ratio(inside: np.ndarray, size: np.ndarray, total: float, total_size: float) -> np.ndarray:
    """Kulldorff's log-likelihood ratio for a region having another rate than the rest."""

    def likelihood(cases: np.ndarray | float, trials: np.ndarray | float) -> np.ndarray:
        rate = np.clip(cases / np.maximum(trials, TINY), 0, 1)
        return -trials * (special.entr(rate) + special.entr(1 - rate))

    return (
        likelihood(inside, size)
        + likelihood(total - inside, total_size - size)
        - likelihood(total, total_size)
    )


def variance_ratio(inside: np.ndarray, size: np.ndarray, total: float, total_size: float) -> np.ndarray:
    """The same for normal errors having another variance, from sums of squares."""

    def likelihood(squares: np.ndarray | float, trials: np.ndarray | float) -> np.ndarray:
        return -trials / 2 * np.log(np.maximum(squares / np.maximum(trials, TINY), TINY))

    return (
        likelihood(inside, size)
        + likelihood(total - inside, total_size - size)
        - likelihood(total, total_size)
    )


def find_hot_spots(cells: BlockCounts, rng: np.random.Generator) -> list[HotSpot]:
    """Rectangles whose errors stand out more than any rectangle does on 95% of fair maps, worst first.

    Each rectangle's likelihood ratio is divided by its design effect, since its samples are not independent.
    """
    loss, total_size = cells.score.loss(cells.counts), cells.size.sum()
    rate = loss.sum() / total_size
    classes = isinstance(cells.score, ClassScore)
    ratio_of, unit_variance = (
        (bernoulli_ratio, rate * (1 - rate)) if classes else (variance_ratio, 2 * rate**2)
    )
    if unit_variance <= 0:
        return []
    noise = Noise.fit(cells, loss - rate * cells.size)
    seen = _summed_area(np.moveaxis(cells.lattice(np.stack([loss, cells.size, cells.unit_count])), 0, -1))
    fair = _summed_area(np.moveaxis(cells.lattice(noise.draw(SHUFFLES, rng)), 0, -1))

    found, largest = [], np.zeros(SHUFFLES, np.float32)
    for corners in _rectangles(*seen.shape[:2]):
        inside, size, units = _sums(seen, corners).T
        usable = (units >= MIN_UNITS - 0.5) & (size <= LARGEST_SHARE * total_size)
        corners, inside, size = corners[:, usable], inside[usable], size[usable]
        simulated = _sums(fair, corners)
        variance = np.einsum("ij,ij->i", simulated, simulated).clip(TINY) / SHUFFLES
        largest = np.maximum(largest, (simulated / np.sqrt(variance)[:, None]).max(0, initial=0))
        ratio = ratio_of(inside, size, loss.sum(), total_size).clip(0)
        design_effect = variance / (unit_variance * size * (1 - size / total_size))
        z = np.sign(inside - rate * size) * np.sqrt(2 * ratio / design_effect)
        found.append(np.vstack([corners, z, ratio]))
    return _separate_spots(cells, np.hstack(found), largest * noise.uncertainty(SHUFFLES, rng))


def _separate_spots(cells: BlockCounts, candidates: np.ndarray, largest: np.ndarray) -> list[HotSpot]:
    spots: list[HotSpot] = []
    candidates = candidates[:, candidates[4] > np.quantile(largest, 1 - LEVEL, method="higher")]
    while candidates.shape[1] and len(spots) < MOST_SPOTS:
        # Among significant rectangles, the likelihood itself best outlines the region.
        top, bottom, left, right, z, ratio = candidates[:, candidates[5].argmax()]
        p_value = float(tail_share(largest, z))
        held = _within(cells, top, bottom, left, right)
        rows, columns = (
            slice(int(at[held].min()), int(at[held].max()) + 1) for at in (cells.row, cells.column)
        )
        value = float(cells.score.value(cells.counts[held].sum(0)))
        spots.append(HotSpot(rows, columns, value, cells.size[held].sum() / cells.size.sum(), ratio, p_value))
        tops, bottoms, lefts, rights = candidates[:4]
        candidates = candidates[:, (bottoms <= top) | (tops >= bottom) | (rights <= left) | (lefts >= right)]
    return spots


def _rectangles(height: int, width: int) -> Iterator[np.ndarray]:
    """Top, bottom, left and right of the rectangles of each shape, on a lattice with so many corners."""

    def sides(corners: int) -> np.ndarray:
        return np.unique(np.rint(np.geomspace(max(corners // 40, 1), corners - 1, 11)).astype(int))

    def starts(corners: int, side: int) -> np.ndarray:
        return np.unique([*range(0, corners - side, -(-side // 4)), corners - side - 1])

    for rows in sides(height):
        for columns in sides(width):
            if max(rows, columns) <= 4 * min(rows, columns):
                top, left = (at.ravel() for at in np.meshgrid(starts(height, rows), starts(width, columns)))
                yield np.stack([top, top + rows, left, left + columns])


def _summed_area(values: np.ndarray) -> np.ndarray:
    return np.pad(values, ((1, 0), (1, 0), (0, 0))).cumsum(0).cumsum(1)


def _sums(table: np.ndarray, corners: np.ndarray) -> np.ndarray:
    top, bottom, left, right = corners
    sums: np.ndarray = table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left]
    return sums


def local_score(cells: BlockCounts) -> np.ndarray:
    """Accuracy, or RMSE, on the lattice, under a Gaussian kernel that spans about 50 cells with samples.

    NaN where the kernel holds too few samples to say.
    """
    occupied = cells.lattice(np.ones(len(cells.size)))
    density = len(cells.size) / ((np.ptp(cells.row) + 1) * (np.ptp(cells.column) + 1))
    sigma = np.sqrt(50 / (4 * np.pi * density))
    loss, size, support = (
        ndimage.gaussian_filter(laid, sigma, mode="constant")
        for laid in (cells.lattice(cells.score.loss(cells.counts)), cells.lattice(cells.size), occupied)
    )
    mean_loss = np.where(support > density / 4, loss / size.clip(TINY), np.nan)
    return 1 - mean_loss if isinstance(cells.score, ClassScore) else np.sqrt(mean_loss)
