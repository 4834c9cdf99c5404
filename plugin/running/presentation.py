"""Tells Processing what to load of a run, under which names, and in which order."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsProcessingContext, QgsProcessingUtils

from ..resources import tr
from ..results.loading import Placement, Placer
from ..results.looks import Look
from ..results.reports import REPORT_FILE, Origin
from .outputs import Output

# The parameters whose layers say what a run was about, the most telling first.
SUBJECTS = ("MAP", "IMAGES", "YIELDS", "SERIES", "FEATURES", "LABEL_FEATURES", "AREA_RASTER", "AREA_FEATURES")
PRINTED_LAYER = "zones"
SEPARATOR = " · "


@dataclass(frozen=True)
class RunTitle:
    """What tells one run's layers from another's."""

    run: str  # Such as "train 2".
    subject: str  # Such as "landsat8 by counties"; empty for a run with no input layers.

    @property
    def group(self) -> str:
        return f"{self.run}: {self.subject}" if self.subject else self.run

    def layer(self, label: str) -> str:
        return f"{label}{SEPARATOR}{self.group}" if self.subject else label


def short_name(layer_name: str) -> str:
    """One run's layer as another's input: "Map · train 1: landsat8" becomes "Map of train 1"."""
    label, separator, group = layer_name.partition(SEPARATOR)
    return tr("{} of {}").format(label, group.partition(": ")[0]) if separator else label


def run_title(algorithm: str, layer_names: dict[str, str], place: Path | None) -> RunTitle:
    """A run is named for its folder or its one file or, if that is temporary, for its time."""
    if place is None or place.is_relative_to(QgsProcessingUtils.tempFolder()):
        run = f"{algorithm} {time.strftime('%H:%M:%S')}"
    else:
        run = place.name if place.is_dir() else place.stem
    subject = next((short_name(layer_names[name]) for name in SUBJECTS if name in layer_names), "")
    zones = short_name(layer_names.get("TARGET_FEATURES") or layer_names.get("ZONES", ""))
    return RunTitle(run, tr("{} by {}").format(subject, zones) if subject and zones else subject or zones)


@dataclass(frozen=True)
class Presentation:
    """One run, as the project will show it. `labels` has every output, the main one first."""

    title: RunTitle
    labels: dict[Output, str]
    origin: Origin
    finding: str = ""
    shares_scale: bool = False

    def show(
        self, context: QgsProcessingContext, *, delivered: dict[Output, str], kept: dict[Output, str]
    ) -> None:
        """Single outputs load if the user asked so. The layers of a results folder fill in the rest."""
        queued = {
            one: source for one, source in delivered.items() if context.willLoadLayerOnCompletion(source)
        }
        for output, source in kept.items():
            if output.look and output not in queued and context.project() is not None:
                _queue(context, output, source)
                queued[output] = source
        looks = {output: output.look for output in self.labels if output in queued and output.look}
        report = next((path for one, path in (kept | delivered).items() if one.file == REPORT_FILE), "")
        is_first = context.project() is not None and context.project().count() == 0
        for output, placement in self._placements(looks, report, is_first=is_first).items():
            details = context.layerToLoadOnCompletionDetails(queued[output])
            details.name = self.title.layer(self.labels[output])
            details.forceName = True
            details.layerSortKey = placement.sort_key
            if len(looks) > 1:
                details.groupName = self.title.group
            details.setPostProcessor(Placer(placement))

    def _placements(
        self, looks: dict[Output, Look], report: str, *, is_first: bool
    ) -> dict[Output, Placement]:
        """`is_first` says that the project has no layers yet."""
        opaque = sum(look.OPAQUE for look in looks.values())
        return {
            output: Placement(
                look,
                rank=rank,
                one_of_many=opaque > 1,
                report=report,
                origin=self.origin,
                finding=self.finding,
                shares_scale=self.shares_scale,
                sets_crs=is_first and output.is_raster,
                printed=output.layer == PRINTED_LAYER,
            )
            for rank, (output, look) in enumerate(looks.items())
        }


def _queue(context: QgsProcessingContext, output: Output, source: str) -> None:
    hints = QgsProcessingUtils.LayerHint
    hint = hints.Raster if output.is_raster else hints.Vector
    details = QgsProcessingContext.LayerDetails(output.label, context.project(), output.name, hint)
    context.addLayerToLoadOnCompletion(source, details)
