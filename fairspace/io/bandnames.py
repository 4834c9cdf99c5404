"""Names and dates of bands, from their descriptions, their files' names or a list."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from ..bands import Band, all_days
from ..errors import InputError
from .rasters import Raster

CALENDAR_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)(?:T[\d:.]+Z?)?(?!\d)")
DAY_OF_YEAR = re.compile(r"(?:\bA|_A|doy)((?:19|20)\d\d)([0-3]\d\d)(?:\d{6})?(?!\d)")
BAND_IN_FILE_NAME = re.compile(r"(?<![a-z0-9])(b\d\d?a?)(?![a-z0-9])", re.IGNORECASE)


def split_date(text: str) -> tuple[date | None, str]:
    """The first date in a text, and the rest of the text."""
    for found in (*CALENDAR_DATE.finditer(text), *DAY_OF_YEAR.finditer(text)):
        try:
            if found.re is CALENDAR_DATE:
                day = date(int(found[1]), int(found[3]), int(found[4]))
            else:
                day = date(int(found[1]), 1, 1) + timedelta(int(found[2]) - 1)
        except ValueError:
            continue
        return day, (text[: found.start()] + text[found.end() :]).strip(" _-.:")
    return None, text.strip()


def name_bands(rasters: Sequence[Raster], dates: str | None, keep_single_date: bool = False) -> list[Band]:
    listed = _listed_dates(dates) if dates else []
    per_band = bool(listed) and len(listed) != len(rasters)
    bands: list[Band] = []
    for number, raster in enumerate(rasters):
        if per_band and len(raster.indexes) % len(listed):
            raise InputError(
                f"--dates lists {len(listed)} dates, but there are {len(rasters)} files and {raster.path} has "
                f"{len(raster.indexes)} bands. Give one date per file, or one per band."
            )
        bands += _bands_of(raster, listed if per_band else listed[number : number + 1])
    if len(all_days(bands)) < 2 and not keep_single_date:
        bands = [replace(band, day=None) for band in bands]
    repeats: Counter[str] = Counter()
    for index, band in enumerate(bands):
        repeats[band.key] += band.day is None
        if band.day is None and repeats[band.key] > 1:
            bands[index] = replace(band, name=f"{band.name} ({repeats[band.key]})")
    return bands


def _bands_of(raster: Raster, listed: list[date]) -> list[Band]:
    file_day, stem = split_date(Path(raster.path).stem)
    file_day = split_date(raster.dataset.tags().get("FAIRSPACE_DATE", ""))[0] or file_day
    token = BAND_IN_FILE_NAME.search(stem)
    stem = token[1].upper() if token else re.sub(r"\d{6,}", "", stem) or "value"
    described = [split_date(raster.dataset.descriptions[index - 1] or "") for index in raster.indexes]
    days = [day or file_day for day, _ in described]
    if listed:
        days = [listed[index * len(listed) // len(days)] for index in range(len(days))]
    per_day = max(Counter(days).values()) if listed or len(set(days)) == 1 else _usual_count(days)
    bands = []
    for index, ((_, name), day) in enumerate(zip(described, days)):
        if re.fullmatch(r"((band|layer)[\s_]?\d+)?", name, re.IGNORECASE):
            bands.append(Band(stem if per_day == 1 else f"band {index % per_day + 1}", day))
        else:
            bands.append(Band(name, day, declared=True))
    return bands


def _usual_count(days: list[date | None]) -> int:
    return Counter(Counter(days).values()).most_common(1)[0][0]


def _listed_dates(dates: str) -> list[date]:
    is_list = re.match(r"\s*\d{4}[-/.]?\d\d[-/.]?\d\d\s*([,;\s]|$)", dates)
    try:
        text = dates if is_list else Path(dates).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"--dates is neither a list of dates, as 2018-08-01, nor a text file: {error}."
        ) from error
    words = [word for word in re.split(r"[,;\s\"]+", text) if any(char.isdigit() for char in word)]
    days = [split_date(word)[0] for word in words]
    if None in days or not days:
        raise InputError(
            f"--dates holds {(words or [''])[(days or [None]).index(None)]!r}. Write dates as 2018-08-01."
        )
    return [day for day in days if day]
