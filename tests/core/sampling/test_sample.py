import json

import geopandas as gpd
import numpy as np
import pytest
from scenes import pixel_box, write_layer, write_raster
from scipy import spatial
from surveys import HECTARES, Country, pixels_of

from fairspace import api
from fairspace.errors import InputError
from fairspace.sampling.drawing.allocation import Strata, apportion, equal_quotas
from fairspace.sampling.drawing.balance import curve_order, spread_ranks


@pytest.fixture
def country(tmp_path, rng):
    return Country.make(tmp_path, rng)


def test_the_curve_steps_from_neighbour_to_neighbour():
    rows, columns = np.divmod(curve_order(32, 32), 32)
    assert (np.abs(np.diff(rows)) + np.abs(np.diff(columns)) == 1).all()


def test_every_pixel_has_the_same_chance_and_none_is_drawn_twice(rng):
    draws = np.array([spread_ranks(10, 7, rng) for _ in range(4000)])
    assert (np.diff(draws) > 0).all()
    assert np.bincount(draws.ravel()) / 4000 == pytest.approx(0.7, abs=0.025)


def test_allocations_keep_their_totals_and_their_limits(rng):
    assert apportion(10, np.array([8.0, 1, 1]), fewest=2, most=np.array([5, 9, 2])).tolist() == [5, 3, 2]
    for _ in range(40):
        pixels = (rng.lognormal(2, 3, (5, 8)) * (rng.random((5, 8)) < 0.7)).astype(int)
        size = min(rng.integers(10, 400), pixels.sum())
        quotas = equal_quotas(size, pixels.sum(1))
        strata = Strata.form(pixels, quotas)
        points = strata.allocate(quotas)
        assert (points.sum(), strata.pixels.sum()) == (size, pixels.sum())
        assert (np.minimum(strata.pixels, 2) <= points).all()
        assert (points <= strata.pixels).all()


def test_a_sample_carries_its_design_and_hides_the_map(country):
    points = country.draw(size=300)
    at = pixels_of(points)
    assert points["zone"].value_counts().to_dict() == {"Good": 100, "Middling": 100, "Bad": 100}
    assert points["reference"].isna().all()
    assert points["id"].tolist() == list(range(1, 301))
    assert points["zone"][:30].nunique() == 3
    assert [row[0] for row in json.loads(points["classes"][0])] == [1, 2, 3, 4]
    for (zone, code), rows in points.groupby(["zone", country.mapped[at]]):
        columns = {"Good": np.s_[:100], "Middling": np.s_[100:300], "Bad": np.s_[300:]}[zone]
        pixels = np.sum(country.mapped[:, columns] == code)
        assert set(rows["stratum_px"]) == {pixels}
        assert rows["weight"].sum() == pytest.approx(pixels * HECTARES, rel=1e-4)
    assert points["stratum"].nunique() == 12


def test_a_seed_repeats_a_sample_and_another_does_not(country):
    first, again, other = (country.draw(f"s{n}", size=30, seed=seed) for n, seed in enumerate((5, 5, 6)))
    assert first.geometry.equals(again.geometry)
    assert not first.geometry.equals(other.geometry)


def test_points_keep_further_apart_than_random_ones(country):
    flat = write_raster(country.folder / "flat.tif", np.ones((600, 600), np.uint8))
    places = np.column_stack(pixels_of(country.draw(map=flat, zones=None, size=400)))
    nearest = spatial.KDTree(places).query(places, 2)[0][:, 1]
    assert nearest.mean() > 1.2 * 0.5 * 600 / np.sqrt(400)


def test_a_plan_writes_nothing_and_its_margin_comes_true(country):
    plan = api.sample(map=country.map, zones=country.zones, margin=0.06, plan=True)
    assert not list(country.folder.glob("sample*"))
    assert 0.058 < plan["margin"] <= 0.06
    country.audit(country.label(country.draw(size=plan["size"])))
    middling = country.table().iloc[1]
    assert (middling["score_high"] - middling["score_low"]) / 2 == pytest.approx(0.06, abs=0.006)


def test_a_second_round_goes_where_the_verdict_is_open(country):
    first = country.draw(size=240)
    labelled = country.label(first)
    country.audit(labelled, threshold=0.7)
    before = country.table()[:3]
    assert before["verdict"].tolist() == ["pass", "undecided", "fail"]
    assert before["more_points"].notna().tolist() == [False, True, False]

    both = country.draw("second", previous=labelled, threshold=0.7, score="accuracy", size=500)
    assert both["zone"][240:].unique().tolist() == ["Middling"]
    assert both["reference"].notna().tolist() == [True] * 240 + [False] * 500
    assert both["id"].is_unique
    assert both.geometry.is_unique
    assert both["weight"].sum() == pytest.approx(country.truth.size * HECTARES, rel=1e-4)
    country.audit(country.label(both, "both"), threshold=0.7)
    after = country.table()[:3]
    assert after["score_low"][0] == pytest.approx(before["score_low"][0], abs=0.003)
    assert after["score_low"][1] < 0.7 < after["score_high"][1] < after["score_low"][1] + 0.11


def test_a_sample_survives_a_spreadsheet_and_a_round_that_adds_nothing(country):
    points = gpd.read_file(country.label(country.draw(size=150))).to_crs(4326)
    table = points.assign(lon=points.geometry.x, lat=points.geometry.y).drop(columns="geometry")
    table.to_csv(country.folder / "excel.csv", sep=";", decimal=",", index=False)
    again = country.draw("again", previous=country.folder / "excel.csv", threshold=0.1)
    for name in ("id", "reference", "stratum", "weight"):
        assert again[name].to_numpy() == pytest.approx(points[name].to_numpy())


def test_a_layer_that_lost_a_small_stratum_still_gives_verdicts(country):
    points = country.draw(size=300)
    country.audit(
        country.label(points[country.mapped[pixels_of(points)] != 4].reset_index(drop=True)), threshold=0.7
    )
    assert country.table()["verdict"][[0, 2]].tolist() == ["pass", "fail"]


def test_a_second_round_refuses_another_map_or_other_zones(country):
    labelled = country.label(country.draw(size=90))
    other = write_raster(country.folder / "other.tif", country.truth, nodata=0)
    for changed in ({"map": other}, {"zones": None}):
        with pytest.raises(InputError, match="not those of this map and these zones"):
            country.draw("second", previous=labelled, size=50, **changed)


def test_a_zone_that_is_labelled_whole_has_no_doubt(country):
    zones = write_layer(country.folder / "small.gpkg", [pixel_box(0, 5, 0, 6), pixel_box(0, 90, 300, 400)])
    report = country.audit(country.label(country.draw(size=100, zones=zones)), zones=zones)
    small = country.table().iloc[0]
    true = np.mean((country.mapped == country.truth)[:5, :6])
    assert small[["score_low", "score", "score_high"]].tolist() == pytest.approx([true] * 3, abs=1e-6)
    assert sum(row["reference_ha"] for row in report["areas"]) == pytest.approx(9030 * HECTARES, rel=1e-3)


def test_labelling_may_stop_early(country):
    points = country.draw(size=900)
    report = country.audit(country.label(points, last_id=300))
    assert report["overall"] == pytest.approx(np.mean(country.mapped == country.truth), abs=0.06)
    assert sum(row["reference_ha"] for row in report["areas"]) == pytest.approx(90_000 * HECTARES, rel=1e-3)
    assert any("600 of its 900 points have no class" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either the number of points"),
        ({"size": 5}, "need at least 6 points"),
        ({"size": 100_000}, "only 90,000 mapped pixels"),
        ({"size": 50, "threshold": 0.7}, "needs a labelled earlier round"),
        ({"size": 50, "out": "points.shp"}, "ends in .gpkg"),
    ],
)
def test_mistakes_are_named(country, options, message):
    with pytest.raises(InputError, match=message):
        country.draw(**options)
