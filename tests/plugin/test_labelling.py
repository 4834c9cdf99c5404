"""From a map with no reference data to a verdict for each zone, as an analyst goes."""

import processing
import pytest
from helpers import QUICK, Log, named, values
from osgeo import gdal, ogr
from qgis.core import QgsCoordinateReferenceSystem, QgsPointXY, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QInputDialog, QShortcut
from qgis_fairspace.plugin.labelling.profile import bands_of, curves_at
from window import click, dialog_titled, run

SIZE = 96


@pytest.fixture(scope="module")
def drawn(sample):
    """A scratch layer, which each test copies."""
    mapped = QgsRasterLayer(sample["MAP"])
    mapped.renderer().setLabel(1, "Corn, as drawn")
    inputs = {"MAP": mapped, "SIZE": 12, "OUTPUT": "TEMPORARY_OUTPUT"}
    return processing.run("fairspace:sample", inputs)["OUTPUT"]


@pytest.fixture
def panel(window, sample, drawn, project):
    project.addMapLayer(QgsRasterLayer(sample["IMAGE"], "image"))
    project.addMapLayer(QgsRasterLayer(sample["MAP"], "map"))
    project.addMapLayer(drawn.clone())
    dock = window.open("Label points")
    click(dock.toggle)
    return dock


def on_disk(layer):
    """Read apart from QGIS, as after a crash."""
    with ogr.Open(layer.source().partition("|")[0]) as file:
        rows = sorted((one["id"], one["reference"], one["unsure"]) for one in file.GetLayer(0))
    return [(reference, unsure) for _, reference, unsure in rows]


def ticked(project):
    return {layer.name() for layer in project.layerTreeRoot().checkedLayers()}


def test_a_sample_labelled_by_key_gives_each_zone_a_verdict(window, sample, project):
    project.addMapLayer(QgsRasterLayer(sample["IMAGE"], "image"))
    truth = QgsRasterLayer(sample["LABELS"])
    zones = project.addMapLayer(QgsVectorLayer(sample["ZONES"], "zones"))
    zones.setSubsetString("name in ('District D', 'District M')")
    window.press_on_toolbar("Draw a reference sample")
    dialog = dialog_titled("Draw a reference sample")
    dialog.setParameters({"MAP": sample["MAP"], "ZONES": zones.id(), "SIZE": SIZE})
    run(dialog)
    dialog.close()

    panel = window.plugin.panels.docks["labelling"]
    click(panel.toggle)
    for _ in range(SIZE):
        code, _ = truth.dataProvider().sample(window.canvas.center(), 1)
        QTest.keyClick(panel.classes, f"{code:.0f}")
    assert panel.status.text() == "Every point has an answer, and all are saved."

    click(panel.onward)
    dialog = dialog_titled("Audit a map")
    dialog.setParameters({"THRESHOLD": 0.8})
    run(dialog)
    scores = named(project, "Zone scores")
    assert dict(zip(values(scores, "label"), values(scores, "verdict"))) == {
        "District D": "fail",
        "District M": "pass",
    }
    results = window.plugin.panels.docks["results"]
    assert results.view.currentText() == "Verdict" and results.onward.isHidden()

    dialog.setParameters({"THRESHOLD": min(values(scores, "score"))})
    run(dialog)
    click(results.onward)
    dialog = dialog_titled("Draw a reference sample")
    assert run(dialog)["SIZE"] > SIZE
    assert panel.layer.name().startswith("Sample · sample 2") and panel.points.position == SIZE
    assert project.layerTreeRoot().children()[0].layer() is panel.layer


def test_answers_undo_and_resuming_lose_nothing(panel, window, project, tmp_path):
    QTest.keyClicks(window.canvas, "2?1")
    assert on_disk(panel.layer)[:4] == [(2, None), (None, 1), (1, None), (None, None)]
    QTest.keyClick(window.canvas, Qt.Key.Key_Backspace)
    QTest.keyClick(window.canvas, Qt.Key.Key_Left)
    QTest.keyClick(window.canvas, "3")
    assert on_disk(panel.layer)[:3] == [(2, None), (3, None), (None, None)]
    QTest.keyClick(window.canvas, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert on_disk(panel.layer)[:3] == [(2, None), (None, 1), (None, None)]

    project.write(str(tmp_path / "saved.qgz"))
    project.clear()
    project.read(str(tmp_path / "saved.qgz"))
    assert panel.toggle.text() == "Resume labelling"
    window.canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:32615"))
    click(panel.toggle)
    third = next(panel.layer.getFeatures("id = 3")).geometry().asPoint()
    assert window.canvas.center().distance(third) < 1


def test_the_map_is_hidden_until_labelling_stops(panel, window, project):
    assert ticked(project) == {"image", panel.layer.name()}
    assert panel.classes.item(1).text() == "[1] Corn, as drawn"
    assert [layer.name() for layer in panel.profile.layers()] == ["image"]
    click(panel.toggle)
    assert "map" in ticked(project)
    QTest.keyClick(window.canvas, "1")
    assert on_disk(panel.layer)[0] == (None, None)


def test_a_class_that_the_map_lacks_and_a_key_that_qgis_uses(panel, window, monkeypatch):
    snapping = []
    QShortcut("A", window, activated=lambda: snapping.append(True))
    while len(panel.points.classes) < 11:
        name = f"Orchard {len(panel.points.classes)}"
        monkeypatch.setattr(QInputDialog, "getText", lambda *_, name=name: (name, True))
        click(panel.other)
    QTest.keyClick(panel.classes, "A")
    assert on_disk(panel.layer)[0] == (11, None) and not snapping
    click(panel.toggle)
    click(panel.toggle)
    assert panel.classes.item(11).text() == "[A] Orchard 10"


def test_a_filter_shares_the_work_out(panel, window):
    click(panel.toggle)
    panel.layer.setSubsetString("id > 6")
    click(panel.toggle)
    QTest.keyClick(window.canvas, "2")
    assert panel.progress.text() == "1 of 6 labelled"
    assert on_disk(panel.layer)[5:8] == [(None, None), (2, None), (None, None)]


def test_a_layer_that_is_being_edited_is_left_alone(panel, window):
    panel.layer.startEditing()
    QTest.keyClick(window.canvas, "1")
    panel.layer.rollBack()
    assert "Turn editing off" in panel.status.text() and panel.points.done == 0


def test_a_time_profile_is_in_order_of_date_with_gaps(tmp_path):
    scenes = {"2021-07-01": (0.1, 0.5), "2021-05-01": (0.2, 0.3), "2021-06-01": (-9, -9)}
    layers = []
    for day, (red, nir) in scenes.items():
        path = str(tmp_path / f"scene_{day}.tif")
        with gdal.GetDriverByName("GTiff").Create(path, 2, 2, 2, gdal.GDT_Float32) as raster:
            raster.SetGeoTransform((0, 10, 0, 20, 0, -10))
            for number, (name, value) in enumerate({"B04": red, "B08": nir}.items(), start=1):
                raster.GetRasterBand(number).SetDescription(name)
                raster.GetRasterBand(number).SetNoDataValue(-9)
                raster.GetRasterBand(number).Fill(value)
        layers.append(QgsRasterLayer(path))
    ndvi, red, _ = curves_at(QgsPointXY(5, 5), layers[0].crs(), bands_of(layers))
    assert (ndvi.name, red.name, ndvi.ticks) == ("NDVI", "B04", sorted(scenes))
    assert ndvi.values == [pytest.approx(0.2), None, pytest.approx(4 / 6)]


def test_imagery_with_no_dates_gives_a_curve_for_each_file(sample):
    layers = [QgsRasterLayer(sample["IMAGE"], name) for name in ("spring", "autumn")]
    corner = QgsPointXY(440_010, 4_659_990)
    spring, autumn = curves_at(corner, layers[0].crs(), bands_of(layers))
    assert (spring.name, autumn.name, spring.ticks[0]) == ("spring", "autumn", "B02")
    assert spring.values == gdal.Open(sample["IMAGE"]).ReadAsArray()[:, 0, 0].tolist()


def test_a_plan_says_what_a_margin_needs_and_writes_nothing(sample, tmp_path):
    log = Log()
    inputs = {"MAP": sample["MAP"], "MARGIN": 0.05, "PLAN": True, "OUTPUT": str(tmp_path / "sample.gpkg")}
    results = processing.run("fairspace:sample", inputs, feedback=log)
    assert results["SIZE"] == pytest.approx(1.96**2 * 0.7 * 0.3 / 0.05**2, rel=0.2)
    assert '"Sample" was not made' in log.textLog() and not list(tmp_path.glob("*.gpkg"))


def test_suggested_points_are_labelled_and_trained_on(window, sample, project):
    project.addMapLayer(QgsRasterLayer(sample["IMAGE"], "image"))
    fields = project.addMapLayer(QgsVectorLayer(sample["FIELDS"], "fields"))
    window.press_on_toolbar("Train fair classifier")
    dialog = dialog_titled("Train fair classifier")
    dialog.setParameters({"LABEL_FEATURES": fields.id(), "CLASS_FIELD": "crop", "METHOD": "base", **QUICK})
    run(dialog)
    dialog.close()
    click(window.plugin.panels.docks["results"].onward)
    dialog = dialog_titled("Suggest where to label")
    dialog.setParameters({"COUNT": 5})
    run(dialog)

    panel = window.plugin.panels.docks["labelling"]
    click(panel.toggle)
    QTest.keyClicks(panel.classes, "11?")
    assert panel.progress.text() == "3 of 5 labelled"
    click(panel.onward)
    parameters = dialog_titled("Train fair classifier").createProcessingParameters()
    assert (parameters["LABEL_FEATURES"], parameters["CLASS_FIELD"]) == (fields.id(), "crop")
    assert parameters["MORE_LABELS"] in ([panel.layer.id()], [panel.layer.source()])
