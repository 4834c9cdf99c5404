"""Adds newly labelled points to the labels that a model already has."""

from __future__ import annotations

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio import features

from ..errors import InputError
from ..io.labels import ClassRaster, FeatureLabels, Labels
from ..io.recoding import Recoding
from ..progress import Progress
from .translation import check_names_shared, translation

WINDOW = 512
MOST_PATCHES = 50_000


def with_more(labels: Labels, more: Labels, progress: Progress) -> FeatureLabels:
    """Both as stored, before merges and omissions. The further labels are brought to the first's codes."""
    labels = _as_features(labels)
    more = _as_features(more)
    check_names_shared(labels, more)
    changes, legend = translation(more.legend, labels.legend, labels.made_up)
    codes = Recoding(changes)(more.codes)
    classes = np.unique(codes[~np.isnan(codes)]).astype(int).tolist()
    places = more.frame.geometry.to_crs(labels.frame.crs) if labels.frame.crs else more.frame.geometry
    frame = pd.concat([labels.frame, gpd.GeoDataFrame(geometry=places)], ignore_index=True)
    progress.say(f"Added {np.count_nonzero(~np.isnan(codes)):,} labels from {more.source}.")
    return replace(
        labels,
        frame=frame,
        codes=np.concatenate([labels.codes, codes]),
        legend=replace(legend, codes=tuple(sorted({*legend.codes, *classes}))),
        groups=None if labels.groups is None else frame[labels.groups.name],
        independent=labels.independent and more.independent,
        untested=np.concatenate([_untested(labels), _untested(more)]),
    )


def _untested(labels: FeatureLabels) -> np.ndarray:
    return np.zeros(labels.feature_count, bool) if labels.untested is None else labels.untested


def _as_features(labels: Labels) -> FeatureLabels:
    """A raster as the outlines of its patches."""
    if isinstance(labels, FeatureLabels):
        return labels
    outlines = _outlines(labels)
    codes = np.array([code for _, code in outlines], float)
    frame = gpd.GeoDataFrame(
        geometry=[shapely.geometry.shape(shape) for shape, _ in outlines], crs=labels.grid.crs
    )
    legend = replace(labels.legend, codes=tuple(np.unique(codes).astype(int).tolist()))
    return FeatureLabels(labels.source, frame, codes, legend, labels.grid)


def _outlines(raster: ClassRaster) -> list[tuple[dict[str, object], float]]:
    outlines: list[tuple[dict[str, object], float]] = []
    for window in raster.grid.windows(WINDOW):
        codes = raster.stored(window).reshape(window.height, window.width)
        whole = np.nan_to_num(codes).astype(np.int32)
        outlines += features.shapes(whole, ~np.isnan(codes), transform=raster.grid.crop(window).transform)
        if len(outlines) > MOST_PATCHES:
            raise InputError(
                f"--more-labels adds points to few labels, but {raster.source} has over {MOST_PATCHES:,} patches. "
                "Burn the points into that raster instead."
            )
    return outlines
