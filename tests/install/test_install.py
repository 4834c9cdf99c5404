"""The main job outside the checkout. These install torch, and take a few minutes each."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from profiles import Profile

ROOT = Path(__file__).parents[2]


def run(*arguments, cwd):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PROJ_", "GDAL_"))
    }
    subprocess.run([str(one) for one in arguments], cwd=cwd, env=environment, check=True)


def test_the_zip_in_a_clean_profile_with_an_engine_of_its_own(tmp_path):
    profile = Profile(tmp_path, {"FAIRSPACE_PYTHON": None}).install()
    sample = {
        "ZONES": tmp_path / "zones.gpkg",
        "IMAGE": tmp_path / "image.tif",
        "LABELS": tmp_path / "labels.tif",
    }
    with pytest.raises(RuntimeError, match="fairspace:setupengine"):
        profile.run("fairspace:sampledata", **sample)
    assert Path(profile.run("fairspace:setupengine")["ENGINE"]).is_relative_to(tmp_path)
    profile.run("fairspace:sampledata", **sample)
    inputs = {"IMAGES": [sample["IMAGE"]], "LABEL_RASTER": sample["LABELS"], "ZONES": sample["ZONES"]}
    results = profile.run("fairspace:train", **inputs, OUTPUT=tmp_path / "scores.gpkg")
    assert results["SPREAD"] < results["BASE_SPREAD"]


def test_pip_from_a_wheel_and_from_git(tmp_path):
    python, command = (tmp_path / "env" / "bin" / name for name in ("python", "fairspace"))
    run("git", "clone", "-q", ROOT, "clone", cwd=tmp_path)
    run(os.environ["FAIRSPACE_PYTHON"], "-m", "build", "--wheel", "-o", ".", "clone", cwd=tmp_path)
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run(python, "-m", "pip", "install", "-q", os.environ["TORCH"], cwd=tmp_path)
    for source in (next(tmp_path.glob("*.whl")), f"git+{ROOT.as_uri()}"):
        run(python, "-m", "pip", "install", "-q", source, cwd=tmp_path)
        run(command, "sampledata", "--out", "data", cwd=tmp_path)
        run(
            command,
            "train",
            "--image",
            "data/synthetic_image.tif",
            "--labels",
            "data/synthetic_labels.tif",
            "--out",
            "run",
            cwd=tmp_path,
        )
        report = json.loads((tmp_path / "run" / "report.json").read_text())
        assert report["spread"] < report["base"]["spread"]
        run(python, "-m", "pip", "uninstall", "-qy", "fairspace", cwd=tmp_path)
