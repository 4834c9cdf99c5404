"""Writes the ready-made models in resources/models. Run it in QGIS's Python after changing an algorithm."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.PyQt.QtCore import QPointF
from start import ROOT, algorithm, start_qgis

Source = QgsProcessingModelChildParameterSource
LABELS = ("LABEL_RASTER", "LABEL_FEATURES", "CLASS_FIELD")


class Builder:
    """A model whose inputs are copies of its algorithms' own parameters."""

    def __init__(self, name: str, description: str) -> None:
        self.model = QgsProcessingModelAlgorithm(name, "")
        self.model.setHelpContent({"ALG_DESC": description})

    def step(
        self, key: str, name: str, inputs: tuple[str, ...], outputs: dict[str, str], **values: Any
    ) -> None:
        """A value that is a tuple is another step's output."""
        child, row = QgsProcessingModelChildAlgorithm(f"fairspace:{name}"), len(self.model.childAlgorithms())
        child.setChildId(key)
        child.setDescription(child.algorithm().displayName())
        child.setPosition(QPointF(480, 120 + 260 * row))
        for parameter in inputs:
            self._input(name, parameter)
            child.addParameterSources(parameter, [Source.fromModelParameter(parameter)])
        for parameter, value in values.items():
            source = (
                Source.fromChildOutput(*value) if isinstance(value, tuple) else Source.fromStaticValue(value)
            )
            child.addParameterSources(parameter, [source])
        made = {}
        for number, (output, label) in enumerate(outputs.items()):
            made[label] = QgsProcessingModelOutput(label, label)
            made[label].setChildId(key)
            made[label].setChildOutputName(output)
            made[label].setPosition(QPointF(800, 90 + 260 * row + 55 * number))
        child.setModelOutputs(made)
        self.model.addChildAlgorithm(child)

    def _input(self, name: str, parameter: str) -> None:
        if self.model.parameterDefinition(parameter) is None:
            component = QgsProcessingModelParameter(parameter)
            component.setPosition(QPointF(140, 50 + 70 * len(self.model.parameterComponents())))
            definition = algorithm(name).parameterDefinition(parameter).clone()
            definition.setFlags(definition.flags() & ~Qgis.ProcessingParameterFlag.Advanced)
            order = [one.parameterName() for one in self.model.orderedParameters()]
            self.model.addModelParameter(definition, component)
            self.model.setParameterOrder([*order, parameter])

    def save(self, stem: str) -> None:
        self.model.setOutputGroup(f"FairSpace: {self.model.name()}")
        self.model.updateDestinationParameters()
        self.model.toFile(str(ROOT / "resources" / "models" / f"{stem}.model3"))


def main() -> None:
    model = Builder(
        "Satellite product to fair map",
        "Imports Sentinel-2 or MODIS products, then trains and scores a fair classifier.",
    )
    model.step("import", "importproduct", ("PRODUCT", "FOLDER", "AREA"), {"OUTPUT": "Stack"})
    model.step(
        "train",
        "train",
        (*LABELS, "ZONES"),
        {"OUTPUT": "Scores", "MAP": "Map", "MODEL": "Model", "REPORT": "Report"},
        IMAGES=("import", "OUTPUT"),
    )
    model.save("product_to_fair_map")

    model = Builder(
        "Audit a map at many scales", "Audits a map over grids of five sizes, each also shifted and rotated."
    )
    model.step("grids", "generatepartitionings", (), {}, GRIDS="2x2,3x3,4x4,6x6,8x8", SHIFTS=2, ROTATIONS=2)
    outputs = {"OUTPUT": "Scores", "HOT_SPOTS": "Hot spots", "REPORT": "Report"}
    model.step("audit", "audit", ("MAP", *LABELS), outputs, ZONES=("grids", "OUTPUT"), GRIDS="none")
    model.model.childAlgorithm("grids").addParameterSources("AREA_RASTER", [Source.fromModelParameter("MAP")])
    model.save("audit_at_many_scales")

    model = Builder(
        "Train, probe and audit",
        "Trains a fair classifier, hides bias from the same check, and audits the biased map against the fair one.",
    )
    shared = ("IMAGES", *LABELS, "ZONES", "EPOCHS")
    model.step("train", "train", shared, {"OUTPUT": "Fair scores", "MAP": "Fair map"}, SPLIT="blocks")
    outputs = {"MAP": "Deliberately biased map", "SPLIT_MAP": "Split", "REPORT": "Probe report"}
    model.step(
        "probe",
        "probe",
        (*shared, "TARGET", "TARGET_FEATURES"),
        outputs,
        HIDE=True,
        GRIDS="2x2,1x5",
        NO_CURVE=True,
    )
    outputs = {"OUTPUT": "Audit scores", "HOT_SPOTS": "Hot spots", "REPORT": "Audit report"}
    model.step(
        "audit",
        "audit",
        (*LABELS, "ZONES"),
        outputs,
        MAP=("probe", "MAP"),
        BASE_MAP=("train", "MAP"),
        SPLIT=("probe", "SPLIT_MAP"),
    )
    model.save("train_probe_audit")


if __name__ == "__main__":
    application = start_qgis()
    main()
