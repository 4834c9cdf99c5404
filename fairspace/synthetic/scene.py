"""A small synthetic scene on which every tool can be tried."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import shapely
from rasterio import features
from rasterio.crs import CRS
from rasterio.transform import from_origin
from rasterio.windows import Window
from scipy import ndimage, spatial

from ..io.geopackage import write_layers
from ..io.geotiff import class_raster, create
from ..legend import Legend
from ..space.grid import PixelGrid
from ..styles import outline_style

BANDS = ("B02", "B03", "B04", "B05", "B06", "B07", "B08", "B8A", "B11", "B12")
FIELD_PIXELS = 60
SIDE = 384
SURVEYED_FIELDS = 200
ZONES_ACROSS = 4


class Cover(NamedTuple):
    """A class of the scene."""

    code: int
    name: str
    colour: str
    share: float  # Of the fields.
    spectrum: tuple[int, ...]  # Made-up reflectances, in percent.


COVERS = (
    Cover(1, "Maize", "#ffd300", share=0.30, spectrum=(3, 5, 3, 8, 30, 41, 42, 44, 17, 8)),
    Cover(2, "Soybean", "#267000", share=0.30, spectrum=(3, 6, 3, 10, 37, 48, 50, 52, 23, 11)),
    Cover(3, "Wheat", "#a57000", share=0.15, spectrum=(8, 12, 16, 20, 24, 27, 29, 30, 34, 23)),
    Cover(4, "Grassland", "#c9e59a", share=0.12, spectrum=(5, 8, 7, 13, 26, 31, 33, 35, 26, 14)),
    Cover(5, "Forest", "#4d8f68", share=0.09, spectrum=(2, 4, 2, 6, 22, 28, 29, 31, 13, 6)),
    Cover(6, "Water", "#4970a3", share=0.04, spectrum=(4, 5, 3, 3, 2, 2, 2, 2, 1, 1)),
)
MAIZE = 0
SOYBEAN = 1
SPECTRA = np.array([cover.spectrum for cover in COVERS], float)
LEGEND = Legend(
    codes=tuple(cover.code for cover in COVERS),
    names={cover.code: cover.name for cover in COVERS},
    colours={cover.code: cover.colour for cover in COVERS},
)


@dataclass(frozen=True)
class _Farmland:
    centres: np.ndarray  # Of each field, as a row and a column.
    covers: np.ndarray  # Of each field, as an index into COVERS.
    field_of_pixel: np.ndarray

    @classmethod
    def draw(cls, side: int, rng: np.random.Generator) -> _Farmland:
        centres = rng.uniform(0, side, (side**2 // FIELD_PIXELS, 2))
        pixels = np.indices((side, side)).reshape(2, -1).T
        _, nearest = spatial.KDTree(centres).query(pixels, p=np.inf)
        covers = rng.choice(len(COVERS), len(centres), p=[cover.share for cover in COVERS])
        return cls(centres, covers, field_of_pixel=nearest.reshape(side, side))


def write_scene(folder: Path, side: int, seed: int) -> dict[str, str]:
    """Imagery, labels, a supplier's map, zones and sampled fields. Late sowing in the north-east is the planted bias."""
    rng = np.random.default_rng(seed)
    transform = from_origin(west=440_000, north=4_660_000, xsize=20, ysize=20)
    grid = PixelGrid(CRS.from_epsg(32615), transform, height=side, width=side)
    land = _Farmland.draw(side, rng)
    reflectance = _reflectance(land, rng)
    _, looks_like = spatial.KDTree(SPECTRA).query(reflectance.reshape(-1, len(BANDS)))

    paths = {name: folder / f"synthetic_{name}.tif" for name in ("image", "labels", "map")}
    paths |= {name: folder / f"synthetic_{name}.gpkg" for name in ("zones", "fields")}
    _write_image(paths["image"], grid, reflectance)
    _write_classes(paths["labels"], grid, land.covers[land.field_of_pixel].ravel())
    _write_classes(paths["map"], grid, looks_like)
    _write_polygons(paths["zones"], _zones(grid, rng))
    _write_polygons(paths["fields"], _surveyed_fields(grid, land, rng))
    return {name: str(path) for name, path in paths.items()}


def _reflectance(land: _Farmland, rng: np.random.Generator) -> np.ndarray:
    """Rows by columns by bands, in percent."""
    from_north_east = np.hypot(*(land.centres / len(land.field_of_pixel) - [0.15, 0.85]).T)
    lateness = np.exp(-((from_north_east / 0.33) ** 4))
    lateness[~np.isin(land.covers, [MAIZE, SOYBEAN])] = 0
    # There soybean looks as maize does elsewhere, and maize lags as far again.
    spectra = SPECTRA[land.covers] + np.outer(lateness, SPECTRA[MAIZE] - SPECTRA[SOYBEAN])
    brightness = rng.normal(1, 0.035, (len(spectra), 1))
    of_field = spectra * brightness + rng.normal(0, 0.5, spectra.shape)
    blurred = ndimage.gaussian_filter(of_field[land.field_of_pixel], (0.4, 0.4, 0))
    noisy: np.ndarray = blurred + rng.normal(0, 0.9, blurred.shape)
    return noisy


def _zones(grid: PixelGrid, rng: np.random.Generator) -> gpd.GeoDataFrame:
    """The land nearest to each seat, of a jittered lattice of them."""
    count = ZONES_ACROSS**2
    lattice = np.indices((ZONES_ACROSS, ZONES_ACROSS)).reshape(2, -1)
    rows, columns = (lattice + rng.uniform(0.25, 0.75, (2, count))) * grid.width / ZONES_ACROSS
    seats = shapely.points(*grid.centres(rows, columns))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seats), extend_to=grid.outline))
    _, cell_of_seat = shapely.STRtree(cells).query(seats, predicate="within")
    fields = {
        "zone_id": np.arange(count) + 1,
        "name": [f"District {letter}" for letter in ascii_uppercase[:count]],
    }
    shapes = shapely.intersection(cells[cell_of_seat], grid.outline)
    return gpd.GeoDataFrame(fields, geometry=shapes, crs=grid.crs).to_crs("EPSG:4326")


def _surveyed_fields(grid: PixelGrid, land: _Farmland, rng: np.random.Generator) -> gpd.GeoDataFrame:
    count = len(land.covers)
    surveyed = np.isin(land.field_of_pixel, rng.choice(count, min(SURVEYED_FIELDS, count), replace=False))
    outlines = features.shapes(land.field_of_pixel.astype(np.int32), surveyed, transform=grid.transform)
    rows = [
        {"crop": COVERS[land.covers[int(field)]].name, "geometry": shapely.geometry.shape(outline)}
        for outline, field in outlines
    ]
    fields = gpd.GeoDataFrame(rows, crs=grid.crs)
    return fields[fields.area > 10 * grid.transform.a**2]


def _write_image(path: Path, grid: PixelGrid, reflectance: np.ndarray) -> None:
    with create(path, grid, dtype=np.uint16, nodata=0, count=len(BANDS)) as image:
        image.descriptions = BANDS
        image.write((100 * reflectance).clip(1).astype(np.uint16).transpose(2, 0, 1))


def _write_classes(path: Path, grid: PixelGrid, covers: np.ndarray) -> None:
    with class_raster(path, grid, LEGEND) as write:
        write(Window(0, 0, grid.width, grid.height), np.arange(len(covers)), np.array(LEGEND.codes)[covers])


def _write_polygons(path: Path, layer: gpd.GeoDataFrame) -> None:
    write_layers(path, {path.stem: layer}, {path.stem: {"outline": outline_style()}})
