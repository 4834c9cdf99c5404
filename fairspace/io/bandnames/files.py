"""The bands of raster files."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from statistics import multimode

from ...bands import Band
from ...datenames import Split, split_date, split_dates, without_scene
from ...errors import InputError
from ..rasters.raster import Raster
from ..rasters.tiles import group_by_place
from .listed import read_dates, spread_dates
from .names import tell_sensors_apart, unify_names
from .vocabulary import UNNAMED, known_word, sensor_of

BAND_NUMBER = re.compile(r"(?<![a-z0-9])(b\d\d?a?)(?![a-z0-9])", re.IGNORECASE)


@dataclass(frozen=True)
class _File:
    """What a file says of its bands."""

    raster: Raster
    variable: str  # From the file's name.
    names: list[str]  # Empty where a band has none.
    days: list[date | None]
    sensors: list[str | None]

    def bands(self) -> list[Band]:
        # Two passes on one day are the exception, so the usual count is the number of variables.
        per_day = min(multimode(Counter(self.days).values()))
        bands = []
        for index, (name, day) in enumerate(zip(self.names, self.days)):
            made_up = self.variable if per_day == 1 else f"band {index % per_day + 1}"
            bands.append(Band(name or made_up, day, declared=bool(name), sensor=self.sensors[index]))
        return bands

    def on(self, listed: Sequence[date]) -> _File:
        return replace(self, days=list(spread_dates(listed, self.names)))


def name_bands(rasters: Sequence[Raster], dates: str | None) -> list[Band]:
    """Every band of every file, in order."""
    files = [_describe(raster, split) for raster, split in zip(rasters, _split_file_names(rasters))]
    if dates:
        files = _with_listed_dates(files, read_dates(dates))
    bands = [band for file in files for band in file.bands()]
    return tell_sensors_apart(unify_names(bands))


def _split_file_names(rasters: Sequence[Raster]) -> list[Split]:
    """Each file's date and the rest of its name. Files called just B04.tif take their folders' dates."""
    splits = split_dates([raster.file.stem for raster in rasters])
    if any(day for day, _ in splits):
        return splits
    folders = split_dates([raster.file.absolute().parent.name for raster in rasters])
    # One date for all may be only when they were downloaded.
    if len({day for day, _ in folders} - {None}) < 2:
        return splits
    return [(day, rest) for (day, _), (_, rest) in zip(folders, splits)]


def _describe(raster: Raster, file_name: Split) -> _File:
    file_day, stem = file_name
    tagged_day, _ = split_date(raster.dataset.tags().get("FAIRSPACE_DATE", ""))
    file_sensor = raster.dataset.tags().get("FAIRSPACE_SENSOR") or sensor_of(raster.file.name)
    labels = raster.labels()
    texts = [label.text for label in labels]
    names = []
    days = []
    for label, (day, name) in zip(labels, split_dates(texts)):
        names.append("" if UNNAMED.fullmatch(name) else name)
        days.append(label.day or day or tagged_day or file_day)
    # GDAL writes a nameless stack to NetCDF as the variables Band1, Band2 and so on.
    numbered = re.fullmatch(r"NETCDF:.*:Band(\d+)", raster.path)
    return _File(
        raster=raster,
        variable=f"band {numbered[1]}" if numbered else _variable_in(stem),
        names=names,
        days=days,
        sensors=[sensor_of(text) or file_sensor for text in texts],
    )


def _variable_in(stem: str) -> str:
    if number := BAND_NUMBER.search(stem):
        return number[1].upper()
    return re.sub(r"\d{6,}", "", without_scene(stem)) or "value"


def _with_listed_dates(files: list[_File], listed: list[date]) -> list[_File]:
    """Tiles of different places each hold the whole list, unless it has a date for every file."""
    places = group_by_place([file.raster.own_grid for file in files])
    each_file_is_listed = len(listed) == len(files) and not _each_holds_all(files, len(listed))
    if each_file_is_listed:
        return [file.on([day]) for file, day in zip(files, listed)]
    dated: dict[int, _File] = {}
    for indices in places:
        dated.update(zip(indices, _dated([files[index] for index in indices], listed)))
    return [dated[index] for index in range(len(files))]


def _each_holds_all(files: list[_File], count: int) -> bool:
    """With as many dates as files, whether the files are still variables or tiles, each with every date."""
    if any(len(file.names) % count for file in files):
        return False
    if all(file.names[0] for file in files):
        variables = {known_word(name) or re.sub(r"^\d+_|[_.]\d+$", "", name) for name in files[0].names}
        return len(variables) * count == len(files[0].names)
    words = {known_word(file.variable) for file in files}
    are_variables = None not in words and len(words) == count
    are_tiles = len(group_by_place([file.raster.own_grid for file in files])) == count
    return are_variables or are_tiles


def _dated(files: list[_File], listed: list[date]) -> list[_File]:
    """The files of one place with their dates. A lone band beside time stacks, such as elevation, has none."""
    sizes = [len(file.names) for file in files]
    if len(listed) == len(files) and not _each_holds_all(files, len(listed)):
        return [file.on([day]) for file, day in zip(files, listed)]
    if len(listed) == sum(sizes):
        turns = iter(listed)
        return [replace(file, days=[next(turns) for _ in file.names]) for file in files]
    for file, size in zip(files, sizes):
        if size % len(listed) and (size > 1 or max(sizes) == 1):
            raise InputError(
                f"--dates lists {len(listed)} dates, but there are {len(files)} files and {file.raster.path} "
                f"has {size} band(s). Give one date per file, or one per band."
            )
    return [file if len(file.names) % len(listed) else file.on(listed) for file in files]
