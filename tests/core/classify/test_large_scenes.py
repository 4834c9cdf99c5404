"""The short cuts for large scenes, with their limits lowered to suit small ones."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from rasterio.windows import Window
from scenes import write_raster

from fairspace import api
from fairspace.io import samplewindows
from fairspace.io.imagery import Imagery
from fairspace.io.imagewindow import ImageWindow
from fairspace.io.rasters import Raster


def test_the_imagery_around_some_pixels_is_that_of_the_whole_window(plain, rng):
    imagery = Imagery([str(plain.inputs["image"])])
    window = Window(10, 0, 70, 50)
    whole = ImageWindow.read(imagery, window, halo=3)
    for _ in range(20):
        pixels = rng.integers(70 * 50, size=3)
        rows, columns = np.divmod(pixels, 70)
        direct = ImageWindow.read(imagery, window, halo=3, around=pixels)
        assert np.array_equal(direct.values_at(pixels), plain.values[:, rows, columns + 10].T)
        cut = whole.around(pixels)
        assert np.array_equal(cut.values, direct.values)
        assert np.array_equal(cut.valid, direct.valid)
        assert cut.grid.transform == direct.grid.transform
        assert np.array_equal(direct.around(pixels[:1]).values_at(pixels[:1]), whole.values_at(pixels[:1]))


@pytest.mark.parametrize("interleave", ["band", "pixel"])
def test_threads_read_any_bands_of_a_deep_stack_in_any_order(tmp_path, rng, interleave):
    values = rng.integers(1, 5000, (37, 64, 64), np.int16)
    layout = {
        "tiled": True,
        "blockxsize": 16,
        "blockysize": 16,
        "compress": "deflate",
        "interleave": interleave,
    }
    raster = Raster(str(write_raster(tmp_path / "stack.tif", values, **layout)))
    window = Window(5, 9, 40, 30)

    def is_read_right(rows):
        found = np.empty((len(rows), 30, 40), np.float32)
        raster.read_stored(window, (rows + 1).tolist(), out=found)
        return np.array_equal(found, values[rows, 9:39, 5:45])

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_read_right, [np.arange(37), *(rng.permutation(37)[:20] for _ in range(40))]))
    assert np.array_equal(pickle.loads(pickle.dumps(raster)).read(window), raster.read(window))


def test_a_large_scene_is_sampled_all_over_and_a_small_one_read_whole(tmp_path, monkeypatch):
    imagery = Imagery([str(write_raster(tmp_path / "wide.tif", np.ones((2000, 2000), np.uint8)))])
    assert sum(one.width * one.height for one in samplewindows.sample_windows(imagery)) == 2000**2
    monkeypatch.setattr(samplewindows, "MOST_VALUES_READ", 0)
    times_read = np.zeros((2000, 2000), np.uint8)
    for window in samplewindows.sample_windows(imagery):
        times_read[window.toslices()] += 1
    assert times_read.max() == 1
    by_quarter = times_read.reshape(2, 1000, 2, 1000).mean((1, 3))
    assert 0.1 < by_quarter.min() <= by_quarter.max() < 0.35


def test_stages_scored_on_stripes_leave_the_headline_scores_exact(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "fairspace.classify.mapping.scoring.MOST_SCORED_BY_STAGES", trained.report["samples"] // 3
    )
    monkeypatch.setattr("fairspace.classify.mapping.scoring.STRIPE", 2)
    report = api.train(**trained.inputs, out=tmp_path)
    for key in ("overall", "worst", "samples"):
        assert report[key] == trained.report[key]
    assert report["base"]["overall"] == trained.report["base"]["overall"]
    sampled, exact = ([stage["overall"] for stage in one["stages"]] for one in (report, trained.report))
    assert sampled != exact
    assert sampled == pytest.approx(exact, abs=0.03)
