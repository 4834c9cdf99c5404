import gc
import gzip
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import processing
import pytest
from helpers import DATA, QUICK, Log, algorithm, named, needs_data, shown, values
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingProvider,
    QgsRasterLayer,
    QgsRasterRange,
    QgsRendererCategory,
    QgsVectorLayer,
)

gdal.UseExceptions()
PUBLIC = (
    "setupengine sampledata importproduct generatepartitionings mergezones train predict "
    "sample suggest predictfeatures auditfields openresults audit probe zonalseries trainyield predictyield"
)
TEMPORARY = "TEMPORARY_OUTPUT"


def audit(sample, **changes):
    inputs = {"MAP": sample["MAP"], "LABEL_RASTER": sample["LABELS"], "GRIDS": "1x2", "OUTPUT": TEMPORARY}
    return processing.run("fairspace:audit", inputs | changes)


@pytest.mark.parametrize("name", PUBLIC.split())
def test_every_algorithm_has_help_an_icon_tags_and_few_plain_inputs(name):
    found = algorithm(name)
    inputs = [one for one in found.parameterDefinitions() if not one.isDestination()]
    assert all(one.help() for one in found.parameterDefinitions())
    assert sum(not one.flags() & Qgis.ProcessingParameterFlag.Advanced for one in inputs) <= 11
    assert found.shortHelpString() and len(found.tags()) > 2 and not found.icon().pixmap(16).isNull()


def test_the_main_job_arrives_named_grouped_ordered_and_styled(sample, project):
    log, outputs = (
        Log(),
        dict.fromkeys(["OUTPUT", "BASE_SCORES", "MAP", "BASE_MAP", "MODEL", "REPORT"], TEMPORARY),
    )
    inputs = {
        "IMAGES": [sample["IMAGE"]],
        "LABEL_RASTER": sample["LABELS"],
        "ZONES": sample["ZONES"],
        **QUICK,
    }
    log.progressChanged.connect(lambda _: gc.collect(0))
    results = processing.runAndLoadResults("fairspace:train", inputs | outputs, feedback=log)
    [group] = project.layerTreeRoot().findGroups()
    assert group.name().startswith("train ") and group.name().endswith(": image by zones")
    mapped, _, fair, base = layers = [node.layer() for node in group.findLayers()]
    assert [layer.name() for layer in layers] == [
        f"{label} · {group.name()}" for label in ("Map", "Base map", "All partitionings", "Base scores")
    ]
    assert shown(fair)[0] == shown(base)[0] == "zones"
    assert (
        [(c.replace("base_", ""), colour) for c, colour in shown(base)[1]] == shown(fair)[1] != shown(base)[1]
    )
    assert (
        fair.attributeDisplayName(fair.fields().indexOf("samples")),
        "label" in fair.mapTipTemplate(),
    ) == ("Test samples", True)
    assert values(fair, "zone_id", "zones") == list(range(1, 17))
    assert [(one.label, one.color.name()) for one in mapped.renderer().classes()][:2] == [
        ("Maize", "#ffd300"),
        ("Soybean", "#267000"),
    ]
    assert results["OVERALL"] > 0.8 and results["BASE_SPREAD"] > results["NOISE_FLOOR"]
    assert (
        "Device: cpu" in log.textLog() and log.progress() == 100 and any("left" in step for step in log.steps)
    )

    again = processing.run(
        "fairspace:predict",
        {
            "MODEL": results["MODEL"],
            "IMAGES": [sample["IMAGE"]],
            "OUTPUT": TEMPORARY,
            "CONFIDENCE": TEMPORARY,
        },
    )
    assert (
        np.mean(gdal.Open(again["OUTPUT"]).ReadAsArray() == gdal.Open(results["MAP"]).ReadAsArray()) > 0.9999
    )
    assert gdal.Open(again["CONFIDENCE"]).ReadAsArray().max() <= 100


def test_parcels_probabilities_and_a_table_of_series(sample, project):
    inputs = {"IMAGES": [sample["IMAGE"]], "PARCELS": sample["FIELDS"], "PARCELS_OUT": TEMPORARY}
    settings = {"LABEL_RASTER": sample["LABELS"], "METHOD": "base", "MODEL": TEMPORARY, **QUICK}
    trained = processing.run("fairspace:train", inputs | settings)
    parcels = trained["PARCELS_OUT"]
    assert np.mean(np.equal(values(parcels, "predicted_name"), values(parcels, "crop"))) > 0.8

    outputs = {"MODEL": trained["MODEL"], "OUTPUT": TEMPORARY, "PROBABILITIES": TEMPORARY}
    mapped = processing.run("fairspace:predict", inputs | outputs)
    assert values(mapped["PARCELS_OUT"], "predicted") == values(parcels, "predicted")
    assert gdal.Open(mapped["PROBABILITIES"]).RasterCount == len(set(values(parcels, "crop")))

    image = gdal.Open(sample["IMAGE"])
    names = [image.GetRasterBand(number + 1).GetDescription() for number in range(image.RasterCount)]
    rows = QgsVectorLayer("None?" + "&".join(f"field={name}:double" for name in names), "rows", "memory")
    for pixel in image.ReadAsArray()[:, 100, ::8].T:
        row = QgsFeature(rows.fields())
        row.setAttributes(pixel.tolist())
        rows.dataProvider().addFeature(row)
    inputs = {"MODEL": trained["MODEL"], "FEATURES": rows, "OUTPUT": TEMPORARY}
    processing.runAndLoadResults("fairspace:predictfeatures", inputs)
    truth = gdal.Open(sample["LABELS"]).ReadAsArray()[100, ::8]
    assert np.mean(values(named(project, "Classified rows"), "predicted") == truth) > 0.7


def test_a_probe_of_a_selected_polygon_is_marked_everywhere(sample, project):
    zones = project.addMapLayer(QgsVectorLayer(sample["ZONES"], "zones"))
    zones.selectByExpression("zone_id = 10")
    inputs = {
        "IMAGES": [sample["IMAGE"]],
        "LABEL_RASTER": sample["LABELS"],
        "GRIDS": "2x2",
        **QUICK,
        "EPOCHS": 4,
    }
    log, target = Log(), QgsProcessingFeatureSourceDefinition(zones.id(), True)
    outputs = dict.fromkeys(["OUTPUT", "MAP", "MODEL"], TEMPORARY)
    results = processing.runAndLoadResults(
        "fairspace:probe", inputs | {"TARGET_FEATURES": target} | outputs, feedback=log
    )
    assert "DELIBERATELY BIASED" in log.textLog()
    assert values(named(project, "All partitionings (deliberately biased)"), "label")[0] == "District J"
    processing.runAndLoadResults(
        "fairspace:predict", {"MODEL": results["MODEL"], "IMAGES": [sample["IMAGE"]], "OUTPUT": TEMPORARY}
    )
    maps = [one for one in project.mapLayers().values() if one.name().startswith("Map (deliberately biased)")]
    assert ["BIASED" in gdal.Open(one.source()).GetMetadataItem("FAIRSPACE_WARNING") for one in maps] == [
        True,
        True,
    ]


def test_yield_from_layers_then_a_new_year_from_a_path(sample, project, tmp_path):
    (tmp_path / "w.csv.gz").write_bytes(gzip.compress(b"A title\n" + Path(sample["WEATHER"]).read_bytes()))
    weather = project.addMapLayer(QgsVectorLayer(sample["WEATHER"], "weather"))
    weather.setSubsetString("year <> '2001'")
    inputs = {"SERIES": [weather], "ID_FIELD": "zone_id", "ZONES": sample["ZONES"], "DEVICE": "cpu"}
    settings = {
        "YIELDS": sample["YIELDS"],
        "YIELD_FIELD": "yield_t_ha",
        "TEST_YEARS": "2020-2024",
        "METHOD": "none",
        "EPOCHS": 3,
        "UNIT": "t/ha",
    }
    log = Log()
    results = processing.run(
        "fairspace:trainyield", inputs | settings | {"OUTPUT": TEMPORARY, "MODEL": TEMPORARY}, feedback=log
    )
    assert "of 18 years" in log.textLog()
    assert results["OVERALL"] < results["FORECAST_TREND_OVERALL"]
    outputs = {"PREDICTIONS": TEMPORARY, "PREDICTED": TEMPORARY, "DEPARTURE": TEMPORARY, "AS_OF": "07-31"}
    processing.runAndLoadResults(
        "fairspace:predictyield",
        inputs | {"SERIES": [f"/vsigzip/{tmp_path}/w.csv.gz"], "MODEL": results["MODEL"]} | outputs,
    )
    titles = {
        "Predicted yields": "Predicted yield in t/ha",
        "Departure from trend": "Departure from trend in %",
    }
    for name, title in titles.items():
        layer = named(project, name)
        assert layer.renderer().rootRule().children()[0].label() == f"{title} as of 07-31: 2024"
        assert layer.featureCount() == 16


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_files_open_styled(sample, tmp_path, suffix):
    merged = processing.run(
        "fairspace:mergezones", {"ZONES": sample["ZONES"], "REGIONS": 4, "VARIANTS": 2, "OUTPUT": TEMPORARY}
    )
    results = audit(
        sample,
        ZONES=merged["OUTPUT"],
        OUTPUT=str(tmp_path / f"scores.{suffix}"),
        LOCAL_SCORE=str(tmp_path / "local.tif"),
    )
    layer, raster = QgsVectorLayer(results["OUTPUT"]), QgsRasterLayer(results["LOCAL_SCORE"])
    assert shown(layer)[0] == "4 regions, variant 1"
    assert raster.renderer().type() == "singlebandpseudocolor"


def test_selections_filters_edits_and_scratch_layers_are_honoured(sample, project):
    zones = project.addMapLayer(QgsVectorLayer(sample["ZONES"], "it's / mine"))
    zones.setSubsetString("zone_id <= 8")
    assert len(values(audit(sample, ZONES=zones)["OUTPUT"], "label", "it's _ mine")) == 8
    zones.setSubsetString("")
    zones.selectByExpression("zone_id in (2, 3)")
    assert values(
        audit(sample, ZONES=QgsProcessingFeatureSourceDefinition(zones.id(), True), GRIDS="none")["OUTPUT"],
        "zone_id",
    ) == [2, 3]
    zones.startEditing()
    zones.changeAttributeValue(1, zones.fields().indexOf("name"), "Unsaved")
    assert values(audit(sample, ZONES=zones)["OUTPUT"], "label")[0] == "Unsaved"
    zones.rollBack()

    def samples_of(fields):
        scores = audit(
            sample, LABEL_RASTER=None, LABEL_FEATURES=fields, CLASS_FIELD="crop", GRIDS="1x2", ZONES=None
        )
        return sum(values(scores["OUTPUT"], "samples"))

    saved = QgsVectorLayer(sample["FIELDS"])
    scratch = saved.materialize(QgsFeatureRequest().setLimit(60))
    all_samples = samples_of(saved)
    saved.setSubsetString("fid <= 60")
    assert 0 < samples_of(scratch) == samples_of(saved) < all_samples


def test_a_layer_of_a_geopackage_that_has_several(sample, audited, tmp_path):
    both = str(tmp_path / "both.gpkg")
    gdal.VectorTranslate(both, sample["FIELDS"], layers=["fields"])
    gdal.VectorTranslate(both, sample["ZONES"], layers=["zones"], accessMode="update")
    assert len(values(audit(sample, ZONES=f"{both}|layername=zones")["OUTPUT"], "label", "zones")) == 16
    assert (
        len(values(audit(sample, ZONES=both, GRIDS="none")["OUTPUT"], "label")) > 100
    )  # QGIS opens the first.


def test_nodata_and_a_crs_set_in_qgis_are_honoured(sample, tmp_path):
    labels = QgsRasterLayer(sample["LABELS"])
    labels.dataProvider().setUserNoDataValue(1, [QgsRasterRange(1, 2)])
    expected = (gdal.Open(sample["LABELS"]).ReadAsArray() > 2).sum()
    assert sum(values(audit(sample, LABEL_RASTER=labels)["OUTPUT"], "samples")) == expected
    wrong = gdal.Translate(
        str(tmp_path / "wrong.tif"), sample["LABELS"], outputSRS="EPSG:32633"
    ).GetDescription()
    labels = QgsRasterLayer(wrong)
    labels.setCrs(QgsCoordinateReferenceSystem("EPSG:32615"))
    assert audit(sample, LABEL_RASTER=labels)["OVERALL"] > 0.8


def test_the_map_takes_the_colours_that_the_labels_are_drawn_with(sample):
    fields = QgsVectorLayer(sample["FIELDS"])
    fields.setRenderer(
        QgsCategorizedSymbolRenderer(
            "crop", [QgsRendererCategory("Wheat", QgsFillSymbol.createSimple({"color": "#123456"}), "")]
        )
    )
    inputs = {
        "IMAGES": [sample["IMAGE"]],
        "LABEL_FEATURES": fields,
        "CLASS_FIELD": "crop",
        "METHOD": "base",
        **QUICK,
    }
    mapped = QgsRasterLayer(
        processing.run("fairspace:train", inputs | {"OUTPUT": TEMPORARY, "MAP": TEMPORARY})["MAP"]
    )
    assert {one.label: one.color.name() for one in mapped.renderer().classes()}["Wheat"] == "#123456"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"LABEL_RASTER": None}, "Labels: give either a raster or a vector layer"),
        ({"LABEL_RASTER": None, "LABEL_FEATURES": "FIELDS"}, '"Class field"'),
        ({"IMAGES": None}, "Choose the imagery"),
        ({"ZONES": "/absent.gpkg"}, "absent.gpkg"),
        ({"GRIDS": "4 by 4"}, "Cannot read the grids"),
    ],
)
def test_mistakes_are_caught_before_the_run(sample, changes, message):
    inputs = {"IMAGES": [sample["IMAGE"]], "LABEL_RASTER": sample["LABELS"], "OUTPUT": TEMPORARY}
    valid, problem = algorithm("train").checkParameterValues(
        inputs | {k: sample.get(v, v) for k, v in changes.items()}, QgsProcessingContext()
    )
    assert not valid and message in problem


def test_a_failed_run_says_why_in_the_dialogs_words_and_keeps_earlier_files(sample, tmp_path):
    earlier = {"OUTPUT": tmp_path / "scores.gpkg", "REPORT": tmp_path / "report.html"}
    audit(sample, **{name: str(path) for name, path in earlier.items()})
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(QgsProcessingException, match='"Score" is') as caught:
        audit(sample, SCORE="kappa", **{name: str(path) for name, path in earlier.items()})
    assert "Traceback" not in str(caught.value)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.mark.parametrize("output", ["LOCAL_SCORE", "OUTPUT"])
def test_an_output_may_not_replace_an_input(sample, output):
    with pytest.raises(QgsProcessingException, match="is an input"):
        audit(
            sample, ZONES=sample["ZONES"], **{output: sample["MAP" if output == "LOCAL_SCORE" else "ZONES"]}
        )


def test_an_output_that_is_open_in_qgis_is_replaced_rightly(sample, tmp_path, project):
    path = str(tmp_path / "scores.gpkg")
    layer = project.addMapLayer(QgsVectorLayer(audit(sample, OUTPUT=path)["OUTPUT"]))
    assert layer.featureCount() == 2
    audit(sample, OUTPUT=path, GRIDS="2x2")
    fresh = QgsVectorLayer(path)
    assert (len(values(fresh, "score")), shown(fresh)[0]) == (4, "2x2")


@needs_data
@pytest.mark.parametrize(
    ("product", "state"), [("MOD09A1", "sur_refl_state_500m"), ("MOD09GA", "state_1km_1")]
)
def test_modis_hdf4_gives_reflectance_whatever_its_scale_tag(product, state):
    [path] = map(str, (DATA / "formats").glob(f"{product}*.hdf"))
    layers = {name.rpartition(":")[2]: name for name, _ in gdal.Open(path).GetSubDatasets()}
    counts = gdal.Open(next(name for key, name in layers.items() if "b02" in key)).ReadAsArray()
    flags = (
        gdal.Open(layers[state]).ReadAsArray(buf_xsize=counts.shape[1], buf_ysize=counts.shape[0]).astype(int)
    )
    bit = [(flags >> number) % 2 == 1 for number in range(16)]
    hidden = (bit[0] != bit[1]) | bit[2] | bit[10] | (bit[8] & bit[9]) | (counts < -100) | (counts > 16000)
    stack = gdal.Open(
        processing.run("fairspace:importproduct", {"PRODUCT": [path], "OUTPUT": TEMPORARY})["OUTPUT"]
    )
    assert [stack.GetRasterBand(n + 1).GetDescription() for n in range(stack.RasterCount)] == [
        f"B0{n}" for n in range(1, 8)
    ]
    np.testing.assert_allclose(
        stack.GetRasterBand(2).ReadAsArray(), np.where(hidden, np.nan, counts / 10_000), rtol=1e-6
    )


def test_an_hdf4_raster_is_taken_as_imagery(sample, tmp_path):
    hdf = gdal.Translate(
        str(tmp_path / "scene.hdf"), sample["IMAGE"], format="HDF4Image", outputType=gdal.GDT_Int16
    ).GetDescription()
    inputs = {"IMAGES": [hdf], "LABEL_RASTER": sample["LABELS"], "METHOD": "base", **QUICK}
    results = processing.run(
        "fairspace:train", inputs | {"OUTPUT": TEMPORARY, "REPORT_JSON": str(tmp_path / "report.json")}
    )
    assert results["OVERALL"] == json.loads((tmp_path / "report.json").read_text())["overall"] > 0.8


@pytest.mark.parametrize(
    "pair", [lambda *both: both, lambda _, extension: SimpleNamespace(extension=extension)]
)
def test_rasters_are_offered_as_geotiff_alone_also_as_qgis_4_asks(monkeypatch, pair):
    """On a stand-in for QGIS 4's own list, in both of its forms."""
    formats = [pair("GTiff", "tif"), pair("PNG", "png")]
    asked = "supportedOutputRasterLayerFormatAndExtensions"
    monkeypatch.setattr(QgsProcessingProvider, asked, lambda provider: formats, raising=False)
    provider = algorithm("train").provider()
    assert provider.supportedOutputRasterLayerExtensions() == ["tif", "tiff"]
    assert getattr(provider, asked)() == formats[:1]
