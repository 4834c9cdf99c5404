"""Everything that an assessment shows, from which report.json, the page and the layers are made."""

from __future__ import annotations

from contextlib import contextmanager
from dataclasses import dataclass, make_dataclass, replace
from importlib import import_module
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from ..fairness.scores import ClassScore
from ..progress import Progress
from ..space.grid import PixelGrid
from .assessment import Assessment
from .estimates.areas import WHOLE, area_table
from .estimates.tables import class_table, partition_table
from .findings import Findings
from .layers import HOT_SPOT_FIELDS, redrawn_layer, score_layer, spot_layer, zone_layers
from .layers import styles_of as styles_of
from .places.coverage import Footprint, tested_ground
from .places.picture import Picture, picture_grid
from .places.zones import Zone, explain_zones


@dataclass(frozen=True)
class Results:
    """The figures, the zones and the layers of one assessment."""

    findings: Findings
    zones: list[Zone]  # Of the main partitioning, the weakest first.
    zone_layers: int  # How many of the first partitionings are the user's own.
    higher_is_better: bool
    classes_are_named: bool
    worst_zone_of: dict[str, float]  # By tally: the lowest score in the main partitioning.
    layers: dict[str, pd.DataFrame]
    view: PixelGrid  # The ground that the page's maps show.
    footprint: Footprint | None  # None where the samples are whole zones, as yields are.
    picture: Picture | None

    @classmethod
    def of(
        cls, assessment: Assessment, progress: Progress, *, classified: str | None, by_zone: bool
    ) -> Results:
        """`classified` is the map that was assessed. `by_zone` says that each sample is a whole zone."""
        lattice = assessment.lattice
        view = lattice if by_zone else picture_grid(lattice, classified)
        picture = Picture.read(classified, view, assessment.legend) if classified else None
        footprint = None if by_zone else _footprint(assessment, view, picture)
        partitions, zones = explain_zones(assessment, partition_table(assessment), footprint)
        progress.reach(0.5)
        findings = Findings.of(assessment, partitions)
        layers = _map_layers(assessment, partitions, zones)
        if not by_zone:
            layers |= _tables(assessment, progress)
        if not by_zone and not findings.scales:
            progress.say("The layer of redrawn grids is empty: no grid leaves enough labels in its cells.")
        progress.reach(0.9)
        return cls(
            findings=findings,
            zones=zones,
            zone_layers=assessment.partitionings.zone_layers,
            higher_is_better=assessment.score.higher_is_better,
            classes_are_named=bool(assessment.legend.names) or not assessment.legend,
            worst_zone_of={name: audit.scores.worst()[0] for name, audit in assessment.audits.items()},
            layers=layers,
            view=view,
            footprint=footprint,
            picture=picture,
        )

    @property
    def assessed(self) -> list[Zone]:
        return [zone for zone in self.zones if zone.assessed]

    @property
    def whole_areas(self) -> pd.DataFrame | None:
        """Each class's hectares over the whole map, the largest first."""
        areas = self.layers.get("areas")
        if areas is None or areas.empty:
            return None
        whole = areas[areas["partitioning"] == WHOLE].drop(columns=["partitioning", "partition", "label"])
        return whole.sort_values(["reference_ha", "mapped_ha"], ascending=False)


def _footprint(assessment: Assessment, view: PixelGrid, picture: Picture | None) -> Footprint:
    dense = assessment.unit_name == "blocks"
    labelled = tested_ground(view, assessment.lattice, assessment.model.blocks, dense)
    return Footprint.of(view, labelled, np.isfinite(picture.codes) if picture else None)


def _map_layers(
    assessment: Assessment, partitions: pd.DataFrame, zones: list[Zone]
) -> dict[str, gpd.GeoDataFrame]:
    partitionings = assessment.partitionings
    lattice = assessment.lattice
    return {
        "scores": score_layer(partitionings.reported, partitions),
        **zone_layers(partitionings.main, partitions, zones, lattice),
        "hot_spots": spot_layer(assessment.model.hot_spots, lattice, HOT_SPOT_FIELDS),
        "redrawn": redrawn_layer(assessment.model.redrawn, lattice, assessment.score.title),
    }


def _tables(assessment: Assessment, progress: Progress) -> dict[str, pd.DataFrame]:
    """One that cannot be filled is empty, not absent, so that a script or a model still finds it."""
    score = assessment.score
    areas = area_table(assessment)
    tables = {
        "areas": _empty("mapped_ha", "reference_ha") if areas is None else areas,
        "class_scores": class_table(assessment, score) if isinstance(score, ClassScore) else _empty("f1"),
    }
    if not isinstance(score, ClassScore):
        progress.say("The tables of class areas and class scores are empty, since the values are amounts.")
    elif areas is None:
        progress.say(
            "The table of class areas is empty. It needs the area of one map, and labels that the map was not "
            "trained on: audit the map against a reference sample."
        )
    return tables if assessment.moved is None else tables | {"moved": assessment.moved}


def _empty(*figures: str) -> pd.DataFrame:
    types = {"partitioning": object, "partition": int, "label": object, "code": int, "class": object}
    types |= dict.fromkeys(figures, float)
    return pd.DataFrame(columns=list(types)).astype(types)


# The earlier calls, until every command has moved to report/folder.py.
@contextmanager
def result_folder(options: Any, others: Any = ()) -> Any:
    with import_module("fairspace.report.folder").results_folder(
        _run("yield" if hasattr(options, "yields") else "", options), others
    ) as folder:
        yield folder.path


def _run(command: str, options: Any) -> Any:
    return import_module("fairspace.report.run").Run.of(command, options)


def _record(value: Any) -> Any:
    if isinstance(value, dict):
        return make_dataclass("Record", list(value))(**{key: _record(item) for key, item in value.items()})
    return [_record(item) for item in value] if isinstance(value, list) else value


def write_results(
    folder: Any,
    command: str,
    options: Any,
    assessment: Any,
    extra: Any,
    progress: Any,
    more_layers: Any = None,
) -> Any:
    if probe := extra.get("probe"):
        own = {key: probe[key] for key in ("hidden", "alpha", "limited_by_budget")}
        rest = {key: _record(value) for key, value in extra.items() if key != "probe"}
        section = replace(probe["typed"], probe=replace(probe["typed"].probe, **own), **rest)
    else:
        section = _record(extra)
    staging = import_module("fairspace.report.folder").ResultsFolder(folder, _run(command, options))
    classified = options.map if command == "audit" else folder / "map.tif"
    return staging.publish(assessment, progress, section=section, layers=more_layers, classified=classified)
