"""What every algorithm has: its place in the toolbox, its help, and how it reports a mistake."""

from __future__ import annotations

import inspect
from typing import Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtGui import QIcon

from ..fairspace.errors import FairSpaceError
from ..plugin.process import Cancelled
from ..plugin.resources import icon, icon_path, tr

Values = dict[str, Any]
GROUPS = {"start": "Getting started", "data": "Data and partitionings", "maps": "Maps", "yield": "Yield"}


class Algorithm(QgsProcessingAlgorithm):
    """A subclass's docstring is its help, and its name in lower case is its identifier."""

    TITLE: ClassVar[str]
    GROUP: ClassVar[str]
    ICON: ClassVar[str] = "fairspace"
    TAGS: ClassVar[str] = ""

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return tr(self.TITLE)

    def groupId(self) -> str:
        return self.GROUP

    def group(self) -> str:
        return tr(GROUPS[self.GROUP])

    def tags(self) -> list[str]:
        return ["fairspace", *tr(self.TAGS).split(",")]

    def icon(self) -> QIcon:
        return icon(self.ICON)

    def svgIconPath(self) -> str:
        return icon_path(self.ICON)

    def shortDescription(self) -> str:
        return self._paragraphs()[0]

    def shortHelpString(self) -> str:
        return "\n".join(self._paragraphs())

    def createInstance(self) -> Algorithm:
        return type(self)()

    def processAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        try:
            return self.process(parameters, context, feedback or QgsProcessingFeedback())
        except Cancelled:
            message = tr("Cancelled. Earlier outputs are unchanged.")
        except FairSpaceError as error:
            message = str(error)
        # Raised out here, so that QGIS shows the message with no chain of tracebacks.
        raise QgsProcessingException(message)

    def process(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        raise NotImplementedError

    def _paragraphs(self) -> list[str]:
        paragraphs = inspect.cleandoc(type(self).__doc__ or "").split("\n\n")
        return [tr(" ".join(paragraph.split())) for paragraph in paragraphs]
