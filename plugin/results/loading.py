"""Names, orders and styles a run's layers as Processing loads them, from a dialog, a batch or a model."""

from __future__ import annotations

import html
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from qgis.core import (
    QgsFillSymbol,
    QgsLayerTreeGroup,
    QgsLayerTreeLayer,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProject,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..resources import tr
from .layout import layout_for
from .looks import Look, Scores, Table
from .reports import FINDING_PROPERTY, REPORT_PROPERTY, Origin
from .scores import borders_of, is_partly_assessed, is_score_layer, share_scale

RANK_PROPERTY = "fairspace/rank"
BACKDROP_PROPERTY = "fairspace/backdrop"
# Processing puts higher keys on top. Outlines lie above what is opaque, and tables come last.
TIER = 100


class Arrivals(QObject):
    """Tells the window that the main layer of a run has been loaded."""

    loaded = pyqtSignal(QgsMapLayer)


ARRIVALS = Arrivals()


@dataclass(frozen=True)
class Placement:
    """One layer's look, and its place among its run's."""

    look: Look
    rank: int  # From 0, for the main layer.
    origin: Origin
    one_of_many: bool = False  # The run has other opaque layers.
    report: str = ""
    finding: str = ""
    shares_scale: bool = False
    sets_crs: bool = False
    printed: bool = False  # It gets a print layout.

    @property
    def sort_key(self) -> int:
        if isinstance(self.look, Table):
            return TIER - self.rank
        return (2 if self.look.OPAQUE else 3) * TIER - self.rank


class Placer(QgsProcessingLayerPostProcessorInterface):
    """Carries out a placement once QGIS has loaded the layer."""

    # QGIS keeps only the C++ half, so each is kept here for as long as that lives.
    living: ClassVar[list[Placer]] = []

    def __init__(self, placement: Placement) -> None:
        super().__init__()
        self.placement = placement
        Placer.living[:] = [one for one in Placer.living if not sip.isdeleted(one)]
        Placer.living.append(self)

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        placement = self.placement
        project = layer.project() or QgsProject.instance()
        _reopen_if_replaced(layer)
        layer.setCustomProperty(RANK_PROPERTY, placement.rank)
        _dress(layer, placement)
        node = project.layerTreeRoot().findLayer(layer)
        if node is not None:
            _arrange(node, placement)
        if placement.sets_crs:
            # After QGIS has taken the top layer's, which may be the zones' degrees.
            QTimer.singleShot(0, partial(project.setCrs, layer.crs()))
        if placement.printed:
            layout_for(layer, project, renew=True)
            _lay_backdrop(layer, project)
        if placement.rank == 0:
            ARRIVALS.loaded.emit(layer)
        if placement.rank == 0 and placement.finding:
            _repeat_headline(placement.finding, feedback)


def _repeat_headline(finding: str, feedback: QgsProcessingFeedback) -> None:
    """QGIS's list of results has pushed the summary out of sight by now."""
    headline = finding.partition("\n")[0]
    pointer = tr("The results panel has the rest, and opens the report.")
    feedback.pushFormattedMessage(f"<h3>{html.escape(headline)}</h3><p>{pointer}</p>", headline)


def _reopen_if_replaced(layer: QgsMapLayer) -> None:
    """When a run replaces files that the project shows, Processing hands back the old layers."""
    if layer.customProperty(RANK_PROPERTY) is not None:
        layer.dataProvider().reloadData()
        layer.setDataSource(layer.source(), layer.name(), layer.providerType())


def _dress(layer: QgsMapLayer, placement: Placement) -> None:
    placement.look.apply(layer)
    placement.origin.store_in(layer)
    if isinstance(layer, QgsVectorLayer) and layer.featureCount() == 0:
        layer.setName(tr("None found · {}").format(layer.name()))
    if is_score_layer(layer):
        layer.setCustomProperty(REPORT_PROPERTY, placement.report)
        layer.setCustomProperty(FINDING_PROPERTY, placement.finding)
        if placement.shares_scale:
            share_scale([layer])


def _lay_backdrop(zones: QgsVectorLayer, project: QgsProject) -> None:
    """Scores cover only what was assessed. The project's other layers would show through, and pass for scores."""
    project.removeMapLayer(zones.customProperty(BACKDROP_PROPERTY, ""))
    borders = borders_of(zones)
    node = project.layerTreeRoot().findLayer(borders[0]) if borders else None
    if node is None or not is_partly_assessed(zones):
        return
    # A source of its own, or Processing would take it for the borders after a second run.
    source = f"{borders[0].source()}|geometrytype=MultiPolygon"
    backdrop = QgsVectorLayer(source, tr("Not assessed (white)"), "ogr")
    backdrop.setRenderer(
        QgsSingleSymbolRenderer(QgsFillSymbol.createSimple({"color": "white", "outline_style": "no"}))
    )
    project.addMapLayer(backdrop, addToLegend=False)
    node.parent().addLayer(backdrop)
    zones.setCustomProperty(BACKDROP_PROPERTY, backdrop.id())


def _arrange(node: QgsLayerTreeLayer, placement: Placement) -> None:
    parent = node.parent()
    in_run_group = parent.parent() is not None and not parent.isMutuallyExclusive()
    if placement.one_of_many and placement.look.OPAQUE and in_run_group:
        node = _move_among_opaque(node, placement.rank)
    node.setExpanded(placement.rank == 0)
    if placement.rank == 0 and isinstance(placement.look, Scores):
        # The legend of what is drawn, with any other partitionings folded under it.
        drawn = node.layer().renderer().rootRule().children()[0]
        node.setCustomProperty("expandedLegendNodes", [drawn.ruleKey()])


def _move_among_opaque(node: QgsLayerTreeLayer, rank: int) -> QgsLayerTreeLayer:
    """Opaque layers share a group in which ticking one unticks the rest, so each is one click from view."""
    parent = node.parent()
    group = next((one for one in parent.findGroups() if one.isMutuallyExclusive()), None)
    if group is None:
        group = QgsLayerTreeGroup(tr("Tick one to see it"))
        group.setIsMutuallyExclusive(True)
        parent.insertChildNode(parent.children().index(node), group)
    ranks = [int(one.layer().customProperty(RANK_PROPERTY, 0)) for one in group.findLayers() if one.layer()]
    moved = group.insertLayer(sum(other < rank for other in ranks), node.layer())
    parent.removeChildNode(node)
    group.setItemVisibilityChecked(True)
    for position, child in reversed(list(enumerate(group.children()))):
        child.setItemVisibilityChecked(position == 0)
    return moved
