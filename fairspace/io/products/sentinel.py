"""Sentinel-2 L1C and L2A: SAFE products, and loose JP2 or COG bands."""

from __future__ import annotations

import json
import re
from datetime import date
from pathlib import PurePosixPath

import numpy as np
from defusedxml import ElementTree

from ...errors import InputError
from ..bandnames import split_date
from ..rasters import open_raster
from .granule import BandFile, Flags, Granule
from .listing import read_bytes

DEFAULT_BANDS = ["B02", "B03", "B04", "B05", "B06", "B07", "B08", "B8A", "B11", "B12"]
# In the order of the metadata's band_id.
ALL_BANDS = ["B01", "B02", "B03", "B04", "B05", "B06", "B07", "B08", "B8A", "B09", "B10", "B11", "B12"]
BAND_FILE = re.compile(r"(?:^|[_.-])(B\d\d|B8A|SCL)(?:[_-](\d\d)m)?\.(?:jp2|tiff?)$", re.IGNORECASE)
# No data, saturated, cloud shadow, medium and high cloud, and thin cirrus.
HIDDEN_SCENE_CLASSES = (0, 1, 3, 8, 9, 10)
SATURATED = 65535


def is_sentinel(path: str) -> bool:
    name = PurePosixPath(path).name
    return bool(BAND_FILE.search(name)) and not name.startswith("MSK_")


def read_granules(
    paths: list[str],
    beside: list[str],
    bands: list[str] | None,
    metres: float,
    mask: bool,
    offset: float | None,
) -> tuple[list[Granule], list[str]]:
    """The granules, and the names of the bands to import. `beside` lists files that may hold their metadata."""
    found: dict[tuple[str, str, str], dict[str, dict[int, str]]] = {}
    for path in paths:
        file = PurePosixPath(path)
        band = BAND_FILE.search(file.name)
        day = next(filter(None, (split_date(part)[0] for part in reversed(file.parts[-6:]))), None)
        if not (band and day):
            raise InputError(f"{path} has no date in its name or its folder's. Keep the product's own names.")
        folder = re.sub(r"/R\d\dm$", "", path.rpartition("/")[0])
        sizes = found.setdefault((folder, file.name[: band.start()], str(day)), {}).setdefault(
            band[1].upper(), {}
        )
        sizes[int(band[2] or 0)] = path
    names, granules = bands or DEFAULT_BANDS, []
    for (folder, prefix, iso_day), files in sorted(found.items()):
        title = next(
            (part for part in PurePosixPath(folder).parts if part.endswith(".SAFE")), prefix or folder
        )
        if missing := [name for name in names if name not in files]:
            raise InputError(
                f"{title} lacks the file of {', '.join(missing)}; it has {', '.join(sorted(files))}. Download the product "
                "again, or choose other --bands."
            )
        chosen = {name: _best_file(sizes, metres) for name, sizes in files.items()}
        metadata = _nearest(folder, beside, r"MTD_MSIL(1C|2A)\.xml|product_metadata\.xml")
        item = _nearest(folder, beside, rf"{re.escape(prefix or PurePosixPath(folder).name)}.*\.json")
        granule = Granule(title, date.fromisoformat(iso_day))
        granule.bands = {name: _band_file(chosen[name], name, metadata, item, offset) for name in names}
        granule.flags = _flags(title, folder, chosen, beside, metadata) if mask else None
        granules.append(granule)
    return granules, names


def _best_file(sizes: dict[int, str], metres: float) -> str:
    """The coarsest that is at least as fine as wanted, or else the finest."""
    return sizes[max((size for size in sizes if size <= metres), default=min(sizes))]


def _nearest(folder: str, files: list[str], pattern: str) -> str | None:
    """A file of that name in the folder itself or, within a SAFE product, at its root."""
    places = (folder, folder.partition("/GRANULE/")[0])
    return next(
        (f for f in files if f.rpartition("/")[0] in places and re.fullmatch(pattern, f.rpartition("/")[2])),
        None,
    )


def _flags(
    title: str, folder: str, chosen: dict[str, str], beside: list[str], metadata: str | None
) -> Flags | None:
    if "SCL" in chosen:
        return Flags(chosen["SCL"], lambda flags: np.isin(flags[0], HIDDEN_SCENE_CLASSES))
    if not (metadata or "").endswith("L1C.xml"):
        raise InputError(
            f"{title} lacks its SCL file, which marks the clouds. Add it, or choose --keep-clouds."
        )
    # From baseline 04.00, L1C has a raster of opaque cloud, cirrus and snow.
    clouds = folder.removesuffix("IMG_DATA") + "QI_DATA/MSK_CLASSI_B00.jp2"
    return Flags(clouds, lambda flags: np.logical_or(flags[0], flags[1])) if clouds in beside else None


def _band_file(
    path: str, band: str, metadata: str | None, item: str | None, offset: float | None
) -> BandFile:
    """Scaling comes from one source only: the user, the file's tags, its STAC item, or the product's metadata."""
    with open_raster(path) as dataset:
        if np.dtype(dataset.dtypes[0]).kind == "f":
            raise InputError(
                f"{path} holds fractions, not the product's own counts. Give it to train as it is."
            )
        scale, tagged = dataset.scales[0], dataset.offsets[0] / dataset.scales[0]
        if offset is not None:
            scale = 1e-4
        elif scale != 1:
            offset = round(tagged)
        else:
            scale, offset = _from_item(item) or _from_metadata(metadata, path, band)
            if offset and not path.lower().endswith(".jp2"):
                _refuse_if_applied(path, dataset.read(1, out_shape=(256, 256)), offset)
    return BandFile(path, scale, offset, 0, (1, SATURATED - 1))


def _from_item(item: str | None) -> tuple[float, float] | None:
    try:
        properties = json.loads(read_bytes(item))["properties"] if item else {}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"Cannot read the STAC item {item}: {error}. Download it again, or give --offset."
        ) from error
    if properties.get("earthsearch:boa_offset_applied"):
        return 1e-4, 0
    baseline = properties.get("s2:processing_baseline")
    return (1e-4, -1000 if str(baseline).zfill(5) >= "04.00" else 0) if baseline else None


def _from_metadata(metadata: str | None, path: str, band: str) -> tuple[float, float]:
    if metadata is None:
        raise InputError(
            f"Nothing says whether the counts of {path} carry Sentinel-2's offset, and its date cannot. Put the product's "
            "MTD_MSIL2A.xml beside it, or give --offset: -1000 from processing baseline 04.00 on, else 0."
        )
    try:
        root = ElementTree.fromstring(read_bytes(metadata))
    except ElementTree.ParseError as error:
        raise InputError(f"Cannot read {metadata}: {error}. Download the product again.") from error
    names = ("BOA_QUANTIFICATION_VALUE", "L2A_BOA_QUANTIFICATION_VALUE", "QUANTIFICATION_VALUE")
    quantum = next(filter(None, (root.findtext(f".//{name}") for name in names)), None)
    if quantum is None:
        raise InputError(
            f"{metadata} gives no quantification value. Download the product again, or give --offset."
        )
    offsets = (
        root.findtext(f".//{name}[@band_id='{ALL_BANDS.index(band)}']")
        for name in ("BOA_ADD_OFFSET", "RADIO_ADD_OFFSET")
    )
    return 1 / float(quantum), float(next(filter(None, offsets), 0))


def _refuse_if_applied(path: str, counts: np.ndarray, offset: float) -> None:
    """Some suppliers subtract the offset in their GeoTIFFs, and still ship the original metadata."""
    if (counts > 0).any() and np.mean(counts[counts > 0] < -0.8 * offset) > 0.05:
        raise InputError(
            f"The metadata gives {path} an offset of {offset:g}, but its counts are too low to still carry it. If the "
            "supplier has applied it, give --offset 0."
        )
