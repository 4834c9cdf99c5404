"""How often the audit cries wolf on synthetic fair maps, and how often it finds a planted region."""

from __future__ import annotations

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from rasterio.transform import Affine
from rasterio.windows import Window
from scipy.special import ndtri

from fairspace.fairness.audit import Audit
from fairspace.fairness.overlay import Overlay
from fairspace.fairness.paired import Paired
from fairspace.fairness.scores import ClassScore
from fairspace.fairness.shuffle import LEVEL
from fairspace.fairness.tally import BlockCounts, Tally, Units
from fairspace.gridspec import parse_grids
from fairspace.space.blocks import block_size, feature_block_size
from fairspace.space.grid import PixelGrid
from fairspace.space.partitionings import GridPartitioning, atoms_of_window

SIDE = 1703  # As many pixels as North Dakota has labels.
ACCURACY = 0.7
CLASSES = 4
PARTS = ("clustered", "dense", "planted")
WIDTHS = (1, 8, 32, 80)
CLUSTERS = 150
CLUSTER_POINTS = 20
CLUSTER_RADIUS = 15
LIKENESS = 0.8  # The correlation of the fields behind two maps' errors.
PLANTED_SHARE = 0.05
PLANTED_GAP = 0.1
COLUMNS = (
    "spread flagged",
    "a 5x5 cell flagged",
    "hot spot",
    "intervals cover",
    "p withheld",
    "paired spot",
    "paired intervals cover",
)


@cache
def overlay_and_atoms() -> tuple[Overlay, np.ndarray]:
    grid = PixelGrid(None, Affine.identity(), SIDE, SIDE)
    whole = Window(0, 0, SIDE, SIDE)
    grids = [GridPartitioning.over(grid, whole, *shape) for shape in parse_grids("up-to-5x5")]
    table, atoms = atoms_of_window(grids, grid, whole, np.arange(SIDE**2))
    return Overlay(table, tuple(map(len, grids))), atoms


def patches(width: int, smooth: bool, rng: np.random.Generator) -> np.ndarray:
    """Standard normal values that agree over patches: squares, or blobs blended from a coarser lattice."""
    field = rng.standard_normal((SIDE // width + 3,) * 2, np.float32)
    for _axis in range(2):
        node, part = np.divmod(np.arange(SIDE) + rng.integers(width), width)
        blend = (part / width * smooth).astype(np.float32)[:, None]
        blended = field[node] * (1 - blend) + field[node + 1] * blend
        field = (blended / np.hypot(blend, 1 - blend)).T
    return field.ravel()


@dataclass(frozen=True)
class Reference:
    """The labelled pixels of a synthetic scene, with their units."""

    pixels: np.ndarray | slice
    unit: np.ndarray
    units: Units
    block: int

    @classmethod
    @cache
    def dense(cls) -> Reference:
        block = block_size(SIDE**2)
        strip = np.arange(SIDE) // block
        across = strip[-1] + 1
        unit = np.add.outer(strip * across, strip).ravel()
        return cls(slice(None), unit, _unweighted(*np.divmod(np.arange(across**2), across)), block)

    @classmethod
    def clustered(cls, rng: np.random.Generator) -> Reference:
        centres = rng.integers(SIDE, size=(2, CLUSTERS, 1))
        offsets = rng.integers(-CLUSTER_RADIUS, CLUSTER_RADIUS + 1, (2, CLUSTERS, CLUSTER_POINTS))
        rows, columns = (centres + offsets).reshape(2, -1).clip(0, SIDE - 1)
        block = feature_block_size(rows, columns)
        units = _unweighted(rows // block, columns // block)
        return cls(rows * SIDE + columns, np.arange(len(rows)), units, block)

    def audit(self, truth: np.ndarray, wrong: np.ndarray, seed: int) -> Audit:
        overlay, atoms = overlay_and_atoms()
        truth = truth[self.pixels]
        predicted = (truth + wrong[self.pixels]) % CLASSES
        tally = Tally.of_classes(self.unit, atoms[self.pixels], truth, predicted)
        return Audit(BlockCounts(tally, self.units, ClassScore(CLASSES)), overlay, seed)


def _unweighted(rows: np.ndarray, columns: np.ndarray) -> Units:
    return Units(rows, columns, weight=np.ones(len(rows)), stratum=np.zeros(len(rows), int))


def true_classes(rng: np.random.Generator) -> np.ndarray:
    return np.digitize(patches(8, False, rng), ndtri(np.arange(1, CLASSES) / CLASSES)).astype(np.int8)


def fair_trial(width: int, clustered: bool, seed: int) -> list[float]:
    """A map that is right at the rate ACCURACY everywhere, and a second one like it. The figures follow COLUMNS."""
    rng = np.random.default_rng([seed, width, clustered])
    smooth = seed % 2 == 1
    field = patches(width, smooth, rng)
    truth = true_classes(rng)
    reference = Reference.clustered(rng) if clustered else Reference.dense()
    other_field = LIKENESS * field + (1 - LIKENESS**2) ** 0.5 * patches(width, smooth, rng)
    audit = reference.audit(truth, field > ndtri(ACCURACY), seed)
    paired = Paired(audit, reference.audit(truth, other_field > ndtri(ACCURACY), seed))

    assessed = np.isfinite(audit.scores.values)
    low, high = audit.intervals
    p_below, _ = audit.chance.weak_partitions()
    _, p_value = audit.chance.p_values()
    return [
        p_value <= LEVEL,
        (p_below[audit.overlay.slices[-1]] <= LEVEL).any(),
        bool(audit.hot_spots),
        ((low <= ACCURACY) & (high >= ACCURACY))[assessed].mean(),
        np.isnan(p_value),
        bool(paired.worse_spots),
        ((paired.intervals.low <= 0) & (paired.intervals.high >= 0))[assessed].mean(),
    ]


def planted_trial(seed: int) -> bool:
    """Whether hot spots cover half of a disc that is less accurate."""
    radius = SIDE * np.sqrt(PLANTED_SHARE / np.pi)
    row, column = np.random.default_rng(seed).uniform(radius, SIDE - radius, 2)
    planted = np.hypot.outer(np.arange(SIDE) - row, np.arange(SIDE) - column) < radius
    rng = np.random.default_rng([seed, 8, False])
    limit = np.where(planted.ravel(), ndtri(ACCURACY - PLANTED_GAP), ndtri(ACCURACY))
    wrong = patches(8, seed % 2 == 1, rng) > limit
    reference = Reference.dense()
    block = reference.block
    found = 0
    for spot in reference.audit(true_classes(rng), wrong, seed).hot_spots:
        rows = slice(spot.rows.start * block, spot.rows.stop * block)
        columns = slice(spot.columns.start * block, spot.columns.stop * block)
        found += planted[rows, columns].sum()
    return bool(found >= planted.sum() / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--maps", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--widths", nargs="+", type=int, default=WIDTHS)
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.maps)
    print(f"| samples | maps | patch width | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 3)}")
    with ProcessPoolExecutor(given.workers) as pool:
        for name in (part for part in given.parts if part != "planted"):
            for width in given.widths:
                trial = partial(fair_trial, width, name == "clustered")
                rates = np.mean(list(pool.map(trial, seeds)), axis=0)
                print(
                    f"| {name} | {given.maps} | {width} | {' | '.join(f'{rate:.1%}' for rate in rates)} |",
                    flush=True,
                )
        if "planted" in given.parts:
            found = np.mean(list(pool.map(planted_trial, seeds)))
            print(f"\nPlanted region found: {found:.1%} of {given.maps} maps")


if __name__ == "__main__":
    main()
