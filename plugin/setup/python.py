"""Gets the engine a Python that stands on its own, with a current pip.

QGIS's will not do on Windows or macOS, where it runs only with QGIS's variables, and anywhere an upgrade of QGIS may
take it away. So it only fetches py-rattler, which installs conda-forge's.
"""

from __future__ import annotations

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from ...fairspace.errors import EngineError
from ..resources import tr
from .interpreters import Interpreter, interpreters
from .libraries import python_in
from .machine import Machine
from .tools import Outcome, Tools

PYTHON = "python 3.11.*"
# The last release for Python 3.9, which QGIS 3.40 has on macOS. Its calls change from release to release.
RATTLER = "py-rattler==0.25.0"
SCRIPTS = Path(__file__).parent
STANDS_ALONE = (
    "import platform, sqlite3, ssl, sys; print(platform.machine()); "
    "sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 14))"
)


@dataclass(frozen=True)
class PythonSource:
    """Makes the environment `folder`."""

    folder: Path
    downloads: Path
    machine: Machine
    tools: Tools

    def install(self) -> Path:
        host = self._host()
        outcome = self._fetch_rattler(host)
        if outcome.succeeded:
            outcome = self._from_conda(host)
        if outcome.succeeded:
            return python_in(self.folder)
        # Some networks allow pip's index, but not conda's.
        if not any(self._make_venv(interpreter.path) for interpreter in interpreters()):
            outcome.require(tr("a Python for the engine"))
        self.tools.warn(
            tr("conda-forge failed, so the engine uses this machine's Python. {}").format(outcome.cause())
        )
        return python_in(self.folder)

    def _host(self) -> Interpreter:
        """A Python that can run pip."""
        host = self._first_with_pip()
        if host is None and self._fetch_debians_pip():
            host = self._first_with_pip()
        if host is None:
            text = tr(
                "Found no pip, in QGIS's Python ({}) or in any other. Install your system's package python3-pip, or "
                "choose a Python that has FairSpace's libraries in this dialog."
            )
            raise EngineError(text.format(sys.base_prefix))
        return host

    def _first_with_pip(self) -> Interpreter | None:
        for interpreter in interpreters():
            if self._pip(interpreter, ["--version"], quietly=True).succeeded:
                return interpreter
        return None

    def _fetch_debians_pip(self) -> bool:
        """Debian and Ubuntu ship Python with neither pip nor ensurepip. Unpacking their package needs no rights."""
        apt = shutil.which("apt-get")
        dpkg = shutil.which("dpkg-deb")
        if not (apt and dpkg):
            return False
        self.tools.run([apt, "download", "python3-pip-whl"], folder=self.downloads)
        packages = self.downloads.glob("python3-pip-whl*.deb")
        return any(
            self.tools.run([dpkg, "-x", package, self.downloads / "pip"]).succeeded for package in packages
        )

    def _pip(self, host: Interpreter, arguments: list[str], quietly: bool = False) -> Outcome:
        command: list[str | Path] = [host.path, SCRIPTS / "anypip.py", self.downloads / "pip", *arguments]
        return self.tools.run(command, environment=host.environment, quietly=quietly)

    def _fetch_rattler(self, host: Interpreter) -> Outcome:
        target = [
            "--upgrade",
            "--target",
            str(self.downloads / "rattler"),
            "--no-deps",
            "--only-binary",
            ":all:",
        ]
        manner = [
            "--no-input",
            "--progress-bar",
            "off",
            "--retries",
            "2",
            "--cache-dir",
            str(self.downloads / "cache"),
        ]
        return self._pip(host, ["install", *target, *manner, RATTLER])

    def _from_conda(self, host: Interpreter) -> Outcome:
        script = [host.path, SCRIPTS / "fromconda.py", self.downloads, self.folder]
        return self.tools.run([*script, self.machine.name, PYTHON, "pip"], environment=host.environment)

    def _make_venv(self, python: Path) -> bool:
        """Judged by the result, run with none of QGIS's variables: a venv may lack what its base has."""
        shutil.rmtree(self.folder / "conda-meta", ignore_errors=True)
        (self.folder / "python.exe").unlink(missing_ok=True)
        for leftover in (
            self.folder / "bin",
            self.folder / "Scripts",
            self.folder / "lib",
            self.folder / "Lib",
        ):
            shutil.rmtree(leftover, ignore_errors=True)
        if not self.tools.run([python, "-I", "-m", "venv", self.folder], quietly=True).succeeded:
            return False
        check = self.tools.run([python_in(self.folder), "-I", "-c", STANDS_ALONE], quietly=True)
        is_native = not self.machine.is_mac or "arm64" in check.output
        return check.succeeded and is_native
