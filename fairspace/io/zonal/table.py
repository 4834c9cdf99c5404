"""The zones of a series, and its table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from scipy import sparse

from ...bands import Band
from ...errors import InputError
from ...notes import note
from ...progress import Progress
from ...space.grid import PixelGrid
from ..imagery import Imagery
from ..vectors import field_of, shapes_on
from ..zones import read_polygons
from .sums import Sums

DATE_COLUMN = "date"
NAMES_SHOWN = 20
MOSTLY = 0.9


@dataclass(frozen=True)
class Zones:
    """Polygons on the imagery's grid. Features that share an identifier are one zone."""

    source: str
    field: str
    ids: pd.Index  # In order.
    zone_of: np.ndarray  # Per feature.
    shapes: np.ndarray

    @classmethod
    def read(cls, source: str, id_field: str, grid: PixelGrid) -> Zones:
        frame = read_polygons(source)
        ids = field_of(frame, id_field, source)
        blank = ids.isna() | (ids.astype(str).str.strip() == "")
        if blank.any():
            raise InputError(
                f"{blank.sum()} zone(s) of {source} have no {ids.name}. Give each an identifier."
            )
        if pd.api.types.is_float_dtype(ids) and (ids % 1 == 0).all():
            # Written as numbers with decimals, long identifiers would be rounded.
            ids = ids.astype(np.int64)
        zone_of, distinct = pd.factorize(ids, sort=True)
        shapes = shapes_on(frame, grid, source)
        return cls(source=source, field=str(ids.name), ids=distinct, zone_of=zone_of, shapes=shapes)

    def account(self, has_values: np.ndarray, grid: PixelGrid, progress: Progress) -> None:
        """Name the zones that get no mean, and those whose mean is of only a part of them."""
        if not has_values.any():
            raise InputError(
                f"No zone of {self.source} has a valid pixel. Check the CRSs and the areas of the zones, the "
                "imagery and any mask."
            )
        if not has_values.all():
            progress.say(f"{self._listing(~has_values, 'have no valid pixel')}.")
        areas = np.bincount(self.zone_of, shapely.area(self.shapes))
        straddling = ~shapely.covered_by(shapely.envelope(self.shapes), grid.outline)
        off_grid = np.zeros(len(self.shapes))
        off_grid[straddling] = shapely.area(shapely.difference(self.shapes[straddling], grid.outline))
        partial = has_values & (np.bincount(self.zone_of, off_grid) > (1 - MOSTLY) * areas)
        if partial.any():
            progress.say(
                f"{self._listing(partial, 'lie partly off the imagery, so their means are of a part')}."
            )

    def _listing(self, chosen: np.ndarray, state: str) -> str:
        return f"{chosen.sum()} zone(s) {state}: {', '.join(map(str, self.ids[chosen][:NAMES_SHOWN]))}"


def check_columns(imagery: Imagery, id_field: str) -> None:
    """Every band needs a date, and a name that no other column of the table has."""
    for index, band in enumerate(imagery.bands):
        if band.day is None:
            raise InputError(
                f"In {imagery.file_of(index)}, {band.name} has no date, or one that could be read in two "
                "ways. Put dates such as 2018-08-01 in the bands' or files' names, or give --dates."
            )
    names = {band.name for band in imagery.bands}
    if clashes := (names & {id_field, DATE_COLUMN}) | ({id_field} & {DATE_COLUMN}):
        raise InputError(
            f"The table would have two columns named {clashes.pop()}. Rename the band, or the zones' field."
        )


def series_table(zones: Zones, bands: Sequence[Band], sums: Sums, kept: np.ndarray) -> pd.DataFrame:
    """A row per kept zone and date, and a column per variable. Passes on one day are one observation."""
    day_of, days = pd.factorize(pd.Series([str(band.day) for band in bands]), sort=True)
    variable_of, _ = pd.factorize(pd.Series([band.key for band in bands]))
    if len(set(zip(day_of, variable_of))) < len(bands):
        note("Passes or hours of one day are averaged, not summed.")
    ids = zones.ids[kept]
    table = pd.DataFrame(
        {
            zones.field: pd.Categorical.from_codes(np.repeat(np.arange(len(ids)), len(days)), ids),
            DATE_COLUMN: pd.Categorical.from_codes(np.tile(np.arange(len(days)), len(ids)), days),
        }
    )
    for variable in range(variable_of.max() + 1):
        rows = np.flatnonzero(variable_of == variable)
        to_days = sparse.csr_array((np.ones(len(rows)), (rows, day_of[rows])), shape=(len(bands), len(days)))
        with np.errstate(invalid="ignore"):
            means = (sums.values @ to_days) / (sums.weights @ to_days)
        table[bands[rows[0]].name] = means[kept].ravel()
    return table
