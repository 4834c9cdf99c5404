"""Raster, polygon and point labels, all read as the labelled pixels of a window."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window, intersect
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..errors import InputError
from ..fairness.overlay import OUTSIDE
from ..legend import Legend
from ..options.labels import LabelSource
from ..space.grid import PixelGrid
from ..space.partitionings import burn_shapes
from .classes import NO_LABEL_NAMES, Recoding, check_codes, code_values
from .legends import read_legend, with_legend_table
from .rasters import Raster
from .vectors import field_listing, field_of, is_vector, read_layer, shapes_on


@dataclass(frozen=True)
class Labelled:
    """Samples of one window. Several points may share a pixel."""

    pixels: np.ndarray  # Flat indices into the window.
    codes: np.ndarray
    features: np.ndarray  # The row of each sample's feature; 0 for a raster.
    disputed: int = 0  # Pixels left out because polygons of different classes cover them.

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, kept: np.ndarray) -> Labelled:
        return Labelled(self.pixels[kept], self.codes[kept], self.features[kept], self.disputed)

    def positions(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = np.divmod(self.pixels, window.width)
        return rows + window.row_off, columns + window.col_off


class Labels(ABC):
    """A source of labelled pixels on a grid."""

    source: str
    legend: Legend
    recoding: Recoding
    unit_name: str  # What counts as independent: blocks, polygons, points or patches.
    features = 0
    is_text = False  # The classes are names, whose codes were made up.

    @abstractmethod
    def read(self, window: Window) -> Labelled: ...

    def places(self) -> np.ndarray:
        """A number per feature, shared by features that lie on the same ground."""
        return np.arange(self.features)


class ClassRaster(Labels):
    """A raster of classes: labels, or a map to audit."""

    unit_name = "blocks"

    def __init__(self, source: str, grid: PixelGrid | None = None) -> None:
        self.source, self.raster = source, Raster(source)
        if len(self.raster.indexes) != 1:
            raise InputError(f"{source} has {len(self.raster.indexes)} bands. A raster of classes has one.")
        self.grid = grid or self.raster.grid
        self.footprint = self.raster.align(self.grid).footprint(self.grid)
        self.legend = read_legend(self.raster)
        self.recoding = Recoding({})
        names, colours = self.legend.names, self.legend.colours
        self.background = [code for code, name in names.items() if name.casefold() in NO_LABEL_NAMES]
        # The Cropland Data Layer has no nodata tag, and paints its background, 0, black.
        if (
            self.raster.dataset.nodata is None
            and colours.get(0) == "#000000"
            and len(set(colours.values())) > 50
        ):
            self.background += [] if 0 in names else [0]

    def values(self, window: Window) -> np.ndarray:
        """The window's codes, flat, with NaN where there is none."""
        if self.footprint is None or not intersect(window, self.footprint):
            return np.full(window.height * window.width, np.nan)
        codes = self.raster.read(window, np.float64).ravel()
        codes = self.recoding(Recoding(dict.fromkeys(self.background, np.nan))(codes))
        check_codes(codes[~np.isnan(codes)], self.source)
        return codes

    def read(self, window: Window) -> Labelled:
        codes = self.values(window)
        pixels = np.flatnonzero(~np.isnan(codes))
        return Labelled(pixels, codes[pixels].astype(np.int32), np.zeros(len(pixels), np.int32))


@dataclass
class PixelLabels(Labels):
    """Labels held as a list of pixels."""

    source: str
    legend: Legend
    recoding: Recoding
    unit_name: str
    rows: np.ndarray
    columns: np.ndarray
    codes: np.ndarray
    owners: np.ndarray  # The feature of each pixel.
    features: int = 0

    def read(self, window: Window) -> Labelled:
        rows, columns = self.rows - window.row_off, self.columns - window.col_off
        held = np.flatnonzero(
            (rows >= 0) & (rows < window.height) & (columns >= 0) & (columns < window.width)
        )
        return Labelled(
            rows[held] * window.width + columns[held], self.codes[held].astype(np.int32), self.owners[held]
        )


@dataclass
class FeatureLabels(Labels):
    """Polygons label the pixels whose centres they hold. A point, or a polygon that holds none, labels its pixel."""

    source: str
    frame: gpd.GeoDataFrame
    codes: np.ndarray  # Per feature; NaN for none.
    legend: Legend
    recoding: Recoding
    grid: PixelGrid
    is_text: bool = False
    seasons: np.ndarray | None = None  # Per feature, in years. Only labels of one season can disagree.
    shapes: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.shapes = np.where(
            np.isnan(self.codes), shapely.Polygon(), shapes_on(self.frame, self.grid, self.source)
        )
        self.features = len(self.shapes)
        polygons = shapely.area(self.shapes) > 0
        self.unit_name = "polygons" if polygons.any() else "points"
        self._tree = shapely.STRtree(np.where(polygons, self.shapes, shapely.Polygon()))
        spots = np.flatnonzero(~polygons | self._misses_every_centre())
        places = np.where(polygons[spots], shapely.point_on_surface(self.shapes[spots]), self.shapes[spots])
        points, index = shapely.get_coordinates(places, return_index=True)
        owners = spots[index].astype(np.int32)
        at = self.grid.pixels(*points.T)
        self._spots = PixelLabels(
            self.source, self.legend, self.recoding, "points", *at, self.codes[owners], owners
        )

    def read(self, window: Window) -> Labelled:
        part = self.grid.crop(window)
        near = np.sort(self._tree.query(part.outline))
        seasons = np.zeros(len(near)) if self.seasons is None else self.seasons[near]
        found = [
            self._spots.read(window),
            *(self._burn(near[seasons == one], part) for one in np.unique(seasons)),
        ]
        pixels, codes, features = map(
            np.concatenate, zip(*((one.pixels, one.codes, one.features) for one in found))
        )
        return Labelled(pixels, codes, features, sum(one.disputed for one in found))

    def places(self) -> np.ndarray:
        if self.seasons is None:
            return super().places()
        shrunk = shapely.buffer(self.shapes, -(abs(self.grid.transform.determinant) ** 0.5) / 4)
        overlaps = shapely.STRtree(shrunk).query(shrunk, predicate="intersects")
        graph = sparse.coo_array((np.ones(overlaps.shape[1]), overlaps), (self.features,) * 2)
        places: np.ndarray = connected_components(graph)[1]
        return places

    def _burn(self, features: np.ndarray, part: PixelGrid) -> Labelled:
        """Burnt in order of class both ways, so that a pixel differs wherever two classes claim it."""
        order = features[np.argsort(self.codes[features], kind="stable")]
        highest, lowest = (burn_shapes(self.shapes[way], way, part).ravel() for way in (order, order[::-1]))
        pixels = np.flatnonzero(lowest != OUTSIDE)
        agreed = self.codes[highest[pixels]] == self.codes[lowest[pixels]]
        owners = lowest[pixels[agreed]]
        return Labelled(pixels[agreed], self.codes[owners].astype(np.int32), owners, int((~agreed).sum()))

    def _misses_every_centre(self) -> np.ndarray:
        misses = np.zeros(len(self.shapes), bool)
        areas, pixel = shapely.area(self.shapes), abs(self.grid.transform.determinant)
        small = np.flatnonzero((areas > 0) & (areas < pixel**0.5 * shapely.length(self.shapes)))
        for index, (west, south, east, north) in zip(small, shapely.bounds(self.shapes[small])):
            rows, columns = self.grid.pixels(np.array([west, west, east, east]), np.array([south, north] * 2))
            near = np.mgrid[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
            misses[index] = not shapely.contains_xy(self.shapes[index], *self.grid.centres(*near)).any()
        return misses


def read_features(given: LabelSource) -> tuple[gpd.GeoDataFrame, pd.Series]:
    """The layer of vector labels, and its class field."""
    source = given.path
    frame = read_layer(source, given.crs)
    if not given.class_field:
        raise InputError(
            f"{source} is a vector layer, so name its class field: one of {field_listing(frame)}."
        )
    if (shapely.get_dimensions(frame.geometry.to_numpy()) == 1).any():
        raise InputError(f"{source} holds lines. Labels must be polygons or points: buffer the lines first.")
    # A layer dissolved by class has a few features of many parts, and the parts are the real fields.
    if shapely.get_num_geometries(frame.geometry.to_numpy()).mean() >= 3:
        frame = frame.explode(ignore_index=True)
    return frame, field_of(frame, given.class_field, source)


def open_labels(given: LabelSource, grid: PixelGrid) -> Labels:
    source = given.path
    if not is_vector(source):
        raster = ClassRaster(source, grid)
        if raster.footprint is None:
            raise InputError(f"The labels {source} do not overlap the raster. Check both CRSs, and the area.")
        raster.legend = with_legend_table(raster.legend, given.legend)
        raster.recoding = Recoding.parse(raster.legend, given.ignore, given.merge)
        return raster
    return feature_labels(given, *read_features(given), grid)


def feature_labels(
    given: LabelSource, frame: gpd.GeoDataFrame, values: pd.Series, grid: PixelGrid
) -> FeatureLabels:
    codes, legend = code_values(values, f"The field {values.name} of {given.path}")
    is_text = bool(legend.names)
    legend = with_legend_table(legend, given.legend, not is_text)
    recoding = Recoding.parse(legend, given.ignore, given.merge)
    return FeatureLabels(given.path, frame, recoding(codes), legend, recoding, grid, is_text)
