"""The map layers of scores.gpkg with their styles, and the local score raster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio import features

from ..fairness.redraw import Redrawn, extremes
from ..fairness.scan import local_score
from ..fairness.tally import BlockCounts
from ..io.geopackage import without_clashes
from ..io.geotiff import create
from ..space.grid import PixelGrid
from ..space.partitionings import Partitioning
from ..styles import (
    ALIASES,
    FLAG_COLOUR,
    ROW_FIELDS,
    VIEWS,
    Scale,
    outline_style,
    ramp_style,
    score_style,
    zone_style,
)
from .places.zones import Zone
from .records import as_json

HOT_SPOT_FIELDS = dict.fromkeys(("score", "share", "p_value", "log_likelihood_ratio"), float)
WORSE_SPOT_FIELDS = {"worse": object, **dict.fromkeys(("score", "base_score", "share", "p_value"), float)}
REDRAWN_FIELDS = {
    "partitioning": object,
    "partition": int,
    "label": object,
    "score_name": object,
    "score": float,
    "spread": float,
    "noise_floor": float,
    "across": int,
    "angle": float,
}
OUTLINES = {
    "zone_outlines": outline_style(colour="#555555", width=0.25),
    "hot_spots": outline_style(colour="#cc3311"),
    "worse_spots": outline_style(colour=FLAG_COLOUR),
}


def score_layer(partitionings: Sequence[Partitioning], partitions: pd.DataFrame) -> gpd.GeoDataFrame:
    """Every partition with its figures and its zone's own attributes, in the CRS of the main partitioning."""
    crs = partitionings[0].frame.crs
    frames = [one.frame.to_crs(crs) if crs else one.frame for one in partitionings]
    shapes = np.concatenate([frame.geometry.to_numpy() for frame in frames])
    own = pd.concat([_attributes(frame) for frame in frames], ignore_index=True)
    attributes = without_clashes(own, [*partitions.columns, *ALIASES])
    return gpd.GeoDataFrame(pd.concat([partitions, attributes], axis=1), geometry=shapes, crs=crs)


def zone_layers(
    main: Partitioning, partitions: pd.DataFrame, zones: Sequence[Zone], lattice: PixelGrid
) -> dict[str, gpd.GeoDataFrame]:
    """The main partitioning alone, cut to what was assessed; and its whole borders."""
    whole = score_layer([main], partitions.head(len(main)))
    parts = {zone.row: zone.part for zone in zones if zone.part is not None}
    assessed = gpd.GeoSeries(list(parts.values()), crs=lattice.crs)
    shapes = whole.geometry.to_numpy().copy()
    shapes[list(parts)] = (assessed.to_crs(whole.crs) if whole.crs else assessed).to_numpy()
    rows = sorted(zone.row for zone in zones)
    return {
        "zones": whole.set_geometry(shapes, crs=whole.crs).iloc[rows],
        "zone_outlines": whole.loc[rows, ["partition", "label", "geometry"]],
    }


def _attributes(frame: gpd.GeoDataFrame) -> pd.DataFrame:
    """In types that keep whole numbers whole in the rows of partitionings that lack the field."""
    attributes = pd.DataFrame(frame.drop(columns=frame.geometry.name))
    nullable = {"i": "Int64", "u": "Int64", "b": "boolean"}
    types = {
        name: nullable[dtype.kind] for name, dtype in attributes.dtypes.items() if dtype.kind in nullable
    }
    return attributes.astype(types)


def spot_layer(spots: Sequence[Any], lattice: PixelGrid, fields: Mapping[str, type]) -> gpd.GeoDataFrame:
    """A scan's rectangles, with those of their fields."""
    figures: dict[str, np.ndarray] = {
        name: np.array([getattr(spot, name) for spot in spots], kind) for name, kind in fields.items()
    }
    shapes = [
        lattice.box(spot.rows.start, spot.rows.stop, spot.columns.start, spot.columns.stop) for spot in spots
    ]
    return gpd.GeoDataFrame({"rank": np.arange(len(spots)) + 1, **figures}, geometry=shapes, crs=lattice.crs)


def redrawn_layer(redrawn: list[Redrawn], lattice: PixelGrid, score_name: str) -> gpd.GeoDataFrame:
    """The least fair and the fairest grid that redrawing found, as two partitionings. It may be empty."""
    rows = []
    if redrawn:
        fairest, least_fair = extremes(redrawn)
        rows = _cells("least fair", least_fair, lattice) + _cells("fairest", fairest, lattice)
    table = pd.DataFrame(rows, columns=[*REDRAWN_FIELDS, "geometry"]).assign(score_name=score_name)
    return gpd.GeoDataFrame(table.astype(REDRAWN_FIELDS), geometry="geometry", crs=lattice.crs)


def _cells(name: str, grid: Redrawn, lattice: PixelGrid) -> list[dict[str, object]]:
    pieces: dict[int, list[shapely.Geometry]] = {}
    for outline, cell in features.shapes(grid.labels.astype(np.int32), transform=lattice.transform):
        pieces.setdefault(int(cell), []).append(shapely.geometry.shape(outline))
    return [
        {
            "partitioning": name,
            "partition": cell + 1,
            "label": f"cell {cell + 1}",
            "score": grid.values[cell],
            "spread": grid.spread,
            "noise_floor": grid.noise_floor,
            "across": grid.scale,
            "angle": grid.angle,
            "geometry": shapely.MultiPolygon(pieces[cell]),
        }
        for cell in sorted(pieces)
    ]


def style_rows(layer: pd.DataFrame) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = as_json(layer.filter(ROW_FIELDS))
    return rows


def styles_of(layers: Mapping[str, pd.DataFrame]) -> dict[str, dict[str, str]]:
    """For each layer that has any, its styles by name. The first is the default."""
    styles = {name: {"outline": OUTLINES[name]} for name in OUTLINES if name in layers}
    for name in ("scores", "redrawn", "predictions"):
        if name in layers:
            rows = style_rows(layers[name])
            styles[name] = {view: score_style(rows, view) for view in VIEWS if view in layers[name]}
    if "zones" in layers:
        rows = style_rows(layers["zones"])
        styles["zones"] = {
            view: zone_style(rows, view) for view in ("verdict", *VIEWS) if view in layers["zones"]
        }
    return styles


def write_local_score(path: Path, blocks: BlockCounts, lattice: PixelGrid) -> None:
    """Smoothed accuracy or RMSE, with its style beside it."""
    values = local_score(blocks)
    smooth = np.full(lattice.shape, np.nan, np.float32)
    smooth[: values.shape[0], : values.shape[1]] = values
    name = "accuracy" if blocks.score.higher_is_better else "RMSE"
    with create(path, lattice, np.float32, np.nan) as raster:
        raster.set_band_description(1, f"local {name}")
        raster.write(smooth, 1)
    known = values[np.isfinite(values)]
    ends = np.quantile(known, [0.01, 0.99]) if len(known) else known
    scale = Scale.of([{"score": float(end), "score_name": name} for end in ends], "score")
    path.with_suffix(".qml").write_text(ramp_style(scale), encoding="utf-8")
