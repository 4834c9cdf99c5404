"""Joins polygons to the zones of the tables."""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.tables import column_named
from ...io.vectors import field_listing, field_of, repaired
from ...io.yieldtables.keys import list_some, zone_keys
from ...io.zones import read_polygons, zone_labels
from ...progress import Progress

# Identifiers that may be found in another field by accident: row numbers, and the codes of parts of a state.
SHORT_NUMBER = r"\d{1,3}"


def polygons_of(
    source: str, ids: pd.Index, *, id_field: str, zone_field: str | None, progress: Progress
) -> gpd.GeoDataFrame:
    """The layer's row for each identifier, with an empty shape where it has none."""
    layer = read_polygons(source)
    fields = pd.DataFrame(layer.drop(columns=layer.geometry.name))
    column = (
        zone_field or column_named(fields, id_field) or _only_fitting_field(fields, ids, id_field, source)
    )
    keys = zone_keys(field_of(fields, column, source))
    if not keys.isin(ids).any():
        raise InputError(
            f"The field {column} of {source} holds none of the tables' {id_field}, such as {ids[0]}. "
            f"Name the right one with --zone-field. Its fields are {field_listing(layer)}."
        )
    progress.say(f"The zones of the tables are matched to the field {keys.name} of {source}.")
    layer = layer[keys.isin(ids)].set_axis(keys[keys.isin(ids)].rename(None))
    layer = layer.set_geometry(repaired(layer.geometry.to_numpy()), crs=layer.crs)
    if not layer.index.is_unique:
        list_some(
            "zone(s) have several polygons, which are joined",
            layer.index[layer.index.duplicated()].unique(),
            progress,
        )
        layer = layer.dissolve(level=0)
    list_some("zone(s) of the tables have no polygon", ids.difference(layer.index), progress)
    list_some(
        f"polygon(s) of {source} are not in the tables", pd.Index(keys.dropna()).difference(ids), progress
    )
    layer = layer.reindex(ids).reset_index(drop=True)
    return layer.set_geometry(repaired(layer.geometry.to_numpy()), crs=layer.crs)


def _only_fitting_field(fields: pd.DataFrame, ids: pd.Index, id_field: str, source: str) -> str:
    """A field of another name, if it holds the identifiers in a way that no accident would."""
    keys = {name: zone_keys(fields[name]) for name in fields}
    fitting = [name for name in fields if ids.isin(keys[name]).sum() >= min(len(ids), len(fields)) / 2]
    is_distinctive = ids.str.fullmatch(SHORT_NUMBER).mean() < 0.5
    agree = all(keys[name].equals(keys[fitting[0]]) for name in fitting)
    if fitting and agree and is_distinctive and not _counts_rows(keys[fitting[0]]):
        return str(fitting[0])
    found = (
        f"{' or '.join(fitting)} may match by chance" if fitting else f"none holds values such as {ids[0]}"
    )
    raise InputError(
        f"{source} has no field named {id_field}, and {found}. Name the right one with --zone-field. "
        f"Its fields are {field_listing(fields)}."
    )


def _counts_rows(keys: pd.Series) -> bool:
    numbers = pd.to_numeric(keys, errors="coerce").to_numpy(float)
    return bool(np.mean(np.diff(numbers, prepend=np.nan) == 1) > 0.9)


def labels_of(polygons: gpd.GeoDataFrame, spellings: list[str]) -> list[str]:
    """Each zone's name with its identifier, or the identifier alone."""
    numbers = np.arange(len(polygons)) + 1
    return [
        spelt if name in (spelt, f"zone {number}") else f"{name} ({spelt})"
        for name, spelt, number in zip(zone_labels(polygons, numbers), spellings, numbers)
    ]
