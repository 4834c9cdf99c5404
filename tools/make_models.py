"""Writes the ready-made models in resources/models. Run it in QGIS's Python after changing an algorithm.

With QT_HASH_SEED=0 the files change only where the models do.
"""

from __future__ import annotations

from models import Builder, Input, OutputOf
from qgis.analysis import QgsNativeAlgorithms
from qgis.core import Qgis, QgsApplication, QgsProcessingParameterFeatureSource, QgsProcessingParameterNumber
from start import algorithm, start_qgis

LABELS = ("LABEL_RASTER", "LABEL_FEATURES", "CLASS_FIELD")


def product_to_fair_map() -> Builder:
    model = Builder(
        "Satellite product to fair map",
        "Imports Sentinel-2 or MODIS products, then trains and scores a fair classifier.",
    )
    model.step("import", "importproduct", inputs=("PRODUCT", "FOLDER", "AREA"), outputs={"OUTPUT": "Stack"})
    model.step(
        "train",
        "train",
        inputs=(*LABELS, "ZONES"),
        outputs={"OUTPUT": "Scores", "MAP": "Map", "MODEL": "Model", "REPORT": "Report"},
        IMAGES=OutputOf("import", "OUTPUT"),
    )
    return model


def audit_at_many_scales() -> Builder:
    model = Builder(
        "Audit a map at many scales", "Audits a map over grids of five sizes, each also shifted and rotated."
    )
    model.step(
        "grids",
        "generatepartitionings",
        AREA_RASTER=Input("MAP"),
        GRIDS="2x2,3x3,4x4,6x6,8x8",
        SHIFTS=2,
        ROTATIONS=2,
    )
    model.step(
        "audit",
        "audit",
        inputs=("MAP", *LABELS),
        outputs={"OUTPUT": "Scores", "HOT_SPOTS": "Hot spots", "REPORT": "Report"},
        ZONES=OutputOf("grids", "OUTPUT"),
        GRIDS="none",
    )
    return model


def train_probe_audit() -> Builder:
    model = Builder(
        "Train, probe and audit",
        "Trains a fair classifier, hides bias from the same check, and audits the biased map against the fair one.",
    )
    shared = ("IMAGES", *LABELS, "ZONES", "EPOCHS")
    model.step(
        "train", "train", inputs=shared, outputs={"OUTPUT": "Fair scores", "MAP": "Fair map"}, SPLIT="blocks"
    )
    model.step(
        "probe",
        "probe",
        inputs=(*shared, "TARGET", "TARGET_FEATURES"),
        outputs={"MAP": "Deliberately biased map", "SPLIT_MAP": "Split", "REPORT": "Probe report"},
        HIDE=True,
        GRIDS="2x2,1x5",
        NO_CURVE=True,
    )
    model.step(
        "audit",
        "audit",
        inputs=(*LABELS, "ZONES"),
        outputs={"OUTPUT": "Audit scores", "HOT_SPOTS": "Hot spots", "REPORT": "Audit report"},
        MAP=OutputOf("probe", "MAP"),
        BASE_MAP=OutputOf("train", "MAP"),
        SPLIT=OutputOf("probe", "SPLIT_MAP"),
    )
    return model


def sign_off_a_map() -> Builder:
    model = Builder(
        "Sign off a map",
        'Run it with no labelled points, and it draws a sample. Label that with "Label points", and run it again '
        "with those points: each zone gets a verdict, and each class its hectares. While any zone is undecided, it "
        "also draws the next round's points.",
    )
    _add_sign_off_inputs(model)
    shared = ("MAP", "ZONES", "LEGEND")
    model.branch("labelled", "Are there labelled points?", no="@SAMPLE IS NULL", yes="@SAMPLE IS NOT NULL")
    model.step(
        "first",
        "sample",
        when=OutputOf("labelled", "no"),
        inputs=(*shared, "SIZE"),
        outputs={"OUTPUT": "Points to label"},
    )
    model.step(
        "audit",
        "audit",
        when=OutputOf("labelled", "yes"),
        inputs=(*shared, "THRESHOLD"),
        outputs={"OUTPUT_FOLDER": "Results folder"},
        LABEL_FEATURES=Input("SAMPLE"),
    )
    model.branch(
        "open", "Is a zone undecided?", after=OutputOf("audit", ""), yes="@Audit_a_map_SIGNOFF_UNDECIDED > 0"
    )
    model.step(
        "next",
        "sample",
        when=OutputOf("open", "yes"),
        inputs=(*shared, "THRESHOLD"),
        outputs={"OUTPUT": "Next round of points"},
        PREVIOUS=Input("SAMPLE"),
    )
    return model


def _add_sign_off_inputs(model: Builder) -> None:
    for name in ("MAP", "ZONES"):
        model.add_input(algorithm("sample").parameterDefinition(name).clone())
    numbers = Qgis.ProcessingNumberParameterType
    model.add_input(
        QgsProcessingParameterNumber(
            "THRESHOLD",
            "The score that a zone must reach",
            numbers.Double,
            defaultValue=0.7,
            minValue=0,
            maxValue=1,
        )
    )
    model.add_input(
        QgsProcessingParameterNumber(
            "SIZE", "Points in the first round", numbers.Integer, defaultValue=500, minValue=1
        )
    )
    points = [Qgis.ProcessingSourceType.VectorPoint]
    model.add_input(QgsProcessingParameterFeatureSource("SAMPLE", "Labelled points", points, optional=True))


if __name__ == "__main__":
    application = start_qgis()
    native = QgsNativeAlgorithms()
    QgsApplication.processingRegistry().addProvider(native)
    for build in (product_to_fair_map, audit_at_many_scales, train_probe_audit, sign_off_a_map):
        build().save(build.__name__)
