"""The ground that an assessment speaks for: where there are both labels and a map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from rasterio import features
from scipy import ndimage, spatial

from ...fairness.tally import Units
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


def labelled_ground(grid: PixelGrid, lattice: PixelGrid, units: Units, scattered: bool) -> np.ndarray:
    """The grid's pixels in blocks that hold labels and, if those are `scattered`, the ground between them."""
    held = np.zeros(lattice.shape, bool)
    held[units.row, units.column] = True
    rows, columns = lattice.pixels(*grid.centres(*np.indices(grid.shape)))
    within = (rows >= 0) & (rows < lattice.height) & (columns >= 0) & (columns < lattice.width)
    labelled = np.zeros(grid.shape, bool)
    labelled[within] = held[rows[within], columns[within]]
    blocks = np.argwhere(held)
    if not scattered or len(blocks) <= NEIGHBOUR or not labelled.any():
        return labelled
    distances, _ = spatial.KDTree(blocks).query(blocks, [NEIGHBOUR + 1])
    block_pixels = np.sqrt(abs(lattice.transform.determinant / grid.transform.determinant))
    spacing = np.quantile(distances, 0.75) * block_pixels
    radius = min(WIDEST_GAP * spacing, max(grid.shape) / 4)
    # A block already reaches half its width past its middle.
    return _closed(labelled, radius, min(max(EDGE * spacing - block_pixels, 0), radius))


def _closed(mask: np.ndarray, radius: float, margin: float) -> np.ndarray:
    """The mask with every gap filled that a disc of the radius does not fit, then grown by the margin."""
    pad = int(radius) + 2
    grown = ndimage.distance_transform_edt(~np.pad(mask, pad)) <= radius
    closed: np.ndarray = ndimage.distance_transform_edt(grown) > radius - margin
    return closed[pad:-pad, pad:-pad]
