"""From Sentinel-2's counts to reflectance, with the offset of baseline 04.00 applied exactly once."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np

from ....errors import InputError
from ...bandnames import split_date
from ...rasters.opening import open_raster
from ...rasters.raster import Raster
from ..granule import BandFile
from ..listing import read_bytes, read_xml

# In the order of the metadata's band_id.
ALL_BANDS = ["B01", "B02", "B03", "B04", "B05", "B06", "B07", "B08", "B8A", "B09", "B10", "B11", "B12"]
USUAL_SCALE = 1e-4
USUAL_OFFSET = -1000
SATURATED = 65535
QUANTIFICATION = ("BOA_QUANTIFICATION_VALUE", "L2A_BOA_QUANTIFICATION_VALUE", "QUANTIFICATION_VALUE")
OFFSETS = ("BOA_ADD_OFFSET", "RADIO_ADD_OFFSET")


@dataclass(frozen=True)
class Scaling:
    """It comes from one source only: the user, the file's tags, its STAC item, or the product's metadata."""

    day: date
    given_offset: float | None
    item: str | None
    metadata: str | None

    def band_file(self, path: str, band: str) -> BandFile:
        with open_raster(path) as dataset:
            if dataset.count > 1 or np.dtype(dataset.dtypes[0]).kind == "f" or dataset.dtypes[0] == "uint8":
                raise InputError(
                    f"{path} holds {dataset.count} band(s) of {dataset.dtypes[0]}, not the product's own counts. "
                    "Give it to train as it is."
                )
            scale, offset = self._choose(dataset, path, band)
        return BandFile(path, scale=scale, offset=offset, lowest=1, highest=SATURATED - 1)

    def _choose(self, dataset: Any, path: str, band: str) -> tuple[float, float]:
        if self.given_offset is not None:
            return USUAL_SCALE, self.given_offset
        if dataset.scales[0] != 1:
            return dataset.scales[0], round(dataset.offsets[0] / dataset.scales[0])
        scale, offset = self._from_item or self._from_metadata(path, band)
        if offset and not path.lower().endswith(".jp2"):
            _refuse_if_applied(path, offset)
        return scale, offset

    @cached_property
    def _from_item(self) -> tuple[float, float] | None:
        try:
            properties = dict(json.loads(read_bytes(self.item))["properties"]) if self.item else {}
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"Cannot read the STAC item {self.item}: {error}. Download it again, or give --offset."
            ) from error
        if properties.get("earthsearch:boa_offset_applied"):
            return USUAL_SCALE, 0
        baseline = properties.get("s2:processing_baseline")
        if not baseline:
            return None
        return USUAL_SCALE, USUAL_OFFSET if str(baseline).partition(".")[0].zfill(2) >= "04" else 0

    @cached_property
    def _root(self) -> Any:
        """The metadata, unless it is another product's that lies in the same folder."""
        if self.metadata is None:
            return None
        root = read_xml(self.metadata)
        day, _ = split_date(root.findtext(".//PRODUCT_START_TIME") or "")
        return root if day is None or abs((day - self.day).days) <= 1 else None

    def _from_metadata(self, path: str, band: str) -> tuple[float, float]:
        if self._root is None:
            raise InputError(
                f"Nothing says whether the counts of {path} carry Sentinel-2's offset, and its date cannot. Put "
                "the product's own MTD_MSIL2A.xml beside it, or give --offset: -1000 from processing baseline "
                "04.00 on, else 0."
            )
        band_id = ALL_BANDS.index(band)
        quantum = self._first_text([f".//{name}" for name in QUANTIFICATION])
        offset = self._first_text([f".//{name}[@band_id='{band_id}']" for name in OFFSETS])
        try:
            return 1 / float(quantum), float(offset or 0)
        except (ValueError, ZeroDivisionError) as error:
            raise InputError(
                f"{self.metadata} gives no quantification value. Download the product again, or give --offset."
            ) from error

    def _first_text(self, queries: list[str]) -> str:
        return next(filter(None, map(self._root.findtext, queries)), "")


def _refuse_if_applied(path: str, offset: float) -> None:
    """Some suppliers subtract the offset in their GeoTIFFs, and still ship the original metadata."""
    raster = Raster(path)
    windows = raster.grid.scattered_windows(size=64, count=9)
    counts = np.concatenate([raster.read(window).ravel() for window in windows])
    seen = counts[counts > 0]
    if len(seen) and np.mean(seen < -0.8 * offset) > 0.05:
        raise InputError(
            f"The metadata gives {path} an offset of {offset:g}, but its counts are too low to still carry it. If "
            "the supplier has applied it, give --offset 0."
        )
