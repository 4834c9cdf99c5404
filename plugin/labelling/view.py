"""The map while labelling: the imagery alone, centred on the point."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsCoordinateTransform,
    QgsGeometry,
    QgsMapLayer,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt.QtGui import QColor

PIXELS_IN_VIEW = 60
SCALE_WITHOUT_IMAGERY = 5000
WEB_PROVIDERS = ("wms", "arcgismapserver")


class View:
    """It keeps the analyst's zoom from point to point, and puts the layers and the extent back at the end."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        self.canvas = canvas
        self.hidden: list[str] = []
        self.extent: QgsRectangle | None = None
        self.mark = QgsRubberBand(canvas, Qgis.GeometryType.Point)
        self.mark.setIcon(QgsRubberBand.IconType.ICON_BOX)
        self.mark.setIconSize(26)
        self.mark.setWidth(2)
        self.mark.setStrokeColor(QColor("#ff2020"))

    def begin(self, sample: QgsVectorLayer, imagery: list[QgsRasterLayer]) -> None:
        """Anything else might show the map's class, which would sway the label. A web base map cannot."""
        self.extent = self.canvas.extent()
        root = QgsProject.instance().layerTreeRoot()
        for layer in root.checkedLayers():
            is_kept = layer is sample or layer in imagery or layer.providerType() in WEB_PROVIDERS
            if not is_kept:
                self.hidden.append(layer.id())
                root.findLayer(layer).setItemVisibilityChecked(False)
        _tick(sample)
        if imagery and not any(layer in imagery for layer in root.checkedLayers()):
            _tick(imagery[0])

    def zoom_in(self, imagery: list[QgsRasterLayer]) -> None:
        if not imagery:
            self.canvas.zoomScale(SCALE_WITHOUT_IMAGERY)
            return
        layer = imagery[0]
        width = PIXELS_IN_VIEW * layer.rasterUnitsPerPixelX()
        box = QgsRectangle.fromCenterAndSize(layer.extent().center(), width, width)
        self.canvas.setExtent(self.canvas.mapSettings().layerExtentToOutputExtent(layer, box))

    def go_to(self, point: QgsPointXY, sample: QgsVectorLayer) -> None:
        crs = self.canvas.mapSettings().destinationCrs()
        centre = QgsCoordinateTransform(sample.crs(), crs, QgsProject.instance()).transform(point)
        self.mark.setToGeometry(QgsGeometry.fromPointXY(centre), crs)
        self.canvas.setCenter(centre)
        self.canvas.refresh()

    def end(self) -> None:
        self.mark.reset(Qgis.GeometryType.Point)
        for layer_id in self.hidden:
            _tick(QgsProject.instance().mapLayer(layer_id))
        self.hidden = []
        if self.extent is not None:
            self.canvas.setExtent(self.extent)
            self.canvas.refresh()
            self.extent = None

    def release(self) -> None:
        self.canvas.scene().removeItem(self.mark)


def _tick(layer: QgsMapLayer | None) -> None:
    node = None if layer is None else QgsProject.instance().layerTreeRoot().findLayer(layer)
    if node is not None:
        node.setItemVisibilityCheckedParentRecursive(True)
