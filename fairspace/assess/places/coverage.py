"""The ground that an assessment speaks for: where there are both labels and a map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from rasterio import features
from scipy import ndimage, spatial

from ...fairness.tally import BlockCounts
from ...space.grid import PixelGrid
from ...space.partitionings import burn_shapes

NEIGHBOUR = 4  # Scattered labels are as far apart as the usual distance to this neighbour.
# In such distances: random points leave no empty disc this wide, and their edge lies about this far inside.
WIDEST_GAP = 2.0
EDGE = 0.75
SPECK = 12  # Islands and holes of fewer pixels of the picture would only clutter a map.
FEWEST_PIXELS = 25  # The picture is too coarse to measure a part of a smaller zone.
WHOLE = 0.98


@dataclass(frozen=True)
class Footprint:
    """The assessed ground, as a shape in the grid's CRS."""

    grid: PixelGrid
    shape: shapely.Geometry
    data: np.ndarray  # Where the grid has a map or, with none, labels.

    @classmethod
    def of(cls, grid: PixelGrid, labelled: np.ndarray, mapped: np.ndarray | None) -> Footprint:
        """From two masks on the grid."""
        assessed = labelled if mapped is None else labelled & _closed(mapped, 1.5, 0)
        cleaned = features.sieve(assessed.astype(np.uint8), SPECK)
        cleaned = cleaned if cleaned.any() else assessed.astype(np.uint8)
        pieces = features.shapes(cleaned, cleaned > 0, transform=grid.transform)
        whole = shapely.MultiPolygon([shapely.geometry.shape(outline) for outline, _ in pieces])
        smooth = shapely.simplify(shapely.buffer(whole, 0), 0.75 * grid.transform.a)
        return cls(grid, smooth, labelled if mapped is None else mapped)

    def reaches(self, zones: np.ndarray) -> np.ndarray:
        """Which zones hold some of the data, assessed or not."""
        held = burn_shapes(zones, np.arange(len(zones)), self.grid)[self.data]
        return np.isin(np.arange(len(zones)), held)

    def parts_of(self, zones: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The share of each zone that was assessed, and that part of it: None where it is the zone, or unknown."""
        shapely.prepare(self.shape)
        inside = shapely.contains(self.shape, zones)
        areas = shapely.area(zones)
        measurable = areas >= FEWEST_PIXELS * abs(self.grid.transform.determinant)
        cut = measurable & ~inside & shapely.intersects(self.shape, zones)
        parts = np.full(len(zones), None)
        parts[cut] = shapely.buffer(shapely.intersection(zones[cut], self.shape), 0)
        shares = np.where(measurable | (areas == 0), 0.0, np.nan)
        shares[inside] = 1
        shares[cut] = shapely.area(parts[cut]) / areas[cut]
        parts[shares >= WHOLE] = None
        return shares, parts


def tested_ground(grid: PixelGrid, lattice: PixelGrid, blocks: BlockCounts, dense: bool) -> np.ndarray:
    """The grid's pixels in the blocks that hold test samples, and the ground between those.

    `dense` labels show where they end, so ground between test blocks counts only if it has labels too.
    """
    tested = _in_blocks(grid, lattice, blocks.row, blocks.column)
    if len(blocks.row) <= NEIGHBOUR or not tested.any():
        return tested
    places = np.column_stack([blocks.row, blocks.column])
    distances, _ = spatial.KDTree(places).query(places, [NEIGHBOUR + 1])
    block_pixels = np.sqrt(abs(lattice.transform.determinant / grid.transform.determinant))
    spacing = np.quantile(distances, 0.75) * block_pixels
    radius = min(WIDEST_GAP * spacing, max(grid.shape) / 4)
    # A block already reaches past the samples in it.
    ground = _closed(tested, radius, np.clip(EDGE * spacing - block_pixels, 0, radius))
    if dense:
        units = blocks.units
        labelled = units.weight > 0
        ground &= _in_blocks(grid, lattice, units.row[labelled], units.column[labelled])
    return ground


def _in_blocks(grid: PixelGrid, lattice: PixelGrid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A mask of the grid's pixels whose centres lie in the given blocks of the lattice."""
    held = np.zeros(
        (lattice.height + 2, lattice.width + 2), bool
    )  # With a rim for what lies off the lattice.
    held[rows + 1, columns + 1] = True
    row, column = lattice.pixels(*grid.centres(*np.indices(grid.shape)))
    return held[row.clip(-1, lattice.height) + 1, column.clip(-1, lattice.width) + 1]


def _closed(mask: np.ndarray, radius: float, margin: float) -> np.ndarray:
    """The mask with every gap filled that a disc of the radius does not fit, then grown by the margin."""
    pad = int(radius) + 2
    grown = ndimage.distance_transform_edt(~np.pad(mask, pad)) <= radius
    closed: np.ndarray = ndimage.distance_transform_edt(grown) > radius - margin
    return closed[pad:-pad, pad:-pad]
