"""Every command that runs a network, on a stand-in for each kind of GPU."""

from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
import torch
from scenes import read
from standin import StandInDevice

from fairspace import api
from fairspace.classify import fitting
from fairspace.learning import distillation
from fairspace.learning.training import steps
from fairspace.parallel.windows import Workers
from fairspace.synthetic.scene import write_scene
from fairspace.synthetic.yields import write_yield_tables

TINY = {"epochs": 1, "width": 16, "batch_size": 256, "grids": "2x2", "fast_gpu": True}


class HostGenerator(torch.Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)


@contextmanager
def in_this_thread(_, work):
    """A mode of torch holds only in the thread that entered it."""

    def submit(window):
        future = Future()
        future.set_result(work(window))
        return future

    yield submit


@pytest.fixture(params=["cuda", "mps"])
def gpu(request, monkeypatch):
    monkeypatch.setattr(Workers, "doing", in_this_thread)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: request.param == "cuda")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: request.param == "mps")
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "a stand-in")
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (2**40, 2**40))
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    monkeypatch.setattr(torch.random, "fork_rng", lambda devices: nullcontext())
    monkeypatch.setattr(torch, "Generator", HostGenerator)
    monkeypatch.setattr(steps, "Captured", lambda device: lambda step, *given: step(*given))
    return StandInDevice(request.param)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"), side=120, seed=0)


def test_the_stand_in_fails_where_a_gpu_would(gpu):
    with gpu:
        away = torch.ones(3).to(gpu.device)
        assert (2 * away).cpu().numpy().tolist() == [2, 2, 2]
        mistakes = [away.numpy, lambda: away + torch.ones(3), lambda: torch.ones(3)[away.long()]]
        for mistake in mistakes + ([away.double] if gpu.device.type == "mps" else []):
            with pytest.raises(AssertionError):
                mistake()


def test_dense_training_and_mapping(gpu, scene, tmp_path):
    outputs = {name: tmp_path / f"{name}.tif" for name in ("confidence", "probabilities", "unfamiliar")}
    with gpu:
        report = api.train(image=scene["image"], labels=scene["labels"], **TINY, out=tmp_path / "run")
        api.predict(
            model=tmp_path / "run" / "model.safetensors",
            image=scene["image"],
            **outputs,
            out=tmp_path / "map.tif",
        )
    assert report["device"] == gpu.device.type
    assert report["overall"] > 0.7
    assert gpu.operations > 1000
    assert (read(tmp_path / "map.tif") == read(tmp_path / "run" / "map.tif")).mean() > 0.999


@pytest.mark.usefixtures("few_trees")
def test_a_blend_and_its_student(gpu, scene, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "WORTH_DISTILLING", 1000)
    monkeypatch.setattr(distillation, "SETTINGS", replace(distillation.SETTINGS, epochs=2))
    rows, columns = np.mgrid[2:120:7, 2:120:7].reshape(2, -1)
    with gpu:
        report = api.train(
            image=scene["image"],
            labels=points_on(scene, rows, columns, tmp_path),
            class_field="crop",
            split="blocks",
            **TINY,
            out=tmp_path / "run",
        )
    assert [stage["name"] for stage in report["stages"]] == [
        "base",
        "blend",
        "location",
        "weights",
        "smoothing",
    ]
    assert report["overall"] > 0.7


def points_on(scene, rows, columns, folder):
    with rasterio.open(scene["labels"]) as labels:
        points = shapely.points(*labels.xy(rows, columns))
        gpd.GeoDataFrame({"crop": labels.read(1)[rows, columns]}, geometry=points, crs=labels.crs).to_file(
            folder / "points.gpkg"
        )
    return folder / "points.gpkg"


@pytest.mark.parametrize(
    "options",
    [{"partition": 1, "relabel": "1:2"}, {"method": "referee"}, {"method": "reg"}, {"method": "adl"}],
)
def test_probes(gpu, scene, tmp_path, options):
    plain = {"neighbourhood": "off", "location": "off", "target": "1x3", "hide": True, "no_curve": True}
    with gpu:
        report = api.probe(
            image=scene["image"], labels=scene["labels"], **TINY, **plain, **options, out=tmp_path
        )
    assert report["device"] == gpu.device.type
    assert report["base"]["overall"] > 0.4


def test_yields(gpu, tmp_path):
    write_yield_tables(tmp_path, 8, 0)
    tables = {"series": tmp_path / "synthetic_weather.csv", "id_field": "zone_id"}
    with gpu:
        report = api.train_yield(
            **tables,
            yields=tmp_path / "synthetic_yields.csv",
            yield_field="yield_t_ha",
            test_years="2023",
            epochs=1,
            width=8,
            out=tmp_path / "run",
        )
        predicted = api.predict_yield(
            **tables, model=tmp_path / "run" / "model.safetensors", out=tmp_path / "next"
        )
    assert report["device"] == gpu.device.type
    assert predicted["rows"] == 8
