import processing
import pytest
from helpers import shown, values
from qgis.core import QgsApplication, QgsCoordinateReferenceSystem, QgsGeometry, QgsVectorLayer
from qgis.PyQt.QtCore import QEvent, QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QDockWidget, QToolBar
from qgis_fairspace.plugin.results import panel
from window import LEFT, NONE, click


def test_drag_a_grid_turn_it_cut_it_undo_and_audit_over_it(window, sample, project):
    dock = window.open("Draw a partitioning")
    window.drag((250, 200), (400, 300), release=False)
    assert dock.preview.asGeometry().constGet().numGeometries() == 9  # The preview is live.
    window.drag((250, 200), (400, 300), (650, 600))
    QTest.keyClick(dock.spins["rows"], Qt.Key.Key_Down)
    QTest.keyClick(dock.spins["columns"], Qt.Key.Key_Down)
    click(dock.cut)
    window.drag((230, 250), (330, 290), (430, 240), (670, 280))
    assert dock.status.text().startswith("6 partitions")
    click(dock.undo_button)
    assert dock.status.text().startswith("4 partitions")
    dock.spins["angle"].setValue(30)
    click(dock.keep)

    [layer] = project.mapLayersByName("drawn 1")
    cells, side = (
        [feature.geometry() for feature in layer.getFeatures()],
        200 * window.canvas.mapUnitsPerPixel(),
    )
    assert [cell.area() for cell in cells] == pytest.approx([side**2] * 4)
    assert cells[0].boundingBox().width() == pytest.approx(side * (0.8660 + 0.5), rel=1e-3)
    assert (
        cells[0].centroid().asPoint().y()
        > cells[1].centroid().asPoint().y()
        > cells[3].centroid().asPoint().y()
    )
    inputs = {
        "MAP": sample["MAP"],
        "LABEL_RASTER": sample["LABELS"],
        "ZONES": layer,
        "GRIDS": "none",
        "OUTPUT": "TEMPORARY_OUTPUT",
    }
    assert values(processing.run("fairspace:audit", inputs)["OUTPUT"], "samples") == pytest.approx(
        [side**2 / 400] * 4, rel=0.02
    )


def test_a_study_area_in_another_crs_is_cut_freehand(window, sample, project):
    window.active = project.addMapLayer(QgsVectorLayer(sample["ZONES"], "zones"))
    dock = window.open("Draw a partitioning")
    click(dock.from_layer)
    window.canvas.zoomByFactor(1.3)
    window.drag((1, 300), (400, 450), (window.canvas.width() - 5, 350))
    parts = dock.history[-1].partitions()
    assert len(parts) == 2
    assert QgsGeometry.unaryUnion(parts).area() == pytest.approx(7680**2, rel=1e-3)
    QTest.keyClick(window.canvas, Qt.Key.Key_Backspace)
    assert len(dock.history[-1].partitions()) == 1


def test_the_panel_after_the_project_is_reopened(window, audited, project, tmp_path, monkeypatch):
    project.addMapLayer(QgsVectorLayer(audited["OUTPUT"], "Scores"))
    project.write(str(tmp_path / "saved.qgz"))
    dock = window.open("Inspect results")
    project.clear()
    assert dock.list.topLevelItemCount() == 0
    project.read(str(tmp_path / "saved.qgz"))
    window.canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:32615"))
    layer, worst = dock.layer, dock.list.topLevelItem(0)
    assert worst.text(0) == "▼ District D" and worst.row["score"] == min(values(layer, "score", "zones"))

    QTest.mouseClick(dock.list.viewport(), LEFT, NONE, dock.list.visualItemRect(worst).center())
    assert window.canvas.extent().height() < 9000 and window.canvas.center().x() > 445_000
    assert all(
        text in dock.details.toPlainText() for text in ("95% interval", "Precision", "Mapped as", "Soybean")
    )
    header = dock.list.header()
    QTest.mouseClick(header.viewport(), LEFT, NONE, QPoint(header.sectionViewportPosition(1) + 15, 8))
    assert dock.list.topLevelItem(15).text(0) == "▼ District D"

    scale = shown(layer)[1]
    QTest.keyClick(dock.partitioning, Qt.Key.Key_Down)
    assert shown(layer) == ("2x2", scale)
    QTest.keyClick(dock.view, Qt.Key.Key_End)
    assert shown(layer)[1][-1][0] == """coalesce("change" || '', '') = ''"""
    window.drag((window.canvas.width() // 2, window.canvas.height() // 2))
    assert dock.details.toPlainText().startswith("row 1, column 2")

    opened = []
    monkeypatch.setattr(
        panel.QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()) or True
    )
    click(dock.report)
    assert opened == [audited["REPORT"]]


def test_unloading_leaves_nothing(window):
    from processing.core.ProcessingConfig import ProcessingConfig

    items = len(window.canvas.scene().items())
    window.open("Inspect results")
    window.open("Draw a partitioning")
    window.plugin.unload()
    QgsApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not (
        window.menu.actions()
        or window.findChildren(QDockWidget)
        or window.findChildren(QToolBar)
        or window.canvas.mapTool()
    )
    assert len(window.canvas.scene().items()) == items
    assert not [
        one for one in QgsApplication.processingRegistry().providers() if one.id().startswith("fairspace")
    ]
    assert "FAIRSPACE_PYTHON" not in ProcessingConfig.settings
