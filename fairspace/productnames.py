"""The layers of MODIS products that FairSpace reads. QGIS needs these too, to copy them out of HDF4 files."""

from __future__ import annotations

import re

from .errors import InputError

# Any of NASA's land products from MODIS or VIIRS, and those whose layers and flags are known here.
LAND_PRODUCT = re.compile(r"(?<![A-Za-z])(M[OYC]D|VNP|VJ[12])\d\d(CMG|[A-Z][A-Z0-9]|_L2)?")
KNOWN_PRODUCT = re.compile(r"M[OY]D(09(A1|GA|GQ|Q1)|13(Q1|A1|A2|A3|C1|C2))")
# As HDF4 and AppEEARS name them, with spaces as underscores.
MODIS_LAYERS = {
    **{f"B0{number}": rf"sur_refl_b0{number}" for number in range(1, 8)},
    "NDVI": "_NDVI",
    "EVI": "_EVI",
    "red": "_red_reflectance",
    "NIR": "_NIR_reflectance",
    "blue": "_blue_reflectance",
    "MIR": "_MIR_reflectance",
    "state": r"state_(1km|500m|250m)",
    "reliability": "_pixel_reliability",
    "quality": "_VI_Quality",
}
# Not EVI2, not the global grids' "NDVI std dev", and not a daily product's further observations.
LAYER_END = r"(?![a-z0-9]|_std|_[cf](?![a-z]))"


def modis_product(file_name: str) -> str | None:
    """The product that a file's name begins with, such as MOD13Q1. One that is not known here is refused."""
    found = LAND_PRODUCT.search(file_name)
    if found and not KNOWN_PRODUCT.fullmatch(found[0]):
        raise InputError(
            f"{file_name} is of the product {found[0]}, whose scaling and flags FairSpace does not know. It reads "
            "MOD09 A1, GA, GQ and Q1, MOD13 Q1, A1, A2, A3, C1 and C2, and their MYD twins. Scale and mask this "
            "one yourself, and give it as imagery."
        )
    return found[0] if found else None


def modis_layer(name: str) -> str | None:
    """Which layer a subdataset's or file's name stands for."""
    plain = name.replace(" ", "_")
    for layer, pattern in MODIS_LAYERS.items():
        if re.search(pattern + LAYER_END, plain, re.IGNORECASE):
            return layer
    return None
