"""The map layers of scores.gpkg, and the local score raster."""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio import features

from ..fairness.redraw import Redrawn, extremes
from ..fairness.scan import local_score
from ..io.geopackage import without_clashes
from ..io.geotiff import create
from ..styles import ALIASES, Scale, ramp_style
from .assessment import Assessment


def score_layer(assessment: Assessment, partitions: pd.DataFrame) -> gpd.GeoDataFrame:
    """Every partition with its figures and its zone's own attributes, in the CRS of the main partitioning."""
    reported = assessment.partitionings.reported
    crs = reported[0].frame.crs
    shapes = np.concatenate(
        [(one.frame.to_crs(crs) if crs else one.frame).geometry.to_numpy() for one in reported]
    )
    own = [pd.DataFrame(one.frame.drop(columns=one.frame.geometry.name)).pipe(_nullable) for one in reported]
    attributes = without_clashes(pd.concat(own, ignore_index=True), [*partitions.columns, *ALIASES])
    return gpd.GeoDataFrame(pd.concat([partitions, attributes], axis=1), geometry=shapes, crs=crs)


def _nullable(attributes: pd.DataFrame) -> pd.DataFrame:
    """Types that keep whole numbers whole in the rows of partitionings that lack the field."""
    kinds = {"i": "Int64", "u": "Int64", "b": "boolean"}
    return attributes.astype(
        {name: kinds[dtype.kind] for name, dtype in attributes.dtypes.items() if dtype.kind in kinds}
    )


def hot_spot_layer(assessment: Assessment) -> gpd.GeoDataFrame:
    spots, lattice = assessment.model.hot_spots, assessment.lattice
    figures = {
        name: np.array([getattr(spot, name) for spot in spots], float)
        for name in ("score", "share", "p_value", "log_likelihood_ratio")
    }
    shapes = [
        lattice.box(spot.rows.start, spot.rows.stop, spot.columns.start, spot.columns.stop) for spot in spots
    ]
    return gpd.GeoDataFrame({"rank": np.arange(len(spots)) + 1, **figures}, geometry=shapes, crs=lattice.crs)


def redrawn_layer(assessment: Assessment) -> gpd.GeoDataFrame | None:
    """The least fair and the fairest grid that redrawing found, as two partitionings."""
    if not assessment.model.redrawn:
        return None
    fairest, least_fair = extremes(assessment.model.redrawn)
    grids = [_outlines(assessment, "least fair", least_fair), _outlines(assessment, "fairest", fairest)]
    return pd.concat(grids, ignore_index=True)


def _outlines(assessment: Assessment, name: str, grid: Redrawn) -> gpd.GeoDataFrame:
    pieces: dict[int, list[shapely.Geometry]] = {}
    for outline, label in features.shapes(
        grid.labels.astype(np.int32), transform=assessment.lattice.transform
    ):
        pieces.setdefault(int(label), []).append(shapely.geometry.shape(outline))
    labels = np.array(sorted(pieces))
    columns = {
        "partitioning": name,
        "partition": labels + 1,
        "label": [f"cell {label + 1}" for label in labels],
        "score_name": assessment.score.title,
        "score": grid.values[labels],
        "spread": grid.spread,
        "noise_floor": grid.noise_floor,
        "across": grid.scale,
        "angle": grid.angle,
    }
    return gpd.GeoDataFrame(
        columns,
        geometry=[shapely.MultiPolygon(pieces[label]) for label in labels],
        crs=assessment.lattice.crs,
    )


def write_local_score(path: Path, assessment: Assessment) -> None:
    smooth = np.full(assessment.lattice.shape, np.nan, np.float32)
    values = local_score(assessment.model.blocks)
    smooth[: values.shape[0], : values.shape[1]] = values
    name = "accuracy" if assessment.score.higher_is_better else "RMSE"
    with create(path, assessment.lattice, np.float32, np.nan) as raster:
        raster.set_band_description(1, f"local {name}")
        raster.write(smooth, 1)
    known = values[np.isfinite(values)]
    rows = [
        {"score": float(value), "score_name": name}
        for value in (np.quantile(known, [0.01, 0.99]) if len(known) else ())
    ]
    path.with_suffix(".qml").write_text(ramp_style(Scale.of(rows, "score")), encoding="utf-8")
