import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import distributed
import numpy as np
import pytest
from scenes import CRS, TRANSFORM, patchwork, pixel_box, read, scores_of, write_layer, write_raster

from fairspace import api
from fairspace.audit import maps as audit_map
from fairspace.errors import EngineError, InputError
from fairspace.io import imagery
from fairspace.parallel import cluster

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def client():
    settings = {
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": 50,
    }
    with (
        distributed.LocalCluster(2, **settings) as local,
        distributed.Client(local, set_as_default=False) as found,
    ):
        yield found


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    monkeypatch.setattr(imagery, "WINDOW_VALUES", 1)
    monkeypatch.setattr(audit_map, "WINDOW", 48)


def killing_a_worker(client, step):
    """A listener that kills a worker's process once the step has begun, and the list of those it killed."""
    client.wait_for_workers(2, 60)
    pid, killed = min(client.run(os.getpid).values()), []

    def listener(event):
        if event.get("step") == step and not killed:
            os.kill(pid, signal.SIGKILL)
            killed.append(pid)

    return listener, killed


@pytest.fixture
def tiles(biased, tmp_path, monkeypatch):
    """The sample scene as four tiles in a VRT, named from a folder that the workers are not in."""
    with imagery.Raster(str(biased["image"])).dataset as source:
        values, transform, crs, names = source.read(), source.transform, source.crs, source.descriptions
    corners = [(top, left) for top in (0, 120) for left in (0, 120)]
    for top, left in corners:
        part, at = values[:, top : top + 120, left : left + 120], transform @ transform.translation(left, top)
        write_raster(tmp_path / f"{top}_{left}.tif", part, at, crs)
    bands = "".join(
        f'<VRTRasterBand dataType="Float32"><Description>{name}</Description>'
        + "".join(
            f'<SimpleSource><SourceFilename relativeToVRT="1">{top}_{left}.tif</SourceFilename><SourceBand>{band}'
            '</SourceBand><SrcRect xOff="0" yOff="0" xSize="120" ySize="120"/>'
            f'<DstRect xOff="{left}" yOff="{top}" xSize="120" ySize="120"/></SimpleSource>'
            for top, left in corners
        )
        + "</VRTRasterBand>"
        for band, name in enumerate(names, 1)
    )
    place = f"<SRS>{crs}</SRS><GeoTransform>{','.join(map(str, transform.to_gdal()))}</GeoTransform>"
    (tmp_path / "tiles.vrt").write_text(
        f'<VRTDataset rasterXSize="240" rasterYSize="240">{place}{bands}</VRTDataset>'
    )
    monkeypatch.chdir(tmp_path)
    return "tiles.vrt"


@pytest.mark.parametrize("kill", [False, True])
def test_a_clusters_maps_equal_one_machines(client, trained, tiles, tmp_path, kill):
    def run(name, **options):
        files = {output: tmp_path / f"{name}_{output}.tif" for output in ("out", "confidence", "unfamiliar")}
        result = api.predict(
            model=trained.out / "model.safetensors", image=tiles, device="cpu", **files, **options
        )
        return result, [read(path).tolist() for path in files.values()]

    listener, killed = killing_a_worker(client, "Mapping" if kill else "no step")
    here = run("here")
    assert run("there", scheduler=client.scheduler.address, listener=listener) == here
    assert here[0]["uses_location"]
    assert len(killed) == kill


@pytest.mark.parametrize(("labels", "kill"), [("raster", False), ("raster", True), ("polygons", False)])
def test_a_clusters_audit_equals_one_machines(client, tmp_path, rng, labels, kill):
    truth = patchwork(240, 8, 4, rng)
    mapped = np.where(rng.random(truth.shape) < np.linspace(0.1, 0.4, 240), 1, truth)
    corners = np.indices((30, 30)).reshape(2, -1).T[::3] * 8
    fields = [pixel_box(top, top + 8, left, left + 8) for top, left in corners]
    inputs = {
        # Finer than the map, so that workers must warp it.
        "raster": {
            "labels": write_raster(
                tmp_path / "l.tif", truth.repeat(2, 0).repeat(2, 1), TRANSFORM @ TRANSFORM.scale(0.5)
            ),
            "split": write_raster(tmp_path / "s.tif", patchwork(240, 16, 3, rng)),
        },
        "polygons": {
            "labels": write_layer(tmp_path / "l.gpkg", fields, crop=truth[tuple(corners.T)]),
            "class_field": "crop",
        },
    }[labels] | {"map": write_raster(tmp_path / "m.tif", mapped, crs=CRS), "grids": "2x2,1x3"}
    listener, killed = killing_a_worker(client, "Counting" if kill else "no step")
    here = api.audit(**inputs, out=tmp_path / "here")
    there = api.audit(**inputs, scheduler=client.scheduler.address, listener=listener, out=tmp_path / "there")
    for name in ("options", "notes", "repeat"):
        del here[name], there[name]
    assert there == here
    assert scores_of(tmp_path / "there").equals(scores_of(tmp_path / "here"))
    assert len(killed) == kill


def test_a_file_that_a_worker_cannot_read_gives_the_usual_message(client, trained, tiles, tmp_path):
    def remove_a_tile(event):
        if event.get("message", "").startswith("Cluster"):
            (tmp_path / "120_120.tif").unlink()

    with pytest.raises(InputError, match=r"Cannot read .*tiles\.vrt"):
        api.predict(
            model=trained.out / "model.safetensors",
            image=tiles,
            scheduler=client.scheduler.address,
            listener=remove_a_tile,
            out=tmp_path / "map.tif",
        )
    assert not (tmp_path / "map.tif").exists()


def test_a_missing_scheduler_and_another_version_are_named(client, plain, tmp_path, monkeypatch):
    inputs = {"map": plain.inputs["labels"], "labels": plain.inputs["labels"], "out": tmp_path}
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{closed.getsockname()[1]}", "nonsense://"):
            with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
                api.audit(**inputs, scheduler=address)
    monkeypatch.setattr(cluster, "__version__", "99")
    with pytest.raises(EngineError, match="Install FairSpace 99 on every worker"):
        api.audit(**inputs, scheduler=client.scheduler.address)


def test_without_dask_the_remedy_is_named(plain, tmp_path):
    labels = str(plain.inputs["labels"])
    script = "import sys; sys.modules['distributed'] = None; from fairspace.cli import main; sys.exit(main())"
    arguments = ["audit", "--map", labels, "--labels", labels, "--scheduler", "unused", "--out", tmp_path]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 2
    assert 'pip install "dask[distributed]"' in done.stderr
