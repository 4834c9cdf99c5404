"""What totals need: each zone's harvested area, and the larger regions that it lies in."""

from __future__ import annotations

from contextlib import suppress

import geopandas as gpd
import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.tables import column_named
from ...io.vectors import field_listing
from ...io.yieldtables import YearlyTable
from ...progress import Progress

REGION_NAMES = ("state", "province", "region", "country", "state name", "country code")


def read_areas(
    source: str, ids: pd.Index, *, id_field: str, area_field: str | None, progress: Progress
) -> pd.Series:
    table = YearlyTable.read(source, id_field, progress)
    areas = table.areas(area_field or column_named(table.rows, "area", "hectares", "acres", "ha"), progress)
    if areas is None:
        raise InputError(
            f"{source} has no column named like harvest_area. Name one of {field_listing(table.rows)} "
            "with --area-field."
        )
    if not ids.isin(areas.index.get_level_values("id")).any():
        raise InputError(
            f"{source} has the area of no zone of the model, such as {ids[0]}. Check the identifiers."
        )
    return areas


def areas_in(areas: pd.Series | None, ids: pd.Index, year: int) -> np.ndarray:
    """Each zone's area in that year, or else its latest before, or else its first after. NaN if it has none."""
    if areas is None:
        return np.full(len(ids), np.nan)
    if "year" in areas.index.names:
        later = np.asarray(areas.index.get_level_values("year"), int) - year
        areas = areas.iloc[np.argsort(np.where(later > 0, 10_000 + later, -later), kind="stable")]
    return np.asarray(areas.groupby("id").first().reindex(ids), float)


def regions_by_field(
    field: str | None, table: YearlyTable, polygons: gpd.GeoDataFrame | None, ids: pd.Index
) -> dict[str, list[str]]:
    """The field's name, with each zone's region or "". With no field, any that plainly names states."""
    for name in [field] if field else REGION_NAMES:
        if column := column_named(table.rows, name):
            with suppress(*(() if field else (InputError,))):
                regions = table.names(column).reindex(ids).fillna("")
                if field or 1 < regions.nunique() < len(ids):
                    return {column: regions.tolist()}
        elif polygons is not None and (column := column_named(polygons, name)):
            regions = polygons[column].astype(object).fillna("").astype(str).str.removesuffix(".0")
            if field or 1 < regions.nunique() < len(ids):
                return {column: regions.tolist()}
    if field:
        raise InputError(
            f"--region-field is {field!r}, but neither the zones nor the yields have it. "
            f"The yields have {field_listing(table.rows)}."
        )
    return {}
