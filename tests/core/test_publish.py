import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import geopandas as gpd
import numpy as np
import pyogrio
import pytest
import rasterio
import shapely

from fairspace import api
from fairspace.errors import InputError, OutputError
from fairspace.publish import exchange, publishing, refuse_overwriting, staged

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests" / "stored"


def fill(folder, text, *names):
    for name in names:
        (folder / name).write_text(text)


def texts(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*") if path.is_file()}


def publish(folder, text, *names, command="train", obsolete=(), inputs=()):
    with publishing(command, inputs):
        refuse_overwriting([], [folder / name for name in names])
        with staged(folder, obsolete) as staging:
            fill(staging, text, *names)


def squares(count, crs="EPSG:32614"):
    return gpd.GeoDataFrame(
        {"n": range(count)}, geometry=[shapely.box(i, 0, i + 1, 1) for i in range(count)], crs=crs
    )


def publish_layer(path, layer, command="mergezones", inputs=()):
    with publishing(command, inputs):
        refuse_overwriting([], [path])
        with staged(path.parent) as staging:
            layer.to_file(staging / path.name, layer=path.stem)


def sizes(path):
    return {name: pyogrio.read_info(path, layer=name)["features"] for name in pyogrio.list_layers(path)[:, 0]}


def test_a_run_replaces_its_own_files_and_their_companions_and_no_others(tmp_path):
    publish(tmp_path, "old", "a.shp", "b.tif")
    fill(tmp_path, "mine", "a.qix", "b.tif.aux.xml", "folds.tif", "notes.txt")
    publish(tmp_path, "new", "a.shp", obsolete=["b.tif", "folds.tif"])
    assert texts(tmp_path) == {"a.shp": "new", "folds.tif": "mine", "notes.txt": "mine"}


@pytest.mark.parametrize(
    ("prepare", "reason"),
    [
        (lambda folder: fill(folder, "mine", "map.tif"), "no record"),
        (
            lambda folder: publish(folder, "mine", "map.tif", command="predict"),
            "the command predict wrote it",
        ),
        (
            lambda folder: (publish(folder, "ours", "map.tif"), fill(folder, "mine", "map.tif")),
            "has been changed",
        ),
    ],
)
def test_what_this_command_did_not_write_is_refused_before_the_work(tmp_path, prepare, reason):
    prepare(tmp_path)
    with pytest.raises(InputError, match=reason):
        publish(tmp_path, "new", "map.tif")
    assert texts(tmp_path) == {"map.tif": "mine"}


def test_a_moved_folder_an_empty_file_and_a_users_style_do_not_stand_in_the_way(tmp_path):
    publish(tmp_path / "first", "old", "map.tif", "map.qml")
    folder = (tmp_path / "first").rename(tmp_path / "moved")
    fill(folder, "", "empty.csv")
    fill(folder, "mine", "map.qml")
    publish(folder, "new", "map.tif", "map.qml", "empty.csv")
    assert texts(folder) == {"map.tif": "new", "map.qml": "mine", "empty.csv": "new"}


def vrt(path, source, tag="SourceFilename"):
    path.write_text(f'<VRTDataset><{tag} relativeToVRT="1">{source}</{tag}></VRTDataset>')
    return path


def link(path, target):
    path.hardlink_to(target)
    return path


@pytest.mark.parametrize(
    "spell",
    [
        lambda out: f"{out.parent}/../{out.parent.name}/{out.name}|layername=b",
        lambda out: f'NETCDF:"{out}":ndvi',
        lambda out: f"/vsizip/{out}/inner/file.tif",
        lambda out: f"vrt://{out}?bands=1",
        lambda out: link(out.with_name("link.tif"), out),
        lambda out: vrt(out.with_name("a.vrt"), "r&amp;d.dbf"),
        lambda out: vrt(
            out.with_name("b.vrt"), vrt(out.with_name("a.vrt"), "r&amp;d.dbf").name, "SourceDataset"
        ),
        lambda out: link(out.with_suffix(".shp"), vrt(out.with_name("any"), "")),
    ],
)
def test_no_output_replaces_a_file_that_an_input_depends_on(tmp_path, spell):
    publish(tmp_path, "old", "r&d.dbf")
    source = str(spell(tmp_path / "r&d.dbf"))
    with pytest.raises(InputError, match="is an input"):
        publish(tmp_path, "new", "r&d.dbf", inputs=[source])
    publish(tmp_path, "new", "other", obsolete=["r&d.dbf"], inputs=[source])
    assert (tmp_path / "r&d.dbf").read_text() == "old"


def test_two_outputs_may_not_share_a_name(tmp_path):
    with pytest.raises(InputError, match="Two outputs"):
        refuse_overwriting([], [tmp_path / "a.tif", tmp_path / "x" / ".." / "a.tif"])


def test_a_layer_joins_a_geopackage_and_replaces_only_itself(tmp_path):
    path = tmp_path / "project.gpkg"
    # Both are numbered 100000 in their own files.
    theirs, ours = "+proj=laea +lat_0=10 +lon_0=20", "+proj=sinu +R=6371007.181"
    squares(3, theirs).to_file(path, layer="counties")
    for count in (5, 4):
        publish_layer(path, squares(count, ours), inputs=[f"{path}|layername=counties"])
        assert sizes(path) == {"counties": 3, "project": count}
    assert gpd.read_file(path, layer="counties").crs == theirs
    found = gpd.read_file(path, layer="project", bbox=(1.2, 0, 2.8, 1))
    assert (found.crs, sorted(found["n"])) == (ours, [1, 2])

    squares(1, ours).to_file(path, layer="project", mode="a")
    assert sorted(gpd.read_file(path, layer="project", bbox=(0.1, 0, 0.9, 1))["n"]) == [0, 0]
    with pytest.raises(InputError, match=r"the layer project .* has been changed"):
        publish_layer(path, squares(2))
    assert sizes(path) == {"counties": 3, "project": 5}


def test_a_layer_that_the_user_has_filled_in_is_refused_before_the_work(tmp_path):
    path = tmp_path / "points.gpkg"
    with publishing("sample", []):
        with staged(tmp_path) as staging:
            squares(2).to_file(staging / path.name, layer="sample")
        squares(1).to_file(path, layer="sample", mode="a")
        with pytest.raises(InputError, match=r"the layer sample .* has been changed"):
            refuse_overwriting([], [path])


def test_a_command_adds_its_styled_layer_to_a_project(tmp_path):
    path = tmp_path / "project.gpkg"
    squares(4).assign(partitioning="drawn", partition=1).to_file(path, layer="counties")
    squares(2).assign(partitioning="drawn", partition=1).to_file(path, layer="drawn")
    for grids in ("2x2", "1x3"):
        api.generate_partitionings(area=f"{path}|layername=counties", grids=grids, out=path)
    assert sizes(path) == {"counties": 4, "drawn": 2, "project": 3, "layer_styles": 1}


def test_geopackages_are_published_where_sqlite3_cannot_be_imported(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fairspace.publish.layers", None)
    squares(3).to_file(tmp_path / "é.gpkg", layer="counties")
    publish_layer(tmp_path / "é.gpkg", squares(2))
    assert sizes(tmp_path / "é.gpkg") == {"counties": 3, "é": 2}


def test_a_folder_of_the_last_release_belongs_to_the_command_in_its_report(tmp_path):
    stored = {
        "map.tif": "classifier-2-map.tif",
        "changed.tif": "classifier-2-map.tif",
        "model.safetensors": "classifier-2.safetensors",
        "scores.gpkg": "scores-0.2.0.gpkg",
    }
    for name, source in stored.items():
        (tmp_path / name).write_bytes((STORED / source).read_bytes())
    fill(tmp_path, '{"command": "train", "split": "blocks", "repeat": "fairspace train"}', "report.json")
    for command, name in (("audit", "scores.gpkg"), ("audit", "report.json"), ("predict", "map.tif")):
        with pytest.raises(InputError, match="the command train wrote it"):
            publish(tmp_path, "new", name, command=command)
    publish(tmp_path, "new", "map.tif", "report.json", obsolete=stored)
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"map.tif", "report.json", "changed.tif"}


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("classifier-2-map.tif", "predict"),
        ("classifier-2-confidence.tif", "predict"),
        ("classifier-1-map.tif", "predict"),
        ("yield-2-predictions.csv", "predictyield"),
    ],
)
def test_single_files_of_earlier_releases_are_known_by_their_content(tmp_path, name, command):
    (tmp_path / name).write_bytes((STORED / name).read_bytes())
    with pytest.raises(InputError, match="would replace"):
        publish(tmp_path, "new", name, command="importproduct")
    publish(tmp_path, "new", name, command=command)
    assert texts(tmp_path) == {name: "new"}


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_a_users_files_do_not_pass_for_those_of_earlier_releases(tmp_path):
    layout = {"tiled": True, "compress": "deflate", "interleave": "band"}
    with rasterio.open(
        tmp_path / "a.tif", "w", width=9, height=9, count=1, dtype="uint8", **layout
    ) as raster:
        raster.write(np.ones((1, 9, 9), np.uint8))
    with pytest.raises(InputError, match="no record"):
        publish(tmp_path, "new", "a.tif", command="predict")
    (tmp_path / "a.tif").rename(tmp_path / "synthetic_image.tif")
    with pytest.raises(InputError, match="no record"):
        publish(tmp_path, "new", "synthetic_image.tif", command="sampledata")
    fill(tmp_path, "id,date,rain\n1,2020-05-01,3\n", "a.csv")
    with pytest.raises(OutputError, match="no record"):
        publish(tmp_path, "id,date,ndvi\n", "a.csv", command="zonalseries")
    assert (tmp_path / "a.csv").read_text() == "id,date,rain\n1,2020-05-01,3\n"


@pytest.mark.parametrize("failing_move", range(6))
def test_a_file_opened_during_the_run_costs_neither_the_old_results_nor_the_new(
    tmp_path, monkeypatch, failing_move
):
    publish(tmp_path, "old", "a", "b")
    move = exchange._move
    moves = iter(range(99))

    def move_unless_locked(source, target):
        if next(moves) == failing_move:
            raise PermissionError(13, "The file is in use", str(source))
        move(source, target)

    monkeypatch.setattr(exchange, "_move", move_unless_locked)
    with pytest.raises(OutputError, match="in use") as caught:
        publish(tmp_path, "new", "a", "b")
    [aside] = tmp_path.glob("train-*")
    assert str(aside) in str(caught.value)
    assert texts(tmp_path) == {"a": "old", "b": "old"}
    assert texts(aside) == {"a": "new", "b": "new"}


def test_a_folder_that_cannot_be_made_is_refused_before_the_work(tmp_path):
    fill(tmp_path, "", "file")
    with pytest.raises(OutputError, match="Cannot write to"), staged(tmp_path / "file" / "out"):
        pytest.fail("the work began")


def test_two_runs_at_once_leave_one_runs_files(tmp_path):
    names = [str(number) for number in range(20)]

    def run(text):
        with staged(tmp_path) as folder:
            fill(folder, text, *names)

    with ThreadPoolExecutor(4) as pool:
        for _ in range(3):
            list(pool.map(run, "abcd"))
            assert len(set(texts(tmp_path).values())) == 1


def test_what_a_killed_run_left_is_removed_by_the_next(tmp_path):
    script = "import os, sys, pathlib, fairspace.publish as p\nwith p.staged(pathlib.Path(sys.argv[1])): os._exit(9)"
    killed = subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT, capture_output=True)
    assert killed.returncode == 9
    assert list(tmp_path.iterdir())
    with staged(tmp_path):
        pass
    assert not list(tmp_path.iterdir())


def test_results_are_staged_in_no_private_folder(tmp_path):
    """On Windows a file keeps its folder's access rights when it moves, and mkdtemp's shut colleagues out."""
    (tmp_path / "usual").mkdir()
    with staged(tmp_path / "out") as staging:
        modes = {folder.stat().st_mode for folder in (staging, staging.parent)}
    assert modes == {(tmp_path / "usual").stat().st_mode}
