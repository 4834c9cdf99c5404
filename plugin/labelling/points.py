"""The points of a sample, in the order to label them. Each answer is written to the layer's file at once."""

from __future__ import annotations

import json
from dataclasses import astuple, dataclass

from qgis.core import Qgis, QgsMapLayer, QgsPointXY, QgsVectorLayer

from ...fairspace.errors import OutputError
from ...fairspace.options.samplefields import CLASSES, FOR_TRAINING, ID, PURPOSE, REFERENCE, UNSURE
from ..resources import tr
from ..results.scores import rows_of

NEW_CLASS_COLOUR = "#bbbbbb"


@dataclass(frozen=True)
class LandClass:
    """A class that a point can be given."""

    code: int
    name: str
    colour: str


@dataclass(frozen=True)
class Answer:
    """A class, "cannot tell", or neither for a point that is still to do."""

    code: int | None = None
    unsure: bool = False

    @property
    def is_given(self) -> bool:
        return self.code is not None or self.unsure


CANNOT_TELL = Answer(unsure=True)


def is_sample(layer: QgsMapLayer | None) -> bool:
    if not isinstance(layer, QgsVectorLayer) or layer.geometryType() != Qgis.GeometryType.Point:
        return False
    return {ID, REFERENCE, UNSURE, CLASSES} <= set(layer.fields().names())


class Points:
    """It opens at the first point with no answer, so resuming needs nothing but the layer."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        self.layer = layer
        rows = sorted(rows_of(layer, (ID, REFERENCE, UNSURE, PURPOSE)), key=lambda row: row[ID] or 0)
        self.features = [row["feature"] for row in rows]
        self.answers = [Answer(row[REFERENCE], bool(row[UNSURE])) for row in rows]
        self.is_for_training = any(row.get(PURPOSE) == FOR_TRAINING for row in rows)
        self._listing, self.classes = _class_listing(layer)
        self._undoable: list[tuple[int, Answer]] = []
        self.position = self._next_to_do(0)

    def __len__(self) -> int:
        return len(self.features)

    @property
    def done(self) -> int:
        return sum(answer.is_given for answer in self.answers)

    @property
    def can_undo(self) -> bool:
        return bool(self._undoable)

    def place(self) -> QgsPointXY:
        """Of the current point, in the layer's CRS."""
        return self.layer.getFeature(self.features[self.position]).geometry().centroid().asPoint()

    def give(self, answer: Answer) -> None:
        earlier = self.answers[self.position]
        self._store(self.position, answer)
        self._undoable.append((self.position, earlier))
        self.position = self._next_to_do(self.position)

    def undo(self) -> None:
        if self._undoable:
            position, earlier = self._undoable[-1]
            self._store(position, earlier)
            self._undoable.pop()
            self.position = position

    def move(self, by: int) -> None:
        self.position = (self.position + by) % len(self)

    def add_class(self, name: str) -> None:
        """For a class that is on the ground but not in the map."""
        if name.casefold() in {one.name.casefold() for one in self.classes}:
            return
        code = max((one.code for one in self.classes), default=0) + 1
        classes = [*self.classes, LandClass(code, name, NEW_CLASS_COLOUR)]
        self._write(
            self._listing, {CLASSES: json.dumps([astuple(one) for one in classes], ensure_ascii=False)}
        )
        self.classes = classes

    def _next_to_do(self, start: int) -> int:
        onwards = (*range(start, len(self)), *range(start))
        return next((position for position in onwards if not self.answers[position].is_given), start)

    def _store(self, position: int, answer: Answer) -> None:
        self._write(self.features[position], {REFERENCE: answer.code, UNSURE: 1 if answer.unsure else None})
        self.answers[position] = answer

    def _write(self, feature: int | None, values: dict[str, object]) -> None:
        if self.layer.isEditable():
            raise OutputError(
                tr("The layer {} is being edited. Turn editing off first.").format(self.layer.name())
            )
        provider = self.layer.dataProvider()
        provider.clearErrors()
        changes = {provider.fields().indexOf(name): value for name, value in values.items()}
        if not provider.changeAttributeValues({feature: changes}) or provider.hasErrors():
            text = tr(
                "That was not saved: cannot write to {}. Check that it is not read-only or open elsewhere."
            )
            raise OutputError(text.format(self.layer.publicSource()))
        self.layer.triggerRepaint()


def _class_listing(layer: QgsVectorLayer) -> tuple[int | None, list[LandClass]]:
    """The feature that lists the classes, and those. A filter on the layer may well hide that feature."""
    whole = layer
    if layer.subsetString():
        whole = layer.clone()
        whole.setSubsetString("")
    rows = sorted(rows_of(whole, (ID, CLASSES)), key=lambda row: (bool(row[CLASSES]), row[ID] or 0))
    if not rows:
        return None, []
    try:
        listed = json.loads(rows[-1][CLASSES])
        classes = [LandClass(int(code), str(name), str(colour)) for code, name, colour in listed]
    except (ValueError, TypeError):  # A Shapefile cuts long text short.
        classes = []
    return rows[-1]["feature"], classes
