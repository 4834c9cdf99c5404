"""The labelling panel: go from point to point over the imagery, and press a key for each one's class."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QInputDialog, QLabel, QProgressBar, QPushButton, QSizePolicy

from ...fairspace.errors import OutputError
from ..nextsteps import NextStep, after_labelling
from ..places import make_lasting
from ..resources import tr
from ..widgets import LayerChooser, Panel, push_button, side_by_side
from .keys import NEXT, PREVIOUS, UNDO, Action, Keys
from .look import SamplePoints
from .points import Answer, Points, is_sample
from .view import View
from .widgets import ClassList, PixelProfile


class Dock(Panel):
    """Every answer is in the file as soon as its key is pressed, so stopping at any time loses nothing."""

    def __init__(self, iface: Any) -> None:
        super().__init__(iface, title=tr("Label points"), name="FairSpaceLabelling")
        self.points: Points | None = None
        self.is_labelling = False
        self.view = View(self.canvas)
        self._add_controls()
        self._add_buttons()
        self.keys = Keys([self.canvas, self.classes], parent=self)
        self.layers.offer(iface.activeLayer())
        self.layers.layerChanged.connect(self._load)
        self.visibilityChanged.connect(self._on_shown)
        for signal in self._project_signals():
            signal.connect(self.profile.list_layers)
        self.profile.list_layers()
        self._load()

    @property
    def layer(self) -> Any:
        """The chosen layer of points, or None."""
        return self.layers.chosen()

    def present(self, layer: QgsMapLayer | None) -> None:
        self.layers.offer(layer)

    def start(self) -> None:
        try:
            make_lasting(self.layer, "sample", SamplePoints())
        except OutputError as error:
            self.status.setText(str(error))
            return
        self.points = Points(self.layer)
        self.is_labelling = True
        self.view.begin(self.layer, self.profile.layers())
        self.view.zoom_in(self.profile.layers())
        self._offer_classes()
        self._show()
        self.classes.setFocus()

    def stop(self) -> None:
        self.is_labelling = False
        self.keys.actions = {}
        self.view.end()
        self._show()

    def release(self) -> None:
        self.stop()
        self.layers.release()
        self.view.release()
        for signal in self._project_signals():
            signal.disconnect(self.profile.list_layers)

    def _on_shown(self, shown: bool) -> None:
        """Keys must not give answers from a panel that is closed, or behind another."""
        if self.is_labelling and not shown and not self.window().isMinimized():
            self.stop()

    def _project_signals(self) -> tuple[Any, ...]:
        return QgsProject.instance().layersAdded, QgsProject.instance().layersRemoved

    def _add_controls(self) -> None:
        self.layers = LayerChooser(is_sample)
        self.profile = PixelProfile()
        self.profile.changed.connect(self._show_pixel)
        self.progress = QProgressBar(format=tr("%v of %m labelled"))
        self.status = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.classes = ClassList()
        self.classes.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.classes.chosen.connect(self._give)
        self.form.addRow(tr("Points"), self.layers)
        for widget in (self.profile, self.progress, self.status, self.classes):
            self.form.addRow(widget)

    def _add_buttons(self) -> None:
        self.previous = push_button("◀", partial(self._move, -1), tip=tr("The previous point (left arrow)"))
        self.next = push_button("▶", partial(self._move, 1), tip=tr("The next point (right arrow)"))
        self.undo = push_button(tr("Undo"), self._undo, tip=tr("Take back the last answer (Backspace)"))
        self.other = push_button(tr("New class…"), self._add_class, tip=tr("Add a class that the map lacks"))
        self.toggle = push_button("", lambda: self.stop() if self.is_labelling else self.start())
        self.onward = push_button("", self._go_onward)
        self.working: list[QPushButton] = [self.previous, self.next, self.undo, self.other]
        for button in self.working:
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The keys go on working after a click.
        self.form.addRow(side_by_side(*self.working))
        self.form.addRow(side_by_side(self.toggle, self.onward))

    def _load(self) -> None:
        self.points = None if self.layer is None else Points(self.layer)
        self.classes.fill(self.points.classes if self.points else [])
        self.stop()

    def _offer_classes(self) -> None:
        self.classes.fill(self.points.classes if self.points else [])
        answers = {key: partial(self._give, answer) for key, answer in self.classes.by_key.items()}
        moves: dict[str, Action] = {
            UNDO: self._undo,
            PREVIOUS: partial(self._move, -1),
            NEXT: partial(self._move, 1),
        }
        self.keys.actions = {**answers, **moves}

    def _give(self, answer: Answer) -> None:
        if self.points:
            self._change(partial(self.points.give, answer))

    def _undo(self) -> None:
        if self.points:
            self._change(self.points.undo)

    def _move(self, by: int) -> None:
        if self.points:
            self._change(partial(self.points.move, by))

    def _add_class(self) -> None:
        name, accepted = QInputDialog.getText(self, tr("New class"), tr("The name of the class"))
        if accepted and name.strip() and self.points:
            self._change(partial(self.points.add_class, name.strip()), then=self._offer_classes)

    def _change(self, change: Action, then: Action | None = None) -> None:
        try:
            change()
        except OutputError as error:
            self.status.setText(str(error))
            return
        if then:
            then()
        self._show()

    def _show(self) -> None:
        points = self.points
        for widget in (self.classes, *self.working):
            widget.setEnabled(self.is_labelling)
        self.profile.show_plot(self.is_labelling)
        for widget in (self.progress, self.toggle, self.onward):
            widget.setVisible(bool(points))
        if points:
            self._show_progress(points)
        self.status.setText(self._advice())
        if points and self.is_labelling:
            self.undo.setEnabled(points.can_undo)
            self.classes.mark(points.answers[points.position])
            self.view.go_to(points.place(), points.layer)
            self._show_pixel()

    def _show_progress(self, points: Points) -> None:
        self.progress.setMaximum(len(points))
        self.progress.setValue(points.done)
        resting = tr("Resume labelling") if points.done else tr("Start labelling")
        self.toggle.setText(tr("Stop") if self.is_labelling else resting)
        self.onward.setText(self._next_step().text)
        self.onward.setEnabled(points.done > 0)

    def _show_pixel(self) -> None:
        if self.points and self.is_labelling and self.layer is self.points.layer:
            self.profile.show_pixel(self.points.place(), self.layer.crs())

    def _advice(self) -> str:
        if not self.points:
            return tr(
                'Run "Draw a reference sample" or "Suggest where to label", and its points appear here.'
            )
        if self.points.done == len(self.points):
            return tr("Every point has an answer, and all are saved.")
        if self.is_labelling:
            return tr("Point {}: press the key of the class at the square's centre.").format(
                self.points.position + 1
            )
        return tr("While you label, only the imagery is shown, so that the map cannot sway you.")

    def _next_step(self) -> NextStep:
        return after_labelling(self.layer, for_training=bool(self.points and self.points.is_for_training))

    def _go_onward(self) -> None:
        self.stop()
        self._next_step().take()
