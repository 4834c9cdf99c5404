"""Names, orders and styles a run's layers as Processing loads them, from a dialog, a batch or a model."""

from __future__ import annotations

import html
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDatumTransform,
    QgsLayerTreeGroup,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..resources import tr
from . import tree
from .layout import layout_for
from .looks import Look, Scores, Table
from .reports import FINDING_PROPERTY, REPORT_PROPERTY, Origin
from .scores import is_score_layer, share_scale
from .tree import RANK_PROPERTY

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
        _arrange(layer, placement, project.layerTreeRoot(), is_grouped=self._is_grouped(context))
        if placement.sets_crs:
            _adopt_crs(layer.crs(), project)
        if placement.printed:
            layout_for(layer, project, renew=True)
            tree.lay_backdrop(layer, project)
        if placement.rank == 0:
            ARRIVALS.loaded.emit(layer)
        if placement.rank == 0 and placement.finding:
            _repeat_headline(placement.finding, feedback)

    def _is_grouped(self, context: QgsProcessingContext) -> bool:
        """A model may have given the layer a group since it was placed."""
        queued = context.layersToLoadOnCompletion().values()
        return any(details.groupName for details in queued if details.postProcessor() is self)


def _adopt_crs(crs: QgsCoordinateReferenceSystem, project: QgsProject) -> None:
    """An empty project would take the top layer's, which may be the zones' degrees, and ask how to transform."""
    transforms = project.transformContext()
    for layer in project.mapLayers().values():
        if layer.crs() == crs or transforms.hasTransform(layer.crs(), crs):
            continue
        # The first is the one that QGIS's question proposes.
        available = [one for one in QgsDatumTransform.operations(layer.crs(), crs) if one.isAvailable]
        if available:
            transforms.addCoordinateOperation(layer.crs(), crs, available[0].proj)
    project.setTransformContext(transforms)
    QTimer.singleShot(0, partial(project.setCrs, crs))  # After QGIS has set its own.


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


def _arrange(layer: QgsMapLayer, placement: Placement, root: QgsLayerTreeGroup, *, is_grouped: bool) -> None:
    node = root.findLayer(layer)
    if node is None:
        return
    if is_grouped:
        tree.mark_run(node)
    else:
        node = tree.move_to_top(node, root)
    if is_grouped and placement.one_of_many and placement.look.OPAQUE:
        node = tree.move_among_opaque(node, placement.rank)
    node.setExpanded(placement.rank == 0)
    if placement.rank == 0 and isinstance(placement.look, Scores):
        tree.bring_into_view(layer, root)
        # The legend of what is drawn, with any other partitionings folded under it.
        drawn = layer.renderer().rootRule().children()[0]
        node.setCustomProperty("expandedLegendNodes", [drawn.ruleKey()])
