import configparser
import gc
import zipfile

import numpy as np
import processing
import pytest
from helpers import algorithm, named, shown, values
from osgeo import gdal
from profiles import PACKAGE
from qgis.core import QgsApplication, QgsRasterLayer, QgsVectorLayer


def model(name):
    return next(
        one.id()
        for one in QgsApplication.processingRegistry().providerById("fairspace_models").algorithms()
        if name in one.name()
    )


def outputs(name, folder):
    """A file for each of a model's outputs."""
    found = QgsApplication.processingRegistry().algorithmById(model(name)).destinationParameterDefinitions()
    return {
        one.name(): str(folder / f"{one.description()}.{one.defaultFileExtension()}").rstrip(".")
        for one in found
    }


def test_the_zip_meets_the_repositorys_rules():
    with zipfile.ZipFile(PACKAGE) as package:
        names, metadata = package.namelist(), configparser.ConfigParser()
        metadata.read_string(package.read("qgis_fairspace/metadata.txt").decode())
    assert {name.split("/")[0] for name in names} == {"qgis_fairspace"} and "qgis_fairspace/LICENSE" in names
    assert not [
        name
        for name in names
        if name.endswith((".pyc", ".so", ".dll", ".exe")) or "/tests/" in name or "/." in name
    ]
    keys = "name description about version author email tracker repository homepage qgisMinimumVersion"
    assert all(metadata["general"][key] for key in keys.split())
    assert PACKAGE.stat().st_size < 25e6


def test_product_to_fair_map(profile, sample, tmp_path):
    product, source = tmp_path / "S2B_15TVG_20230805_0_L2A", gdal.Open(sample["IMAGE"])
    product.mkdir()
    for number in range(1, 11):
        name = source.GetRasterBand(number).GetDescription()
        gdal.Translate(
            str(product / f"{name}.tif"), source, options=f"-b {number} -srcwin 0 0 96 96 -a_scale 0.0001"
        )
    gdal.Translate(
        str(product / "SCL.tif"),
        source,
        options="-b 1 -srcwin 0 0 96 96 -ot Byte -scale 0 1 4 4 -a_nodata none",
    )
    profile.run(
        model("Satellite"), FOLDER=product, LABEL_RASTER=sample["LABELS"], **outputs("Satellite", tmp_path)
    )
    assert (
        np.mean(
            gdal.Open(str(tmp_path / "Map.tif")).ReadAsArray()
            == gdal.Open(sample["LABELS"]).ReadAsArray(0, 0, 96, 96)
        )
        > 0.95
    )


def test_audit_at_many_scales_from_the_command_line_and_in_a_window(profile, sample, tmp_path, project):
    inputs = {"MAP": sample["MAP"], "LABEL_FEATURES": sample["FIELDS"], "CLASS_FIELD": "crop"}
    profile.run(model("scales"), **inputs, **outputs("scales", tmp_path))
    layer = QgsVectorLayer(str(tmp_path / "Scores.gpkg"))
    assert len(set(values(layer, "partitioning"))) == 25 and shown(layer)[0] == "8x8"
    gc.collect()
    processing.runAndLoadResults(
        model("scales"), inputs | dict.fromkeys(outputs("scales", tmp_path), "TEMPORARY_OUTPUT")
    )
    scores = named(project, "All partitionings")
    assert shown(scores)[0] == "8x8" and project.layerTreeRoot().findLayer(scores).parent().name().startswith(
        "FairSpace"
    )


def test_train_probe_and_audit(profile, sample, tmp_path):
    inputs = {
        "IMAGES": [sample["IMAGE"]],
        "LABEL_RASTER": sample["LABELS"],
        "ZONES": sample["ZONES"],
        "EPOCHS": 2,
    }
    profile.run(model("probe"), **inputs, **outputs("probe", tmp_path))
    assert "DELIBERATELY BIASED" in (tmp_path / "Audit report.html").read_text()
    fair, audited = (
        QgsVectorLayer(str(tmp_path / name)) for name in ("Fair scores.gpkg", "Audit scores.gpkg")
    )
    assert values(audited, "base_score", "zones") == pytest.approx(values(fair, "score", "zones"))


def test_one_bad_row_does_not_spoil_a_batch(sample, tmp_path, project, qgis_iface):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
    from qgis.PyQt.QtTest import QTest

    dialog = BatchAlgorithmDialog(algorithm("audit"), qgis_iface.mainWindow())
    table = dialog.mainWidget()
    table.checkLoadLayersOnCompletion.setChecked(True)
    rows = [
        {
            table.PARAMETERS: {"MAP": mapped, "LABEL_RASTER": sample["LABELS"], "GRIDS": grids},
            table.OUTPUTS: {"OUTPUT": str(tmp_path / f"{row}.gpkg")},
        }
        for row, (mapped, grids) in enumerate(
            [(sample["MAP"], "2x2"), (sample["IMAGE"], "2x2"), (sample["MAP"], "3x3")]
        )
    ]
    table.load_batch_file_3_40_version({table.ROWS: rows})
    dialog.show()
    dialog.runButton().click()
    for _ in range(600):
        QTest.qWait(100)
        gc.collect(0)
        if dialog.runButton().isEnabled():
            break
    assert sorted(shown(layer)[0] for layer in project.mapLayers().values()) == ["2x2", "3x3"]
    assert not (tmp_path / "1.gpkg").exists()
    dialog.close()


def test_signing_off_a_map_round_by_round(sample, tmp_path):
    inputs = {"MAP": sample["MAP"], "ZONES": sample["ZONES"], "THRESHOLD": 0.8, "SIZE": 160}
    first = processing.run(model("Sign off"), inputs | outputs("Sign off", tmp_path))
    points = QgsVectorLayer(first["points_to_label"])
    assert points.featureCount() == 160 and not (tmp_path / "Results folder").exists()

    truth = QgsRasterLayer(sample["LABELS"])
    reference = points.fields().indexOf("reference")
    answers = {
        point.id(): {reference: int(truth.dataProvider().sample(point.geometry().asPoint(), 1)[0])}
        for point in points.getFeatures()
    }
    points.dataProvider().changeAttributeValues(answers)
    second = processing.run(model("Sign off"), inputs | {"SAMPLE": points} | outputs("Sign off", tmp_path))
    zones = QgsVectorLayer(f"{second['results_folder']}/scores.gpkg|layername=zones")
    undecided = {zone["label"] for zone in zones.getFeatures("verdict = 'undecided'")}
    more = QgsVectorLayer(second["next_round_of_points"])
    added_to = {point["zone"] for point in more.getFeatures("round = 2")}
    assert added_to and added_to <= undecided
