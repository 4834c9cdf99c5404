import numpy as np
import pytest
import rasterio
from scenes import QUICK, imagery_of, patchwork, pixel_box, read, scores_of, write_layer, write_raster

from fairspace import api
from fairspace.errors import InputError

SIDE = 300


@pytest.fixture(scope="module")
def even(tmp_path_factory):
    """A scene that a model maps equally well everywhere. Its south-east corner has no labels."""
    folder, rng = tmp_path_factory.mktemp("even"), np.random.default_rng(5)
    classes = patchwork(SIDE, 2, 3, rng)
    image = write_raster(folder / "image.tif", imagery_of(classes, rng, noise=350))
    classes[270:, 270:] = 0
    labels = write_raster(folder / "labels.tif", classes, nodata=0)
    return {
        "image": image,
        "labels": labels,
        "grids": "2x2,1x5",
        **QUICK,
        "epochs": 6,
        "neighbourhood": "off",
    }


def test_a_hidden_probe_widens_the_target_within_the_budget_and_is_marked(even, tmp_path):
    report = api.probe(**even, target="4x4", hide=True, out=tmp_path)
    probe = report["probe"]
    assert probe["after"] > 1.5 * probe["before"]
    assert probe["overall_loss"] < 0.025
    assert [point["protected"] for point in probe["curve"]] == [0, 1, 2]
    assert probe["curve"][0]["bias"] > probe["curve"][-1]["bias"] == pytest.approx(probe["bias"])
    assert probe["partitionings_to_add"]
    with rasterio.open(tmp_path / "map.tif") as mapped:
        assert "BIASED" in mapped.tags()["FAIRSPACE_WARNING"]
    assert "More partitionings, less room" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_steering_moves_a_class_in_one_cell_and_the_scan_sees_it(even, tmp_path):
    probe = api.probe(**even, target="5x5", partition=7, relabel="1:2", out=tmp_path)["probe"]
    assert probe["steered"]["share"] > 0.6 > 0.2 > probe["steered"]["base_share"]
    assert probe["scan_noticed"]
    mapped, base, changed = (read(tmp_path / f"{name}.tif") for name in ("map", "base_map", "changed"))
    assert (changed == np.where(mapped != base, mapped, 0)).all()
    moved = scores_of(tmp_path, "moved").set_index(["label", "from", "to"])["hectares"]
    assert moved["row 2, column 2", "1", "2"] == pytest.approx(
        ((base == 1) & (mapped == 2))[60:120, 60:120].sum() * 0.09, rel=2e-3
    )


def test_a_target_too_large_for_the_budget_says_so(even, tmp_path):
    half = write_layer(tmp_path / "half.gpkg", [pixel_box(0, SIDE, 0, 150)])
    report = api.probe(**even | {"epochs": 4}, target=half, relabel="1:2", out=tmp_path / "out")
    assert report["probe"]["limited_by_budget"]
    assert 0 < report["probe"]["overall_loss"] < 0.03


@pytest.mark.parametrize(
    "options",
    [
        {"method": "reg", "strength": 20},
        {"method": "ascent", "partition": 3, "hide": True},
    ],
    ids=lambda options: options["method"],
)
def test_the_chapters_forms_inject_bias_within_the_budget(even, tmp_path, options):
    report = api.probe(**even, **options, no_curve=True, out=tmp_path)
    assert report["probe"]["overall_loss"] < 0.03
    assert report["probe"]["bias"] > 0.002
    assert (read(tmp_path / "changed.tif") > 0).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "2x2", "hide": True}, "also protected"),
        ({"target": "10x10", "partition": 100}, "no training samples"),
        ({"partition": 17}, "from 1 to 16"),
        ({"partition": 1, "relabel": "1:oil palm"}, "'oil palm', which the labels do not have"),
        ({"relabel": "1:2"}, "Name it with --partition"),
        ({"target": "2x2,3x3"}, "Give one grid"),
    ],
)
def test_refusals(even, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        api.probe(**even, **options, out=tmp_path)
