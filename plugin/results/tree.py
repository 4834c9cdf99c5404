"""Arranges runs in the Layers panel so that each of their layers can be seen."""

from __future__ import annotations

from qgis.core import (
    QgsFillSymbol,
    QgsLayerTreeGroup,
    QgsLayerTreeLayer,
    QgsLayerTreeNode,
    QgsProject,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)

from ..resources import tr
from .scores import borders_of, is_partly_assessed, is_score_layer

RANK_PROPERTY = "fairspace/rank"
RUN_PROPERTY = "fairspace/run"
BACKDROP_PROPERTY = "fairspace/backdrop"


def move_to_top(node: QgsLayerTreeLayer, root: QgsLayerTreeGroup) -> QgsLayerTreeLayer:
    """QGIS puts a lone layer beside the current one, which may lie in another run's group."""
    if _run_of(node) is node:
        return node
    moved = root.insertLayer(0, node.layer())
    node.parent().removeChildNode(node)
    return moved


def move_among_opaque(node: QgsLayerTreeLayer, rank: int) -> QgsLayerTreeLayer:
    """Opaque layers share a group in which ticking one unticks the rest, so each is one click from view."""
    parent = node.parent()
    if parent.isMutuallyExclusive():
        return node  # It has been here since an earlier run into the same folder.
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


def bring_into_view(scores: QgsVectorLayer, root: QgsLayerTreeGroup) -> None:
    """Other runs step back, since their labels would be drawn over this one's colours."""
    node = root.findLayer(scores)
    if node is None:
        return
    node.setItemVisibilityCheckedParentRecursive(True)
    own_run = _run_of(node)
    own_run.setExpanded(True)
    for other in root.findLayers():
        is_of_a_run = (
            is_score_layer(other.layer()) and other.layer().customProperty(RANK_PROPERTY) is not None
        )
        run = _run_of(other)
        if is_of_a_run and run is not own_run:
            run.setItemVisibilityChecked(False)
            run.setExpanded(False)


def lay_backdrop(zones: QgsVectorLayer, project: QgsProject) -> None:
    """Scores cover only what was assessed. The project's other layers would show through, and pass for scores."""
    project.removeMapLayer(zones.customProperty(BACKDROP_PROPERTY, ""))
    borders = borders_of(zones)
    node = project.layerTreeRoot().findLayer(borders[0]) if borders else None
    if node is None or not is_partly_assessed(zones):
        return
    # A source of its own, or Processing would take it for the borders after a second run.
    source = f"{borders[0].source()}|geometrytype=MultiPolygon"
    backdrop = QgsVectorLayer(source, tr("Not assessed (white)"), "ogr")
    white = QgsFillSymbol.createSimple({"color": "white", "outline_style": "no"})
    backdrop.setRenderer(QgsSingleSymbolRenderer(white))
    project.addMapLayer(backdrop, addToLegend=False)
    node.parent().addLayer(backdrop)
    zones.setCustomProperty(BACKDROP_PROPERTY, backdrop.id())


def mark_run(node: QgsLayerTreeLayer) -> None:
    """The group that Processing has put the layer in is its run's."""
    if _run_of(node) is node:
        node.parent().setCustomProperty(RUN_PROPERTY, "yes")


def _run_of(node: QgsLayerTreeNode) -> QgsLayerTreeNode:
    """The run's group that the node lies in; the node itself if it lies in none."""
    group = node.parent()
    while group is not None and not group.customProperty(RUN_PROPERTY):
        group = group.parent()
    return node if group is None else group
