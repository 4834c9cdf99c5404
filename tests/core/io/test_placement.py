"""Rasters on other grids, against pyproj pixel by pixel."""

import numpy as np
import pyproj
import pytest
from rasterio.crs import CRS
from rasterio.transform import Affine, from_origin
from rasterio.windows import Window
from scenes import write_raster

from fairspace.io.rasters import Raster, raster
from fairspace.space.grid import PixelGrid

# Each covers Fiji, on both sides of the antimeridian.
GRIDS = {
    "-180 to 180": PixelGrid(CRS.from_epsg(4326), from_origin(-180, -10, 0.25, 0.25), 60, 1440),
    "0 to 360": PixelGrid(CRS.from_epsg(4326), from_origin(0, -10, 0.25, 0.25), 60, 1440),
    "past 180": PixelGrid(CRS.from_epsg(4326), from_origin(177.01, -15.01, 0.07, 0.07), 70, 90),
    "before -180": PixelGrid(CRS.from_epsg(4326), from_origin(-182.0331, -15.0217, 0.06, 0.06), 60, 70),
    "south up": PixelGrid(CRS.from_epsg(4326), Affine(0.09, 0, 178.013, 0, 0.09, -19.017), 40, 50),
    "UTM": PixelGrid(CRS.from_epsg(32760), from_origin(700_000, 8_200_000, 1500, 1500), 100, 170),
    "rotated": PixelGrid(
        CRS.from_epsg(32701), from_origin(90_000, 8_150_000, 900, 900) @ Affine.rotation(20), 80, 190
    ),
}


def expected_pixels(source, target):
    """The flat index of the source's pixel under each of the target's, or NaN."""
    x, y = target.centres(*np.indices(target.shape))
    x, y = pyproj.Transformer.from_crs(target.crs, source.crs, always_xy=True).transform(x, y)
    found = np.full(target.shape, np.nan)
    for turn in (-360, 0, 360) if source.is_in_degrees else (0,):
        rows, columns = source.pixels(np.nan_to_num(x + turn, posinf=1e12), np.nan_to_num(y, posinf=1e12))
        inside = (rows >= 0) & (rows < source.height) & (columns >= 0) & (columns < source.width)
        found[inside] = (rows * source.width + columns)[inside]
    return found


@pytest.mark.parametrize("source", GRIDS.values(), ids=GRIDS)
def test_every_pixel_comes_from_the_ground_under_its_centre(tmp_path, monkeypatch, source):
    monkeypatch.setattr(raster, "MOST_VALUES_AT_ONCE", 5000)
    numbers = np.arange(source.height * source.width, dtype=np.int32).reshape(source.shape)
    file = Raster(str(write_raster(tmp_path / "a.tif", numbers, source.transform, source.crs)))
    for name, target in GRIDS.items():
        expected = expected_pixels(source, target)
        found = file.align(target).read(Window(0, 0, target.width, target.height))[0]
        # Within a thousandth of an edge, either pixel will do.
        assert np.isclose(found, expected, rtol=0, equal_nan=True).mean() > 0.997, name
        reached = np.isfinite(expected)
        assert reached[file.footprint(target).toslices()].sum() == reached.sum() > 0, name
