"""The main job on Windows, started as the plugin starts it."""

import _winapi
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pyogrio
import pytest
from qgis_fairspace.plugin import engine, process
from qgis_fairspace.plugin.setup import installer, tools

ROOT = Path(__file__).parents[2]


class Feedback:
    """What the launcher asks of Processing's feedback. `when_training` is called as training goes on."""

    def __init__(self, when_training=lambda feedback: None):
        self.when_training = when_training
        self.percent = 0
        self.cancelled = False

    def setProgress(self, percent):
        self.percent = percent
        if percent > 10:
            self.when_training(self)

    def isCanceled(self):
        return self.cancelled

    def cancel(self):
        self.cancelled = True

    pushInfo = pushWarning = pushConsoleInfo = setProgressText = staticmethod(lambda text: print(ascii(text)))


def run(*arguments, feedback=None):
    return engine.run_engine(sys.executable, [str(one) for one in arguments], feedback or Feedback())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "données d'essai 農地"
    run("sampledata", "--out", folder)
    return folder


@pytest.fixture(scope="module")
def training(data):
    inputs = ["--image", data / "synthetic_image.tif", "--labels", data / "synthetic_labels.tif"]
    return ["train", *inputs, "--zones", data / "synthetic_zones.gpkg", "--width", 64]


@pytest.fixture(scope="module")
def first_run(training, data):
    run(*training, "--epochs", 6, "--out", data / "run")
    return data / "run"


@pytest.fixture
def out(first_run, tmp_path):
    """A folder with earlier results."""
    return Path(shutil.copytree(first_run, tmp_path / "résultats"))


def test_the_set_ups_check_passes():
    checked = installer.tested(Path(sys.executable), tools.Tools(Feedback()))
    assert (checked.device, checked.gpu_fault) == ("cpu", "")


def test_the_main_job_lifts_the_weak_zones(first_run):
    report = json.loads((first_run / "report.json").read_text(encoding="utf-8"))
    assert report["worst"] > report["base"]["worst"]
    assert "District A" in set(pyogrio.read_dataframe(first_run / "scores.gpkg", layer="scores")["label"])


def test_cancelling_leaves_earlier_results_whole(training, out):
    before = contents(out)
    with pytest.raises(process.Cancelled):
        run(*training, "--epochs", 5000, "--out", out, feedback=Feedback(Feedback.cancel))
    assert {path.name: path.read_bytes() for path in out.iterdir() if path.is_file()} == before
    run(*training, "--epochs", 1, "--method", "base", "--out", out)
    assert not [path for path in out.iterdir() if path.is_dir()]


def test_an_open_output_is_found_before_training(training, out):
    before = contents(out)
    feedback = Feedback()
    with (
        (out / "map.tif").open("rb"),
        pytest.raises(engine.EngineError, match=r"map\.tif is open in a program"),
    ):
        run(*training, "--out", out, feedback=feedback)
    assert feedback.percent == 0
    assert contents(out) == before


def test_an_output_opened_during_training_does_not_cost_the_run(training, out):
    before = contents(out)
    held = []
    feedback = Feedback(lambda _: held or held.append((out / "map.tif").open("rb")))
    with pytest.raises(engine.EngineError, match=r"map\.tif.*Nothing is lost"):
        run(*training, "--epochs", 2, "--out", out, feedback=feedback)
    held[0].close()
    [aside] = out.glob("train-*")
    assert json.loads((aside / "report.json").read_text(encoding="utf-8"))["options"]["epochs"] == 2
    shutil.rmtree(aside)
    assert contents(out) == before


def test_an_open_geopackage_is_updated_in_place(data, tmp_path):
    making = [
        "generatepartitionings",
        "--area",
        data / "synthetic_image.tif",
        "--out",
        tmp_path / "grid.gpkg",
    ]
    run(*making, "--grids", "2x2")
    with (tmp_path / "grid.gpkg").open("rb"):
        run(*making, "--grids", "3x3")
    assert pyogrio.read_info(tmp_path / "grid.gpkg", layer="grid")["features"] == 9


def test_an_input_is_known_in_any_letter_case(data, training, out):
    labels = str(out / "map.tif").upper()
    with pytest.raises(engine.EngineError, match="is an input"):
        run("train", "--image", data / "synthetic_image.tif", "--labels", labels, "--out", out)


def test_more_arguments_than_a_command_line_holds(data, tmp_path):
    areas = [word for _ in range(500) for word in ("--area", data / "synthetic_image.tif")]
    assert len(" ".join(map(str, areas))) > 32_767
    assert (
        run("generatepartitionings", *areas, "--grids", "2x2", "--out", tmp_path / "a.gpkg")["partitions"]
        == 4
    )


def test_the_engine_ends_with_qgis(training, tmp_path):
    """The death of QGIS closes the engine's input."""
    command = [sys.executable, "-I", ROOT / "plugin" / "bootstrap.py", "-"]
    arguments = [*training, "--epochs", "5000", "--json", "--out", tmp_path / "run"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, **pipes) as child:
        child.stdin.write(json.dumps([str(one) for one in arguments]).encode() + b"\n")
        child.stdin.flush()
        next(line for line in child.stdout if b"Training" in line)
        child.stdin.close()
        assert b"Cancelled" in child.stdout.read()
    assert not list(tmp_path.iterdir())


def test_a_child_that_ignores_the_request_is_stopped():
    lines = []
    script = "import os, time; print(os.getpid(), flush=True); time.sleep(600)"
    handles = []

    def note(line):
        handles.append(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, int(line)))
        lines.append(line)

    with pytest.raises(process.Cancelled):
        process.run_process([sys.executable, "-c", script], note, lambda: bool(lines))
    assert _winapi.WaitForSingleObject(handles[0], 0) == _winapi.WAIT_OBJECT_0
