import base64
import json
import re
import shlex
import sys

import geopandas as gpd
import numpy as np
import pytest
import shapely
from rasterio.io import MemoryFile
from scenes import CRS, TRANSFORM, pixel_box, scores_of, write_layer
from sklearn.metrics import f1_score

from fairspace import api, cli
from fairspace.assess.places.coverage import Footprint
from fairspace.options.audit import AuditOptions
from fairspace.report.run import Run
from fairspace.report.wording.phrases import listing
from fairspace.space.grid import PixelGrid


def test_the_headline_is_about_the_zones_and_the_documented_keys_stay_means(counties):
    report = counties.report
    towner = f1_score(counties.truth[:40].ravel(), counties.mapped[:40].ravel(), average="weighted")
    assert report["zones"]["worst"] == pytest.approx(towner)
    assert (report["zones"]["worst_zone"], report["zones"]["flagged"]) == ("Towner", ["Towner"])
    assert report["worst"] == pytest.approx(np.mean([one["worst"] for one in report["partitionings"]]))
    assert report["worst"] > towner + 0.03
    assert f"{towner:.3f}" in report["summary"].splitlines()[1]
    assert f"{report['worst']:.3f}" not in counties.page.partition("For specialists")[0]


def test_the_opening_names_the_zone_its_coverage_the_class_and_the_remedy(counties):
    durum = np.mean(counties.truth[:40] == 3)
    answer, *rest = counties.report["conclusions"]
    assert answer == "Quality is uneven: Towner is significantly worse than the whole."
    assert (
        f"on the 25% of it that was assessed. Durum, {durum:.0%} of the land checked, is never found, and is most "
        "often taken for Wheat."
    ) in " ".join(rest)
    assert "Not assessed, for lack of labels: Traill." in rest
    assert counties.report["next_steps"][0].startswith("Have Towner mapped again")
    assert counties.report["next_steps"][0].endswith("above all of Durum.")
    assert counties.page.index(answer) < counties.page.index("<figure")


def test_the_zones_layer_holds_the_zones_alone_cut_to_what_was_assessed(counties):
    zones = scores_of(counties.out, "zones").to_crs(CRS).set_index("label")
    assert zones.index.tolist() == ["Towner", "Eddy", "Griggs", "Steele", "Traill"]
    assert zones["coverage"].tolist() == pytest.approx([0.25, 1, 1, 1, 0], abs=0.06)
    assessed = pixel_box(0, 40, 0, 160)
    assert zones.geometry["Towner"].symmetric_difference(assessed).area < 0.05 * assessed.area
    outlines = scores_of(counties.out, "zone_outlines").to_crs(CRS)
    assert outlines.area[0] == pytest.approx(4 * assessed.area)
    assert scores_of(counties.out).to_crs(CRS).area[0] == pytest.approx(4 * assessed.area)


def test_scattered_points_cover_the_ground_between_them_and_no_more(counties, tmp_path, rng):
    rows, columns = rng.integers([40, 0], [160, 72], (300, 2)).T
    points = shapely.points(*(TRANSFORM @ (columns + 0.5, rows + 0.5)))
    labels = write_layer(tmp_path / "points.gpkg", points, code=counties.truth[rows, columns])
    api.audit(
        **counties.inputs | {"labels": labels, "grids": "none"}, class_field="code", out=tmp_path / "out"
    )
    coverage = scores_of(tmp_path / "out", "zones").set_index("label")["coverage"]
    assert coverage[["Eddy", "Griggs", "Steele"]].tolist() == pytest.approx([1, 22 / 50, 0], abs=0.08)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_the_page_shows_the_map_itself_under_the_zones_names(counties):
    figure = counties.page.partition("The classified map")[2].partition("</figure>")[0]
    with MemoryFile(base64.b64decode(re.search(r"base64,([^)]+)", figure)[1])) as file, file.open() as image:
        entries = image.read(1)
        palette = image.colormap(1)
    key = dict(re.findall(r'background:(#\w+)"></i>(\w+)', figure))
    middles = entries[3::4, 3::4]
    shown = [key["#" + bytes(palette[entry][:3]).hex()] for entry in middles.ravel()]
    assert shown == np.array(["", "Wheat", "Corn", "Durum"])[counties.mapped].ravel().tolist()
    assert set(re.findall(r">(\w+)</tspan>", figure)) == {"Towner", "Eddy", "Griggs", "Steele", "Traill"}


def test_a_map_of_mere_specks_leaves_the_labelled_ground_as_it_is():
    grid = PixelGrid(None, TRANSFORM, 100, 100)
    labelled = np.indices(grid.shape)[1] < 40
    specks = np.indices(grid.shape).sum(0) % 50 + np.indices(grid.shape)[0] % 10 == 0
    shares, _ = Footprint.of(grid, labelled, specks).parts_of(np.array([grid.outline]))
    assert shares == pytest.approx([0.4])


def test_outputs_that_cannot_be_filled_are_empty_and_the_log_says_why(tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.normal(5, 1, 12)
    points = shapely.points(*(TRANSFORM @ rng.uniform(0, 100, (2, 12))))
    labels = write_layer(tmp_path / "plots.gpkg", points, truth=truth, guess=truth + 0.5)
    report = api.audit(labels=labels, class_field="truth", predicted_field="guess", out=tmp_path / "out")
    for layer in ("areas", "class_scores", "accuracy", "confusion", "redrawn", "hot_spots"):
        assert gpd.read_file(tmp_path / "out" / "scores.gpkg", layer=layer).empty
    assert "scores by class are empty" in " ".join(report["notes"])
    assert "redrawn grids is empty" in " ".join(report["notes"])
    assert "too few" in report["conclusions"][0]
    assert report["next_steps"][0].startswith("Add labels")


@pytest.mark.skipif(sys.platform == "win32", reason="the line is split as a POSIX shell would")
def test_the_repeat_line_runs_from_another_folder(counties, tmp_path, monkeypatch):
    monkeypatch.chdir(counties.out.parent)
    options = {"map": "supplier.tif", "labels": "truth.tif", "zones": "counties.gpkg|layername=counties"}
    repeat = Run.of("audit", AuditOptions(**options, grids="none", out=tmp_path / "it's here")).repeat
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    assert cli.main(shlex.split(repeat)[1:]) == 0
    again = json.loads((tmp_path / "it's here" / "report.json").read_text(encoding="utf-8"))
    assert again["zones"]["worst"] == counties.report["zones"]["worst"]


def test_from_qgis_the_repeat_line_starts_the_engine_and_spares_the_run(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["bootstrap.py"])
    repeat = Run.of("audit", AuditOptions(map="m.tif", labels="l.tif", out="scratch")).repeat
    assert sys.executable in repeat.partition(" -I bootstrap.py audit ")[0]
    assert "--out audit-again" in repeat


@pytest.mark.parametrize(
    ("names", "text"),
    [("A", "A"), ("ABC", "A, B and C"), ("ABCDE", "A, B, C and 2 more"), (["A, x", "B"], "A, x; and B")],
)
def test_lists_of_names(names, text):
    assert listing(names, 4) == text
