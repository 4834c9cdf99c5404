"""Processing parameters, made from the core's options."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

from ...fairspace.options.spec import Kind, Spec
from ..resources import tr

Flag = Qgis.ProcessingParameterFlag
Source = Qgis.ProcessingSourceType

# QGIS's own filter, *.*, refuses names with no dot, such as an interpreter's.
ANY_FILE = "All files (*)"
NAMES = {"image": "IMAGES", "labels": "LABEL"}


def parameter_name(option: str) -> str:
    return NAMES.get(option, option.upper())


def raster_name(option: str) -> str:
    """For an option that is a raster or something else. One parameter for both would crash QGIS's dialog."""
    return f"{parameter_name(option)}_RASTER"


def features_name(option: str) -> str:
    return f"{parameter_name(option)}_FEATURES"


def more_name(option: str) -> str:
    """For the layers after the first. A list of layers cannot take a selection, so the first stands apart."""
    return f"MORE_{parameter_name(option)}"


def set_flag(parameter: Parameter, flag: Qgis.ProcessingParameterFlag, on: bool = True) -> None:
    flags = parameter.flags()
    parameter.setFlags(flags | flag if on else flags & ~flag)


def make_advanced(parameter: Parameter) -> None:
    set_flag(parameter, Flag.Advanced)


def parameters_for(option: str, specs: dict[str, Spec]) -> list[Parameter]:
    """One parameter for most options, and two for those that take layers of two kinds, or several."""
    spec = specs[option]
    if spec.kind is Kind.LABELS:
        made = _raster_or_features(option, tr(spec.label))
    else:
        made = [_main_parameter(parameter_name(option), spec, specs), *_alternatives(option, spec)]
    for parameter in made:
        parameter.setHelp(tr(spec.help))
    return made


def _raster_or_features(option: str, label: str) -> list[Parameter]:
    raster = QgsProcessingParameterRasterLayer(
        raster_name(option), tr("{}: a raster").format(label), optional=True
    )
    features = QgsProcessingParameterFeatureSource(
        features_name(option),
        tr("{}: or polygons or points").format(label),
        [Source.VectorPolygon, Source.VectorPoint],
        optional=True,
    )
    return [raster, features]


def _alternatives(option: str, spec: Spec) -> list[Parameter]:
    label = tr(spec.label)
    if spec.kind is Kind.CHOICE_OR_RASTER:
        label = tr("{}: or a raster").format(label)
        return [QgsProcessingParameterRasterLayer(raster_name(option), label, optional=True)]
    if spec.kind is Kind.TEXT_OR_POLYGONS:
        label = tr("{}: or polygons instead").format(label)
        polygons = [Source.VectorPolygon]
        return [QgsProcessingParameterFeatureSource(features_name(option), label, polygons, optional=True)]
    if spec.kind is Kind.POLYGONS and spec.many:
        label = tr("{}: more layers").format(label)
        return [
            QgsProcessingParameterMultipleLayers(
                more_name(option), label, Source.VectorPolygon, optional=True
            )
        ]
    return []


def _main_parameter(name: str, spec: Spec, specs: dict[str, Spec]) -> Parameter:
    label = tr(spec.label)
    optional = not spec.required and spec.default is None
    if spec.choices:
        return QgsProcessingParameterEnum(
            name, label, list(spec.choices), defaultValue=spec.default, usesStaticStrings=True
        )
    if spec.limits:
        return _number(name, spec, spec.limits, optional)
    if spec.kind is Kind.FLAG:
        return QgsProcessingParameterBoolean(name, label, spec.default)
    if spec.kind is Kind.FIELD and spec.parent:
        is_labels = specs[spec.parent].kind is Kind.LABELS
        parent = features_name(spec.parent) if is_labels else parameter_name(spec.parent)
        return QgsProcessingParameterField(name, label, parentLayerParameterName=parent, optional=optional)
    if spec.kind in (Kind.POLYGONS, Kind.RASTER, Kind.TABLE, Kind.FILE):
        return _data(name, spec, optional)
    return QgsProcessingParameterString(name, label, spec.default, optional=optional)


def _number(name: str, spec: Spec, limits: tuple[float, float], optional: bool) -> Parameter:
    kinds = Qgis.ProcessingNumberParameterType
    return QgsProcessingParameterNumber(
        name,
        tr(spec.label),
        type=kinds.Integer if spec.kind is Kind.INTEGER else kinds.Double,
        defaultValue=spec.default,
        optional=optional,
        minValue=limits[0],
        maxValue=limits[1],
    )


def _data(name: str, spec: Spec, optional: bool) -> Parameter:
    label = tr(spec.label)
    if spec.kind is Kind.POLYGONS:
        return QgsProcessingParameterFeatureSource(name, label, [Source.VectorPolygon], optional=optional)
    if spec.many:
        source = {Kind.RASTER: Source.Raster, Kind.TABLE: Source.Vector}.get(spec.kind, Source.File)
        return QgsProcessingParameterMultipleLayers(name, label, source, optional=optional)
    if spec.kind is Kind.RASTER:
        return QgsProcessingParameterRasterLayer(name, label, optional=optional)
    if spec.kind is Kind.TABLE:
        return QgsProcessingParameterFeatureSource(name, label, [Source.Vector], optional=optional)
    return QgsProcessingParameterFile(name, label, optional=optional, fileFilter=ANY_FILE)
