"""The ground that an assessment speaks for: where there are both labels and a map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from rasterio import features
from rasterio.transform import Affine
from scipy import ndimage, spatial

from ...fairness.tally import BlockCounts
from ...space.grid import PixelGrid
from ...space.partitionings import burn_shapes

NEIGHBOUR = 4  # Scattered labels are as far apart as the usual distance to this neighbour.
# In such distances: random points leave no empty disc this wide, and their edge lies about this far inside.
WIDEST_GAP = 2.0
EDGE = 0.75
FEWEST_ACROSS = 150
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
        assessed = (
            labelled
            if mapped is None
            else labelled & (mapped | ndimage.binary_closing(mapped, np.ones((3, 3))))
        )
        cleaned = features.sieve(assessed.astype(np.uint8), SPECK)
        if not cleaned.any():  # A map of mere specks, such as held-out predictions at points, has no outline.
            cleaned = labelled.astype(np.uint8)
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
    widest = max(lattice.shape)
    spacing = _spacing(blocks.row, blocks.column)
    radius = min(WIDEST_GAP * spacing, widest / 4)
    # A block already reaches past the samples in it.
    margin = float(np.clip(EDGE * spacing - 1, 0, radius))
    rim = int(radius) + 2
    parts = -(-FEWEST_ACROSS // widest)  # Each block is cut into so many parts a side, to round the edges.

    def laid_out(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        held = np.zeros(lattice.shape, bool)
        held[rows, columns] = True
        return np.pad(held, rim).repeat(parts, 0).repeat(parts, 1)

    ground = _closed(laid_out(blocks.row, blocks.column), radius * parts, margin * parts)
    if dense:
        labelled = blocks.units.weight > 0
        ground &= laid_out(blocks.units.row[labelled], blocks.units.column[labelled])
    transform = lattice.transform @ Affine.translation(-rim, -rim) @ Affine.scale(1 / parts)
    return _resampled(ground, ~transform @ grid.transform, grid.shape)


def _spacing(rows: np.ndarray, columns: np.ndarray) -> float:
    """How far apart the blocks lie, in blocks; 0 if they are too few to tell."""
    if len(rows) <= NEIGHBOUR:
        return 0.0
    places = np.column_stack([rows, columns])
    distances, _ = spatial.KDTree(places).query(places, [NEIGHBOUR + 1])
    return float(np.quantile(distances, 0.75))


def _resampled(mask: np.ndarray, to_mask: Affine, shape: tuple[int, int]) -> np.ndarray:
    """The mask at the centres of other pixels, whose columns and rows `to_mask` turns into its own."""
    centres = Affine.translation(-0.5, -0.5) @ to_mask @ Affine.translation(0.5, 0.5)
    by_rows = [[centres.e, centres.d, centres.f], [centres.b, centres.a, centres.c]]
    resampled: np.ndarray = ndimage.affine_transform(mask, by_rows, output_shape=shape, order=0)
    return resampled


def _closed(mask: np.ndarray, radius: float, margin: float) -> np.ndarray:
    """The mask with every gap filled that a disc of the radius does not fit, then grown by the margin."""
    grown = ndimage.distance_transform_edt(~mask) <= radius
    closed: np.ndarray = ndimage.distance_transform_edt(grown) > radius - margin
    return closed
