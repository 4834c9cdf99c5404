"""Small synthetic files in the real formats, for the core's tests."""

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from rasterio import features
from rasterio.transform import from_origin

from benchmarks.datasets import DATA

CRS = "EPSG:32614"
TRANSFORM = from_origin(500_000, 5_200_000, 30, 30)
QUICK = {"epochs": 3, "width": 32, "device": "cpu"}

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"no real data at {DATA}; set FAIRSPACE_DATA")


def write_raster(path, values, transform=TRANSFORM, crs=CRS, names=None, colours=None, **profile):
    values = values[None] if values.ndim == 2 else values
    count, height, width = values.shape
    profile = {"driver": "GTiff", "dtype": values.dtype, "crs": crs, "transform": transform, **profile}
    with rasterio.open(path, "w", count=count, height=height, width=width, **profile) as raster:
        if colours:
            raster.write_colormap(1, colours)
        raster.write(values)
        if names:
            raster.descriptions = names
    return path


def read(path):
    with rasterio.open(path) as raster:
        return raster.read(1) if raster.count == 1 else raster.read()


def patchwork(side, size, classes, rng):
    """Square fields of random classes, numbered from 1."""
    fields = rng.integers(1, classes + 1, (-(-side // size),) * 2, dtype=np.uint8)
    return np.kron(fields, np.ones((size, size), np.uint8))[:side, :side]


def imagery_of(labels, rng, bands=4, noise=120):
    spectra = np.random.default_rng(99).uniform(500, 3000, (256, bands))
    return (
        (spectra[labels] + rng.normal(0, noise, (*labels.shape, bands)))
        .clip(1)
        .transpose(2, 0, 1)
        .astype(np.int16)
    )


def pixel_box(top, bottom, left, right):
    return shapely.box(*(TRANSFORM @ (left, bottom)), *(TRANSFORM @ (right, top)))


def write_layer(path, shapes, crs=CRS, **columns):
    gpd.GeoDataFrame(columns, geometry=list(shapes), crs=CRS).to_crs(crs).to_file(path)
    return path


def halves(path, side, crs=CRS, **columns):
    shapes = [pixel_box(0, side, 0, side // 2), pixel_box(0, side, side // 2, side)]
    return write_layer(path, shapes, crs, **({"name": ["West", "East"]} | columns))


def scores_of(folder, layer="scores"):
    return gpd.read_file(folder / "scores.gpkg", layer=layer)


def partition_masks(folder, like):
    """Each row of the score layer with the pixels of a raster that its polygon holds."""
    with rasterio.open(like) as raster:
        for _, row in scores_of(folder).to_crs(raster.crs).iterrows():
            yield row, features.geometry_mask([row.geometry], raster.shape, raster.transform, invert=True)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".fairspace.json"}
