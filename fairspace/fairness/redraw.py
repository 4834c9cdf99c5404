"""The modifiable areal unit problem (He et al., Definition 18.2.4): the spread when the lines are redrawn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .measures import MIN_UNITS
from .tally import BlockCounts

SCALES = range(2, 9)
VARIANTS = 24
FAIR_MAPS = 100
LEAST_ASSESSED = 0.8


@dataclass(frozen=True)
class Redrawn:
    """A shifted and rotated grid, `scale` cells across, whose lines follow the lattice's blocks."""

    scale: int
    angle: float  # Degrees.
    labels: np.ndarray  # The cell of every block of the lattice.
    values: np.ndarray  # The score of each cell, or NaN.
    spread: float
    noise_floor: float


def redraw(blocks: BlockCounts, fair_residuals: np.ndarray, rng: np.random.Generator) -> list[Redrawn]:
    """Grids at each scale that leave at least two cells, and most of the samples, assessed."""
    fair = np.ascontiguousarray(fair_residuals[:FAIR_MAPS].T)
    overall = blocks.score.value(blocks.counts.sum(0))
    drawn = []
    for scale in SCALES:
        for angle, shift in zip(rng.uniform(0, 90, VARIANTS), rng.random((VARIANTS, 2))):
            labels = _turned_grid(blocks, scale, angle, shift)
            values, floor = _score_cells(blocks, labels, fair)
            if np.isfinite(floor):
                grid = Redrawn(
                    scale=scale,
                    angle=float(angle),
                    labels=labels,
                    values=values,
                    spread=float(np.nanmean(np.abs(values - overall))),
                    noise_floor=floor,
                )
                drawn.append(grid)
    return drawn


def _turned_grid(blocks: BlockCounts, scale: int, angle: float, shift: np.ndarray) -> np.ndarray:
    rows, columns = np.indices(blocks.shape) + 0.5
    turned = (columns + 1j * rows) * np.exp(1j * np.radians(angle)) * scale / blocks.extent
    key = np.floor(turned.imag + shift[0]) * 10_000 + np.floor(turned.real + shift[1])
    _, labels = np.unique(key, return_inverse=True)
    return labels.reshape(key.shape)


def _score_cells(blocks: BlockCounts, labels: np.ndarray, fair: np.ndarray) -> tuple[np.ndarray, float]:
    """Each cell's score, and the grid's noise floor, which is NaN if too little is assessed."""
    cell = labels[blocks.row, blocks.column]
    shape = (labels.max() + 1, len(cell))
    members = sparse.csr_array((np.ones(len(cell), np.float32), (cell, np.arange(len(cell)))), shape=shape)
    counts = members @ blocks.counts
    size = members @ blocks.size
    assessed = (members @ blocks.unit_count >= MIN_UNITS) & blocks.score.defined(counts)
    values = np.where(assessed, blocks.score.value(counts), np.nan)
    if assessed.sum() < 2 or size[assessed].sum() < LEAST_ASSESSED * size.sum():
        return values, np.nan
    return values, float(np.abs((members @ fair)[assessed] / size[assessed, None]).mean())


def extremes(drawn: list[Redrawn]) -> tuple[Redrawn, Redrawn]:
    """The fairest and the least fair grid of the scale at which the lines matter most."""
    by_scale = [[grid for grid in drawn if grid.scale == scale] for scale in SCALES]
    widest = max(filter(None, by_scale), key=lambda grids: np.ptp([grid.spread for grid in grids]))
    fairest = min(widest, key=lambda grid: grid.spread)
    least_fair = max(widest, key=lambda grid: grid.spread)
    return fairest, least_fair
