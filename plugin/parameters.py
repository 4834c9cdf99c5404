"""Processing parameters, made from the core's options."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ..fairspace.options.spec import Kind, Spec
from .resources import tr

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


def parameters_for(option: str, specs: dict[str, Spec]) -> list[QgsProcessingParameterDefinition]:
    spec, label = specs[option], tr(specs[option].label)
    if spec.kind is Kind.LABELS:
        kinds = [Source.VectorPolygon, Source.VectorPoint]
        made = [
            _raster(raster_name(option), tr("{}: a raster").format(label), True),
            QgsProcessingParameterFeatureSource(
                features_name(option), tr("{}: or polygons or points").format(label), kinds, optional=True
            ),
        ]
    else:
        made = [_single(parameter_name(option), label, spec, specs)]
        if spec.kind is Kind.CHOICE_OR_RASTER:
            made.append(_raster(raster_name(option), tr("{}: or a raster").format(label), True))
        if spec.kind is Kind.TEXT_OR_POLYGONS:
            polygons = tr("{}: or polygons instead").format(label)
            made.append(
                QgsProcessingParameterFeatureSource(
                    features_name(option), polygons, [Source.VectorPolygon], optional=True
                )
            )
    for parameter in made:
        parameter.setHelp(tr(spec.help))
        if spec.advanced:
            make_advanced(parameter)
    return made


def make_advanced(parameter: QgsProcessingParameterDefinition) -> None:
    parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)


def _raster(name: str, label: str, optional: bool) -> QgsProcessingParameterDefinition:
    return QgsProcessingParameterRasterLayer(name, label, optional=optional)


def _single(name: str, label: str, spec: Spec, specs: dict[str, Spec]) -> QgsProcessingParameterDefinition:
    kind, optional = spec.kind, not spec.required and spec.default is None
    if spec.choices:
        choices = list(spec.choices)
        return QgsProcessingParameterEnum(
            name, label, choices, defaultValue=spec.default, usesStaticStrings=True
        )
    if spec.limits:
        number = Qgis.ProcessingNumberParameterType
        precision = number.Integer if kind is Kind.INTEGER else number.Double
        return QgsProcessingParameterNumber(name, label, precision, spec.default, optional, *spec.limits)
    if kind is Kind.FLAG:
        return QgsProcessingParameterBoolean(name, label, spec.default)
    if kind is Kind.FIELD and spec.parent:
        parent = (features_name if specs[spec.parent].kind is Kind.LABELS else parameter_name)(spec.parent)
        return QgsProcessingParameterField(name, label, None, parent, optional=optional)
    if kind is Kind.POLYGONS:
        return QgsProcessingParameterFeatureSource(name, label, [Source.VectorPolygon], optional=optional)
    if spec.many:
        source = {Kind.RASTER: Source.Raster, Kind.TABLE: Source.Vector}.get(kind, Source.File)
        return QgsProcessingParameterMultipleLayers(name, label, source, optional=optional)
    if kind is Kind.RASTER:
        return _raster(name, label, optional)
    if kind is Kind.TABLE:
        return QgsProcessingParameterFeatureSource(name, label, [Source.Vector], optional=optional)
    if kind is Kind.FILE:
        return QgsProcessingParameterFile(name, label, optional=optional, fileFilter=ANY_FILE)
    return QgsProcessingParameterString(name, label, spec.default, optional=optional)
