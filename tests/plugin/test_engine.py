import os
import signal
import sys
import threading
import time
from pathlib import Path

import processing
import pytest
from helpers import Log, algorithm
from qgis.core import QgsProcessingContext, QgsProcessingException, QgsSettings
from qgis_fairspace.plugin import engine, installer, interpreters, process


def engines():
    """The engine processes that this QGIS started."""
    children = [
        pid for task in Path("/proc/self/task").iterdir() for pid in (task / "children").read_text().split()
    ]
    return [int(pid) for pid in children if b"bootstrap.py" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def interrupted_training(sample, tmp_path, interrupt):
    """Calls `interrupt(log)` once training is under way. Returns the error's message."""
    log = Log()
    log.progressChanged.connect(lambda percent: percent > 8 and interrupt(log))
    inputs = {"IMAGES": [sample["IMAGE"]], "LABEL_RASTER": sample["LABELS"], "EPOCHS": 9999}
    with pytest.raises(QgsProcessingException) as caught:
        processing.run(
            "fairspace:train",
            inputs | {"OUTPUT": str(tmp_path / "s.gpkg"), "MAP": str(tmp_path / "m.tif")},
            feedback=log,
        )
    assert not engines() and not list(tmp_path.iterdir())
    return str(caught.value)


@pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
def test_cancelling_or_killing_the_engine_leaves_nothing(sample, tmp_path):
    assert "Cancelled" in interrupted_training(sample, tmp_path, lambda log: log.cancel())
    assert "was killed" in interrupted_training(
        sample, tmp_path, lambda _: [os.kill(pid, signal.SIGKILL) for pid in engines()]
    )


@pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
def test_a_silent_child_that_ignores_the_request_is_stopped_with_its_own_children():
    script = (
        "import os, signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(os.fork() "
        "or '', flush=True); time.sleep(99)"
    )
    lines, cancelled = [], threading.Event()
    with pytest.raises(process.Cancelled):
        process.run_process(
            [sys.executable, "-c", script],
            lambda line: line and (lines.append(line), cancelled.set()),
            cancelled.is_set,
        )
    time.sleep(0.2)
    state = Path(f"/proc/{lines[0]}/stat")
    assert not state.exists() or state.read_text().split()[2] == "Z"


def test_engine_libraries_never_load_in_qgis(audited):
    assert not {"torch", "rasterio", "geopandas", "pyogrio"} & set(sys.modules)
    assert not any(str(Path(os.environ["FAIRSPACE_PYTHON"]).parents[1]) in folder for folder in sys.path)


def test_the_engine_inherits_nothing_of_qgis():
    poison = dict.fromkeys(
        [
            "PYTHONHOME",
            "PYTHONPATH",
            "PROJ_DATA",
            "PROJ_LIB",
            "GDAL_DATA",
            "GDAL_DRIVER_PATH",
            "QT_PLUGIN_PATH",
        ],
        "/qgis",
    )
    kept = {"CUDA_VISIBLE_DEVICES": "1", "HTTPS_PROXY": "http://proxy.example.org"}
    cleaned = process.clean_environment(
        poison | kept | {"LD_LIBRARY_PATH": "/qgis/lib:/usr/lib/wsl/lib"}, "linux"
    )
    assert cleaned == kept | {"LD_LIBRARY_PATH": "/usr/lib/wsl/lib", "PYTHONUTF8": "1"}
    windows = {
        "OSGEO4W_ROOT": r"C:\PROGRA~1\QGIS34~1.3",
        "PATH": r"C:\PROGRA~1\QGIS34~1.3\apps\qt5\bin;C:\WINDOWS\system32",
    }
    assert process.clean_environment(windows, "win32")["PATH"] == r"C:\WINDOWS\system32"


@pytest.mark.parametrize(
    ("platform", "executable", "prefix", "python"),
    [
        (
            "win32",
            "QGIS 3.40.3/bin/qgis-ltr-bin.exe",
            "QGIS 3.40.3/apps/Python312",
            "QGIS 3.40.3/apps/Python312/python.exe",
        ),
        ("win32", "OSGeo4W/bin/qgis-bin.exe", "OSGeo4W/bin", "OSGeo4W/apps/Python312/python.exe"),
        (
            "darwin",
            "QGIS-LTR.app/Contents/MacOS/QGIS",
            "QGIS-LTR.app/Contents/MacOS",
            "QGIS-LTR.app/Contents/MacOS/bin/python3",
        ),
        (
            "darwin",
            "QGIS.app/Contents/MacOS/QGIS",
            "QGIS.app/Contents/Frameworks",
            "QGIS.app/Contents/MacOS/python3.12",
        ),
        ("linux", "usr/bin/qgis", "usr", "usr/bin/python3"),
    ],
)
def test_a_real_python_is_found_in_each_systems_layout(tmp_path, platform, executable, prefix, python):
    for name in (executable, python):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = list(interpreters.candidates(platform, tmp_path / prefix, tmp_path / executable, ""))
    assert found[0] == tmp_path / python and tmp_path / executable not in found
    assert interpreters.python_in(tmp_path, platform).parent.name == (
        "Scripts" if platform == "win32" else "bin"
    )


@pytest.mark.parametrize(
    ("answer", "build"),
    [
        ("581.15, 8.9, RTX 4070", "cu130"),
        ("581.15, 6.1, GTX 1080", "cu126"),
        ("550.54.14, 8.0, A100", "cu126"),
        ("470.57, 3.7, K80", "cpu"),
    ],
)
def test_the_torch_build_fits_the_gpu(tmp_path, monkeypatch, answer, build):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{answer}'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert installer.Installer(tmp_path, Log()).detect_build() == build


def test_windows_with_a_gpu_never_falls_back_to_the_cpu_wheel():
    assert [source[1] for source in installer.torch_sources("cu130", "win32")] == [
        "https://download.pytorch.org/whl/cu130"
    ]
    assert installer.torch_sources("cpu", "darwin") == [[]]


def test_a_python_without_ensurepip_still_makes_an_environment(tmp_path, monkeypatch):
    debian = tmp_path / "python3"
    debian.write_text(
        f'#!/bin/sh\ncase "$*" in *--without-pip*) ;; *"-m venv"*) exit 1;; esac\nexec "{sys.executable}" "$@"\n'
    )
    debian.chmod(0o755)
    monkeypatch.setattr(installer, "usable_pythons", lambda _: [str(debian)])
    pip = installer.Installer(tmp_path / "engine", Log())._make_environment()
    assert pip == [str(debian), "-m", "pip", "--python", str(tmp_path / "engine/bin/python")]
    monkeypatch.setattr(installer, "usable_pythons", lambda _: [])
    with pytest.raises(engine.EngineError, match="python3-venv"):
        installer.Installer(tmp_path / "engine", Log())._make_environment()


def test_without_an_engine_the_way_is_shown_and_adopting_one_mends_it(monkeypatch):
    python, inputs = os.environ["FAIRSPACE_PYTHON"], {"ZONES": "TEMPORARY_OUTPUT"}
    monkeypatch.delenv("FAIRSPACE_PYTHON")
    QgsSettings().remove(engine.SETTINGS_KEY)
    assert (
        "fairspace:setupengine"
        in algorithm("sampledata").checkParameterValues(inputs, QgsProcessingContext())[1]
    )
    with pytest.raises(QgsProcessingException, match="lacks the package"):
        processing.run("fairspace:setupengine", {"PYTHON": sys.executable})
    assert (
        processing.run("fairspace:setupengine", {"PYTHON": python})["ENGINE"]
        == engine.engine_python()
        == python
    )
    QgsSettings().remove(engine.SETTINGS_KEY)
