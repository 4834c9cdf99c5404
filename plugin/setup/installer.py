"""Installs or updates the engine, and tests it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ...fairspace.errors import EngineError
from ..engine import run_engine
from ..resources import tr
from .home import Home, is_ours, remove_engine
from .libraries import REQUIREMENTS, folder_of, installed_versions
from .machine import TORCH_VERSIONS, Machine
from .python import PythonSource
from .tools import Outcome, Tools

# Older ones refuse some names on PyTorch's index, and cannot resume a download.
PIP = "pip>=25.2"
TORCH = f"torch{TORCH_VERSIONS}"


@dataclass(frozen=True)
class Engine:
    """An engine that has passed its test. `gpu_fault` is why its GPU did not, if so."""

    python: Path
    device: str
    summary: str
    gpu_fault: str = ""


def tested(python: Path, tools: Tools) -> Engine:
    """Each device in a process of its own, since a bad driver can crash one."""
    tools.begin(tr("Testing the engine"), 90, 100)
    fault = ""
    try:
        result = run_engine(str(python), ["check", "--device", "auto"], tools.feedback)
    except EngineError as error:
        fault = str(error)
        result = run_engine(str(python), ["check", "--device", "cpu"], tools.feedback)
    return Engine(python=python, device=result["device"], summary=result["summary"], gpu_fault=fault)


@dataclass(frozen=True)
class Installer:
    """One set-up, of one build of torch."""

    home: Home
    machine: Machine
    build: str
    tools: Tools

    def set_up(self, current: Path | None) -> Engine:
        """`current` is an engine to update, if it is ours and fits. It is removed only once another works."""
        candidates = self.home.working_engines()
        if current and is_ours(folder_of(current)) and not self.home.is_a_move_from(current):
            candidates.insert(0, current)
        with self.home.occupied():
            reusable = next(filter(self._is_reusable, candidates), None)
            engine = (reusable and self._update(reusable)) or self._install()
            self.home.keep_only(engine.python)
        if current and folder_of(current) != folder_of(engine.python):
            remove_engine(folder_of(current))
        return engine

    def _is_reusable(self, python: Path) -> bool:
        version = installed_versions(python).get("torch")
        if version is None:
            return False
        build = version.partition("+")[2]
        fits = build == self.build if build else self.machine.has_on_pypi(self.build)
        return (
            fits and self.tools.run([python, "-I", "-c", "import pip, sqlite3, ssl"], quietly=True).succeeded
        )

    def _update(self, python: Path) -> Engine | None:
        self._add_libraries(python)
        try:
            return tested(python, self.tools)
        except EngineError as error:
            self.tools.warn(tr("The engine fails its test, so a new one is made. {}").format(error))
            return None

    def _install(self) -> Engine:
        self.home.refuse_if_unfit(has_cuda=self.build != "cpu")
        folder = self.home.spare_folder()
        try:
            self.tools.begin(tr("Getting a Python for the engine"), 2, 10)
            source = PythonSource(
                folder=folder, downloads=self.home.downloads, machine=self.machine, tools=self.tools
            )
            python = source.install()
            self._add_libraries(python)
            return tested(python, self.tools)
        except BaseException as error:
            remove_engine(folder)
            if isinstance(error, EngineError):
                kept = tr("What was downloaded is kept in {} for the next try.").format(self.home.downloads)
                raise EngineError(f"{error} {kept}") from error
            raise

    def _add_libraries(self, python: Path) -> None:
        self._pip(python, ["install", PIP], progress="off").require("pip")
        if "torch" not in installed_versions(python):
            self._add_torch(python)
        self.tools.begin(tr("Installing rasterio, GeoPandas and the rest"), 70, 70)
        self._pip(python, ["install", "--no-compile", "-r", REQUIREMENTS]).require(tr("the libraries"))

    def _add_torch(self, python: Path) -> None:
        """Through a folder of our own, as pip's cache need not keep what PyTorch's index serves."""
        wheels = self.home.downloads / f"torch-{self.build}"
        self.tools.begin(tr("Downloading torch ({}), which takes a few minutes").format(self.build), 10, 55)
        for source in self.machine.torch_sources(self.build):
            outcome = self._pip(python, ["download", "--dest", wheels, TORCH, *source])
            if outcome.succeeded:
                break
        outcome.require("torch")
        self.tools.begin(tr("Unpacking torch"), 55, 55)
        self._pip(python, ["install", "--no-compile", "--no-index", "--find-links", wheels, TORCH]).require(
            "torch"
        )

    def _pip(self, python: Path, arguments: list[str | Path], progress: str = "raw") -> Outcome:
        manner = ["--no-input", "--retries", "2", "--progress-bar", progress, "--only-binary", ":all:"]
        cache: list[str | Path] = ["--cache-dir", self.home.downloads / "cache"]
        return self.tools.run([python, "-I", "-X", "utf8", "-m", "pip", *arguments, *manner, *cache])
