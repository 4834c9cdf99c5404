"""Everything that an assessment shows, from which report.json, the page and the layers are made."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..fairness.scores import ClassScore
from ..progress import Progress
from ..space.grid import PixelGrid
from .assessment import Assessment
from .design import HANDPICKED, OWN_SAMPLE
from .estimates.accuracy import accuracy_table, confusion_table
from .estimates.areas import area_table
from .estimates.signoff import MapComparison
from .estimates.tables import class_table, partition_table
from .findings import Findings, gather
from .headline import Headline
from .layers import HOT_SPOT_FIELDS, WORSE_SPOT_FIELDS, redrawn_layer, score_layer, spot_layer, zone_layers
from .places.causes import given_names
from .places.coverage import Footprint, tested_ground
from .places.picture import Picture, picture_grid
from .places.zones import Zone, explain_zones

LEADING_COLUMNS = {
    "areas": ["partitioning", "partition", "label", "code", "class", "mapped_ha", "reference_ha"],
    "class_scores": ["partitioning", "partition", "label", "code", "class", "f1"],
    "accuracy": ["code", "class", "users_accuracy", "producers_accuracy"],
    "confusion": ["map_class", "reference_class", "samples", "share"],
}


@dataclass(frozen=True)
class Results:
    """The figures, the zones and the layers of one assessment."""

    findings: Findings
    zones: list[Zone]  # Of the main partitioning, the weakest first.
    zone_layers: int  # How many of the first partitionings are the user's own.
    higher_is_better: bool
    is_handpicked: bool  # The labels are no probability sample, and not dense.
    is_own_sample: bool  # `fairspace sample` drew them, and can add a round.
    classes_are_named: bool
    headlines: dict[str, Headline]  # Of the main partitioning, by tally: each stage of training has one.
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
        tables = _class_tables(assessment)
        findings = gather(assessment, partitions, tables)
        layers = _map_layers(assessment, partitions, zones, findings.comparison) | tables
        if not by_zone:
            layers |= _left_empty(layers, isinstance(assessment.score, ClassScore), progress)
        progress.reach(0.9)
        return cls(
            findings=findings,
            zones=zones,
            zone_layers=assessment.partitionings.zone_layers,
            higher_is_better=assessment.score.higher_is_better,
            is_handpicked=assessment.design.kind == HANDPICKED,
            is_own_sample=assessment.design.kind == OWN_SAMPLE,
            classes_are_named=bool(given_names(assessment.legend)) or not assessment.legend,
            headlines=_headlines(assessment),
            layers=layers,
            view=view,
            footprint=footprint,
            picture=picture,
        )

    @property
    def assessed(self) -> list[Zone]:
        return [zone for zone in self.zones if zone.assessed]


def _headlines(assessment: Assessment) -> dict[str, Headline]:
    return {name: Headline.of_main(audit, assessment.base) for name, audit in assessment.audits.items()}


def _footprint(assessment: Assessment, view: PixelGrid, picture: Picture | None) -> Footprint:
    mapped = np.isfinite(picture.codes) if picture else None
    if mapped is not None and assessment.design.kind == OWN_SAMPLE:
        # Every pixel of a sampled zone had its chance, however few were drawn.
        return Footprint.of(view, mapped, mapped)
    dense = assessment.unit_name == "blocks"
    return Footprint.of(view, tested_ground(view, assessment.lattice, assessment.model.blocks, dense), mapped)


def _map_layers(
    assessment: Assessment, partitions: pd.DataFrame, zones: list[Zone], comparison: MapComparison | None
) -> dict[str, pd.DataFrame]:
    partitionings = assessment.partitionings
    lattice = assessment.lattice
    layers = {
        "scores": score_layer(partitionings.reported, partitions),
        **zone_layers(partitionings.main, partitions, zones, lattice),
        "hot_spots": spot_layer(assessment.model.hot_spots, lattice, HOT_SPOT_FIELDS),
        "redrawn": redrawn_layer(assessment.model.redrawn, lattice, assessment.score.title),
    }
    if comparison:
        layers["worse_spots"] = spot_layer(comparison.spots, lattice, WORSE_SPOT_FIELDS)
    return layers


def _class_tables(assessment: Assessment) -> dict[str, pd.DataFrame]:
    """Those that the assessment can fill."""
    score = assessment.score
    if not isinstance(score, ClassScore):
        return {}
    tables = {
        "class_scores": class_table(assessment, score),
        "accuracy": accuracy_table(assessment),
        "confusion": confusion_table(assessment),
        "areas": area_table(assessment),
        "moved": assessment.moved,
    }
    return {name: table for name, table in tables.items() if table is not None}


def _left_empty(
    layers: Mapping[str, pd.DataFrame], by_class: bool, progress: Progress
) -> dict[str, pd.DataFrame]:
    """Empty tables for those that could not be filled, so that a script or a model still finds them."""
    if layers["redrawn"].empty:
        progress.say("The layer of redrawn grids is empty: no grid leaves enough labels in its cells.")
    if not by_class:
        progress.say(
            "The tables of areas, accuracy and scores by class are empty, since the values are amounts."
        )
    elif "areas" not in layers:
        progress.say(
            "The table of class areas is empty. It needs the area of one map, and labels that the map was not "
            "trained on: audit the map against a reference sample."
        )
    return {
        name: pd.DataFrame(columns=columns) for name, columns in LEADING_COLUMNS.items() if name not in layers
    }
