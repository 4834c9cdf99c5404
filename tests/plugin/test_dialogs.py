"""Each way into a dialog, taken as a user takes it."""

import os

import pytest
from helpers import QUICK, named
from qgis.core import QgsSettings
from qgis.gui import QgsMapToolPan
from qgis.PyQt.QtTest import QTest
from window import button, click, dialog_titled, run


def test_training_from_the_toolbar(window, sample, project):
    window.press_on_toolbar("Train fair classifier")
    dialog = dialog_titled("Train fair classifier")
    inputs = {"IMAGES": [sample["IMAGE"]], "LABEL_RASTER": sample["LABELS"], "METHOD": "base"}
    dialog.setParameters(inputs | QUICK)
    assert run(dialog)["OVERALL"] > 0.8
    assert named(project, "Map").isValid()


def test_auditing_from_the_menu(window, sample, project):
    window.choose_in_menu("Audit a map")
    dialog = dialog_titled("Audit a map")
    dialog.setParameters({"MAP": sample["MAP"], "LABEL_RASTER": sample["LABELS"], "GRIDS": "2x2"})
    run(dialog)
    assert named(project, "All partitionings").featureCount() == 4

    picking = window.canvas.mapTool()
    click(button(dialog, "Close"))
    window.canvas.setMapTool(QgsMapToolPan(window.canvas))  # As the toolbox does.
    QTest.qWait(20)
    assert window.canvas.mapTool() is picking is window.plugin.panels.docks["results"].tool


@pytest.mark.parametrize("is_starting", [False, True])
def test_the_set_up_is_offered_on_installing_but_not_at_each_start(window, monkeypatch, is_starting):
    monkeypatch.delenv("FAIRSPACE_PYTHON")
    window.plugin.unload()
    window.setVisible(not is_starting)
    window.plugin.initGui()
    offers = [button(item, "Set up the engine") for item in window.bar.items()]
    assert len(offers) == (0 if is_starting else 1)


def test_setting_up_from_the_banner(window, monkeypatch):
    python = os.environ["FAIRSPACE_PYTHON"]
    monkeypatch.delenv("FAIRSPACE_PYTHON")
    window.press_on_toolbar("Audit a map")
    click(button(window.bar.currentItem(), "Set up the engine"))
    dialog = dialog_titled("Set up the engine")
    dialog.setParameters({"PYTHON": python})
    try:
        assert run(dialog)["ENGINE"] == python
    finally:
        QgsSettings().remove("Processing/Configuration/FAIRSPACE_PYTHON")
