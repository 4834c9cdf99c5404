"""One folder keeps a whole run, and a saved project reopens with all of it."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import processing
import pytest
from helpers import Log, algorithm, named, shown, values
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsField,
    QgsLayoutExporter,
    QgsProcessingException,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QLabel
from window import click, dialog_titled, run

STORED = Path(__file__).parents[1] / "stored"
TEMPORARY = "TEMPORARY_OUTPUT"


@pytest.fixture
def inputs(sample):
    return {"MAP": sample["MAP"], "LABEL_RASTER": sample["LABELS"], "ZONES": sample["ZONES"], "GRIDS": "2x2"}


def labels_in(group):
    return [node.name().split(" · ")[0] for node in group.children()]


def test_a_dialogs_defaults_last_and_the_project_reopens_with_all_of_them(window, inputs, project, tmp_path):
    home = Path(project.homePath())
    window.press_on_toolbar("Audit a map")
    dialog = dialog_titled("Audit a map")
    dialog.setParameters(inputs)
    assert run(dialog)["OUTPUT_FOLDER"] == str(home / "FairSpace results" / "audit 1")
    assert run(dialog)["OUTPUT_FOLDER"] == str(home / "FairSpace results" / "audit 2")
    dialog.close()
    project.setPresetHomePath("")
    project.write(str(home / "saved.qgz"))
    project.clear()
    window.plugin.unload()
    window.plugin.initGui()
    moved = Path(shutil.move(home, tmp_path / "on another machine"))
    project.read(str(moved / "saved.qgz"))

    second, first = project.layerTreeRoot().children()
    assert (first.name(), second.name()) == ("audit 1: map by zones", "audit 2: map by zones")
    assert labels_in(second)[:4] == ["Zone borders", "Hot spots", "Tick one to see it", "Areas"]
    assert second.isVisible() and not first.isVisible()
    opaque = second.children()[2]
    assert labels_in(opaque) == ["Zone scores", "All partitionings", "Local accuracy"]
    assert [node.isVisible() for node in opaque.children()] == [True, False, False]
    opaque.children()[2].setItemVisibilityChecked(True)
    assert [node.isVisible() for node in opaque.children()] == [False, False, True]
    assert all(layer.isValid() for layer in project.mapLayers().values())

    panel = window.plugin.panels.docks["results"]
    zones = panel.layer
    assert zones.name() == "Zone scores · audit 2: map by zones" and zones.labelsEnabled()
    assert sorted(values(zones, "zone_id")) == list(range(1, 17))
    assert "District D" in panel.details.toPlainText() and panel.report.isEnabled()
    assert window.canvas.mapTool() is panel.tool

    click(panel.printing)
    [layout] = window.designed
    assert len(project.layoutManager().layouts()) == 2 and zones in layout.itemById("map").layers()
    model = layout.itemById("legend").model()
    [node] = model.rootGroup().children()
    assert 8 <= len(model.layerLegendNodes(node)) <= 11
    assert "District D" in layout.itemById("finding").text()
    exporter = QgsLayoutExporter(layout)
    assert exporter.exportToPdf(str(tmp_path / "map.pdf"), exporter.PdfExportSettings()) == exporter.Success


def test_the_reports_command_runs_after_scratch_and_temporary_inputs_are_gone(inputs, sample, tmp_path):
    temporary = QgsProcessingUtils.generateTempFilename("OUTPUT.tif")
    gdal.Translate(temporary, sample["MAP"])
    scratch = QgsVectorLayer(sample["ZONES"]).materialize(QgsFeatureRequest().setLimit(8))
    changes = {"MAP": temporary, "ZONES": scratch, "OUTPUT_FOLDER": str(tmp_path / "run")}
    processing.run("fairspace:audit", inputs | changes)
    Path(temporary).unlink()
    report = json.loads((tmp_path / "run" / "report.json").read_bytes())
    words = shlex.split(report["repeat"])
    subprocess.run(words, cwd=tmp_path, env={}, check=True)
    folders = (tmp_path / "run", tmp_path / words[words.index("--out") + 1])
    # Sums can differ in their last bit from one process to another.
    first, again = (
        json.loads((folder / "report.json").read_bytes(), parse_float=lambda text: f"{float(text):.9g}")
        for folder in folders
    )
    assert again["zones"] == first["zones"]


def test_a_second_run_into_a_folder_renews_its_layers(inputs, project, tmp_path):
    folder = {"OUTPUT_FOLDER": str(tmp_path / "run")}
    processing.runAndLoadResults("fairspace:audit", inputs | folder)
    count = project.count()
    processing.runAndLoadResults("fairspace:audit", inputs | folder | {"GRIDS": "3x3", "THRESHOLD": 0.8})
    assert project.count() == count and len(project.layoutManager().layouts()) == 1
    assert set(values(named(project, "All partitionings"), "partitioning")) == {"zones", "3x3"}
    assert "fail" in values(named(project, "Zone scores"), "verdict")


def test_several_zone_layers_and_a_quiet_log(inputs, sample):
    north = QgsVectorLayer(sample["ZONES"]).materialize(QgsFeatureRequest().setLimit(8))
    north.setName("north")
    log = Log()
    changes = {
        "MORE_ZONES": [north],
        "OUTPUT": TEMPORARY,
        "ZONE_SCORES": TEMPORARY,
        "BASE_MAP": sample["LABELS"],
    }
    results = processing.run("fairspace:audit", inputs | changes, feedback=log)
    assert list(dict.fromkeys(values(results["OUTPUT"], "partitioning"))) == ["zones", "north", "2x2"]
    assert results["ZONE_SCORES"].featureCount() == 16
    assert "scratch" not in log.textLog()


def test_runs_can_share_one_colour_scale(inputs, sample, project):
    def edges(layer):
        return [condition for condition, _ in shown(layer)[1][:7]]

    for mapped in ("MAP", "LABELS"):
        changes = {"MAP": sample[mapped], "ZONE_SCORES": TEMPORARY, "SHARE_SCALE": True}
        processing.runAndLoadResults("fairspace:audit", inputs | changes)
        if mapped == "MAP":
            [first] = project.mapLayers().values()
    [second] = [layer for layer in project.mapLayers().values() if layer is not first]
    assert set(values(second, "score")) == {1} and first.name() != second.name()
    assert edges(first) == edges(second) and float(edges(second)[0].split()[-1]) < 0.9


def test_an_output_joins_a_geopackage_that_holds_other_layers(inputs, sample, tmp_path):
    path = str(tmp_path / "project.gpkg")
    gdal.VectorTranslate(path, sample["FIELDS"], layerName="survey")
    results = processing.run("fairspace:audit", inputs | {"ZONE_SCORES": path})
    assert QgsVectorLayer(results["ZONE_SCORES"]).featureCount() == 16
    assert QgsVectorLayer(f"{path}|layername=survey").featureCount() > 100


def test_a_single_output_may_not_take_a_name_from_the_folder(inputs, tmp_path):
    outputs = {"OUTPUT_FOLDER": str(tmp_path), "OUTPUT": str(tmp_path / "scores.gpkg")}
    with pytest.raises(QgsProcessingException, match="results folder's own files"):
        processing.run("fairspace:audit", inputs | outputs)


@pytest.mark.parametrize("title", ["Audit a map", "Train fair classifier"])
def test_a_dialog_leads_with_what_is_needed(window, sample, project, title):
    project.addMapLayer(QgsRasterLayer(sample["IMAGE"], "image"))
    window.press_on_toolbar(title)
    dialog = dialog_titled(title)
    QTest.qWait(50)
    labels = [one for one in dialog.mainWidget().findChildren(QLabel) if one.isVisible() and one.text()]
    texts = [
        one.text() for one in sorted(labels, key=lambda one: one.mapTo(dialog, one.rect().topLeft()).y())
    ]
    assert ["optional" in text for text in texts[:5]] == [False, False, False, False, True]
    assert texts[4].startswith("Class names") and texts[-1] == "Results folder" and len(texts) <= 10
    hidden = Qgis.ProcessingParameterFlag.Hidden
    for_the_modeler = algorithm("audit")
    assert not any(one.flags() & hidden for one in for_the_modeler.parameterDefinitions())


def test_a_score_layer_of_release_0_2_opens_in_the_panel(window, project, tmp_path):
    path = shutil.copy(STORED / "scores-0.2.0.gpkg", tmp_path)
    layer = project.addMapLayer(QgsVectorLayer(f"{path}|layername=scores"))
    panel = window.open("Inspect results")
    worst = panel.list.topLevelItem(0)
    assert worst.row["score"] == min(filter(None, values(layer, "score", panel.partitioning.currentText())))
    panel.list.itemClicked.emit(worst, 0)
    assert f"{worst.row['score']:.3f}, 95% interval" in panel.details.toPlainText()
    QTest.keyClick(panel.partitioning, Qt.Key.Key_Down)
    assert shown(layer)[0] == panel.partitioning.itemText(1)


def test_a_folder_that_was_not_loaded_opens_later(inputs, project, tmp_path):
    folder = str(tmp_path / "yesterday")
    processing.runAndLoadResults("fairspace:audit", inputs | {"OUTPUT_FOLDER": folder, "LOAD_RESULTS": False})
    assert not project.count()
    processing.runAndLoadResults("fairspace:openresults", {"FOLDER": folder})
    assert named(project, "Zone scores").name() == "Zone scores · yesterday: map by zones"
    with pytest.raises(QgsProcessingException, match="holds no report"):
        processing.run("fairspace:openresults", {"FOLDER": str(tmp_path)})


@pytest.mark.parametrize(
    ("output", "address"),
    [
        ("OUTPUT_FOLDER", "{}/run"),
        ("REPORT", "{}/report.html"),
        ("OUTPUT", "{}/scores.gpkg"),
        ("OUTPUT", """ogr:dbname='{}/all.gpkg' table="scores" (geom)"""),
    ],
)
def test_an_output_in_a_folder_that_cannot_be_made_is_refused_before_the_work(
    inputs, tmp_path, output, address
):
    (tmp_path / "file").touch()
    scratch_zones = QgsVectorLayer(inputs["ZONES"]).materialize(QgsFeatureRequest())
    log = Log()
    with pytest.raises(QgsProcessingException, match=r"^Cannot write to .*file"):
        asked = {"ZONES": scratch_zones, output: address.format(tmp_path / "file")}
        processing.run("fairspace:audit", inputs | asked, feedback=log)
    assert not log.steps


def test_a_missing_folder_is_made_for_a_table_of_a_geopackage(inputs, tmp_path):
    path = tmp_path / "new" / "all.gpkg"
    processing.run("fairspace:audit", inputs | {"OUTPUT": f"""ogr:dbname='{path}' table="scores" (geom)"""})
    assert QgsVectorLayer(f"{path}|layername=scores").featureCount() > 0


def test_a_named_output_that_lacks_its_input_is_refused_before_training(sample, tmp_path):
    inputs = {"IMAGES": [sample["IMAGE"]], "LABEL_RASTER": sample["LABELS"]}
    log = Log()
    with pytest.raises(QgsProcessingException, match='"Classified parcels" cannot be made: it needs parcels'):
        processing.run("fairspace:train", inputs | {"PARCELS_OUT": str(tmp_path / "p.gpkg")}, feedback=log)
    assert not log.steps


def test_predictions_in_a_field_and_an_output_that_cannot_be_made(sample):
    fields = QgsVectorLayer(sample["FIELDS"])
    fields.addExpressionField("crop", QgsField("guess", QMetaType.Type.QString))
    log = Log()
    inputs = {"LABEL_FEATURES": fields, "CLASS_FIELD": "crop", "PREDICTED_FIELD": "guess", "GRIDS": "1x2"}
    results = processing.run("fairspace:auditfields", inputs | {"WORSE_SPOTS": TEMPORARY}, feedback=log)
    assert results["OVERALL"] == 1 and "WORSE_SPOTS" not in results
    assert '"Where one map is worse" was not made: it needs a second map' in log.textLog()
