import json
import signal
import subprocess
import sys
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
