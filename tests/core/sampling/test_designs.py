import numpy as np
import pytest
from scenes import needs_data, pixel_box, write_layer, write_raster
from surveys import HECTARES, Country

from benchmarks.datasets import DATA
from fairspace import api
from fairspace.errors import InputError

# What samplics 0.6.1 gives, by benchmarks/tinigua.py: accuracy, hectares of deforestation and their standard error.
SAMPLICS = {
    "stratified": (0.914448, 5832.72, 712.428),
    "simple": (0.953529, 6155.03, 448.017),
    "systematic": (0.918745, 3411.98, 888.5),
}


@pytest.fixture
def country(tmp_path, rng):
    return Country.make(tmp_path, rng)


def post_stratified_accuracy(country, rows, columns, frame=np.s_[:]):
    hit = (country.mapped == country.truth)[rows, columns]
    classes = country.mapped[rows, columns]
    shares = np.bincount(country.mapped[:, frame].ravel()) / country.mapped[:, frame].size
    return sum(shares[code] * hit[classes == code].mean() for code in range(1, 5))


def test_random_systematic_and_class_stratified_points_are_treated_alike(country, rng):
    by_class = np.concatenate(
        [rng.choice(np.flatnonzero(country.mapped == code), 150, replace=False) for code in range(1, 5)]
    )
    systematic = np.add.outer(np.arange(9, 150, 12) * 600, np.arange(11, 600, 12)).ravel()
    for pixels in (rng.choice(country.mapped.size, 600, replace=False), by_class, systematic):
        at = np.divmod(pixels, 600)
        report = country.audit(country.plain_points(*at))
        assert report["overall"] == pytest.approx(post_stratified_accuracy(country, *at), abs=1e-4)


def test_a_stratified_sample_may_come_as_squares_or_as_a_raster(country, rng):
    apart = np.zeros(country.mapped.shape, bool)
    apart[::7, ::7] = True
    pixels = [rng.choice(np.flatnonzero(apart & (country.mapped == code)), 20, False) for code in range(1, 5)]
    at = np.divmod(np.concatenate(pixels), 600)
    burnt = np.zeros_like(country.truth)
    burnt[at] = country.truth[at]
    squares = [pixel_box(row, row + 1, column, column + 1) for row, column in zip(*at)]
    for labels, field in (
        (write_layer(country.folder / "squares.gpkg", squares, reference=burnt[at]), "reference"),
        (write_raster(country.folder / "burnt.tif", burnt, nodata=0), None),
    ):
        report = country.audit(labels, class_field=field, design="stratified")
        assert report["overall"] == pytest.approx(post_stratified_accuracy(country, *at), abs=1e-4)


def test_a_random_sample_has_the_binomial_interval(country, rng):
    country.audit(country.plain_points(*np.divmod(rng.choice(90_000, 900, replace=False), 600)))
    zones = country.table()[:3]
    binomial = 2 * 1.96 * np.sqrt(zones["score"] * (1 - zones["score"]) / zones["samples"])
    assert ((zones["score_high"] - zones["score_low"]) / binomial).to_numpy() == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("with_zones", [True, False])
def test_only_the_sampled_part_of_the_map_gives_the_weights(country, rng, with_zones):
    country.mapped[:, 100:] = 1
    write_raster(country.map, country.mapped, nodata=0)
    at = np.divmod(rng.choice(15_000, 500, replace=False), 100)
    report = country.audit(country.plain_points(*at), zones=country.zones if with_zones else None)
    assert report["overall"] == pytest.approx(post_stratified_accuracy(country, *at, np.s_[:100]), abs=2e-3)
    areas = country.table("areas")
    assert areas.query("label == 'sampled area'")["reference_ha"].sum() == pytest.approx(
        15_000 * HECTARES, rel=0.02
    )
    assert areas.query("label == 'Bad'")["reference_ha"].isna().all()


def test_two_districts_far_apart_leave_out_what_lies_between(country, rng):
    columns = np.concatenate([rng.integers(0, 100, 400), rng.integers(500, 600, 400)])
    report = country.audit(country.plain_points(rng.integers(150, size=800), columns), zones=None)
    assert sum(row["mapped_ha"] for row in report["areas"]) == pytest.approx(30_000 * HECTARES, rel=0.08)


def test_zones_sampled_at_different_rates_are_weighted_by_their_areas(country, rng):
    columns = np.concatenate([rng.integers(*span, 400) for span in ((0, 100), (100, 300), (300, 600))])
    report = country.audit(country.plain_points(rng.integers(150, size=1200), columns))
    zones = country.table()["score"][:3]
    assert report["overall"] == pytest.approx(np.average(zones, weights=[1, 2, 3]), abs=1e-4)


def hand_picked(country, rng, way):
    if way == "fields":
        corners = 5 * np.column_stack(np.divmod(rng.choice(30 * 120, 200, replace=False), 120))
        boxes = [pixel_box(top, top + 5, left, left + 5) for top, left in corners]
        return write_layer(country.folder / "f.gpkg", boxes, reference=country.truth[tuple(corners.T)])
    if way == "quotas":
        pixels = [
            rng.choice(np.flatnonzero(country.truth == code), 80, replace=False) for code in range(1, 5)
        ]
        return country.plain_points(*np.divmod(np.concatenate(pixels), 600))
    if way == "transect":
        return country.plain_points(np.full(60, 7), np.arange(60) * 10)
    if way == "clusters":
        centres = rng.integers([5, 5], [145, 595], (30, 1, 2))
        return country.plain_points(*(centres + rng.integers(-4, 5, (30, 20, 2))).reshape(-1, 2).T)
    return country.plain_points(*np.divmod(rng.choice(90_000, 300, replace=False), 600), purpose="training")


@pytest.mark.parametrize("way", ["fields", "quotas", "transect", "clusters", "suggested"])
def test_labels_that_are_no_sample_give_mapped_areas_and_no_verdict(country, rng, way):
    report = country.audit(hand_picked(country, rng, way), threshold=0.2)
    areas = country.table("areas")
    assert areas["reference_ha"].isna().all()
    assert areas["note"].str.contains("no probability sample").all()
    assert areas.query("partitioning == 'whole map'")["mapped_ha"].sum() == pytest.approx(
        90_000 * HECTARES, rel=1e-4
    )
    assert set(country.table()["verdict"]) == {"undecided"}
    assert any("no probability sample" in note for note in report["notes"])


def test_suggested_points_cannot_be_declared_a_sample(country, rng):
    with pytest.raises(InputError, match="chosen for training"):
        country.audit(hand_picked(country, rng, "suggested"), design="stratified")


def test_ignored_classes_do_not_lend_their_weight_to_others(country):
    report = country.audit(country.label(country.draw(size=3000)), ignore="1")
    kept = country.truth != 1
    assert report["overall"] == pytest.approx(np.mean((country.mapped == country.truth)[kept]), abs=0.03)
    assert country.table("areas")["reference_ha"].isna().all()


def test_hectares_carry_what_a_publication_needs(country):
    country.audit(country.label(country.draw(size=600)))
    areas = country.table("areas").query("label == 'Middling'")
    true = np.bincount(country.truth[:, 100:300].ravel())[1:] * HECTARES
    assert set(areas["zone_id"]) == {"003"}
    assert areas["map_cover"].to_numpy() == pytest.approx(1, abs=1e-3)
    for kind in ("reference", "sharp"):
        assert ((areas[f"{kind}_low_ha"] < true) & (true < areas[f"{kind}_high_ha"])).all()
    assert areas["reference_cv"].to_numpy() == pytest.approx(areas["reference_se_ha"] / areas["reference_ha"])


def test_dense_labels_leave_no_doubt_and_their_gaps_only_as_much_as_they_could_hide(country):
    labels = country.truth.copy()
    labels[:3, 300:] = 0
    api.audit(
        map=country.map,
        labels=write_raster(country.folder / "truth.tif", labels, nodata=0),
        zones=country.zones,
        grids="none",
        score="accuracy",
        threshold=0.7,
        out=country.folder / "out",
    )
    zones = country.table()
    assert (zones["score_high"] - zones["score_low"]).tolist()[:2] == [0, 0]
    assert 0 < zones["score_high"][2] - zones["score_low"][2] <= 0.02 + 1e-9
    assert zones["verdict"].tolist() == np.where(zones["score"] >= 0.7, "pass", "fail").tolist()
    bad = country.table("areas").query("label == 'Bad'")
    assert (bad["reference_high_ha"] - bad["reference_low_ha"]).to_numpy() == pytest.approx(
        900 * HECTARES, rel=1e-3
    )


def test_labels_on_a_corner_of_a_zone_do_not_decide_it(country, rng):
    corner = np.zeros_like(country.truth)
    corner[:40, :40] = country.truth[:40, :40]
    dense = write_raster(country.folder / "corner.tif", corner, nodata=0)
    points = country.plain_points(*rng.integers(40, size=(2, 150)))
    for labels in (dense, points):
        country.audit(labels, threshold=0.5, class_field="reference" if labels == points else None)
        good = country.table().iloc[0]
        assert good["score_low"] > 0.7
        assert good["verdict"] == "undecided"


@needs_data
@pytest.mark.parametrize("name", SAMPLICS)
def test_tinigua_agrees_with_a_survey_library(name, tmp_path):
    folder = DATA / "tinigua"
    report = api.audit(
        map=folder / "map.tif",
        labels=folder / f"{name}.gpkg",
        class_field="reference",
        score="accuracy",
        grids="1x2",
        out=tmp_path,
    )
    (lost,) = (row for row in report["areas"] if row["code"] == 2)
    assert (report["overall"], lost["reference_ha"], lost["reference_se_ha"]) == pytest.approx(
        SAMPLICS[name], rel=2e-3
    )
