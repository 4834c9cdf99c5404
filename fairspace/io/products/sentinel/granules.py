"""Sorts Sentinel-2's files into granules."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath

from ....errors import InputError
from ...bandnames import split_date
from ..granule import Granule, Products
from .clouds import find_clouds
from .scaling import Scaling

DEFAULT_BANDS = ["B02", "B03", "B04", "B05", "B06", "B07", "B08", "B8A", "B11", "B12"]
USUAL_METRES = 20
BAND_FILE = re.compile(r"(?:^|[_.-])(B\d\d|B8A|SCL)(?:[_-](\d\d)m)?\.(?:jp2|tiff?)$", re.IGNORECASE)
METADATA = r"MTD_MSIL(1C|2A)\.xml|product_metadata\.xml"
# Their bands are named like Sentinel-2's, but their scaling and their flags are others.
LOOKALIKES = {
    "Harmonized Landsat and Sentinel-2": r"HLS[._]",
    "Landsat": r"L[COTEM]0?\d[_\d]",
    "Theia's Sentinel-2": r"SENTINEL2[A-DX]_",
    "Sentinel-2 in the format used before December 2016": r"S2A_(OPER|USER)_",
}


@dataclass(frozen=True, order=True)
class _Scene:
    """What the files of one granule have in common."""

    folder: str
    prefix: str
    day: date

    def __str__(self) -> str:
        products = [part for part in PurePosixPath(self.folder).parts if part.endswith(".SAFE")]
        return products[0] if products else self.prefix or self.folder


def is_sentinel(path: str) -> bool:
    name = PurePosixPath(path).name
    return bool(BAND_FILE.search(name)) and not name.startswith("MSK_")


def read_products(
    paths: list[str],
    beside: list[str],
    bands: list[str] | None,
    metres: float | None,
    mask_clouds: bool,
    offset: float | None,
) -> Products:
    """`beside` lists the files that may hold the bands' metadata and cloud masks."""
    names = bands or DEFAULT_BANDS
    granules = []
    levels = set()
    for scene, files in sorted(_files_by_scene(paths).items()):
        if missing := [name for name in names if name not in files]:
            raise InputError(
                f"{scene} lacks the file of {', '.join(missing)}; it has {', '.join(sorted(files))}. Download "
                "the product again, or choose other --bands."
            )
        chosen = {name: _best_file(sizes, metres or USUAL_METRES) for name, sizes in files.items()}
        metadata = _nearest(scene.folder, beside, METADATA)
        item_name = re.escape(scene.prefix or PurePosixPath(scene.folder).name)
        scaling = Scaling(
            day=scene.day,
            given_offset=offset,
            item=_nearest(scene.folder, beside, rf"{item_name}.*\.json"),
            metadata=metadata,
        )
        is_level_1 = (metadata or "").endswith("L1C.xml")
        levels.add(is_level_1)
        band_files = {name: scaling.band_file(chosen[name], name) for name in names}
        clouds = find_clouds(str(scene), chosen, beside, is_level_1=is_level_1) if mask_clouds else None
        granules.append(Granule(name=str(scene), day=scene.day, bands=band_files, clouds=clouds))
    if len(levels) > 1:
        raise InputError(
            f"{granules[0].name} and the other products mix L1C with L2A, whose values differ by the atmosphere. "
            "Give products of one level."
        )
    return Products(sensor="Sentinel-2", granules=granules, band_names=names, usual_metres=USUAL_METRES)


def _files_by_scene(paths: list[str]) -> dict[_Scene, dict[str, dict[int, str]]]:
    """Each band's files by their pixel size, which is 0 where the name gives none."""
    found: dict[_Scene, dict[str, dict[int, str]]] = defaultdict(dict)
    for path in paths:
        file = PurePosixPath(path)
        _refuse_lookalike(file.name)
        band = BAND_FILE.search(file.name)
        days = [split_date(part)[0] for part in reversed(file.parts[-6:])]
        day = next(filter(None, days), None)
        if not (band and day):
            raise InputError(f"{path} has no date in its name or its folder's. Keep the product's own names.")
        folder = re.sub(r"/R\d\dm$", "", path.rpartition("/")[0])
        scene = _Scene(folder=folder, prefix=file.name[: band.start()], day=day)
        found[scene].setdefault(band[1].upper(), {})[int(band[2] or 0)] = path
    return found


def _refuse_lookalike(file_name: str) -> None:
    for product, pattern in LOOKALIKES.items():
        if re.match(pattern, file_name):
            raise InputError(
                f"{file_name} is {product}, whose scaling and flags FairSpace does not know. Mask its clouds "
                "yourself, and give the bands as imagery."
            )


def _best_file(sizes: dict[int, str], metres: float) -> str:
    """The coarsest that is at least as fine as wanted, or else the finest."""
    return sizes[max((size for size in sizes if size <= metres), default=min(sizes))]


def _nearest(folder: str, files: list[str], pattern: str) -> str | None:
    """A file of that name in the folder itself or, within a SAFE product, at its root."""
    places = (folder, folder.partition("/GRANULE/")[0])
    for file in files:
        place, _, name = file.rpartition("/")
        if place in places and re.fullmatch(pattern, name):
            return file
    return None
