"""Builds a Processing model whose inputs are copies of its algorithms' own parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildDependency,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtCore import QPointF
from start import ROOT

Source = QgsProcessingModelChildParameterSource
# In the designer: inputs, steps and outputs stand in three columns.
INPUT_X = 140
STEP_X = 480
OUTPUT_X = 800
STEP_HEIGHT = 260


@dataclass(frozen=True)
class OutputOf:
    """A value that comes from an earlier step."""

    step: str
    output: str


@dataclass(frozen=True)
class Input:
    """A value that comes from a model input of another name."""

    name: str


class Builder:
    """A model, step by step."""

    def __init__(self, name: str, description: str) -> None:
        self.model = QgsProcessingModelAlgorithm(name, "")
        self.model.setHelpContent({"ALG_DESC": description})

    def step(
        self,
        key: str,
        algorithm: str,
        *,
        inputs: Sequence[str] = (),
        outputs: Mapping[str, str] | None = None,
        when: OutputOf | None = None,
        **values: Any,
    ) -> None:
        """`outputs` labels those that the model returns. `when` is the branch on which the step runs."""
        child = self._child(key, f"fairspace:{algorithm}", when)
        child.setDescription(child.algorithm().displayName())
        for name in inputs:
            self.add_input(child.algorithm().parameterDefinition(name).clone())
        for name, value in ({name: Input(name) for name in inputs} | values).items():
            child.addParameterSources(name, [_source(value)])
        child.setModelOutputs(_model_outputs(child, outputs or {}))
        self.model.addChildAlgorithm(child)

    def branch(self, key: str, question: str, *, after: OutputOf | None = None, **conditions: str) -> None:
        """Each keyword names a branch, which is taken if its expression holds."""
        child = self._child(key, "native:condition", after)
        child.setDescription(question)
        listed = [{"name": name, "expression": expression} for name, expression in conditions.items()]
        child.setConfiguration({"conditions": listed})
        self.model.addChildAlgorithm(child)

    def add_input(self, definition: QgsProcessingParameterDefinition) -> None:
        name = definition.name()
        if self.model.parameterDefinition(name) is not None:
            return
        component = QgsProcessingModelParameter(name)
        component.setPosition(QPointF(INPUT_X, 50 + 70 * len(self.model.parameterComponents())))
        definition.setFlags(definition.flags() & ~Qgis.ProcessingParameterFlag.Advanced)
        order = [one.parameterName() for one in self.model.orderedParameters()]
        self.model.addModelParameter(definition, component)
        self.model.setParameterOrder([*order, name])

    def save(self, stem: str) -> None:
        self.model.setOutputGroup(f"FairSpace: {self.model.name()}")
        self.model.updateDestinationParameters()
        self.model.toFile(str(ROOT / "resources" / "models" / f"{stem}.model3"))

    def _child(self, key: str, algorithm: str, after: OutputOf | None) -> QgsProcessingModelChildAlgorithm:
        child = QgsProcessingModelChildAlgorithm(algorithm)
        child.setChildId(key)
        child.setPosition(QPointF(STEP_X, 120 + STEP_HEIGHT * len(self.model.childAlgorithms())))
        if after:
            child.setDependencies([QgsProcessingModelChildDependency(after.step, after.output)])
        return child


def _source(value: Any) -> Source:
    if isinstance(value, OutputOf):
        return Source.fromChildOutput(value.step, value.output)
    if isinstance(value, Input):
        return Source.fromModelParameter(value.name)
    return Source.fromStaticValue(value)


def _model_outputs(
    child: QgsProcessingModelChildAlgorithm, labels: Mapping[str, str]
) -> dict[str, QgsProcessingModelOutput]:
    made = {}
    for number, (name, label) in enumerate(labels.items()):
        output = QgsProcessingModelOutput(label, label)
        output.setChildId(child.childId())
        output.setChildOutputName(name)
        output.setPosition(QPointF(OUTPUT_X, child.position().y() - 30 + 55 * number))
        made[label] = output
    return made
