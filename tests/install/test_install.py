"""The main job outside the checkout. These install torch, and take a few minutes each."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from profiles import Profile

ROOT = Path(__file__).parents[2]


def run(*arguments, cwd):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PROJ_", "GDAL_"))
    }
    subprocess.run([str(one) for one in arguments], cwd=cwd, env=environment, check=True)


@pytest.fixture
def profile(tmp_path):
    """With no engine, and nothing on PATH but QGIS."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "qgis_process").symlink_to(shutil.which("qgis_process"))
    return Profile(tmp_path, {"FAIRSPACE_PYTHON": None, "PATH": str(tmp_path / "bin")}).install()


class RefusingProxy(BaseHTTPRequestHandler):
    """It passes nothing on."""

    def do_CONNECT(self):
        self.server.logins.append(self.headers["Proxy-Authorization"])
        self.send_error(407)

    do_GET = do_CONNECT


def test_the_set_up_goes_through_qgiss_proxy_and_says_when_that_refuses(profile):
    with ThreadingHTTPServer(("127.0.0.1", 0), RefusingProxy) as proxy:
        proxy.logins = []
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        [settings] = profile.folder.glob("profiles/default/*/QGIS*.ini")
        with settings.open("a") as file:
            print("\n[proxy]\nproxyEnabled=true\nproxyType=HttpProxy\nproxyHost=127.0.0.1", file=file)
            print(f"proxyPort={proxy.server_port}\nproxyUser=ana\nproxyPassword=secret", file=file)
        with pytest.raises(RuntimeError, match="The proxy refuses") as caught:
            profile.run("fairspace:setupengine")
        proxy.shutdown()
    assert set(proxy.logins) == {"Basic YW5hOnNlY3JldA=="}
    assert "secret" not in str(caught.value)


def test_the_zip_in_a_clean_profile_with_an_engine_of_its_own(profile, tmp_path):
    sample = {
        "ZONES": tmp_path / "zones.gpkg",
        "IMAGE": tmp_path / "image.tif",
        "LABELS": tmp_path / "labels.tif",
    }
    with pytest.raises(RuntimeError, match="fairspace:setupengine"):
        profile.run("fairspace:sampledata", **sample)
    python = Path(profile.run("fairspace:setupengine")["ENGINE"])
    assert python.resolve().is_relative_to(tmp_path)

    # As if the plugin had been updated, and needed a library more.
    [torch] = python.parents[1].glob("lib/python3.11/site-packages/torch/__init__.py")
    installed = torch.stat().st_mtime_ns
    run(python, "-m", "pip", "uninstall", "-qy", "rasterio", cwd=tmp_path)
    with pytest.raises(RuntimeError, match=r"lacks the package rasterio.*Set up the engine"):
        profile.run("fairspace:sampledata", **sample)
    assert profile.run("fairspace:setupengine")["ENGINE"] == str(python)
    assert torch.stat().st_mtime_ns == installed

    profile.run("fairspace:sampledata", **sample)
    inputs = {"IMAGES": [sample["IMAGE"]], "LABEL_RASTER": sample["LABELS"], "ZONES": sample["ZONES"]}
    results = profile.run("fairspace:train", **inputs, OUTPUT=tmp_path / "scores.gpkg")
    assert results["SPREAD"] < results["BASE_SPREAD"]


def test_pip_from_a_wheel_and_from_git(tmp_path):
    python = tmp_path / "env" / "bin" / "python"
    command = python.with_name("fairspace")
    inputs = ["--image", "data/synthetic_image.tif", "--labels", "data/synthetic_labels.tif"]
    run("git", "clone", "-q", ROOT, "clone", cwd=tmp_path)
    run(os.environ["FAIRSPACE_PYTHON"], "-m", "build", "--wheel", "-o", ".", "clone", cwd=tmp_path)
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run(python, "-m", "pip", "install", "-q", "--no-compile", os.environ["TORCH"], cwd=tmp_path)
    for source in (next(tmp_path.glob("*.whl")), f"git+{ROOT.as_uri()}"):
        run(python, "-m", "pip", "install", "-q", "--no-compile", source, cwd=tmp_path)
        run(command, "sampledata", "--out", "data", cwd=tmp_path)
        run(command, "train", *inputs, "--out", "run", cwd=tmp_path)
        report = json.loads((tmp_path / "run" / "report.json").read_text())
        assert report["spread"] < report["base"]["spread"]
        run(python, "-m", "pip", "uninstall", "-qy", "fairspace", cwd=tmp_path)
