"""The set-up's decisions, with stand-ins for the programs that it runs. tests/install runs the real ones."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import processing
import pytest
from helpers import Log, algorithm
from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsNetworkAccessManager, QgsProcessingContext, QgsProcessingException, QgsSettings
from qgis_fairspace.plugin import engine
from qgis_fairspace.plugin.setup import home, installer, interpreters, libraries, machine, proxy, tools
from qgis_fairspace.plugin.setup import python as sources
from qgis_fairspace.plugin.setup.python import PythonSource


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def no_engine(monkeypatch):
    """Yields the real engine's Python."""
    python = os.environ["FAIRSPACE_PYTHON"]
    monkeypatch.delenv("FAIRSPACE_PYTHON")
    monkeypatch.delenv(machine.INDEX_VARIABLE, raising=False)
    ProcessingConfig.setSettingValue(engine.SETTING, "")
    yield python
    ProcessingConfig.setSettingValue(engine.SETTING, "")
    ProcessingConfig.setSettingValue(engine.CPU_ONLY, False)


@pytest.mark.parametrize(
    ("platform", "executable", "prefix", "python"),
    [
        (
            "win32",
            "QGIS 3.40/bin/qgis-ltr-bin.exe",
            "QGIS 3.40/apps/Python312",
            "QGIS 3.40/apps/Python312/python.exe",
        ),
        ("win32", "OSGeo4W/bin/qgis-bin.exe", "OSGeo4W/bin", "OSGeo4W/apps/Python312/python.exe"),
        ("darwin", "Q.app/Contents/MacOS/QGIS", "Q.app/Contents/MacOS", "Q.app/Contents/MacOS/bin/python3"),
        (
            "darwin",
            "Q.app/Contents/MacOS/QGIS",
            "Q.app/Contents/Frameworks",
            "Q.app/Contents/MacOS/python3.12",
        ),
        ("linux", "usr/bin/qgis", "usr", "usr/bin/python3"),
    ],
)
def test_qgiss_python_is_found_in_each_systems_layout(tmp_path, platform, executable, prefix, python):
    for name in (executable, python):
        script(tmp_path / name, "")
    found = interpreters.own_pythons(platform, prefix=tmp_path / prefix, executable=tmp_path / executable)
    assert found == [tmp_path / python]


def test_a_macs_python_is_told_where_its_library_is(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert interpreters.environment_of_qgis()["PYTHONHOME"] == sys.base_prefix


def pass_for_a_mac(monkeypatch, *, processor, chip, darwin=23):
    kernel = (
        f"Darwin Kernel Version {darwin}.6.0: Mon Jul 29 21:13:00 PDT 2024; root:xnu-10063/RELEASE_{chip}"
    )
    monkeypatch.setattr(machine, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(
        machine, "platform", SimpleNamespace(machine=lambda: processor, version=lambda: kernel)
    )


@pytest.mark.parametrize("processor", ["arm64", "x86_64"])
def test_a_mac_gets_its_native_python_even_under_rosetta(processor, tmp_path, monkeypatch):
    pass_for_a_mac(monkeypatch, processor=processor, chip="ARM64_T6000")
    host = interpreters.Interpreter(script(tmp_path / "python", f'echo "$*" >> {tmp_path}/calls'), {})
    monkeypatch.setattr(PythonSource, "_host", lambda source: host)
    PythonSource(tmp_path, tmp_path, machine.Machine.here(), tools.Tools(Log())).install()
    assert "osx-arm64 python 3.11" in (tmp_path / "calls").read_text()


@pytest.mark.parametrize(
    ("mac", "reason"),
    [
        ({"processor": "x86_64", "chip": "X86_64"}, "Intel processor"),
        ({"processor": "arm64", "chip": "ARM64_T8101", "darwin": 20}, "macOS 12"),
    ],
)
def test_an_unfit_mac_is_told_why_before_anything_runs(mac, reason, stand_in, tmp_path, monkeypatch):
    pass_for_a_mac(monkeypatch, **mac)
    monkeypatch.setattr(tools, "run_process", lambda *_, **__: pytest.fail("a program was started"))
    with pytest.raises(QgsProcessingException, match=reason):
        stand_in()
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("answer", "build"),
    [
        ("581.15, 8.9, RTX 4070", "cu130"),
        ("581.15, 6.1, GTX 1080", "cu126"),
        ("550.54.14, 8.0, A100", "cu126"),
        ("470.57, 3.7, K80", "cpu"),
        ("NVIDIA-SMI has failed", "cpu"),
    ],
)
def test_the_torch_build_fits_the_gpu(tmp_path, monkeypatch, answer, build):
    script(tmp_path / "nvidia-smi", f"echo '{answer}'")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert machine.detect_build(tools.Tools(Log())) == build


def test_windows_with_a_gpu_never_falls_back_to_the_cpu_wheel(no_engine):
    assert machine.Machine("win-64").torch_sources("cu130") == [
        ["--index-url", f"{machine.TORCH_INDEX}cu130"]
    ]
    assert machine.Machine("osx-arm64").torch_sources("cpu") == [[]]


def test_the_usual_folder_on_windows_is_short_enough_where_the_profile_is_not(monkeypatch):
    user = Path("C:/Users/maria.dos.santos.lim")  # A name holds at most 20 characters.
    profile = user / "AppData/Roaming/QGIS/QGIS3/profiles/default"
    monkeypatch.setenv("LOCALAPPDATA", str(user / "AppData/Local"))
    assert home.is_too_deep(profile)
    assert not home.is_too_deep(home.default_folder(profile, "win32"))


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (
            "ERROR: Could not install packages due to an OSError: [Errno 28] No space left on device",
            "disk is full",
        ),
        ("ERROR: Could not install packages due to an OSError: [WinError 206] The filename", "too long"),
        (
            "ProxyError('Cannot connect to proxy.', OSError('Tunnel connection failed: 407 Proxy A'))",
            "password",
        ),
        (
            "SSLError(SSLCertVerificationError(1, '[SSL: CERTIFICATE_VERIFY_FAILED]",
            "certificate is not trusted",
        ),
        ("Retrying after connection broken by 'NewConnectionError('", "cannot be reached"),
        ("ERROR: Could not find a version that satisfies the requirement torch", "fits this system"),
    ],
)
def test_a_failure_names_its_real_cause(output, cause):
    outcome = tools.Outcome(
        succeeded=False, output=f"{output}\nERROR: No matching distribution found for torch"
    )
    assert cause in outcome.cause()


def test_qgiss_proxy_reaches_the_tools():
    settings = {
        "proxyEnabled": True,
        "proxyType": "HttpProxy",
        "proxyHost": "127.0.0.1",
        "proxyPort": "3128",
        "proxyUser": "OFFICE\\ana",
        "proxyPassword": "p@ss/word",
        "noProxyUrls": ["https://mirror.example.org/wheels"],
    }
    assert proxy.proxy_variables() == {}
    try:
        for name, value in settings.items():
            QgsSettings().setValue(f"proxy/{name}", value)
        QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
        runner = tools.Tools(Log(), proxy=proxy.proxy_variables())
    finally:
        QgsSettings().remove("proxy")
        QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
    seen = runner.run(["/bin/sh", "-c", "echo $HTTPS_PROXY $no_proxy"]).output
    assert seen == "http://OFFICE%5Cana:p%40ss%2Fword@127.0.0.1:3128 mirror.example.org"


def test_on_windows_the_systems_proxy_serves_if_qgis_names_none(monkeypatch):
    office = proxy.QNetworkProxy(proxy.QNetworkProxy.ProxyType.HttpProxy, "127.0.0.1", 8080)
    monkeypatch.setattr(
        proxy, "QNetworkProxyFactory", SimpleNamespace(systemProxyForQuery=lambda query: [office])
    )
    monkeypatch.setattr(proxy, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(proxy, "os", SimpleNamespace(environ={}))
    assert proxy.proxy_variables()["HTTPS_PROXY"] == "http://127.0.0.1:8080"


@pytest.fixture
def stand_in(tmp_path, monkeypatch, no_engine):
    """Engines whose Python is a script. It notes its calls, and fails at those that hold the text of `failing`."""
    body = f"""
        case "$*" in *bootstrap.py*) read -r rest;; esac
        echo "$* $rest" >> {tmp_path}/calls
        if echo "$* $rest" | grep -q -f {tmp_path}/failing; then echo "No space left on device"; exit 1; fi
        case "$*" in
          *"pip download"*) touch {tmp_path}/home/fairspace-downloads/torch.whl;;
          *--no-index*) mkdir -p "${{0%/bin/python}}/lib/python3.11/site-packages/torch-2.13.0+cpu.dist-info";;
          *bootstrap.py*) echo '{{"result": {{"device": "cpu", "summary": "It works."}}}}';;
        esac"""
    monkeypatch.setattr(
        PythonSource, "install", lambda source: script(source.folder / "bin" / "python", body)
    )
    monkeypatch.setattr(home, "GIGABYTES_FOR_CUDA", 0)

    def set_up(failing="", build="cpu"):
        (tmp_path / "failing").write_text(failing)
        (tmp_path / "calls").write_text("")
        inputs = {"FOLDER": str(tmp_path / "home"), "BUILD": build}
        python = processing.run("fairspace:setupengine", inputs, feedback=Log())["ENGINE"]
        return Path(python), (tmp_path / "calls").read_text()

    return set_up


def test_a_failed_set_up_keeps_its_downloads_and_the_working_engine(stand_in, tmp_path):
    first, _ = stand_in()
    with pytest.raises(QgsProcessingException, match=r"disk is full.* is kept in"):
        stand_in(failing="requirements.txt", build="cu130")
    assert (tmp_path / "home" / "fairspace-downloads" / "torch.whl").is_file()
    assert list((tmp_path / "home").glob("engine-*")) == [first.parents[1]]
    assert engine.engine_python() == str(first)

    second, _ = stand_in(build="cu130")
    assert [path for path in (tmp_path / "home").iterdir() if path.is_dir()] == [second.parents[1]]
    assert second != first


def test_a_second_set_up_adds_only_what_is_lacking(stand_in):
    first, calls = stand_in()
    assert calls.index(f"pip install {installer.PIP}") < calls.index("pip download")
    second, calls = stand_in()
    assert second == first
    assert "requirements.txt" in calls
    assert "pip download" not in calls


def test_a_gpu_that_fails_its_test_gives_way_to_the_cpu_until_it_passes(stand_in):
    stand_in(failing='"auto"')
    assert ProcessingConfig.getSetting(engine.CPU_ONLY)
    stand_in()
    assert not ProcessingConfig.getSetting(engine.CPU_ONLY)


def test_a_virtual_environment_that_cannot_stand_alone_is_not_taken(tmp_path, monkeypatch):
    """As one of OSGeo4W's Python, which lacks sqlite3, or of a Mac bundle's, which lacks encodings."""
    failing = script(tmp_path / "failing", "echo 'error sending request'; exit 1")
    sound = script(tmp_path / "sound", "")

    def base(python):
        maker = script(tmp_path / f"makes-{python.name}", f'mkdir -p "$4/bin"; cp {python} "$4/bin/python"')
        return interpreters.Interpreter(maker, {})

    monkeypatch.setattr(PythonSource, "_host", lambda source: interpreters.Interpreter(failing, {}))
    source = PythonSource(tmp_path / "engine", tmp_path, machine.Machine("linux-64"), tools.Tools(Log()))
    monkeypatch.setattr(sources, "interpreters", lambda: [base(failing)])
    with pytest.raises(installer.EngineError, match="cannot be reached"):
        source.install()
    monkeypatch.setattr(sources, "interpreters", lambda: [base(failing), base(sound)])
    assert source.install().read_text() == sound.read_text()


def test_a_users_folder_of_the_same_name_is_left_alone(stand_in, tmp_path):
    mine = script(tmp_path / "home" / "engine-a" / "mine", "")
    stand_in()
    assert mine.is_file()


def test_a_release_that_needs_other_libraries_offers_an_update(no_engine, tmp_path, monkeypatch):
    assert not engine.engine_offer().is_update
    ProcessingConfig.setSettingValue(engine.SETTING, no_engine)
    assert engine.engine_offer() is None
    (tmp_path / "requirements.txt").write_text("Jinja2>=3.1\nnumpy>=100.1\nnew-library>=1.0\n")
    monkeypatch.setattr(libraries, "REQUIREMENTS", tmp_path / "requirements.txt")
    offer = engine.engine_offer()
    assert offer.is_update
    assert offer.text.endswith(": numpy>=100.1, new-library>=1.0.")


def test_without_an_engine_the_way_is_shown_and_adopting_one_mends_it(no_engine):
    _, problem = algorithm("sampledata").checkParameterValues(
        {"ZONES": "TEMPORARY_OUTPUT"}, QgsProcessingContext()
    )
    assert "fairspace:setupengine" in problem
    with pytest.raises(QgsProcessingException, match="lacks the package"):
        processing.run("fairspace:setupengine", {"PYTHON": sys.executable})
    assert processing.run("fairspace:setupengine", {"PYTHON": no_engine})["ENGINE"] == no_engine
    assert engine.engine_python() == no_engine
