"""Reads an algorithm's parameters as the values of the engine's options."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...fairspace.errors import InputError
from ...fairspace.options.samplefields import REFERENCE
from ...fairspace.options.spec import Kind, Spec
from ..handover import GZIP, PLAIN_TABLE, Handover
from ..resources import tr
from .parameters import features_name, more_name, parameter_name, raster_name


@dataclass
class Arguments:
    """With no `handover`, nothing is copied and layers stand as their sources: enough to check the values."""

    algorithm: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext
    handover: Handover | None = None
    sources: list[str] = field(default_factory=list)  # The files behind the layers.
    names: dict[str, str] = field(default_factory=dict)  # Of each parameter's first layer.

    @property
    def chosen(self) -> dict[str, Any]:
        """The inputs that the user set, where they can be stored as they are: not selections, for example."""
        inputs = [one for one in self.algorithm.parameterDefinitions() if not one.isDestination()]
        given = {one.name(): self.parameters.get(one.name()) for one in inputs}
        defaults = {one.name(): one.defaultValue() for one in inputs}
        return {
            name: value
            for name, value in given.items()
            if _is_plain(value) and value not in ("", [], defaults[name])
        }

    def read(self, specs: dict[str, Spec]) -> dict[str, Any]:
        values = {option: self._value(option, spec) for option, spec in specs.items()}
        if "class_field" in specs:
            self._check_labels(values)
        if "legend" in specs and not values["legend"]:
            values["legend"] = self._legend_as_drawn(values.get("class_field"))
        return values

    def get(self, kind: str, name: str) -> Any:
        """A parameter's value, as QGIS's `parameterAs<kind>` reads it; None if there is no such parameter."""
        if self.algorithm.parameterDefinition(name) is None:
            return None
        return getattr(self.algorithm, f"parameterAs{kind}")(self.parameters, name, self.context)

    def _value(self, option: str, spec: Spec) -> Any:
        name = parameter_name(option)
        if spec.kind is Kind.LABELS:
            return self._raster_or_features(option, spec)
        if spec.kind is Kind.TEXT_OR_POLYGONS:
            return self._features(features_name(option)) or self.get("String", name)
        if spec.kind is Kind.CHOICE_OR_RASTER:
            return self._raster(raster_name(option)) or self.get("EnumString", name)
        if spec.choices:
            return self.get("EnumString", name)
        if spec.kind is Kind.FLAG:
            return self.get("Boolean", name)
        if spec.kind is Kind.RASTER:
            return self._rasters(name) if spec.many else self._raster(name)
        if spec.kind is Kind.POLYGONS:
            return self._zone_layers(option) if spec.many else self._features(name)
        if spec.kind is Kind.TABLE:
            return self._vectors(name) if spec.many else self._table(name)
        if spec.kind is Kind.FILE:
            return self.get("FileList" if spec.many else "File", name)
        return self.get("String", name)

    def _check_labels(self, values: dict[str, Any]) -> None:
        """Catches the commonest slips while the dialog is still open."""
        features = self.get("Source", features_name("labels"))
        if features is None and values.get("image") == []:
            raise InputError(tr("Choose the imagery (--image)."))
        if features is not None and not values["class_field"] and REFERENCE not in features.fields().names():
            raise InputError(tr("Choose the field of the labels that holds the class (--class-field)."))

    def _legend_as_drawn(self, class_field: str | None) -> str | None:
        """The names and colours of the labels' layer or, failing that, of the map's.

        A raster of labels may name its own codes, and otherwise than the map, so it never takes the map's.
        """
        if self.handover is None:
            return None
        layers = [self.get("RasterLayer", raster_name("labels"))]
        if layers[0] is None:
            layers = [self.get("VectorLayer", features_name("labels")), self._map_layer()]
        legends = (self.handover.legend(layer, class_field) for layer in layers if layer is not None)
        return next(filter(None, legends), None)

    def _map_layer(self) -> QgsRasterLayer | None:
        """In the tools that train, MAP is an output."""
        definition = self.algorithm.parameterDefinition("MAP")
        return None if definition is None or definition.isDestination() else self.get("RasterLayer", "MAP")

    def _raster_or_features(self, option: str, spec: Spec) -> str:
        raster = self._raster(raster_name(option))
        features = self._features(features_name(option))
        if bool(raster) == bool(features):
            raise InputError(tr("{}: give either a raster or a vector layer.").format(tr(spec.label)))
        return str(raster or features)

    def _raster(self, name: str) -> str | None:
        layer = self.get("RasterLayer", name)
        self._refuse_unreadable(name, layer, self.parameters.get(name))
        return None if layer is None else self._hand_raster(name, layer)

    def _rasters(self, name: str) -> list[str]:
        return [self._hand_raster(name, layer) for layer in self.get("LayerList", name)]

    def _hand_raster(self, name: str, layer: QgsRasterLayer) -> str:
        self.sources.append(layer.source())
        self.names.setdefault(name, layer.name())
        return self.handover.raster(layer) if self.handover else str(layer.source())

    def _features(self, name: str) -> str | None:
        source = self.get("Source", name)
        given = self.parameters.get(name)
        self._refuse_unreadable(name, source, given)
        if source is None:
            return None
        return self._hand_features(name, source, self.get("VectorLayer", name), given)

    def _hand_features(
        self, name: str, source: QgsProcessingFeatureSource, layer: QgsVectorLayer | None, given: Any
    ) -> str:
        if layer is not None:
            self.sources.append(layer.source())
        self.names.setdefault(name, source.sourceName())
        return self.handover.features(source, layer, given) if self.handover else name

    def _zone_layers(self, option: str) -> list[str]:
        first = self._features(parameter_name(option))
        others = self._vectors(more_name(option))
        return [first, *others] if first else others

    def _table(self, name: str) -> str | None:
        return self._table_file(name, self.parameters.get(name)) or self._features(name)

    def _vectors(self, name: str) -> list[str]:
        given = self.parameters.get(name) or []
        listed = given if isinstance(given, list) else [given]
        return [self._table_file(name, one) or self._listed_layer(name, one) for one in listed]

    def _listed_layer(self, name: str, given: Any) -> str:
        layer = given
        if not isinstance(given, QgsVectorLayer):
            hint = QgsProcessingUtils.LayerHint.Vector
            layer = QgsProcessingUtils.mapLayerFromString(str(given), self.context, typeHint=hint)
        self._refuse_unreadable(name, layer, given)
        return self._hand_features(name, QgsProcessingFeatureSource(layer, self.context), layer, given)

    def _table_file(self, name: str, given: Any) -> str | None:
        """A table named by its path goes unopened, since QGIS would misread a title or a decimal comma."""
        is_path = isinstance(given, str) and PLAIN_TABLE.fullmatch(given)
        if not is_path or self.context.getMapLayer(given):
            return None
        path = str(given).removeprefix(GZIP)
        self.sources.append(path)
        self.names.setdefault(name, Path(path).stem)
        return path

    def _refuse_unreadable(self, name: str, found: object, given: Any) -> None:
        """An optional layer that fails to load must not pass for one that was left out."""
        if found is None and given and (definition := self.algorithm.parameterDefinition(name)):
            text = tr('Cannot open {}, given as "{}". Check the path.')
            raise InputError(text.format(given, definition.description()))


def _is_plain(value: Any) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, list) else isinstance(value, (str, int, float))
