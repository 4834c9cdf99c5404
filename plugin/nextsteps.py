"""The step that follows a layer's, as a dialog that opens filled in."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qgis.core import QgsProject, QgsVectorLayer

from ..fairspace.options.samplefields import REFERENCE
from .dialogs import open_dialog
from .labelling.points import is_sample
from .resources import tr
from .results.reports import folder_of, origin_of
from .results.scores import rows_of


@dataclass(frozen=True)
class NextStep:
    """A button's text, and what it opens."""

    text: str
    algorithm: str
    parameters: dict[str, Any]

    def take(self) -> None:
        open_dialog(self.algorithm, self.parameters)


def after_scores(layer: QgsVectorLayer) -> NextStep | None:
    """More labels, where they would decide a verdict or lift the weak places."""
    origin = origin_of(layer)
    labels = QgsProject.instance().mapLayer(origin.inputs.get("LABEL_FEATURES", ""))
    is_open = any(row.get("verdict") == "undecided" for row in rows_of(layer, ("verdict",)))
    if is_open and is_sample(labels):
        return NextStep(
            tr("Add points where it is undecided…"), "sample", origin.inputs | {"PREVIOUS": labels.id()}
        )
    model = folder_of(layer) / "model.safetensors"
    if origin.algorithm == "train" and "IMAGES" in origin.inputs and model.is_file():
        return NextStep(tr("Suggest where to label…"), "suggest", origin.inputs | {"MODEL": str(model)})
    return None


def after_labelling(layer: QgsVectorLayer, *, for_training: bool) -> NextStep:
    inputs = origin_of(layer).inputs
    if for_training:
        more = [*inputs.get("MORE_LABELS", []), layer.id()]
        return NextStep(tr("Train again…"), "train", inputs | {"MORE_LABELS": more})
    return NextStep(
        tr("Audit the map…"), "audit", inputs | {"LABEL_FEATURES": layer.id(), "CLASS_FIELD": REFERENCE}
    )
