"""MODIS surface reflectance (MOD09) and vegetation indices (MOD13), as GeoTIFFs of single layers."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date
from pathlib import PurePath

import numpy as np

from ...errors import InputError
from ...productnames import LAND_PRODUCT, modis_layer, modis_product
from ..bandnames import split_date
from ..rasters.opening import open_raster, refuse_hdf4
from .granule import BandFile, CloudFlags, Granule, Products

# Each band's range of valid counts.
VALID = {
    **{f"B0{number}": (-100, 16000) for number in range(1, 8)},
    **dict.fromkeys(("NDVI", "EVI"), (-2000, 10000)),
    **dict.fromkeys(("red", "NIR", "blue", "MIR"), (0, 10000)),
}
ALL_BANDS = list(VALID)
# Every layer holds counts of 0.0001. The tags cannot be trusted: MOD09GA's says 10000 for the same thing.
SCALE = 1e-4
TILE = re.compile(r"h\d\dv\d\d|aid\d+")


@dataclass(frozen=True)
class _Scene:
    """What the files of one granule have in common."""

    product: str
    day: date
    tile: str

    def __str__(self) -> str:
        return f"{self.product} {self.day} {self.tile}".strip()


def is_modis(path: str) -> bool:
    name = PurePath(path).name
    return bool(LAND_PRODUCT.search(name)) and name.lower().endswith((".tif", ".tiff", ".hdf", ".h5"))


def read_products(paths: list[str], bands: list[str] | None, mask_clouds: bool) -> Products:
    layers = _layers_by_scene(paths)
    # MOD09GQ has no cloud flags of its own. MOD09GA beside it is there for its flags.
    companions = {scene: replace(scene, product=scene.product.replace("09GQ", "09GA")) for scene in layers}
    for scene, companion in companions.items():
        if scene != companion and "state" in layers.get(companion, {}):
            layers[scene]["state"] = layers.pop(companion)["state"]
    kinds = sorted({scene.product[3:] for scene in layers})
    if len({kind[:2] for kind in kinds}) > 1:
        raise InputError(f"The products are MOD{kinds[0]} and MOD{kinds[-1]}. Import each kind by itself.")
    # AppEEARS delivers only the layers that were ordered.
    names = bands or [name for name in ALL_BANDS if any(name in files for files in layers.values())]
    if not names:
        raise InputError(f"{paths[0]} and the files with it hold only quality layers. Add the bands' files.")
    granules = [
        Granule(
            name=str(scene),
            day=scene.day,
            bands={name: _band_file(scene, files, name) for name in names},
            clouds=_clouds(scene, files) if mask_clouds else None,
        )
        for scene, files in layers.items()
    ]
    return Products(sensor="MODIS", granules=granules, band_names=names, usual_metres=None)


def _layers_by_scene(paths: list[str]) -> dict[_Scene, dict[str, str]]:
    layers: dict[_Scene, dict[str, str]] = defaultdict(dict)
    for path in paths:
        name = PurePath(path).name
        product = modis_product(name)
        if name.lower().endswith(".hdf"):
            raise refuse_hdf4(path)
        day, _ = split_date(name)
        layer = modis_layer(name)
        if product and day and layer:
            tile = TILE.search(name)
            layers[_Scene(product, day, tile[0] if tile else "")][layer] = path
    if not layers:
        raise InputError(
            f"{paths[0]} is no MODIS reflectance or index layer with a date. Keep the files' own names."
        )
    return dict(layers)


def _band_file(scene: _Scene, files: dict[str, str], name: str) -> BandFile:
    if name not in files:
        raise InputError(
            f"{scene} lacks the band {name}; it has {', '.join(files)}. Add its file, or choose other --bands."
        )
    with open_raster(files[name]) as dataset:
        if dataset.dtypes != ("int16",):
            raise InputError(
                f"{files[name]} holds {dataset.count} band(s) of {dataset.dtypes[0]}, not the product's own "
                "counts. Give it to train as it is."
            )
    lowest, highest = VALID[name]
    return BandFile(files[name], scale=SCALE, offset=0, lowest=lowest, highest=highest)


def _clouds(scene: _Scene, files: dict[str, str]) -> CloudFlags:
    if "state" in files:
        return CloudFlags(files["state"], _state_hides)
    is_global = scene.product.endswith(("C1", "C2"))
    if "quality" in files and not is_global:
        return CloudFlags(files["quality"], _quality_hides)
    # On the global grid the high bits of VI Quality count clear pixels, and say nothing of shadow.
    if "reliability" in files:
        return CloudFlags(files["reliability"], _reliability_hides)
    needed = {"13": "pixel reliability layer", "09": "state layer"}[scene.product[3:5]]
    if scene.product.endswith("GQ"):
        needed += f" of {scene.product[:3]}09GA"
    raise InputError(f"{scene} lacks the {needed}, which marks the clouds. Add it, or choose --keep-clouds.")


def _state_hides(flags: np.ndarray) -> np.ndarray:
    state = flags[0]
    cloudy_or_mixed = np.isin(state & 0b11, (1, 2))
    shadow = state >> 2 & 1 == 1
    high_cirrus = state >> 8 & 0b11 == 3
    internal_cloud = state >> 10 & 1 == 1
    hidden: np.ndarray = cloudy_or_mixed | shadow | high_cirrus | internal_cloud
    return hidden


def _quality_hides(flags: np.ndarray) -> np.ndarray:
    cloudy_or_not_produced = flags[0] & 0b11 >= 2
    shadow = flags[0] >> 15 & 1 == 1
    hidden: np.ndarray = cloudy_or_not_produced | shadow
    return hidden


def _reliability_hides(flags: np.ndarray) -> np.ndarray:
    """Good, marginal and snow are kept. Cloudy, and estimated from other years, are not."""
    return ~np.isin(flags[0], (0, 1, 2))
