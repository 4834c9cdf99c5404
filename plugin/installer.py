"""Makes the engine's environment, with the torch build that fits the hardware."""

from __future__ import annotations

import re
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from qgis.core import QgsProcessingFeedback

from ..fairspace.errors import EngineError
from .interpreters import python_in, usable_pythons
from .process import run_process
from .resources import ROOT, tr

# Up to the newest series that FairSpace is tested on, and whose CUDA builds are those named below.
TORCH = "torch>=2.4,<2.14"
TORCH_INDEX = "https://download.pytorch.org/whl/"
BUILDS = ("auto", "cpu", "cu126", "cu130")


def build_for(driver: int, capability: float) -> str:
    """CUDA 13 needs driver 580 and a Turing GPU or later; CUDA 12.6 needs driver 525, and ends before Blackwell."""
    if driver >= 580 and capability >= 7.5:
        return "cu130"
    return "cu126" if driver >= 525 and 5 <= capability < 10 else "cpu"


def torch_sources(build: str, platform: str = sys.platform) -> list[list[str]]:
    """pip's arguments for each place to try in turn. PyPI's torch has MPS on macOS, but no CUDA on Windows."""
    if platform == "darwin":
        return [[]]
    on_pypi = build == "cpu" or (platform == "linux" and build == "cu130")
    return [["--index-url", TORCH_INDEX + build, "--retries", "1"], *[[]] * on_pypi]


@dataclass
class Installer:
    """One installation into a new folder."""

    folder: Path
    feedback: QgsProcessingFeedback
    log: list[str] = field(default_factory=list)

    def detect_build(self) -> str:
        smi = shutil.which("nvidia-smi")
        query = ["--query-gpu=driver_version,compute_cap,name", "--format=csv,noheader"]
        found = (
            re.match(r"(\d+)[\d.]*, ([\d.]+), (.*)", self.log[0])
            if smi and self._run([smi, *query]) and self.log
            else None
        )
        build = build_for(int(found[1]), float(found[2])) if found else "cpu"
        if smi and build == "cpu":
            self.feedback.pushWarning(
                tr("The NVIDIA driver or GPU is too old for torch, so the CPU will be used.")
            )
        return build

    def install(self, build: str) -> Path:
        """Returns the new interpreter."""
        self._step(tr("Making a Python environment"), 2)
        pip = [*self._make_environment(), "install", "--no-input", "--progress-bar", "off", "--prefer-binary"]
        self._step(tr("Installing torch ({}), which takes a few minutes").format(build), 10)
        if not any(self._run([*pip, TORCH, *source]) for source in torch_sources(build)):
            raise self._failure("torch")
        self._step(tr("Installing rasterio, GeoPandas and the rest"), 60)
        if not self._run([*pip, "-r", str(ROOT / "fairspace" / "requirements.txt")]):
            raise self._failure(tr("the libraries"))
        return python_in(self.folder)

    def _make_environment(self) -> list[str]:
        """The command that runs pip for the new environment."""
        inner = str(python_in(self.folder))
        for python in usable_pythons(self.feedback.isCanceled):
            venv = [python, "-I", "-m", "venv", "--clear", str(self.folder)]
            if self._run(venv):
                return [inner, "-I", "-m", "pip"]
            # Debian ships Python without ensurepip, but a pip outside an environment can fill it.
            outer = [python, "-m", "pip", "--python", inner]
            if self._run([*venv, "--without-pip"]) and self._run([*outer, "--version"]):
                return outer
        raise EngineError(
            tr(
                "Found no Python 3.10 to 3.14 that can make an environment. On Debian or Ubuntu install python3-venv; "
                "elsewhere install Python from python.org. Or give an existing environment that has the libraries."
            )
        )

    def _run(self, arguments: list[str]) -> bool:
        self.log.clear()

        def note(line: str) -> None:
            self.log.append(line)
            self.feedback.pushConsoleInfo(line)

        return run_process(arguments, note, self.feedback.isCanceled) == 0

    def _step(self, text: str, percent: int) -> None:
        self.feedback.setProgressText(text)
        self.feedback.setProgress(percent)

    def _failure(self, what: str) -> EngineError:
        cause = next((line for line in reversed(self.log) if line.startswith("ERROR")), "")
        remedy = tr(
            "Check the network, any proxy (HTTPS_PROXY) and the free disk space, then run this again."
        )
        return EngineError(tr("pip could not install {}. {} {}").format(what, cause, remedy))
