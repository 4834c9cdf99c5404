"""Gives a variable the same name on every date, and repeated bands different names."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from ...bands import Band
from ...datenames import split_dates
from .vocabulary import SENSORS, is_band_number, known_word, sensor_of, words_of

# A supplier's latest dates often carry another word than the rest.
STATUS = {"stable", "provisional", "early", "late", "prelim", "final", "nrt"}
REPEAT = re.compile(r" \(\d+\)$")
OF_SENSOR = re.compile(rf" of ({'|'.join(SENSORS)})$")
# HLS stacks these two, whose first four bands agree.
HARMONISED = {"Landsat 8 or 9", "Sentinel-2"}
HARMONISED_BANDS = {"b1", "b2", "b3", "b4"}


def parse_bands(names: Sequence[str]) -> list[Band]:
    """The bands that these names stand for. One with no date in its name has none."""
    bands = [
        Band(rest or "value", day, declared=True, sensor=sensor_of(name))
        for name, (day, rest) in zip(names, split_dates(names))
    ]
    return unify_names(bands)


def unify_names(bands: Sequence[Band]) -> list[Band]:
    """Drops the words that only tell dates apart, as in 0_B4 and 1_B4, or S2A_ndvi and S2B_ndvi."""
    days_of_name: dict[str, set[date]] = defaultdict(set)
    for band in bands:
        if band.day:
            days_of_name[band.name].add(band.day)
    passing = _passing_words(days_of_name)
    families: dict[str, list[str]] = defaultdict(list)
    for name in days_of_name:
        lasting = [word for word in words_of(name) if word not in passing]
        families["_".join(lasting)].append(name)
    renamed = {}
    for common, names in families.items():
        if _take_turns([days_of_name[name] for name in names]):
            renamed.update(dict.fromkeys(names, common))
    return [
        _renamed(band, renamed[band.name]) if band.day and band.name in renamed else band for band in bands
    ]


def tell_sensors_apart(bands: Sequence[Band]) -> list[Band]:
    """B05 is near infrared on Landsat 8 and red edge on Sentinel-2, so in one stack they are two variables."""
    sensors_of: dict[str, set[str]] = defaultdict(set)
    for band in bands:
        if band.sensor and is_band_number(band.name):
            sensors_of[band.key].add(band.sensor)
    named = []
    for band in bands:
        sensors = sensors_of[band.key]
        agree = len(sensors) < 2 or (sensors == HARMONISED and known_word(band.name) in HARMONISED_BANDS)
        named.append(
            band if agree or not band.sensor else replace(band, name=f"{band.name} of {band.sensor}")
        )
    return named


def number_repeats(bands: Sequence[Band]) -> list[Band]:
    """Undated bands of one name become B04, B04 (2) and so on."""
    seen: Counter[str] = Counter()
    numbered = []
    for band in bands:
        if band.day is None:
            seen[band.key] += 1
        is_repeat = band.day is None and seen[band.key] > 1
        numbered.append(replace(band, name=f"{band.name} ({seen[band.key]})") if is_repeat else band)
    return numbered


def without_dates(bands: Sequence[Band]) -> list[Band]:
    return number_repeats([replace(band, day=None) for band in bands])


def date_order(bands: Sequence[Band]) -> list[int]:
    """The bands' indices by date. Within one, numbered bands go by number, and others as they first appear."""
    names = list({band.key: band.name for band in bands}.items())
    if all(is_band_number(name) for _, name in names):
        names.sort(key=lambda entry: (int(re.sub(r"\D", "", known_word(entry[1]) or "")), entry[0]))
    rank = {key: number for number, (key, _) in enumerate(names)}
    return sorted(range(len(bands)), key=lambda row: (bands[row].day or date.max, rank[bands[row].key]))


def _passing_words(days_of_name: dict[str, set[date]]) -> set[str]:
    """Words that are absent on some dates, and look like a counter, an identifier or a status."""
    days_of_word: dict[str, set[date]] = defaultdict(set)
    for name, days in days_of_name.items():
        for word in words_of(name):
            days_of_word[word] |= days
    day_count = len(set().union(*days_of_name.values()))
    passing = set()
    for word, days in days_of_word.items():
        incidental = len(days) == 1 or word.lower() in STATUS or re.search(r"\d", word)
        if incidental and len(days) < day_count and not known_word(word):
            passing.add(word)
    return passing


def _take_turns(days_of_each: list[set[date]]) -> bool:
    """Whether several names are one variable: they seldom share a date, as different variables would."""
    sightings = Counter(day for days in days_of_each for day in days)
    shared = sum(count > 1 for count in sightings.values())
    return len(days_of_each) > 1 and shared < len(sightings) / 2


def _renamed(band: Band, name: str) -> Band:
    return replace(band, name=name) if name else replace(band, name="value", declared=False)
