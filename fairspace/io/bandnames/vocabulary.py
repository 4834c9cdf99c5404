"""What the usual names of bands and scenes say about them."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache


class Quantity(Enum):
    """What a band measures, which decides whether 0 can be a value of it."""

    OPTICAL = "optical"
    INDEX = "index"
    RADAR = "radar"
    AMOUNT = "amount"  # Rain, slope, a flag: 0 is an ordinary value.
    UNKNOWN = "unknown"


RAIN = r"rain\w*|precip\w*|prcp|prec|ppt|pr|tp|chirps|imerg|snow\w*|swe|runoff|irrig\w*|hail"
WEATHER = r"t(min|max|mean|avg|mmn|mmx)|[td]2m|tas(min|max)?|temperature|wind\w*|[uv]10|[gke]dd|p?et|evap\w*"
GROUND = r"gpp|npp|lai|fa?par|dem|elev\w*|slope|aspect|height|frac\w*|cover|distance|clay|sand|silt"
FLAGS = r"mask|fmask|flags?|qa\d*|qc|scl|clouds?|prob\w*"
WORDS = {
    Quantity.OPTICAL: r"b\d\d?a?|red|green|blue|coastal|nir\d*|swir\d*|mir|rededge\d?|pan",
    Quantity.INDEX: r"g?ndvi|evi2?|m?savi|m?ndwi|ndmi|ndre|ndti|nbr2?|gcvi|lswi",
    Quantity.RADAR: r"vv|vh|hh|hv",
    Quantity.AMOUNT: f"{RAIN}|{WEATHER}|{GROUND}|{FLAGS}",
}
# The spread of a band, or a count of its observations, is often 0.
STATISTIC = re.compile(r"std|stddev|sd|var|variance|diff|delta|count")
UNNAMED = re.compile(r"((band|layer|lyr)[\s_.]?\d+)?", re.IGNORECASE)
# The same band number means another wavelength on each of these.
SENSORS = {
    "Landsat 8 or 9": r"L[CO]0?[89][_\d]|HLS[._]?L30",
    "Landsat 4 to 7": r"L(E0?7|T0?[45])[_\d]",
    "Sentinel-2": r"S2[A-D]_|HLS[._]?S30|Sentinel-?2|\d{8}T\d{6}_T\d\d[A-Z]{3}_|T\d\d[A-Z]{3}_\d{8}T",
    "MODIS": r"M[OYC]D\d\d[A-Z]",
}


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name)


def quantity_of(name: str) -> Quantity:
    # Rain goes first, as in red_river_rain.
    if names_rain(name) or any(STATISTIC.fullmatch(word) for word in words_of(name.lower())):
        return Quantity.AMOUNT
    return _recognise(name)[0]


def known_word(name: str) -> str | None:
    """The word that says what the band is, such as b4 in `SR_B04` or nir in `farm_nir`."""
    return _recognise(name)[1]


def is_band_number(name: str) -> bool:
    return bool(re.fullmatch(r"b\d+a?", known_word(name) or ""))


def names_rain(name: str) -> bool:
    return any(re.fullmatch(RAIN, word) for word in words_of(name.lower()))


def sensor_of(text: str) -> str | None:
    for sensor, pattern in SENSORS.items():
        if re.search(rf"(?<![A-Za-z0-9])(?:{pattern})", text):
            return sensor
    return None


@lru_cache(maxsize=2**14)
def _recognise(name: str) -> tuple[Quantity, str | None]:
    # Earth Engine calls the only band of any uploaded raster b1.
    words = [] if name == "b1" else words_of(name.lower())
    for quantity, pattern in WORDS.items():
        for word in words:
            if re.fullmatch(pattern, word):
                return quantity, re.sub(r"^b0", "b", word)
    return Quantity.UNKNOWN, None
