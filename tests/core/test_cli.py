import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from scenes import contents

from fairspace import api
from fairspace.cli import build_parser, main
from fairspace.errors import InputError
from fairspace.options.maps import TrainOptions


def test_options_survive_the_command_line():
    options = TrainOptions(
        image=["a b.tif", "é.tif"], labels="l.gpkg", ignore="-1,0", alpha=0.02, seed=4, out="o"
    )
    parsed = vars(build_parser().parse_args(["train", *options.arguments()]))
    assert vars(TrainOptions(**{name: parsed[name] for name in options.specs()})) == vars(options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": "x"}, "--seed is 'x'"),
        ({"epochs": 0}, "from 1 to"),
        ({"epochs": 1.5}, "whole number"),
        ({"method": "best"}, "choose one of fair"),
        ({"labels": None}, "--labels .* is required"),
        ({"colour": 1}, "no option 'colour'"),
    ],
)
def test_a_bad_option_is_named(change, message):
    with pytest.raises(InputError, match=message):
        api.train(**{"image": "a.tif", "labels": "b.tif", "out": "c"} | change)


def test_a_mistake_exits_2_with_one_line(tmp_path, capsys):
    assert main(["audit", "--map", "absent.tif", "--labels", "x.tif", "--out", str(tmp_path / "out")]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "absent.tif" in line
    assert not list(tmp_path.rglob("*.*"))


@pytest.mark.skipif(
    sys.platform == "win32", reason="Windows has no SIGTERM; tests/windows cancels as QGIS does"
)
def test_a_terminated_run_leaves_earlier_outputs_whole(plain, tmp_path):
    api.train(**plain.quick, method="base", out=tmp_path)
    before = contents(tmp_path)
    options = TrainOptions(**plain.quick | {"epochs": 5000}, out=tmp_path)
    command = [sys.executable, "-m", "fairspace", "train", *options.arguments(), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as child:
        next(line for line in child.stdout if "Training" in json.loads(line).get("step", ""))
        child.send_signal(signal.SIGTERM)
        assert "Cancelled" in json.loads(child.stdout.readlines()[-1])["error"]
    assert child.returncode == 130
    assert contents(tmp_path) == before


def test_check_names_the_device():
    assert "cpu (" in api.run("check", device="cpu")["summary"]


def test_a_list_in_a_file_and_a_pattern_name_many_files(tmp_path, monkeypatch):
    """As Windows needs: its command line is short, its shells expand no pattern, and PowerShell writes UTF-16."""
    monkeypatch.chdir(tmp_path)
    seen = {}
    monkeypatch.setattr(api, "run", lambda **options: seen.update(options) or {"summary": ""})
    for name in ("b.tif", "a.tif"):
        Path(name).touch()
    Path("list.txt").write_text('"é 1.hdf"\n\n2.hdf\n', encoding="utf-16")
    main(
        [
            "zonalseries",
            "--image",
            "@list.txt",
            "*.tif",
            "*.jp2",
            "--zones",
            "@z",
            "--id-field",
            "i",
            "--out",
            "o",
        ]
    )
    assert seen["image"] == ["é 1.hdf", "2.hdf", "a.tif", "b.tif", "*.jp2"]
    assert seen["zones"] == "@z"


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (MemoryError(), 2, "memory ran out"),
        (RuntimeError("CUDA out of memory."), 2, "memory ran out"),
        (PermissionError(13, "Permission denied", "labels.csv"), 2, "labels.csv: Permission denied"),
        (ModuleNotFoundError(name="cftime"), 2, "lacks the package cftime"),
        (KeyError("band"), 1, "KeyError: 'band'"),
    ],
)
def test_no_failure_ends_in_a_traceback(tmp_path, monkeypatch, capsys, error, status, words):
    def fail(**options):
        raise error

    monkeypatch.setattr(api, "run", fail)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert main(["sampledata", "--out", "unused"]) == status
    [line] = capsys.readouterr().err.splitlines()
    assert words in line
    if status == 1:
        assert "Traceback" in Path(line.rpartition(" details in ")[2]).read_text(encoding="utf-8")
