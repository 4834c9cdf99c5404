"""Reads an algorithm's parameters as the values of the engine's options."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ..fairspace.errors import InputError
from ..fairspace.options.spec import Kind, Spec
from .handover import GZIP, PLAIN_TABLE, Handover
from .parameters import features_name, parameter_name, raster_name
from .resources import tr


@dataclass
class Arguments:
    """With no `handover`, nothing is copied and layers stand as their sources: enough to check the values."""

    algorithm: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext
    handover: Handover | None
    sources: list[str] = field(default_factory=list)  # The files behind the layers.

    def read(self, specs: dict[str, Spec]) -> dict[str, Any]:
        values = {name: self._value(name, spec) for name, spec in specs.items()}
        if "class_field" in specs:
            features = self._get("VectorLayer", features_name("labels"))
            if features is not None and not values["class_field"]:
                raise InputError(tr("Choose the field of the labels that holds the class (--class-field)."))
            if features is None and values.get("image") == []:
                raise InputError(tr("Choose the imagery (--image)."))
            layer = features if features is not None else self._get("RasterLayer", raster_name("labels"))
            if self.handover and layer is not None and not values["legend"]:
                values["legend"] = self.handover.legend(layer, values["class_field"])
        return values

    def _value(self, option: str, spec: Spec) -> Any:
        name, kind = parameter_name(option), spec.kind
        if kind is Kind.TEXT_OR_POLYGONS and (polygons := self._features(features_name(option))):
            return polygons
        if kind is Kind.LABELS:
            given = [
                value
                for value in (self._raster(raster_name(option)), self._features(features_name(option)))
                if value
            ]
            if len(given) != 1:
                raise InputError(tr("{}: give either a raster or a vector layer.").format(tr(spec.label)))
            return given[0]
        if kind is Kind.CHOICE_OR_RASTER and (raster := self._raster(raster_name(option))):
            return raster
        if spec.choices:
            return self._get("EnumString", name)
        if kind is Kind.FLAG:
            return self._get("Boolean", name)
        if kind is Kind.RASTER:
            return (
                [self._hand_raster(layer) for layer in self._get("LayerList", name)]
                if spec.many
                else self._raster(name)
            )
        if kind is Kind.TABLE and spec.many:
            return self._tables(name)
        if kind is Kind.TABLE and (path := self._table_file(self.parameters.get(name))):
            return path
        if kind in (Kind.POLYGONS, Kind.TABLE):
            return self._features(name)
        if kind is Kind.FILE:
            return self._get("FileList" if spec.many else "File", name)
        return self._get("String", name)

    def _get(self, kind: str, name: str) -> Any:
        return getattr(self.algorithm, f"parameterAs{kind}")(self.parameters, name, self.context)

    def _raster(self, name: str) -> str | None:
        layer = self._get("RasterLayer", name)
        self._refuse_unreadable(name, layer)
        return None if layer is None else self._hand_raster(layer)

    def _hand_raster(self, layer: QgsRasterLayer) -> str:
        self.sources.append(layer.source())
        return self.handover.raster(layer) if self.handover else str(layer.source())

    def _features(self, name: str) -> str | None:
        source, layer = self._get("Source", name), self._get("VectorLayer", name)
        self._refuse_unreadable(name, source)
        if source is None:
            return None
        self.sources += [] if layer is None else [layer.source()]
        return self.handover.features(source, layer, self.parameters[name]) if self.handover else name

    def _tables(self, name: str) -> list[str]:
        given, tables = self.parameters.get(name) or [], []
        for value in given if isinstance(given, list) else [given]:
            if path := self._table_file(value):
                tables.append(path)
                continue
            layer = (
                value
                if isinstance(value, QgsVectorLayer)
                else QgsProcessingUtils.mapLayerFromString(str(value), self.context)
            )
            self._refuse_unreadable(name, layer)
            source = QgsProcessingFeatureSource(layer, self.context)
            tables.append(self.handover.features(source, layer, value) if self.handover else name)
        return tables

    def _table_file(self, value: Any) -> str | None:
        """A table named by its path goes to the engine unopened, since QGIS would misread a title or a decimal comma."""
        if not (isinstance(value, str) and PLAIN_TABLE.fullmatch(value)) or self.context.getMapLayer(value):
            return None
        self.sources.append(value.removeprefix(GZIP))
        return self.sources[-1]

    def _refuse_unreadable(self, name: str, found: object) -> None:
        """An optional layer that fails to load must not pass for one that was left out."""
        if found is None and self.parameters.get(name):
            label = self.algorithm.parameterDefinition(name).description()
            raise InputError(
                tr('Cannot open {}, given as "{}". Check the path.').format(self.parameters[name], label)
            )
