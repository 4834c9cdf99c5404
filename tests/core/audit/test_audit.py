import html.parser

import geopandas as gpd
import numpy as np
import pytest
import shapely
from scenes import (
    TRANSFORM,
    halves,
    partition_masks,
    patchwork,
    pixel_box,
    read,
    scores_of,
    write_layer,
    write_raster,
)
from sklearn import metrics
from surveys import points_at

from fairspace import api
from fairspace.errors import InputError
from fairspace.io.legends import write_attribute_table
from fairspace.legend import Legend

SIDE = 120


@pytest.fixture
def pair(tmp_path, rng):
    """A reference, and a map of it that is right 90% of the time in the west and 60% in the east."""
    truth = patchwork(SIDE, 4, 3, rng)
    mapped = np.where(
        rng.random(truth.shape) < np.where(np.arange(SIDE) < 60, 0.9, 0.6), truth, truth % 3 + 1
    )
    inputs = {
        "map": write_raster(tmp_path / "map.tif", mapped, nodata=0),
        "labels": write_raster(tmp_path / "truth.tif", truth, nodata=0),
        "zones": halves(tmp_path / "zones.gpkg", SIDE),
        "grids": "2x2",
        "out": tmp_path / "out",
    }
    return truth, mapped, inputs


def test_figure_18_1_one_error_map_is_fair_or_not_by_its_partitioning(tmp_path, rng):
    truth = patchwork(SIDE, 1, 2, rng)
    mapped = np.where(np.arange(SIDE) < SIDE // 2, truth, 3 - truth)
    maps = {
        "map": write_raster(tmp_path / "m.tif", mapped),
        "labels": write_raster(tmp_path / "t.tif", truth),
    }
    report = api.audit(**maps, grids="1x2,2x1", score="accuracy", out=tmp_path / "out")
    side_by_side, stacked = report["partitionings"]
    assert (side_by_side["name"], side_by_side["spread"], stacked["spread"]) == ("1x2", 0.5, 0)
    assert side_by_side["p_value"] < 0.05 < stacked["p_value"]
    redrawn = scores_of(tmp_path / "out", "redrawn").groupby("partitioning")["spread"].first()
    assert redrawn["least fair"] > redrawn["fairest"] + 0.05


def test_an_audit_of_a_trained_map_repeats_its_report(trained, tmp_path):
    inputs = {name: trained.inputs[name] for name in ("labels", "zones")}
    files = {name: trained.out / f"{name}.tif" for name in ("map", "base_map", "split")}
    report = api.audit(**inputs, **files, out=tmp_path)
    for key in ("overall", "worst", "spread", "noise_floor", "p_value", "shortfall"):
        assert (report[key], report["base"][key]) == pytest.approx(
            (trained.report[key], trained.report["base"][key]),
            rel=1e-5,  # The noise floor is summed in single precision.
        )


def test_the_weak_half_is_named_with_its_cause_its_classes_and_its_areas(pair):
    truth, mapped, inputs = pair
    report = api.audit(**inputs)
    west, east = scores_of(inputs["out"]).iloc[:2].itertuples()
    assert (west.status, east.status, east.cause) == (
        "assessed",
        "significantly worse",
        "same classes mapped worse",
    )
    assert east.score_low == east.score_high == pytest.approx(0.6, abs=0.02)  # Every pixel is labelled.
    assert report["finding"].startswith("Quality is uneven")
    assert (
        scores_of(inputs["out"], "hot_spots").geometry[0].intersection(pixel_box(0, SIDE, 60, SIDE)).area
        > 0.8 * 7200 * 900
    )
    local = read(inputs["out"] / "local_score.tif")
    assert (local[:, 0].mean(), local[:, -1].mean()) == pytest.approx((0.9, 0.6), abs=0.03)

    classes = scores_of(inputs["out"], "class_scores").query("label == 'East'")
    expected = metrics.precision_recall_fscore_support(truth[:, 60:].ravel(), mapped[:, 60:].ravel())
    assert pytest.approx(np.array(expected)) == classes[["precision", "recall", "f1", "support"]].to_numpy().T
    areas = scores_of(inputs["out"], "areas").query("label == 'East'")
    hectares = 0.09 / 0.9996**2  # UTM shrinks lengths at its central meridian.
    for field, values in (("mapped_ha", mapped), ("reference_ha", truth), ("reference_low_ha", truth)):
        assert areas[field].to_numpy() == pytest.approx(
            np.bincount(values[:, 60:].ravel())[1:] * hectares, rel=1e-4
        )


def test_two_maps_are_compared_under_their_own_names(pair, tmp_path):
    truth, mapped, inputs = pair
    mended = mapped.copy()
    mended[:60, 60:] = truth[:60, 60:]
    other = write_raster(tmp_path / "mended.tif", mended, nodata=0)
    comparison = api.audit(**inputs, base_map=other, map_name="2023", score="accuracy")["comparison"]
    assert (comparison["name"], comparison["base_name"]) == ("2023", "mended")
    assert comparison["change"] == pytest.approx(np.mean(mapped == truth) - np.mean(mended == truth))
    spots = scores_of(inputs["out"], "worse_spots")
    assert set(spots["worse"]) == {"2023"}
    assert spots.union_all().intersection(pixel_box(0, 60, 60, SIDE)).area > 0.7 * spots.union_all().area


def test_a_stratified_sample_is_weighted_by_its_design(tmp_path, rng):
    """The example of Olofsson et al., laid out as a map."""
    mapped = rng.permutation(np.repeat(np.uint8([1, 2, 3, 4]), [800, 600, 12_800, 25_800])).reshape(200, 200)
    matrix = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    pixels = np.concatenate(
        [
            rng.choice(np.flatnonzero(mapped == row + 1), n, replace=False)
            for row, n in enumerate(matrix.sum(1))
        ]
    )
    stratum, truth = np.divmod(np.repeat(np.arange(16), matrix.ravel()), 4)
    weight = (np.array([800, 600, 12_800, 25_800]) / matrix.sum(1))[stratum]
    labels = write_layer(
        tmp_path / "points.gpkg",
        points_at(*np.divmod(pixels, 200)),
        "EPSG:4326",
        truth=truth + 1,
        w=weight,
        s=stratum,
    )
    inputs = {
        "map": write_raster(tmp_path / "map.tif", mapped),
        "labels": labels,
        "class_field": "truth",
        "score": "accuracy",
        "out": tmp_path / "o",
    }

    assert api.audit(**inputs, design="equal")["overall"] == pytest.approx(587 / 640)
    for design in ({}, {"design": "stratified"}, {"weight_field": "w", "stratum_field": "s"}):
        report = api.audit(**inputs, **design)
        assert report["overall"] == pytest.approx(0.9465, abs=1e-4)
    deforestation = next(row for row in report["areas"] if row["code"] == 1)
    assert deforestation["reference_ha"] / deforestation["mapped_ha"] == pytest.approx(
        21_158 / 18_000, rel=1e-4
    )
    for row, mask in partition_masks(tmp_path / "o", inputs["map"]):
        held = mask.ravel()[pixels]
        if held.sum() >= 10:
            assert row["score"] == pytest.approx(np.average((truth == stratum)[held], weights=weight[held]))


def test_a_sample_stated_to_be_random_is_not_reweighted(pair, tmp_path, rng):
    truth, mapped, inputs = pair
    at = tuple(rng.integers(SIDE, size=(2, 400)))
    report = api.audit(
        **inputs | {"labels": write_layer(tmp_path / "p.shp", points_at(*at), c=truth[at])},
        class_field="c",
        design="equal",
    )
    assert report["overall"] == pytest.approx(metrics.f1_score(truth[at], mapped[at], average="weighted"))


@pytest.mark.parametrize("kind", ["classes", "numbers"])
def test_a_layer_with_a_truth_field_and_a_prediction_field(pair, tmp_path, rng, kind):
    truth, mapped, inputs = pair
    at = tuple(rng.integers(SIDE, size=(2, 600)))
    east = at[1] >= 60
    if kind == "classes":
        true, guess = (np.array(["", "oats", "rye", "maïs"])[values[at]] for values in (truth, mapped))
        expected, guess = metrics.f1_score(true[east], guess[east], average="weighted"), np.char.upper(guess)
    else:
        true = rng.normal(150, 20, 600)
        guess = true + rng.normal(0, np.where(east, 15, 5))
        expected = metrics.root_mean_squared_error(true[east], guess[east])
    layer = write_layer(tmp_path / "fields.gpkg", points_at(*at), true=true, guess=guess)
    report = api.audit(**inputs | {"map": None, "labels": layer}, class_field="true", predicted_field="guess")
    assert (report["weakest"][0]["label"], report["weakest"][0]["score"]) == ("East", pytest.approx(expected))
    assert report["weakest"][0]["status"] == "significantly worse"


@pytest.mark.parametrize(
    "recode", [lambda codes: codes + 10, lambda codes: codes + 1], ids=["disjoint", "off by one"]
)
def test_other_class_codes_are_refused_unless_names_match_them(pair, tmp_path, recode):
    _, mapped, inputs = pair
    expected = api.audit(**inputs)["overall"]
    other = write_raster(tmp_path / "other.tif", recode(mapped))
    with pytest.raises(InputError, match=r"class codes of .*other\.tif do not match"):
        api.audit(**inputs | {"map": other})
    for path, codes in ((other, recode(np.arange(1, 4))), (inputs["labels"], range(1, 4))):
        write_attribute_table(
            path, Legend((), dict(zip(map(int, codes), ["oats", "rye", "maize"]))).only(codes)
        )
    assert api.audit(**inputs | {"map": other})["overall"] == pytest.approx(expected)


def test_overlapping_zones_are_refused_unless_they_are_separate_partitionings(pair, tmp_path):
    inputs = pair[2]
    shapes = [pixel_box(0, SIDE, 0, 70), pixel_box(0, SIDE, 50, SIDE)]
    with pytest.raises(InputError, match="'a' and 'b' overlap by 29%"):
        api.audit(**inputs | {"zones": write_layer(tmp_path / "z.gpkg", shapes, name=["a", "b"])})
    api.audit(**inputs | {"zones": write_layer(tmp_path / "z.gpkg", shapes, Partitioning=["a", "b"])})
    assert scores_of(inputs["out"])["samples"][:2].tolist() == [70 * SIDE] * 2


def test_invalid_empty_and_distant_zones(pair, tmp_path):
    bow_tie = shapely.Polygon([TRANSFORM @ corner for corner in ((0, 0), (120, 60), (120, 0), (0, 60))])
    zones = gpd.GeoDataFrame(
        {"score": [1, 2], "FID": [7, 7]}, geometry=[bow_tie, None], crs="EPSG:32614"
    ).to_crs(4326)
    zones.loc[2] = [3, 7, shapely.box(60, -60, 120, 60)]  # Across the far side of the Earth, where UTM fails.
    zones.set_crs(4326, allow_override=True).to_file(tmp_path / "z.shp")
    api.audit(**pair[2] | {"zones": tmp_path / "z.shp"})
    rows = scores_of(pair[2]["out"])[:3]
    assert rows["samples"].tolist() == [3600, 0, 0]
    assert rows["score"].isna().tolist() == [False, True, True]
    assert rows["zone_score"].tolist() == [1, 2, 3]


def test_names_stay_text_and_the_page_stands_alone(pair, tmp_path):
    name, tags = "<script>alert('x')</script> & \"co\"", []
    api.audit(
        **pair[2] | {"zones": halves(tmp_path / "z.gpkg", SIDE, name=["West", name], partitioning=[name] * 2)}
    )
    parser, text = html.parser.HTMLParser(), []
    parser.handle_starttag, parser.handle_data = (
        lambda tag, attributes: tags.extend([tag, *dict(attributes)]),
        text.append,
    )
    parser.feed((pair[2]["out"] / "report.html").read_text(encoding="utf-8"))
    assert name in text
    assert not {"script", "src", "href", "link"} & set(tags)
