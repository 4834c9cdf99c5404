"""Classifies a table or layer of series, row for row."""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ...bands import YEAR, all_days
from ...errors import InputError
from ...io.series import SeriesTable, read_series_table
from ...labels.marks import mark_rows
from ...learning.classifier import Classifier
from ...learning.classifying import classify
from ...learning.inputs.pixels import Pixels
from ...learning.stages.surveyor import MOST_PIXELS, contradict_position
from ...learning.training.scorer import at_most
from ...options.imagery import Matching
from ...progress import Progress
from ..assembly import TRAINING_RECORD
from ..matching import match_series
from .fence import without_location
from .fields import with_predictions
from .predictor import CLASSES, CONFIDENCE, products_of

# A place so far outside the labelled area that position plays no part.
NOWHERE = 10


def read_table_for(classifier: Classifier, source: str, *, crs: str | None, dates: str | None) -> SeriesTable:
    if classifier.halo:
        raise InputError(
            f"The model reads the pixels around each one, which the table {source} does not have. Give --image, "
            "or train with --neighbourhood off."
        )
    return read_series_table(source, crs, undated=classifier.bands, dates=dates)


def classify_table(
    classifier: Classifier,
    table: SeriesTable,
    name: str,
    matching: Matching,
    *,
    location: bool,
    progress: Progress,
) -> pd.DataFrame:
    """The table's rows with their predictions. A row that lacks a variable on every date gets none."""
    values = _as_model_bands(table.values, match_series(table, name, classifier, matching, progress))
    pixels = Pixels.of_table(classifier.encoder, values, _places(table.frame, classifier))
    complete = np.flatnonzero(pixels.valid)
    if not len(complete):
        raise InputError(f"No row of {name} has a value for every variable of the model. Check the fields.")
    if len(complete) < len(table.frame):
        progress.say(
            f"{len(table.frame) - len(complete):,} row(s) lack a variable on every date, and get no class."
        )
    if classifier.location and (reason := _against_location(classifier, table, pixels, allowed=location)):
        classifier = without_location(classifier, reason, progress)

    runs = [
        products_of(classifier, one, frozenset({CONFIDENCE}))
        for (one,) in classify([classifier], pixels, complete)
    ]
    found = {product: np.full(len(table.frame), np.nan) for product in (CLASSES, CONFIDENCE)}
    for product, column in found.items():
        column[complete] = np.concatenate([run[product] for run in runs])
    rows = with_predictions(table.frame, found[CLASSES], found[CONFIDENCE], classifier.legend)
    return mark_rows(rows, values, classifier.about.get(TRAINING_RECORD, ""), "the model")


def _as_model_bands(values: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A blank in a field that the model does not need spoils no row."""
    needed = matrix.any(0)
    bands: np.ndarray = (matrix[:, needed] @ values[needed]).astype(np.float32)
    return bands


def _places(rows: pd.DataFrame, classifier: Classifier) -> np.ndarray | None:
    crs = classifier.about["area"]["crs"]
    if (
        classifier.frame is None
        or not isinstance(rows, gpd.GeoDataFrame)
        or (rows.crs is None) != (crs is None)
    ):
        return None
    shapes = (rows.geometry.to_crs(crs) if crs else rows.geometry).to_numpy()
    points, row = shapely.get_coordinates(shapely.point_on_surface(shapes), return_index=True)
    places = np.full((len(rows), 2), NOWHERE, np.float32)
    places[row] = classifier.frame.place(*points.T).clip(-NOWHERE, NOWHERE)
    return places


def _against_location(classifier: Classifier, table: SeriesTable, pixels: Pixels, allowed: bool) -> str:
    """Why the model must not use position on these rows, if it must not."""
    if not allowed:
        return "Location is turned off"
    if pixels.locate is None:
        return "The rows have no places in a known CRS"
    trained = all_days(classifier.bands)
    given = all_days(table.bands)
    if len(trained) and len(given) and abs(np.median(trained) - np.median(given)) > YEAR / 2:
        return "These are not the dates that the model was trained on"
    if classifier.describer is None or classifier.located is None:
        return "The model may use position only on its training imagery"
    sample = classifier.describer(pixels.inputs(at_most(np.flatnonzero(pixels.valid), MOST_PIXELS)))
    if contradict_position(sample, plain=classifier.model, located=classifier.located):
        return "These rows do not show the regional pattern of the training labels"
    return ""
