"""A small synthetic scene on which every tool can be tried."""

from __future__ import annotations

from pathlib import Path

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
# Code, name, colour, share of the fields, and made-up reflectances in percent.
CLASSES = (
    (1, "Maize", "#ffd300", 0.30, (3, 5, 3, 8, 30, 41, 42, 44, 17, 8)),
    (2, "Soybean", "#267000", 0.30, (3, 6, 3, 10, 37, 48, 50, 52, 23, 11)),
    (3, "Wheat", "#a57000", 0.15, (8, 12, 16, 20, 24, 27, 29, 30, 34, 23)),
    (4, "Grassland", "#c9e59a", 0.12, (5, 8, 7, 13, 26, 31, 33, 35, 26, 14)),
    (5, "Forest", "#4d8f68", 0.09, (2, 4, 2, 6, 22, 28, 29, 31, 13, 6)),
    (6, "Water", "#4970a3", 0.04, (4, 5, 3, 3, 2, 2, 2, 2, 1, 1)),
)
FIELD_PIXELS = 60
SIDE = 384


def write_scene(folder: Path, side: int, seed: int) -> dict[str, str]:
    """Imagery, labels, a supplier's map, zones and sampled fields. Late sowing in the north-east is the planted bias."""
    rng = np.random.default_rng(seed)
    grid = PixelGrid(CRS.from_epsg(32615), from_origin(440_000, 4_660_000, 20, 20), side, side)
    codes, names, colours, shares, percents = zip(*CLASSES)
    legend, spectra = (
        Legend(codes, dict(zip(codes, names)), dict(zip(codes, colours))),
        np.array(percents, float),
    )
    centres = rng.uniform(0, side, (side**2 // FIELD_PIXELS, 2))
    field = (
        spatial.KDTree(centres)
        .query(np.indices(grid.shape).reshape(2, -1).T, p=np.inf)[1]
        .reshape(grid.shape)
    )
    crop = rng.choice(len(CLASSES), len(centres), p=shares)

    late = np.exp(-((np.hypot(*(centres / side - [0.15, 0.85]).T) / 0.33) ** 4))[:, None]
    # There soybean looks as maize does elsewhere, and maize lags as far again.
    lag = late * (crop < 2)[:, None] * (spectra[0] - spectra[1])
    reflectance = (
        (spectra[crop] + lag) * rng.normal(1, 0.035, (len(crop), 1)) + rng.normal(0, 0.5, lag.shape)
    )[field]
    reflectance = ndimage.gaussian_filter(reflectance, (0.4, 0.4, 0)) + rng.normal(0, 0.9, reflectance.shape)
    with create(folder / "synthetic_image.tif", grid, np.uint16, 0, len(BANDS)) as image:
        image.descriptions = BANDS
        image.write((100 * reflectance).clip(1).astype(np.uint16).transpose(2, 0, 1))

    nearest = spatial.KDTree(spectra).query(reflectance.reshape(-1, len(BANDS)))[1]
    for name, classes in (("labels", crop[field].ravel()), ("map", nearest)):
        with class_raster(folder / f"synthetic_{name}.tif", grid, legend) as write:
            write(Window(0, 0, side, side), np.arange(side**2), np.array(codes)[classes])
    _write_polygons(folder / "synthetic_zones.gpkg", _zones(grid, rng))
    _write_polygons(folder / "synthetic_fields.gpkg", _fields(grid, field, np.array(names)[crop], rng))
    return {
        path.stem.removeprefix("synthetic_"): str(path) for path in folder.iterdir() if path.suffix != ".xml"
    }


def _zones(grid: PixelGrid, rng: np.random.Generator) -> gpd.GeoDataFrame:
    places = (np.indices((4, 4)).reshape(2, -1) + rng.uniform(0.25, 0.75, (2, 16))) * grid.width / 4
    seats = shapely.multipoints(np.column_stack(grid.centres(*places)))
    cells = shapely.get_parts(shapely.voronoi_polygons(seats, extend_to=grid.outline))
    cells = shapely.intersection(
        cells[shapely.STRtree(cells).query(shapely.get_parts(seats), "within")[1]], grid.outline
    )
    columns = {"zone_id": np.arange(16) + 1, "name": [f"District {letter}" for letter in "ABCDEFGHIJKLMNOP"]}
    return gpd.GeoDataFrame(columns, geometry=cells, crs=grid.crs).to_crs("EPSG:4326")


def _fields(
    grid: PixelGrid, field: np.ndarray, crops: np.ndarray, rng: np.random.Generator
) -> gpd.GeoDataFrame:
    surveyed = np.isin(field, rng.choice(len(crops), min(200, len(crops)), replace=False))
    outlines = features.shapes(field.astype(np.int32), surveyed, transform=grid.transform)
    rows = [
        {"crop": crops[int(number)], "geometry": shapely.geometry.shape(outline)}
        for outline, number in outlines
    ]
    fields = gpd.GeoDataFrame(rows, crs=grid.crs)
    return fields[fields.area > 10 * grid.transform.a**2]


def _write_polygons(path: Path, layer: gpd.GeoDataFrame) -> None:
    write_layers(path, {path.stem: layer}, {path.stem: {"outline": outline_style()}})
