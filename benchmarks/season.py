"""A synthetic season of one Sentinel-2 L2A tile in ESA's format, with clouds and labelled fields.

    python -m benchmarks.season FOLDER [--size 5490] [--dates 12]

The size is the tile's side in 20 m pixels. A whole tile takes about 5 GB. The spectra are made up, and the files
have the real layout, names, lossless JPEG 2000 tiling, offset and scene classes. Only the files that an import at
20 m reads are written.
"""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
import shapely
from rasterio.transform import Affine, from_origin
from scipy import ndimage

CRS = "EPSG:32615"
TILE = "T15TVG"
WHOLE_TILE = 5490
AT_20_M = from_origin(399_960, 4_700_040, 20, 20)
JP2_TILE = {10: 1024, 20: 640}
OFFSET = 1000
FIELDS = 1000
ZONES_ACROSS = 4
# Each band's pixel size, and the reflectance x 10,000 of bare soil and of a closed canopy.
BANDS = {
    "B02": (20, 800, 250),
    "B03": (20, 1100, 550),
    "B04": (20, 1400, 280),
    "B05": (20, 1700, 900),
    "B06": (20, 1900, 3100),
    "B07": (20, 2100, 4100),
    "B08": (10, 2200, 4300),
    "B8A": (20, 2300, 4400),
    "B11": (20, 3100, 1900),
    "B12": (20, 2600, 900),
}
# Each crop's share of the parcels, the day of its peak, the days of its season, and its greatest cover.
CROPS = {
    "maize": (0.33, 205, 48, 0.95),
    "soybean": (0.27, 220, 42, 0.95),
    "wheat": (0.1, 150, 40, 0.85),
    "sorghum": (0.06, 212, 44, 0.85),
    "oats": (0.04, 168, 36, 0.8),
    "alfalfa": (0.06, 190, 110, 0.8),
    "pasture": (0.09, 180, 95, 0.65),
    "forest": (0.05, 195, 90, 0.9),
}
# Scene classes.
SHADOW = 3
VEGETATION = 4
BARE = 5
CLOUD = 9


@dataclass(frozen=True)
class Season:
    """The files of a season. `truth` has every pixel's class, numbered as CROPS is ordered, from 1."""

    products: list[Path]
    fields: Path  # With the class in `crop` and its number in `code`.
    zones: Path
    truth: Path


@dataclass(frozen=True)
class Parcels:
    """A lattice of square parcels, each of `side` pixels."""

    size: int
    side: int
    crop: np.ndarray
    peak: np.ndarray
    length: np.ndarray
    cover: np.ndarray
    soil: np.ndarray

    @classmethod
    def draw(cls, size: int, rng: np.random.Generator) -> Parcels:
        side = int(np.clip(size // 64, 2, 24))
        shape = (-(-size // side),) * 2
        shares, peaks, lengths, covers = np.array(list(CROPS.values())).T
        crop = rng.choice(len(CROPS), shape, p=shares)
        # The season is later towards the north-east, so one model does not serve every zone equally.
        rows, columns = np.indices(shape) / shape[0]
        lateness = 22 * (columns * (1 - rows)) ** 2
        return cls(
            size=size,
            side=side,
            crop=crop,
            peak=peaks[crop] + lateness + rng.normal(0, 5, shape),
            length=lengths[crop] * rng.normal(1, 0.07, shape),
            cover=covers[crop] * rng.normal(1, 0.05, shape),
            soil=rng.normal(1, 0.1, shape),
        )

    def cover_on(self, day: date) -> np.ndarray:
        days_from_peak = day.timetuple().tm_yday - self.peak
        return self.cover * np.exp(-((days_from_peak / self.length) ** 2))

    def pixels(self, values: np.ndarray) -> np.ndarray:
        return values.repeat(self.side, 0).repeat(self.side, 1)[: self.size, : self.size]


def write_season(folder: Path, size: int = WHOLE_TILE, dates: int = 12, seed: int = 0) -> Season:
    """Products that the folder already holds for this size and seed are kept."""
    folder = folder / f"season_{size}_{seed}"
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    parcels = Parcels.draw(size, rng)
    days = [date(2023, 4, 10) + timedelta(int(step)) for step in np.linspace(0, 187, dates)]
    season = Season(
        products=[_write_product(folder, parcels, day, seed) for day in days],
        fields=folder / "fields.gpkg",
        zones=folder / "zones.gpkg",
        truth=folder / "truth.tif",
    )
    _fields(parcels, rng).to_file(season.fields)
    _zones(size).to_file(season.zones)
    truth = parcels.pixels((parcels.crop + 1).astype(np.uint8))
    _write(season.truth, truth, AT_20_M, driver="GTiff", tiled=True, compress="deflate", nodata=0)
    return season


def _write_product(folder: Path, parcels: Parcels, day: date, seed: int) -> Path:
    stamp = f"{day:%Y%m%d}T170851"
    root = folder / f"S2A_MSIL2A_{stamp}_N0509_R112_{TILE}_{day:%Y%m%d}T231500.SAFE"
    metadata = root / "MTD_MSIL2A.xml"
    if metadata.exists():
        return root
    images = root / "GRANULE" / f"L2A_{TILE}_A040000_{stamp}" / "IMG_DATA"
    rng = np.random.default_rng([seed, day.toordinal()])
    cover = parcels.cover_on(day)
    classes = _scene_classes(parcels.pixels(cover > 0.3), rng)
    _write_band(images, f"{TILE}_{stamp}_SCL", classes, metres=20)
    for number, (name, (metres, soil, canopy)) in enumerate(BANDS.items()):
        # Each crop has its own leaves, on every date alike.
        leaves = np.random.default_rng([seed, number]).normal(canopy, 0.03 * canopy, len(CROPS))
        ground = (1 - cover) * soil * parcels.soil + cover * leaves[parcels.crop]
        counts = parcels.pixels((ground + OFFSET).astype(np.uint16)).copy()
        counts[classes == SHADOW] = OFFSET + soil // 4
        counts[classes == CLOUD] = OFFSET + 6000
        counts = counts.repeat(20 // metres, 0).repeat(20 // metres, 1)
        # This much noise compresses to 9 bits a pixel, so decoding is about as slow as a real product's.
        counts += rng.integers(0, 300, counts.shape, np.uint16)
        counts -= 150
        _write_band(images, f"{TILE}_{stamp}_{name}", counts, metres=metres)
    metadata.write_text(_metadata(day), encoding="utf-8")
    return root


def _scene_classes(is_green: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Up to half of the tile is under scattered clouds and their shadows."""
    size = len(is_green)
    knots = max(size // 120, 8)
    height = ndimage.zoom(rng.random((knots, knots), np.float32), size / knots, order=1)[:size, :size]
    is_cloud = height > np.quantile(height[::8, ::8], 1 - rng.uniform(0, 0.45))
    classes = np.where(is_green, np.uint8(VEGETATION), np.uint8(BARE))
    classes[np.roll(is_cloud, -max(size // knots // 6, 1), axis=0)] = SHADOW
    classes[is_cloud] = CLOUD
    return classes


def _write_band(images: Path, stem: str, values: np.ndarray, metres: int) -> None:
    path = images / f"R{metres}m" / f"{stem}_{metres}m.jp2"
    path.parent.mkdir(parents=True, exist_ok=True)
    tiling = {"blockxsize": JP2_TILE[metres], "blockysize": JP2_TILE[metres], "resolutions": 5}
    transform = AT_20_M @ Affine.scale(metres / 20)
    _write(path, values, transform, driver="JP2OpenJPEG", reversible="yes", quality=100, **tiling)


def _write(path: Path, values: np.ndarray, transform: Affine, **profile: object) -> None:
    shape = {"count": 1, "height": len(values), "width": len(values), "dtype": values.dtype}
    with rasterio.open(path, "w", crs=CRS, transform=transform, **shape, **profile) as raster:
        raster.write(values, 1)


def _metadata(day: date) -> str:
    offsets = "".join(f'<BOA_ADD_OFFSET band_id="{band}">{-OFFSET}</BOA_ADD_OFFSET>' for band in range(13))
    return (
        '<n1:Level-2A_User_Product xmlns:n1="urn:synthetic"><n1:General_Info><Product_Info>'
        f"<PRODUCT_START_TIME>{day}T17:08:51.024Z</PRODUCT_START_TIME></Product_Info>"
        "<Product_Image_Characteristics><QUANTIFICATION_VALUES_LIST>"
        "<BOA_QUANTIFICATION_VALUE>10000</BOA_QUANTIFICATION_VALUE></QUANTIFICATION_VALUES_LIST>"
        f"<BOA_ADD_OFFSET_VALUES_LIST>{offsets}</BOA_ADD_OFFSET_VALUES_LIST>"
        "</Product_Image_Characteristics></n1:General_Info></n1:Level-2A_User_Product>"
    )


def _fields(parcels: Parcels, rng: np.random.Generator) -> gpd.GeoDataFrame:
    """Parcels on every other row and column, so that no two touch."""
    whole = parcels.size // parcels.side
    candidates = np.argwhere(np.ones((whole, whole), bool))
    apart = candidates[(candidates % 2 == 0).all(axis=1)]
    candidates = apart if len(apart) >= FIELDS else candidates
    rows, columns = rng.permutation(candidates)[:FIELDS].T
    margin = 1 / 8
    shapes = _boxes(rows + margin, columns + margin, side=1 - 2 * margin, pixels=parcels.side)
    crops = parcels.crop[rows, columns]
    return gpd.GeoDataFrame(
        {"crop": np.array(list(CROPS))[crops], "code": crops + 1}, geometry=shapes, crs=CRS
    )


def _zones(size: int) -> gpd.GeoDataFrame:
    rows, columns = np.divmod(np.arange(ZONES_ACROSS**2), ZONES_ACROSS)
    shapes = _boxes(rows, columns, side=1, pixels=size / ZONES_ACROSS)
    return gpd.GeoDataFrame({"name": [f"Zone {n + 1}" for n in range(len(shapes))]}, geometry=shapes, crs=CRS)


def _boxes(rows: np.ndarray, columns: np.ndarray, side: float, pixels: float) -> np.ndarray:
    """Squares on a lattice whose unit is so many pixels."""
    lattice = AT_20_M @ Affine.scale(pixels)
    return shapely.box(*(lattice @ (columns, rows + side)), *(lattice @ (columns + side, rows)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=WHOLE_TILE)
    parser.add_argument("--dates", type=int, default=12)
    arguments = parser.parse_args()
    season = write_season(arguments.folder, size=arguments.size, dates=arguments.dates)
    print(f"Wrote {len(season.products)} products, with fields and zones, in {season.fields.parent}.")


if __name__ == "__main__":
    main()
