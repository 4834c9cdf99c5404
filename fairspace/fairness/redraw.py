"""The modifiable areal unit problem (He et al., Definition 18.2.4): the spread when the lines are redrawn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .measures import MIN_UNITS
from .tally import BlockCounts

SCALES = range(2, 9)
VARIANTS = 24


@dataclass(frozen=True)
class Redrawn:
    """A shifted and rotated grid, `scale` partitions across, whose lines follow the lattice's cells."""

    scale: int
    angle: float  # Degrees.
    labels: np.ndarray  # The partition of every cell of the lattice.
    values: np.ndarray  # The score of each partition, or NaN.
    spread: float
    noise_floor: float


def redraw(cells: BlockCounts, fair_residuals: np.ndarray, rng: np.random.Generator) -> list[Redrawn]:
    """Grids at each scale that leave at least two partitions, and 80% of the samples, assessed."""
    score, overall = cells.score, cells.score.value(cells.counts.sum(0))
    rows, columns = np.indices(cells.lattice(cells.size).shape) + 0.5
    extent = np.sqrt((np.ptp(cells.row) + 1) * (np.ptp(cells.column) + 1))
    fair = np.ascontiguousarray(fair_residuals[:100].T)
    drawn = []
    for scale in SCALES:
        for angle, shift in zip(rng.uniform(0, 90, VARIANTS), rng.random((VARIANTS, 2))):
            turned = (columns + 1j * rows) * np.exp(1j * np.radians(angle)) * scale / extent
            key = np.floor(turned.imag + shift[0]) * 10_000 + np.floor(turned.real + shift[1])
            labels = np.unique(key, return_inverse=True)[1].reshape(key.shape)
            held = labels[cells.row, cells.column]
            shape = (labels.max() + 1, len(held))
            members = sparse.csr_array(
                (np.ones(len(held), np.float32), (held, np.arange(len(held)))), shape=shape
            )
            counts, size = members @ cells.counts, members @ cells.size
            assessed = (members @ cells.unit_count >= MIN_UNITS) & score.defined(counts)
            if assessed.sum() >= 2 and size[assessed].sum() >= 0.8 * size.sum():
                values = np.where(assessed, score.value(counts), np.nan)
                floor = np.abs((members @ fair)[assessed] / size[assessed, None]).mean()
                spread = np.abs(values[assessed] - overall).mean()
                drawn.append(Redrawn(scale, float(angle), labels, values, float(spread), float(floor)))
    return drawn


def extremes(drawn: list[Redrawn]) -> tuple[Redrawn, Redrawn]:
    """The fairest and the least fair grid of the scale at which the lines matter most."""
    by_scale = [[grid for grid in drawn if grid.scale == scale] for scale in SCALES]
    widest = max(filter(None, by_scale), key=lambda grids: np.ptp([grid.spread for grid in grids]))
    return min(widest, key=lambda grid: grid.spread), max(widest, key=lambda grid: grid.spread)
