"""MODIS surface reflectance (MOD09) and vegetation indices (MOD13), as GeoTIFFs of single layers."""

from __future__ import annotations

import re
from datetime import date
from pathlib import PurePath

import numpy as np

from ...errors import InputError
from ...productnames import MODIS_PRODUCT, modis_layer
from ..bandnames import split_date
from ..rasters import open_raster
from .granule import BandFile, Flags, Granule

REFLECTANCES = tuple(f"B0{number}" for number in range(1, 8))
INDICES = ("NDVI", "EVI", "red", "NIR", "blue", "MIR")
# Every layer holds counts of 0.0001. The tags cannot be trusted: MOD09GA's says 10000 for the same thing.
SCALE = 1e-4


def _state_hides(flags: np.ndarray) -> np.ndarray:
    """Cloudy or mixed (bits 0 and 1), cloud shadow (2), high cirrus (8 and 9), or the internal cloud flag (10)."""
    state = flags[0]
    return np.isin(state & 3, (1, 2)) | (state & 0b100_0000_0100 != 0) | (state >> 8 & 3 == 3)


HIDES = {
    "state": _state_hides,
    # Cloudy or not produced (bits 0 and 1), or possible shadow (15).
    "quality": lambda flags: (flags[0] & 3 >= 2) | (flags[0] >> 15 & 1 == 1),
    # Good, marginal and snow are kept.
    "reliability": lambda flags: ~np.isin(flags[0], (0, 1, 2)),
}


def is_modis(path: str) -> bool:
    name = PurePath(path).name
    return bool(MODIS_PRODUCT.search(name)) and name.lower().endswith((".tif", ".tiff", ".hdf"))


def read_granules(paths: list[str], bands: list[str] | None, mask: bool) -> tuple[list[Granule], list[str]]:
    """The granules, and the names of the bands to import."""
    layers: dict[tuple[str, ...], dict[str, str]] = {}
    for path in paths:
        name = PurePath(path).name
        if name.lower().endswith(".hdf"):
            raise InputError(
                f"Cannot read {path}: HDF4 needs QGIS's own GDAL. Run this from the Processing toolbox or qgis_process."
            )
        day, product, tile = (
            split_date(name)[0],
            MODIS_PRODUCT.search(name),
            re.search(r"h\d\dv\d\d|aid\d+", name),
        )
        if day and product and (layer := modis_layer(name)):
            layers.setdefault((product[0], str(day), tile[0] if tile else ""), {})[layer] = path
    if not layers:
        raise InputError(
            f"{paths[0]} is no MODIS reflectance or index layer with a date. Keep the files' own names."
        )
    names = bands or _default_bands(layers)
    return [_granule(key, files, names, mask) for key, files in layers.items()], names


def _default_bands(layers: dict[tuple[str, ...], dict[str, str]]) -> list[str]:
    """All that the product has, but AppEEARS delivers only the layers that were ordered."""
    return [name for name in (*REFLECTANCES, *INDICES) if any(name in files for files in layers.values())]


def _granule(key: tuple[str, ...], files: dict[str, str], names: list[str], mask: bool) -> Granule:
    title = " ".join(key).strip()
    granule = Granule(title, date.fromisoformat(key[1]))
    for name in names:
        if name not in files:
            raise InputError(
                f"{title} lacks the band {name}; it has {', '.join(files)}. Add its file, or choose other --bands."
            )
        fill, valid = (-28672, (-100, 16000)) if name in REFLECTANCES else (-1000, (0, 10000))
        fill, valid = (-3000, (-2000, 10000)) if name in ("NDVI", "EVI") else (fill, valid)
        with open_raster(files[name]) as dataset:
            if dataset.dtypes[0] != "int16":
                raise InputError(
                    f"{files[name]} holds {dataset.dtypes[0]}, not the product's own counts. Give it to train as it is."
                )
        granule.bands[name] = BandFile(files[name], SCALE, 0, fill, valid)
    flags = next((name for name in HIDES if name in files), None)
    if mask and flags:
        granule.flags = Flags(files[flags], HIDES[flags])
    elif mask and not key[0].endswith("09GQ"):  # That product has no cloud flags of its own.
        raise InputError(
            f"{title} has no state or quality layer to mask clouds with. Add it, or choose --keep-clouds."
        )
    return granule
