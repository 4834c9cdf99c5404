import os
import signal
import sys
import threading
import time
from pathlib import Path

import processing
import pytest
from helpers import Log
from qgis.core import QgsProcessingException, QgsSettings
from qgis_fairspace.plugin import engine, process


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
        "SSL_CERT_FILE": r"C:\PROGRA~1\QGIS34~1.3\bin\curl-ca-bundle.crt",
        "PATH": r"C:\PROGRA~1\QGIS34~1.3\apps\qt5\bin;C:\WINDOWS\system32",
    }
    assert process.clean_environment(windows, "win32") == {"PATH": r"C:\WINDOWS\system32", "PYTHONUTF8": "1"}


def test_arguments_of_any_length_reach_the_engine(tmp_path):
    """One argument of Linux's holds 128 KiB, and a whole command line of Windows' 32 KiB."""
    device = "é\n" * 100_000
    with pytest.raises(engine.EngineError) as caught:
        engine.run_engine(
            engine.engine_python(), ["sampledata", "--out", str(tmp_path), "--seed", device], Log()
        )
    assert repr(device) in str(caught.value)


def test_after_a_failed_gpu_auto_means_the_cpu(tmp_path):
    echo = tmp_path / "python"
    echo.write_text('#!/bin/sh\nread -r line; echo "noise{\\"result\\": {\\"arguments\\": $line}}"\n')
    echo.chmod(0o755)

    def sent(*arguments):
        return engine.run_engine(str(echo), arguments, Log())["arguments"]

    key = f"{engine.SETTINGS}/{engine.CPU_ONLY}"
    QgsSettings().setValue(key, True)
    try:
        assert sent("train") == ["--device", "cpu", "--json"]
        assert sent("train", "--device", "cuda") == ["--device", "cuda", "--json"]
        assert sent("audit") == ["--json"]
    finally:
        QgsSettings().remove(key)
    assert sent("train") == ["--json"]
