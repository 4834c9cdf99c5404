"""The names and colours that a layer's classes are drawn with."""

from __future__ import annotations

import re
from typing import NamedTuple

from qgis.core import QgsCategorizedSymbolRenderer, QgsPalettedRasterRenderer, QgsRasterLayer, QgsVectorLayer

WHOLE_NUMBER = re.compile(r"-?\d+(\.0*)?")


class DrawnClass(NamedTuple):
    """One entry of a layer's legend."""

    value: str
    name: str
    colour: str


def legend_table(layer: QgsRasterLayer | QgsVectorLayer, class_field: str | None) -> list[tuple[str, ...]]:
    """With a row of headings. Empty if the layer is not drawn by class, or is drawn just as its file says."""
    if isinstance(layer, QgsRasterLayer):
        classes = _raster_classes(layer)
        if classes and set(classes) <= set(_file_classes(layer)):
            return []
    else:
        classes = _vector_classes(layer, class_field)
    if not classes:
        return []
    if all(WHOLE_NUMBER.fullmatch(one.value) for one in classes):
        return [("code", "name", "colour"), *classes]
    return [("name", "colour"), *((one.value, one.colour) for one in classes)]


def _raster_classes(layer: QgsRasterLayer) -> list[DrawnClass]:
    renderer = layer.renderer()
    if not isinstance(renderer, QgsPalettedRasterRenderer):
        return []
    return [DrawnClass(f"{one.value:.0f}", _name(one.label), one.color.name()) for one in renderer.classes()]


def _file_classes(layer: QgsRasterLayer) -> list[DrawnClass]:
    """As QGIS draws the file with no style."""
    if layer.providerType() != "gdal":
        return []
    options = QgsRasterLayer.LayerOptions(loadDefaultStyle=False)
    return _raster_classes(QgsRasterLayer(layer.source(), layer.name(), "gdal", options))


def _vector_classes(layer: QgsVectorLayer, class_field: str | None) -> list[DrawnClass]:
    renderer = layer.renderer()
    if not isinstance(renderer, QgsCategorizedSymbolRenderer) or renderer.classAttribute() != class_field:
        return []
    classes = []
    for category in renderer.categories():
        value = category.value()
        if isinstance(value, (int, float, str)) and value != "":
            classes.append(DrawnClass(str(value), _name(category.label()), category.symbol().color().name()))
    return classes


def _name(label: str) -> str:
    """QGIS labels a class that has no name with its number."""
    return label if any(character.isalpha() for character in label) else ""
