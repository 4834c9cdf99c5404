"""Marks the predicted rows and parcels that a model was trained on, so that an audit of fields can leave them out."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.crs import CRS
from rasterio.warp import transform

from ..errors import InputError
from ..io.tables import column_named
from ..progress import Progress
from ..space.grid import PixelGrid
from .record import TrainingRecord, fingerprints
from .runs import Runs

Rows = TypeVar("Rows", bound=pd.DataFrame)
TRAINED_ON = "trained_on"
# The fields that `predict` writes, also as a Shapefile shortens them.
OWN_PREDICTIONS = "predicted"
# Classes are those of training, and not another year's, if this share of them agrees.
SAME_LABELS_SHARE = 0.8
FEWEST_ROWS_LEFT = 10


def mark_rows(rows: Rows, series: np.ndarray, record: str, model: str) -> Rows:
    """`series` has the model's bands by the rows. Another year's series at the same places are not marked."""
    known = TrainingRecord.from_text(record, model).rows if record else np.empty(0)
    return _marked(rows, np.isin(fingerprints(series), known))


def mark_parcels(parcels: gpd.GeoDataFrame, record: str, model: str) -> gpd.GeoDataFrame:
    """Those that hold training pixels, unless their predicted classes show that this is another year."""
    learnt = np.zeros(len(parcels), bool)
    if record:
        training = TrainingRecord.from_text(record, model)
        parcel, run = _holding(parcels, training.classed, training.grid)
        predicted = parcels[OWN_PREDICTIONS].to_numpy(float, na_value=np.nan)
        if np.sum(predicted[parcel] == training.classed.codes[run]) >= SAME_LABELS_SHARE * len(run):
            learnt[_holding(parcels, training.pixels, training.grid)[0]] = True
    return _marked(parcels, learnt)


def without_training_rows(rows: Rows, predictions: Iterable[str], source: str, progress: Progress) -> Rows:
    """`predictions` are the fields under audit. The mark bears only on those that FairSpace wrote."""
    mark = column_named(rows, TRAINED_ON)
    if mark is None or not any(name.casefold().startswith(OWN_PREDICTIONS) for name in predictions):
        return rows
    learnt = (pd.to_numeric(rows[mark], errors="coerce") == 1).fillna(False).to_numpy(bool)
    if not learnt.any():
        return rows
    if (~learnt).sum() < FEWEST_ROWS_LEFT:
        raise InputError(
            f"The model was trained on these labels: the field {mark} of {source} marks {learnt.mean():.0%} of them, "
            "so they are no test. Read the scores that train reported, or predict other labelled rows."
        )
    progress.say(
        f"The model was trained on {learnt.sum():,} of the features. They are no test, and are left out."
    )
    kept: Rows = rows[~learnt]
    return kept


def centres_in(
    crs: CRS | None, grid: PixelGrid, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The centres of a grid's pixels, in another CRS."""
    x, y = grid.centres(rows, columns)
    if crs and grid.crs and crs != grid.crs:
        x, y = np.nan_to_num(transform(grid.crs, crs, x, y), posinf=0, neginf=0)
    return x, y


def _holding(parcels: gpd.GeoDataFrame, runs: Runs, grid: PixelGrid) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a parcel and a run that lies partly in it."""
    crs = CRS.from_wkt(parcels.crs.to_wkt()) if parcels.crs else None
    rows, columns = np.divmod(runs.starts, runs.stride)
    ends = [
        np.column_stack(centres_in(crs, grid, rows, at)) for at in (columns, columns + runs.lengths - 0.99)
    ]
    lines = shapely.linestrings(np.stack(ends, axis=1))
    parcel, run = shapely.STRtree(lines).query(parcels.geometry.to_numpy(), predicate="intersects")
    return parcel, run


def _marked(rows: Rows, learnt: np.ndarray) -> Rows:
    """The mark of an earlier prediction is replaced."""
    marked: Rows = (
        rows.assign(**{TRAINED_ON: learnt.astype(int)}) if learnt.any() or TRAINED_ON in rows else rows
    )
    return marked
