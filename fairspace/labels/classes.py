"""What the classes of labels are, after the user's legend, merges and omissions. Maps and fields share it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.classes import FILL_VALUES, CodedValues, background_codes, check_codes, code_values
from ..io.labels import ClassRaster
from ..io.legendtables import LegendTable
from ..io.recoding import Recoding
from ..legend import Legend, check_class_count
from ..progress import Progress

SCAN_WINDOW = 512
# A larger raster is searched for a class only where it meets the job's grid.
MOST_SCANNED_PIXELS = 10**8


def code_field(
    values: pd.Series, own: Legend, legend_path: str | None, source: str, progress: Progress
) -> CodedValues:
    """`own` is what the layer itself says of its classes. `source` names the field or fields, for messages."""
    if not legend_path:
        return code_values(values, own, source)
    table = LegendTable(legend_path)
    coded = code_values(values, own.overlaid(table.by_code()), source)
    listed = table.for_classes(coded.legend)
    if coded.legend.codes and set(coded.legend.codes).isdisjoint(listed.codes):
        raise _unrelated(table, source, code_values(values, own, source).legend)
    progress.say(table.describe())
    return replace(coded, legend=coded.legend.overlaid(listed))


def raster_legend(raster: ClassRaster, legend_path: str | None, progress: Progress) -> Legend:
    if not legend_path:
        return raster.legend
    table = LegendTable(legend_path)
    listed = table.for_classes(raster.legend)
    found: set[int] = set()
    for found in _codes_so_far([raster]):
        if not found.isdisjoint(listed.codes):
            break
    if found and found.isdisjoint(listed.codes):
        raise _unrelated(table, raster.source, raster.legend.only(found))
    progress.say(table.describe())
    return raster.legend.overlaid(listed)


def plan_recoding(
    legend: Legend, ignore: str | None, merge: str | None, rasters: Sequence[ClassRaster], progress: Progress
) -> Recoding:
    """The options may name the legend's classes, and any that the rasters hold."""
    recoding = Recoding.parse(legend, ignore, merge)
    known = {*legend.codes, *legend.names, *FILL_VALUES, *(raster.nodata for raster in rasters)}
    _check_exist(set(recoding.changes) - known, "--merge", legend, rasters)
    _check_exist(recoding.dropped - known, "--ignore", legend, rasters)
    with_background = recoding.dropping(background_codes(legend))
    if background := with_background.dropped - recoding.dropped:
        progress.say(f"Counted as unlabelled, by their names: {legend.only(background).listing()}.")
    return with_background


def _check_exist(
    codes: set[int] | frozenset[int], option: str, legend: Legend, rasters: Sequence[ClassRaster]
) -> None:
    found: set[int] = set()
    for found in _codes_so_far(rasters) if codes else ():
        if codes <= found:
            break
    if missing := codes - found:
        raise legend.only([*legend.codes, *found]).unknown(str(min(missing)), option)


def _codes_so_far(rasters: Sequence[ClassRaster]) -> Iterator[set[int]]:
    """The codes that the files hold, after each window more that is read."""
    found: set[int] = set()
    for raster in rasters:
        whole = ClassRaster(raster.source)
        scanned = whole if whole.grid.height * whole.grid.width <= MOST_SCANNED_PIXELS else raster
        for window in scanned.grid.windows(SCAN_WINDOW):
            codes = pd.unique(scanned.stored(window))
            codes = codes[~np.isnan(codes)]
            check_codes(codes, raster.source)
            found |= set(codes.astype(int).tolist())
            check_class_count(len(found), raster.source)
            yield found


def _unrelated(table: LegendTable, source: str, classes: Legend) -> InputError:
    return InputError(
        f"The legend {table.path} lists none of the classes of {source}, which are {classes.listing()}. "
        "Give a legend that has their codes or, if they are text, their names."
    )
