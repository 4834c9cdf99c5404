"""Raster, polygon and point labels, all read as the labelled pixels of a window."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window, intersect

from ..errors import InputError
from ..fairness.overlay import OUTSIDE
from ..legend import Legend
from ..space.grid import PixelGrid
from ..space.partitionings import burn_shapes
from .classes import background_codes, check_codes
from .legends import read_legend
from .rasters import Raster
from .recoding import Recoding
from .vectors import shapes_on


@dataclass(frozen=True)
class Labelled:
    """Samples of one window, in order of pixel. Several points may share one."""

    pixels: np.ndarray  # Flat indices into the window.
    codes: np.ndarray
    features: np.ndarray  # The row of each sample's feature; 0 for a raster.
    disputed: int = 0  # Pixels left out because polygons of different classes cover them.

    @classmethod
    def join(cls, parts: list[Labelled]) -> Labelled:
        joined = cls(
            pixels=np.concatenate([part.pixels for part in parts]),
            codes=np.concatenate([part.codes for part in parts]),
            features=np.concatenate([part.features for part in parts]),
            disputed=sum(part.disputed for part in parts),
        )
        return joined[np.lexsort([joined.codes, joined.pixels])]

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, kept: np.ndarray) -> Labelled:
        return Labelled(self.pixels[kept], self.codes[kept], self.features[kept], self.disputed)

    def positions(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Rows and columns on the whole grid."""
        rows, columns = np.divmod(self.pixels, window.width)
        return rows + window.row_off, columns + window.col_off


class ClassRaster:
    """A raster of classes: labels, or a map to audit."""

    made_up: frozenset[int] = frozenset()

    def __init__(self, source: str, grid: PixelGrid | None = None) -> None:
        self.source = source
        self.raster = Raster(source)
        if len(self.raster.indexes) != 1:
            raise InputError(f"{source} has {len(self.raster.indexes)} bands. A raster of classes has one.")
        self.grid = grid or self.raster.grid
        self.footprint = self.raster.align(self.grid).footprint(self.grid)
        self.nodata: float | None = self.raster.dataset.nodata
        self.tags: dict[str, str] = self.raster.dataset.tags()
        self.legend = read_legend(self.raster)
        if self.nodata is None and _has_black_background(self.legend):
            self.legend = self.legend.overlaid(Legend(names={0: "Background"}))
        self.recoding = Recoding(dropped=background_codes(self.legend))

    def stored(self, window: Window) -> np.ndarray:
        """The window's codes as the file has them, flat, with NaN where there is none."""
        if self.footprint is None or not intersect(window, self.footprint):
            return np.full(window.height * window.width, np.nan)
        return self.raster.read(window, np.float64).ravel()

    def values(self, window: Window) -> np.ndarray:
        """The same, recoded."""
        codes = self.recoding(self.stored(window))
        check_codes(codes[~np.isnan(codes)], self.source)
        return codes

    def read(self, window: Window) -> Labelled:
        codes = self.values(window)
        pixels = np.flatnonzero(~np.isnan(codes))
        return Labelled(pixels, codes[pixels].astype(np.int32), np.zeros(len(pixels), np.int32))


def _has_black_background(legend: Legend) -> bool:
    """The Cropland Data Layer has no nodata tag. Among its many colours it paints its background, 0, black."""
    colours = set(legend.colours.values())
    greys = {colour for colour in colours if colour[1:3] == colour[3:5] == colour[5:7]}
    return 0 not in legend.names and legend.colours.get(0) == "#000000" and len(colours - greys) > 50


@dataclass(frozen=True)
class FeatureLabels:
    """Polygons label the pixels whose centres they hold. A point, or a polygon that holds none, labels its pixel."""

    source: str
    frame: gpd.GeoDataFrame
    codes: np.ndarray  # Per feature; NaN for none.
    legend: Legend
    grid: PixelGrid
    made_up: frozenset[int] = frozenset()  # Codes given to names that had none.
    groups: pd.Series | None = None  # The user's group field.
    independent: bool = False  # Each feature was drawn on its own, so nearness says nothing.
    untested: np.ndarray | None = None  # Features picked where a model is weak, which may train but not test.
    seasons: np.ndarray | None = None  # Per feature, in years. Only labels of one season can disagree.

    @property
    def feature_count(self) -> int:
        return len(self.frame)

    @cached_property
    def shapes(self) -> np.ndarray:
        """In the grid's CRS, and empty for a feature with no class."""
        return np.where(
            np.isnan(self.codes), shapely.Polygon(), shapes_on(self.frame, self.grid, self.source)
        )

    def read(self, window: Window) -> Labelled:
        part = self.grid.crop(window)
        near = np.sort(self._polygon_tree.query(part.outline))
        seasons = np.zeros(len(near)) if self.seasons is None else self.seasons[near]
        burnt = [self._burn(near[seasons == season], part) for season in np.unique(seasons)]
        return Labelled.join([self._spots_in(window), *burnt])

    @cached_property
    def _is_polygon(self) -> np.ndarray:
        return np.asarray(shapely.area(self.shapes) > 0)

    @cached_property
    def _polygon_tree(self) -> shapely.STRtree:
        return shapely.STRtree(np.where(self._is_polygon, self.shapes, shapely.Polygon()))

    @cached_property
    def _spots(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The row, column and feature of each point, and of each polygon that holds no pixel's centre."""
        features = np.flatnonzero(~self._is_polygon | self._misses_every_centre())
        shapes = self.shapes[features]
        places = np.where(self._is_polygon[features], shapely.point_on_surface(shapes), shapes)
        points, index = shapely.get_coordinates(places, return_index=True)
        rows, columns = self.grid.pixels(*points.T)
        return rows, columns, features[index].astype(np.int32)

    def _spots_in(self, window: Window) -> Labelled:
        rows, columns, features = self._spots
        rows = rows - window.row_off
        columns = columns - window.col_off
        held = (rows >= 0) & (rows < window.height) & (columns >= 0) & (columns < window.width)
        pixels = rows[held] * window.width + columns[held]
        return Labelled(pixels, self.codes[features[held]].astype(np.int32), features[held])

    def _burn(self, features: np.ndarray, part: PixelGrid) -> Labelled:
        """Burnt in order of class both ways, so that a pixel differs wherever two classes claim it."""
        rising = features[np.argsort(self.codes[features], kind="stable")]
        falling = rising[::-1]
        highest = burn_shapes(self.shapes[rising], rising, part).ravel()
        lowest = burn_shapes(self.shapes[falling], falling, part).ravel()
        pixels = np.flatnonzero(lowest != OUTSIDE)
        agreed = self.codes[highest[pixels]] == self.codes[lowest[pixels]]
        owners = lowest[pixels[agreed]]
        return Labelled(pixels[agreed], self.codes[owners].astype(np.int32), owners, int((~agreed).sum()))

    def _misses_every_centre(self) -> np.ndarray:
        misses = np.zeros(len(self.shapes), bool)
        areas = shapely.area(self.shapes)
        pixel_side = abs(self.grid.transform.determinant) ** 0.5
        thin = np.flatnonzero((areas > 0) & (areas < pixel_side * shapely.length(self.shapes)))
        for index, (west, south, east, north) in zip(thin, shapely.bounds(self.shapes[thin])):
            rows, columns = self.grid.pixels(np.array([west, west, east, east]), np.array([south, north] * 2))
            near = np.mgrid[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
            misses[index] = not shapely.contains_xy(self.shapes[index], *self.grid.centres(*near)).any()
        return misses


Labels = ClassRaster | FeatureLabels
