"""How often the audit cries wolf on synthetic fair maps, and how often it finds a planted region."""

from __future__ import annotations

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from rasterio.transform import Affine
from rasterio.windows import Window
from scipy.special import ndtri

from fairspace.fairness.audit import Audit
from fairspace.fairness.overlay import Overlay
from fairspace.fairness.scores import ClassScore
from fairspace.fairness.tally import BlockCounts, Tally, Units
from fairspace.gridspec import parse_grids
from fairspace.space.blocks import block_size, feature_block_size
from fairspace.space.grid import PixelGrid
from fairspace.space.partitionings import GridPartitioning, atoms_of_window

SIDE = 1703  # As many pixels as North Dakota has labels.
ACCURACY = 0.7
CLASSES = 4
CLUSTERS, CLUSTER_POINTS, CLUSTER_RADIUS = 150, 20, 15


@cache
def overlay_and_atoms() -> tuple[Overlay, np.ndarray]:
    grid, whole = PixelGrid(None, Affine.identity(), SIDE, SIDE), Window(0, 0, SIDE, SIDE)
    grids = [GridPartitioning.over(grid, whole, *shape) for shape in parse_grids("up-to-5x5")]
    table, atoms = atoms_of_window(grids, grid, whole, np.arange(SIDE**2))
    return Overlay(table, tuple(map(len, grids))), atoms.reshape(SIDE, SIDE)


def patches(width: int, smooth: bool, rng: np.random.Generator) -> np.ndarray:
    """Standard normal values that agree over patches: squares, or blobs blended from a coarser lattice."""
    field = rng.standard_normal((SIDE // width + 3,) * 2, np.float32)
    for _axis in range(2):
        cell, part = np.divmod(np.arange(SIDE) + rng.integers(width), width)
        blend = (part / width * smooth).astype(np.float32)[:, None]
        field = ((field[cell] * (1 - blend) + field[cell + 1] * blend) / np.hypot(blend, 1 - blend)).T
    return field


def synthetic_audit(
    width: int, clustered: bool, seed: int, planted: np.ndarray | None = None
) -> tuple[Audit, int]:
    """The audit of a map that is right at the rate ACCURACY everywhere, or 10 points less where planted."""
    rng = np.random.default_rng([seed, width, clustered])
    overlay, atoms = overlay_and_atoms()
    limit = ndtri(ACCURACY) if planted is None else np.where(planted, ndtri(ACCURACY - 0.1), ndtri(ACCURACY))
    wrong = patches(width, seed % 2 == 1, rng) > limit
    truth = np.digitize(patches(8, False, rng), ndtri(np.arange(1, CLASSES) / CLASSES))
    predicted = (truth + wrong) % CLASSES
    if clustered:
        centres = rng.integers(SIDE, size=(2, CLUSTERS, 1))
        offsets = rng.integers(-CLUSTER_RADIUS, CLUSTER_RADIUS + 1, (2, CLUSTERS, CLUSTER_POINTS))
        rows, columns = (centres + offsets).reshape(2, -1).clip(0, SIDE - 1)
        block = feature_block_size(rows, columns)
        unit, at, cells = np.arange(len(rows)), (rows, columns), (rows // block, columns // block)
        tally = Tally.of_classes(unit, atoms[at], truth[at], predicted[at])
    else:
        block = block_size(SIDE**2)
        strip = np.arange(SIDE) // block
        cells = np.divmod(np.arange((strip[-1] + 1) ** 2), strip[-1] + 1)
        unit = np.add.outer(strip * (strip[-1] + 1), strip)
        tally = Tally.of_classes(unit.ravel(), atoms.ravel(), truth.ravel(), predicted.ravel())
    units = Units(*cells, np.ones(len(cells[0])), np.zeros(len(cells[0]), int))
    return Audit(BlockCounts(tally, units, ClassScore(CLASSES)), overlay, seed), block


def fair_trial(width: int, clustered: bool, seed: int) -> list[float]:
    audit, _ = synthetic_audit(width, clustered, seed)
    low, high = (bound[np.isfinite(audit.scores.values)] for bound in audit.intervals)
    weak = audit.chance.weak_partitions()[0][audit.overlay.slices[-1]]
    p_value = audit.chance.p_values()[1]
    covered = ((low <= ACCURACY) & (high >= ACCURACY)).mean()
    return [p_value <= 0.05, (weak <= 0.05).any(), bool(audit.hot_spots), covered, np.isnan(p_value)]


def planted_trial(seed: int) -> bool:
    """Whether hot spots cover half of a disc of 5% of the area."""
    radius = SIDE * np.sqrt(0.05 / np.pi)
    row, column = np.random.default_rng(seed).uniform(radius, SIDE - radius, 2)
    planted = np.hypot(*np.ogrid[-row : SIDE - row, -column : SIDE - column])[:SIDE, :SIDE] < radius
    audit, block = synthetic_audit(8, False, seed, planted)
    found = sum(
        planted[
            s.rows.start * block : s.rows.stop * block, s.columns.start * block : s.columns.stop * block
        ].sum()
        for s in audit.hot_spots
    )
    return bool(found >= planted.sum() / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--maps", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.maps)
    print(
        "| samples | patch width | spread flagged | a 5x5 cell flagged | hot spot | intervals cover | p withheld |"
    )
    print("|---|---|---|---|---|---|---|")
    with ProcessPoolExecutor(given.workers) as pool:
        for clustered in (False, True):
            for width in (1, 8, 32, 80):
                rates = np.mean(list(pool.map(partial(fair_trial, width, clustered), seeds)), axis=0)
                cells = [
                    "clustered" if clustered else "dense",
                    str(width),
                    *(f"{rate:.1%}" for rate in rates),
                ]
                print(f"| {' | '.join(cells)} |", flush=True)
        print(
            f"\nPlanted region found: {np.mean(list(pool.map(planted_trial, seeds))):.1%} of {given.maps} maps"
        )


if __name__ == "__main__":
    main()
