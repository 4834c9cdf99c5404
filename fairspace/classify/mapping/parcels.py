"""Gives each parcel the one class that its pixels support most."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window

from ...errors import InputError
from ...fairness.overlay import OUTSIDE
from ...io.vectors import shapes_on
from ...io.zones import read_polygons
from ...legend import Legend
from ...parallel.windows import map_windows
from ...progress import Progress
from ...space.grid import PixelGrid
from ...space.partitionings import burn_shapes
from .fields import with_predictions
from .predictor import CLASSES, CONFIDENCE, MappedWindow

Read = Callable[[Window], MappedWindow]


@dataclass(frozen=True)
class Verdicts:
    """For each parcel. The first two are NaN where it has no mapped pixel."""

    codes: np.ndarray
    confidence: np.ndarray  # Its pixels' mean, counting those of other classes as 0.
    pixels: np.ndarray


@dataclass(frozen=True)
class Parcels:
    """A parcel has the pixels whose centres it holds or, if it holds none, the one that it lies in."""

    frame: gpd.GeoDataFrame
    shapes: np.ndarray  # In the grid's CRS.
    grid: PixelGrid

    @classmethod
    def read(cls, source: str, grid: PixelGrid) -> Parcels:
        frame = read_polygons(source)
        shapes = shapes_on(frame, grid, source)
        if not shapely.intersects(shapes, grid.outline).any():
            raise InputError(f"No parcel of {source} lies on the imagery. Check both CRSs, and the area.")
        return cls(frame, shapes, grid)

    def decide(self, read: Read, windows: Sequence[Window], progress: Progress) -> Verdicts:
        """Each pixel votes for its class with its confidence."""
        votes = pd.concat([found for _, found in map_windows(partial(self._votes, read), windows, progress)])
        has_own = votes["parcel"].isin(votes.loc[votes["is_own"], "parcel"])
        votes = votes[votes["is_own"] | ~has_own]
        totals = votes.groupby(["parcel", "code"], as_index=False)[["support", "pixels"]].sum()
        winners = totals.sort_values("support", kind="stable").groupby("parcel").last()
        winners = winners.reindex(range(len(self.shapes)))
        pixels = np.bincount(totals["parcel"], totals["pixels"], len(self.shapes))
        return Verdicts(
            codes=winners["code"].to_numpy(float),
            confidence=(winners["support"].to_numpy(float) / pixels.clip(1)).round(),
            pixels=pixels.astype(int),
        )

    def paint(self, read: Read, verdicts: Verdicts, window: Window) -> MappedWindow:
        mapped = read(window)
        parcel = self._burn(window)[mapped.valid]
        inside = parcel != OUTSIDE
        mapped.products[CLASSES][inside] = verdicts.codes[parcel[inside]]
        mapped.products[CONFIDENCE][inside] = verdicts.confidence[parcel[inside]]
        return mapped

    def layer(self, verdicts: Verdicts, legend: Legend) -> gpd.GeoDataFrame:
        return with_predictions(
            self.frame, verdicts.codes, verdicts.confidence, legend, pixels=verdicts.pixels
        )

    def _votes(self, read: Read, window: Window) -> pd.DataFrame:
        mapped = read(window)
        parcel = self._burn(window)[mapped.valid]
        own = np.flatnonzero(parcel != OUTSIDE)
        rows, columns = self._middles
        rows = rows - window.row_off
        columns = columns - window.col_off
        here = np.flatnonzero(
            (rows >= 0) & (rows < window.height) & (columns >= 0) & (columns < window.width)
        )
        under = pd.Index(mapped.valid).get_indexer(rows[here] * window.width + columns[here])
        voters = np.concatenate([own, under[under >= 0]])
        votes = pd.DataFrame(
            {
                "parcel": np.concatenate([parcel[own], here[under >= 0]]),
                "is_own": np.arange(len(voters)) < len(own),
                "code": mapped.products[CLASSES][voters],
                "support": mapped.products[CONFIDENCE][voters].astype(float),
                "pixels": 1,
            }
        )
        return votes.groupby(["parcel", "is_own", "code"], as_index=False).sum()

    def _burn(self, window: Window) -> np.ndarray:
        """Each pixel's parcel. Where parcels overlap, the smaller has it."""
        part = self.grid.crop(window)
        near = np.sort(self._tree.query(part.outline))
        largest_first = near[np.argsort(-shapely.area(self.shapes[near]), kind="stable")]
        return burn_shapes(self.shapes[largest_first], largest_first, part).ravel()

    @cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.shapes)

    @cached_property
    def _middles(self) -> np.ndarray:
        """The row and the column of a point inside each parcel; -1 for an empty one."""
        points, parcel = shapely.get_coordinates(shapely.point_on_surface(self.shapes), return_index=True)
        middles = np.full((2, len(self.shapes)), -1)
        middles[:, parcel] = self.grid.pixels(*points.T)
        return middles
