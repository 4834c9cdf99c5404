"""The layers of MODIS products that FairSpace reads. QGIS needs these too, to copy them out of HDF4 files."""

from __future__ import annotations

import re

MODIS_PRODUCT = re.compile(r"M[OY]D(09|13)[A-Z][A-Z0-9]")
# As HDF4 and AppEEARS name them, with spaces as underscores.
MODIS_LAYERS = {
    **{f"B0{number}": rf"sur_refl_b0{number}" for number in range(1, 8)},
    "NDVI": "_NDVI",
    "EVI": "_EVI(?!2)",
    "red": "_red_reflectance",
    "NIR": "_NIR_reflectance",
    "blue": "_blue_reflectance",
    "MIR": "_MIR_reflectance",
    "state": r"state_(1km|500m|250m)",
    "reliability": "_pixel_reliability",
    "quality": "_VI_Quality",
}


def modis_layer(name: str) -> str | None:
    """Which layer a subdataset's or file's name stands for."""
    plain = name.replace(" ", "_")
    return next(
        (layer for layer, pattern in MODIS_LAYERS.items() if re.search(pattern, plain, re.IGNORECASE)), None
    )
