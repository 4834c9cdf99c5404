"""Dates, as satellites, portals and people spell them in the names of files and bands. QGIS reads them too."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Optional

Split = tuple[Optional[date], str]

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
YEAR = r"(?P<year>(?:19|20)\d\d)"
MONTH = r"(?P<month>\d\d)"
DAY = r"(?P<day>\d\d)"
DAY_OF_YEAR = r"(?P<doy>[0-3]\d\d)"
MONTH_NAME = (
    r"(?<![a-z])(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sept?(?:ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
GAP = r"[-_./ ]"
CLOCK = r"(?:T\d[\d:]*(?:\.\d+)?Z?|[-_ ]\d\d:\d\d(?::\d\d)?|(?:\d\d){1,3})?"
R_PREFIX = r"(?:^X)?"  # R puts an X before a name that begins with a digit.
# The parts of a scene's identifier that differ between tiles and dates of one collection.
SCENE_PARTS = (
    r"L[COTEM]0\d(_L[12][A-Z]{2})?(_[A-Z]{2})?_\d{6}",  # Landsat's mission, level, path and row.
    r"S1[A-D]_[A-Z]{2}_[A-Z]{3,4}_{1,2}1S[A-Z]{2}",
    r"\d{6}_[0-9A-F]{6}_[0-9A-F]{4}",  # Sentinel-1's orbit, data take and product.
    r"T\d\d[A-Z]{3}",  # A Sentinel-2 or HLS tile.
    r"h\d\dv\d\d",  # A MODIS tile.
    r"\d{10}-\d{10}",  # Earth Engine's offsets of a tile.
    r"0[12]_(T[12]|RT)",  # Landsat's collection and tier.
)
SCENE_PART = re.compile(rf"(?<![A-Za-z0-9])({'|'.join(SCENE_PARTS)})(?![A-Za-z0-9])")


def _spelling(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\d){pattern}(?!\d)", re.IGNORECASE)


# Nothing but a date looks like one of these.
PLAIN = (
    _spelling(rf"{R_PREFIX}{YEAR}(?P<gap>{GAP}?){MONTH}(?P=gap){DAY}{CLOCK}"),
    _spelling(rf"(?:(?<![a-z])A|doy)?{YEAR}{DAY_OF_YEAR}{CLOCK}"),
    _spelling(rf"L[COTEM]\d{{7}}{YEAR}{DAY_OF_YEAR}[A-Z]{{3}}\d\d"),  # Landsat before its collections.
    _spelling(rf"{YEAR}{GAP}?doy{GAP}?(?P<doy>\d{{1,3}})"),
    _spelling(rf"{YEAR}{GAP}?{MONTH_NAME}{GAP}?(?P<day>\d\d?)"),
    _spelling(rf"(?P<day>\d\d?){GAP}?{MONTH_NAME}{GAP}?{YEAR}"),
    _spelling(rf"{MONTH_NAME}{GAP}?(?P<day>\d\d?),?{GAP}{YEAR}"),
    _spelling(rf"{MONTH_NAME}{GAP}?{YEAR}"),
    _spelling(rf"{YEAR}{GAP}?{MONTH_NAME}"),
)
# These could be other numbers, so one counts only if it fits every name of a kind, and its rival does not.
DOUBTFUL = (
    (_spelling(rf"{YEAR}(?P<gap>[-_./])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)"),),
    (
        _spelling(rf"{DAY}(?P<gap>{GAP}?){MONTH}(?P=gap){YEAR}"),
        _spelling(rf"{MONTH}(?P<gap>{GAP}?){DAY}(?P=gap){YEAR}"),
    ),
    (_spelling(rf"{YEAR}[-_.]{DAY_OF_YEAR}"),),
    (_spelling(rf"{R_PREFIX}{YEAR}[-_.]?{MONTH}"),),
)


def split_date(text: str) -> Split:
    """The first date in a text, and the text without its dates and its scene's identifier."""
    dated = [found for spelling in PLAIN if (found := _first_date(spelling, text))]
    if not dated:
        return None, text.strip()
    day, _ = min(dated, key=lambda found: found[1].start())
    rest = text
    for spelling in PLAIN:
        rest = spelling.sub(lambda found: "" if _date_of(found) else found[0], rest)
    # Earth Engine numbers the collections that were merged: 1_20200501_B4.
    rest = re.sub(r"^(\d_)+(?=_|L[COTEM]0|S1)", "", rest)
    return day, without_scene(rest)


def split_dates(texts: Sequence[str]) -> list[Split]:
    """The same for texts that belong together, which can settle a doubtful spelling such as 2020_06."""
    splits = [split_date(text) for text in texts]
    alike: dict[str, list[int]] = defaultdict(list)
    for index, (day, text) in enumerate(splits):
        if day is None:
            alike[re.sub(r"\d+", "0", text)].append(index)
    for indices in alike.values():
        settled = _settle([without_scene(texts[index]) for index in indices])
        for index, split in zip(indices, settled):
            splits[index] = split
    return splits


def without_scene(name: str) -> str:
    """The name without a scene's tile, orbit and so on, and without the separators that they leave."""
    bare = SCENE_PART.sub("", name)
    return bare.strip(" _-.:")


def _settle(texts: list[str]) -> list[Split]:
    """The texts read by the one doubtful spelling that fits them all; else nothing."""
    for rivals in DOUBTFUL:
        readings = {reading for spelling in rivals if (reading := _read_all(spelling, texts))}
        if readings:
            return list(readings.pop()) if len(readings) == 1 else []
    return []


def _read_all(spelling: re.Pattern[str], texts: list[str]) -> tuple[Split, ...]:
    splits = []
    for text in texts:
        dated = _first_date(spelling, text)
        if dated is None:
            return ()
        day, found = dated
        splits.append((day, without_scene(text[: found.start()] + text[found.end() :])))
    return tuple(splits)


def _first_date(spelling: re.Pattern[str], text: str) -> tuple[date, re.Match[str]] | None:
    for found in spelling.finditer(text):
        if day := _date_of(found):
            return day, found
    return None


def _date_of(found: re.Match[str]) -> date | None:
    """None if the calendar has no such day. A month stands for its first day."""
    parts = found.groupdict()
    year = int(parts["year"])
    if "doy" in parts:
        day = date(year, 1, 1) + timedelta(int(parts["doy"]) - 1)
        return day if day.year == year else None
    month = parts["month"].lower()
    number = int(month) if month.isdigit() else MONTHS.index(month[:3]) + 1
    try:
        return date(year, number, int(parts.get("day", 1)))
    except ValueError:
        return None
