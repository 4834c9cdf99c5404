"""report.html: one page that needs no other file and no network."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import geopandas as gpd
import jinja2
import pandas as pd

from ..styles import VIEWS, Scale
from .charts import Line, MapFrame, plot
from .wording import Findings, base_name, figure, model_name


def render_page(findings: Findings, layers: Mapping[str, pd.DataFrame]) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"figure": figure, "signed": lambda value: figure(value, "+")}
    environment.filters |= {
        "whole": lambda value: "n/a" if value is None else f"{value:,.0f}",
        "percent": "{:.0%}".format,
    }
    names = {"model": model_name(findings), "base": base_name(findings)}
    return environment.get_template("report.html").render(
        f=findings,
        names=names,
        **_maps(names, layers),
        scales=_scale_plot(findings),
        curves=_curve_plots(findings),
        hiding=_hiding_plot(findings),
        attention=_attention_plot(findings),
    )


def _maps(names: dict[str, str], layers: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    scores = layers["scores"]
    views = [view for view in VIEWS if view in scores]
    rows = scores[["score_name", *views]].to_dict("records")
    main = scores[scores["partitioning"] == scores["partitioning"].iloc[0]]
    if main.is_empty.all():
        return {"maps": [], "redrawn": []}
    frame = MapFrame.around(main[main["samples"] > 0] if main["samples"].any() else main)
    titles = {"score": names["model"], "base_score": names["base"], "change": "change"}
    order = sorted(views, key=("base_score", "score", "change").index)
    maps = [_map(titles[view], frame, main, view, Scale.of(rows, view)) for view in order]
    maps[order.index("score")]["outlines"] = frame.paths(layers["hot_spots"])
    redrawn = []
    if "redrawn" in layers:
        grids = layers["redrawn"]
        scale = Scale.of(grids[["score_name", "score"]].to_dict("records"), "score")
        for name, grid in grids.groupby("partitioning"):
            title = f"{name}: spread {figure(grid['spread'].iloc[0])}"
            redrawn.append(_map(title, MapFrame.around(grids), grid, "score", scale))
    return {"maps": maps, "redrawn": redrawn}


def _map(title: str, frame: MapFrame, layer: gpd.GeoDataFrame, view: str, scale: Scale) -> dict[str, Any]:
    shapes = [
        {
            "path": path,
            "label": label,
            "value": None if pd.isna(value) else value,
            "colour": scale.colour(value),
        }
        for path, label, value in zip(frame.paths(layer), layer["label"], layer[view])
        if path
    ]
    return {"title": title, "size": frame.size, "shapes": shapes, "key": scale.entries()}


def _scale_plot(findings: Findings) -> dict[str, object] | None:
    across, spread, lowest, highest, floor = (
        [row[key] for row in findings["scales"]]
        for key in ("across", "spread", "lowest", "highest", "noise_floor")
    )
    lines = [
        Line("spread, with its range", across, spread, (lowest, highest)),
        Line("noise floor", across, floor, dashed=True),
    ]
    return plot(lines, "partitions across the area", "spread", from_zero=True)


def _hiding_plot(findings: Findings) -> dict[str, object] | None:
    """He et al., Figure 18.4."""
    probe = findings.get("probe")
    if not probe or len(probe["curve"]) < 2:
        return None
    name = "spread added to the target" if probe["measure"] == "spread" else "score taken from the target"
    line = Line(
        name, [point["protected"] for point in probe["curve"]], [point["bias"] for point in probe["curve"]]
    )
    return plot([line], "protected partitionings", "hidden bias", from_zero=True)


def _attention_plot(findings: Findings) -> dict[str, object] | None:
    steps = findings.get("forecast", {}).get("attention", [])
    days, weights, influences = ([step[key] for step in steps] for key in ("day", "weight", "influence"))
    lines = [Line("attention", days, weights, dashed=True), Line("influence", days, influences)]
    return plot(lines, "day of the year", "share of the season", from_zero=True)


def _curve_plots(findings: Findings) -> list[dict[str, object]]:
    plots = []
    for key, title in (("overall", findings["score"]), ("spread", "spread")):
        lines, done = [], 0
        for stage in findings.get("stages", ()):
            if curve := stage["curve"]:
                lines.append(Line(stage["name"], [done + c["epoch"] for c in curve], [c[key] for c in curve]))
                done += curve[-1]["epoch"]
        plots.append(plot(lines, "epoch", f"validation {title}"))
    return [one for one in plots if one]
