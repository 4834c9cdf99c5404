"""report.html: one page that needs no other file and no network."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from ..assess.forecast import ForecastSummary
from ..assess.places.picture import Picture, close_up_grid
from ..assess.probing import Harm, ProbeSummary
from ..assess.results import Results
from ..assess.training import TrainingSummary
from ..legend import Legend
from . import forecast, plots
from .atlas import Atlas
from .confusion import Matrix
from .maps import Map
from .wording import phrases, places, training
from .wording.opening import Names, Section, headlines

CLOSE_UPS = {
    "changed.tif": "Close up: what changed, by its new class",
    "base_map.tif": "Close up: the honest map",
    "map.tif": "Close up: the biased map",
}
FILTERS = {
    "figure": phrases.figure,
    "signed": phrases.signed,
    "points": phrases.signed_points,
    "whole": phrases.whole,
    "percent": phrases.percent,
    "capital": phrases.capital,
    "counted": phrases.counted,
}


def render_page(
    report: Mapping[str, Any], results: Results, *, section: Section | None, names: Names, folder: Path
) -> str:
    """`report` is the content of report.json, and `folder` holds the run's rasters."""
    atlas = Atlas(results)
    confusion = results.findings.confusion
    return template("report.html").render(
        f=report,
        findings=results.findings,
        results=results,
        section=section,
        names=names,
        headlines=headlines(results, names),
        noun=places.noun(results),
        matrix=None if confusion is None else Matrix.of(confusion),
        redrawn=atlas.redrawn(),
        scales=plots.spread_by_scale(results.findings.scales),
        **_own_figures(atlas, section, names, folder),
    )


def template(name: str) -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, autoescape=True, lstrip_blocks=True)
    environment.filters |= FILTERS
    environment.tests["known"] = phrases.known
    return environment.get_template(name)


def _own_figures(atlas: Atlas, section: Section | None, names: Names, folder: Path) -> dict[str, Any]:
    """The maps and plots that depend on the command, by their names in the templates."""
    score = atlas.results.findings.score
    if isinstance(section, ProbeSummary):
        return {
            "maps": _probe_maps(atlas, section.probe.harm, names, folder),
            "hiding": plots.room_to_hide(section.probe),
            "curves": plots.learning_curves(section.stages, score),
        }
    figures: dict[str, Any] = _maps(atlas, names)
    if isinstance(section, TrainingSummary):
        figures["weakest_after"] = training.weakest_after
        figures["trade"] = plots.cost_of_parity(section.trade)
        figures["curves"] = plots.learning_curves(section.stages, score)
    if isinstance(section, ForecastSummary):
        figures["plots"] = forecast.plots(section)
    return figures


def _maps(atlas: Atlas, names: Names) -> dict[str, list[Map]]:
    """The maps under the opening, and those that compare with the base."""
    results = atlas.results
    score = results.findings.score
    if all(zone.outline.is_empty for zone in results.zones):
        return {"maps": [], "base_maps": []}
    maps = [atlas.verdicts("The verdict")] if results.findings.signoff.threshold is not None else []
    if not (maps and results.picture):
        maps.append(atlas.scores(f"{score} of {names.model}"))
    if results.picture:
        maps.append(atlas.classes("The classified map", results.picture))
    base_maps = []
    if results.findings.base:
        base_maps = [atlas.figures(f"{score} of {names.base}", "base_score"), _change(atlas, names)]
    return {"maps": maps, "base_maps": base_maps}


def _probe_maps(atlas: Atlas, harm: Harm | None, names: Names, folder: Path) -> list[Map]:
    """The harmed place within its scene, and close up in both maps."""
    results = atlas.results
    harmed = next((zone for zone in results.zones if harm and zone.row == harm.row), None)
    maps = []
    if results.picture:
        maps.append(atlas.classes("The target within its scene", results.picture, harmed))
    if len(results.zones) > 1 or not maps:
        maps.append(_change(atlas, names))
    if results.picture and harmed:
        near = close_up_grid(harmed.drawn, results.view)
        # What changed takes the place of a map of scores, which says nothing of a lone polygon.
        for file, title in list(CLOSE_UPS.items())[len(maps) - 1 :]:
            maps.append(atlas.classes(title, Picture.read(str(folder / file), near, Legend()), harmed))
    return maps


def _change(atlas: Atlas, names: Names) -> Map:
    return atlas.changes(f"Change from {names.base} to {names.model}")
