"""Which labels are one unit, and that no unit lies on both sides of a split."""

import numpy as np
import pandas as pd
import pytest
import shapely
from rasterio.windows import Window
from scenes import TRANSFORM, patchwork, pixel_box, write_layer, write_raster
from scipy import ndimage

from fairspace import api
from fairspace.errors import InputError
from fairspace.labels.prepare import prepare_scene
from fairspace.labels.runs import Runs
from fairspace.labels.units.grouping import first_linked
from fairspace.options.labels import LabelSource
from fairspace.progress import Progress

SIDE = 320
FIELD = 16
FIELD_OF_PIXEL = np.arange(400).reshape(20, 20).repeat(FIELD, 0).repeat(FIELD, 1)
CLASSES = patchwork(SIDE, FIELD, 4, np.random.default_rng(5))


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return write_raster(tmp_path_factory.mktemp("units") / "image.tif", np.ones((SIDE, SIDE), np.uint8))


def samples_of(path, image, **options):
    """A row for each sample, with the field that it truly lies in."""
    class_field = None if path.suffix == ".tif" else "crop"
    source = LabelSource(str(path), class_field, **options)
    labelled = prepare_scene(source, [str(image)], dates=None, split="auto", seed=0, progress=Progress())
    samples = labelled.read(Window(0, 0, SIDE, SIDE))
    field = FIELD_OF_PIXEL.ravel()[samples.labelled.pixels]
    return pd.DataFrame({"field": field, "unit": samples.units, "side": 10 * samples.roles + samples.folds})


def points(path, rows, columns, **fields):
    shapes = shapely.points(*(TRANSFORM @ (columns, rows)))
    return write_layer(
        path / "points.gpkg", shapes, crop=CLASSES[rows.astype(int), columns.astype(int)], **fields
    )


def boxes(path, tops, lefts, height, width):
    shapes = [pixel_box(top, top + height, left, left + width) for top, left in zip(tops, lefts)]
    return write_layer(path / "boxes.gpkg", shapes, crop=CLASSES[tops, lefts])


def raster(path, mask):
    return write_raster(path / "labels.tif", CLASSES * mask, nodata=0)


def corners(fields, offsets=((0, 0),)):
    """The pixels at some offsets from the corner of each field."""
    return (FIELD * np.column_stack(np.divmod(fields, 20))[:, None] + np.array(offsets)).reshape(-1, 2).T


def scattered(fields, each, rng):
    return corners(np.repeat(fields, each)) + rng.uniform(1, FIELD - 1, (2, each * len(fields)))


def scattered_pixels(path, fields, rng):
    mask = np.zeros((SIDE, SIDE), bool)
    mask[tuple(scattered(fields, 12, rng).astype(int))] = True
    return raster(path, mask)


def dissolved(path, fields, rng):
    tops, lefts = corners(fields, [(2, 2)])
    parts = pd.Series([pixel_box(top, top + 12, left, left + 12) for top, left in zip(tops, lefts)])
    merged = parts.groupby(CLASSES[tops, lefts]).apply(lambda shapes: shapely.MultiPolygon(list(shapes)))
    return write_layer(path / "dissolved.gpkg", merged, crop=merged.index)


def multipoints(path, fields, rng):
    rows, columns = scattered(fields, 5, rng)
    shapes = shapely.multipoints(np.column_stack(TRANSFORM @ (columns, rows)).reshape(-1, 5, 2))
    return write_layer(path / "multi.gpkg", shapes, crop=CLASSES[tuple(corners(fields))])


INNER = np.add.outer(*[~np.isin(np.arange(SIDE) % FIELD, range(1, 15))] * 2) == 0
QUARTERS = [(0, 0), (0, 8), (8, 0), (8, 8)]
FORMS = {
    "25 points": lambda path, fields, rng: points(path, *scattered(fields, 25, rng)),
    "5 points": lambda path, fields, rng: points(path, *scattered(fields, 5, rng)),
    "repeated points": lambda path, fields, rng: points(path, *corners(fields, [(8.2, 8.2), (8.7, 8.4)])),
    "multipoints": multipoints,
    "touching quarters": lambda path, fields, rng: boxes(path, *corners(fields, QUARTERS), 8, 8),
    "parted quarters": lambda path, fields, rng: boxes(path, *corners(fields, QUARTERS) + 3, 3, 3),
    "overlapping copies": lambda path, fields, rng: boxes(path, *corners(fields, [(1, 1), (4, 4)]), 10, 10),
    "dissolved": dissolved,
    "raster": lambda path, fields, rng: raster(path, np.isin(FIELD_OF_PIXEL, fields)),
    "striped raster": lambda path, fields, rng: raster(
        path, np.isin(FIELD_OF_PIXEL, fields) & INNER & (np.arange(SIDE) % 4 > 0)
    ),
    "scattered pixels": scattered_pixels,
}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("form", FORMS)
def test_no_field_lies_on_both_sides(form, seed, image, tmp_path):
    rng = np.random.default_rng(seed)
    samples = samples_of(FORMS[form](tmp_path, rng.choice(400, 60, replace=False), rng), image)
    assert samples.groupby("field")["side"].nunique().max() == 1
    assert 20 <= samples["unit"].nunique() <= 60


def test_points_in_fields_so_crowded_that_they_chain_still_go_by_field(image, tmp_path, rng):
    samples = samples_of(points(tmp_path, *scattered(rng.choice(400, 240, replace=False), 25, rng)), image)
    in_main_unit = samples.groupby("field")["unit"].agg(lambda units: units.value_counts().max())
    assert in_main_unit.sum() > 0.95 * len(samples)
    assert samples["unit"].nunique() > 80


@pytest.mark.parametrize("count", [160, 400])
def test_a_raster_of_many_separate_fields_is_not_cut_into_blocks(count, image, tmp_path, rng):
    fields = rng.choice(400, count, replace=False)
    samples = samples_of(raster(tmp_path, np.isin(FIELD_OF_PIXEL, fields) & INNER), image)
    assert samples["unit"].nunique() == len(samples[["field", "unit"]].drop_duplicates()) == count


@pytest.mark.parametrize("count", [40, 300, 2500])
def test_random_points_stay_independent(count, image, tmp_path, rng):
    rows, columns = np.divmod(rng.choice(SIDE**2, count, replace=False), SIDE) + rng.random((2, count))
    assert samples_of(points(tmp_path, rows, columns), image)["unit"].nunique() == count


@pytest.mark.parametrize("spacing", [1, 3, 20])
def test_systematic_points_stay_independent(spacing, image, tmp_path):
    rows, columns = spacing * np.indices((16, 16)).reshape(2, -1) + 8.5
    assert samples_of(points(tmp_path, rows, columns), image)["unit"].nunique() == 256


def test_wall_to_wall_parcels_are_whole_and_not_chained(image, tmp_path):
    samples = samples_of(boxes(tmp_path, *corners(np.arange(400), QUARTERS), 8, 8), image)
    by_field = CLASSES[::FIELD, ::FIELD]
    assert samples.groupby("field")["unit"].nunique().mean() < 1.1
    assert samples["unit"].nunique() >= sum(ndimage.label(by_field == code)[1] for code in range(1, 5))


def test_a_class_that_sprawls_among_parcels_is_cut(image, tmp_path, rng):
    tops, lefts = corners(np.arange(400))
    shapes = [pixel_box(top, top + FIELD, left, left + FIELD) for top, left in zip(tops, lefts)]
    path = write_layer(tmp_path / "parcels.gpkg", shapes, crop=rng.choice([1, 2], 400, p=[0.9, 0.1]))
    assert samples_of(path, image)["unit"].value_counts(normalize=True).max() < 0.02


def test_a_dense_raster_is_split_by_blocks(image, tmp_path):
    disc = np.hypot(*(np.indices((SIDE, SIDE)) - 160)) < 150
    assert samples_of(raster(tmp_path, disc), image)["unit"].value_counts().max() == 12 * 12


def test_dense_labels_of_one_district_keep_their_fields_whole_for_a_map_of_more(image, tmp_path):
    samples = samples_of(raster(tmp_path, np.arange(SIDE) < SIDE // 2), image)
    assert samples.groupby("field")["side"].nunique().mean() < 1.1
    assert samples["unit"].nunique() > 80


def test_a_group_field_joins_far_labels_and_parts_near_ones(image, tmp_path, rng):
    rows, columns = scattered(rng.choice(400, 30, replace=False), 4, rng)
    farm = np.arange(120) % 20
    spellings = np.where(np.arange(120) < 60, "Farm ", " FARM  ")
    path = points(
        tmp_path, rows // 1 + 0.5, columns // 1 + 0.5, farm=np.char.add(spellings, farm.astype(str))
    )
    units = samples_of(path, image, group_field="farm")["unit"]
    repeats = 120 - len(set(zip(rows // 1, columns // 1)))
    assert 20 - repeats <= units.nunique() <= 20
    with pytest.raises(InputError, match="no field 'plot'"):
        samples_of(path, image, group_field="plot")


def test_a_few_fields_are_refused_in_any_form(image, tmp_path, rng):
    fields = np.array([0, 45, 130, 250, 399])
    for form in ("25 points", "touching quarters", "raster"):
        with pytest.raises(InputError, match="only 5 separate place"):
            samples_of(FORMS[form](tmp_path, fields, rng), image)


def test_both_audits_find_the_units_that_training_does(image, tmp_path, rng):
    rows, columns = scattered(rng.choice(400, 60, replace=False), 10, rng)
    path = points(tmp_path, rows, columns, guess=CLASSES[rows.astype(int), columns.astype(int)])
    inputs = {"labels": path, "class_field": "crop", "grids": "1x2"}
    of_map = api.audit(**inputs, map=raster(tmp_path, True), out=tmp_path / "map")
    of_fields = api.audit(**inputs, predicted_field="guess", out=tmp_path / "fields")
    assert of_map["units"] == samples_of(path, image)["unit"].nunique()
    assert of_fields["units"] == pytest.approx(of_map["units"], rel=0.25)


def test_a_stratified_sample_of_a_small_class_is_no_cluster(tmp_path, rng):
    mapped = np.where(np.isin(FIELD_OF_PIXEL, rng.choice(400, 8, replace=False)), 2, 1).astype(np.uint8)
    pixels = np.concatenate(
        [rng.choice(np.flatnonzero(mapped == code), 150, replace=False) for code in (1, 2)]
    )
    rows, columns = np.divmod(pixels, SIDE)
    path = points(tmp_path, rows + 0.5, columns + 0.5, truth=mapped.ravel()[pixels])
    map_path = write_raster(tmp_path / "map.tif", mapped)
    assert (
        api.audit(map=map_path, labels=path, class_field="truth", grids="1x2", out=tmp_path / "o")["units"]
        == 300
    )


@pytest.mark.parametrize("seed", range(5))
def test_runs_touch_as_scipy_says(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(1, 3, (30, 41)) * (rng.random((30, 41)) < 0.5)
    rows, columns = np.nonzero(codes)
    runs = Runs.of_pixels(rows, columns, codes[rows, columns], width=41).cut(3 + seed)
    run = runs.find(*np.indices(codes.shape))
    assert (np.where(run < 0, 0, runs.codes[run]) == codes).all()
    sides, corners = runs.touching()
    for pairs, structure in ((sides, None), (np.vstack([sides, corners]), np.ones((3, 3)))):
        patch = first_linked(len(runs), pairs)[run[rows, columns]]
        expected = ndimage.label(codes, structure)[0][rows, columns]
        assert (pd.factorize(patch)[0] == pd.factorize(expected)[0]).all()
