"""Finds the granules in what the user gave."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...bands import Band
from ...errors import InputError
from . import modis, sentinel
from .granule import Products
from .listing import list_files


def find_products(
    sources: Sequence[str], bands: str | None, metres: float | None, mask_clouds: bool, offset: float | None
) -> Products:
    files: set[str] = set()
    beside: list[str] = []
    for source in sources:
        listing = list_files(source)
        files.update(listing.files)
        beside += listing.beside
    of_modis = sorted(filter(modis.is_modis, files))
    of_sentinel = sorted(filter(sentinel.is_sentinel, files.difference(of_modis)))
    if bool(of_modis) == bool(of_sentinel):
        found = (
            "both Sentinel-2 and MODIS files" if of_modis else "no Sentinel-2 or MODIS (MOD09, MOD13) band"
        )
        raise InputError(
            f"Found {found} in {', '.join(sources[:3])}. Give products of one kind, under their own names. Other "
            "rasters go straight to train or zonalseries."
        )
    if of_sentinel:
        return sentinel.read_products(
            of_sentinel,
            beside=beside,
            bands=_band_names(bands, known=sentinel.ALL_BANDS),
            metres=metres,
            mask_clouds=mask_clouds,
            offset=offset,
        )
    if offset:
        raise InputError(f"--offset is {offset:g}, but MODIS's counts have none. Leave it out.")
    return modis.read_products(
        of_modis, bands=_band_names(bands, known=modis.ALL_BANDS), mask_clouds=mask_clouds
    )


def _band_names(asked: str | None, known: Sequence[str]) -> list[str] | None:
    name_of = {Band(name).key: name for name in known}
    names = []
    for word in re.findall(r"[^,;\s]+", asked or ""):
        if Band(word).key not in name_of:
            raise InputError(f"--bands names {word!r}. Choose from {', '.join(known)}.")
        names.append(name_of[Band(word).key])
    return list(dict.fromkeys(names)) or None
