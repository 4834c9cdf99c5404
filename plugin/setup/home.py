"""The folder that holds the engine, and its downloads until it works."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ...fairspace.errors import EngineError
from ...fairspace.publish.locks import locked
from ..resources import tr
from .libraries import folder_of, python_in

# Two, so that a working engine survives a failed set-up.
NAMES = ("engine-a", "engine-b")
WORKS = "fairspace-works"
OURS = "fairspace-made"
WINDOWS_PATH_LIMIT = 259
LONGEST_PATH_IN_ENGINE = len("/engine-a/Lib/site-packages/") + 171  # One of torch's licences.
# The download, and the same unpacked.
GIGABYTES_FOR_CPU = 2
GIGABYTES_FOR_CUDA = 10


def default_folder(profile: Path, platform: str = sys.platform) -> Path:
    """On Windows the profile's path is too long, and it roams. On macOS it has a space, which conda does not allow for."""
    if platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home(), "FairSpace")
    return Path.home() / ".fairspace" if platform == "darwin" else profile / "fairspace"


@dataclass(frozen=True)
class Home:
    """The user may have chosen `folder`, so nothing in it is removed unless it is marked as ours."""

    folder: Path

    @classmethod
    def of(cls, python: Path | None, otherwise: Path) -> Home:
        """The home of an engine that a set-up has made, wherever the user had it put."""
        is_housed = python is not None and (folder_of(python) / OURS).is_file()
        return cls(folder_of(python).parent if python and is_housed else otherwise)

    @property
    def downloads(self) -> Path:
        return self.folder / "fairspace-downloads"

    @contextmanager
    def occupied(self) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                self.downloads.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                text = tr("Cannot write to {}: {}. Choose another folder for the engine.")
                raise EngineError(text.format(self.folder, error.strerror)) from error
            try:
                stack.enter_context(locked(self.folder / "fairspace-setup.lock"))
            except (BlockingIOError, PermissionError) as error:
                text = tr("Another set-up is under way in {}. Wait for it to end.")
                raise EngineError(text.format(self.folder)) from error
            yield

    def working_engines(self) -> list[Path]:
        return [python_in(self.folder / name) for name in NAMES if (self.folder / name / WORKS).is_file()]

    def is_a_move_from(self, python: Path) -> bool:
        return Home.of(python, otherwise=self.folder) != self

    def refuse_if_unfit(self, has_cuda: bool) -> None:
        if sys.platform == "win32" and is_too_deep(self.folder) and not _allows_long_paths():
            text = tr(
                "The path {} is too long for torch's files on Windows. Choose a shorter folder, such as C:\\fs."
            )
            raise EngineError(text.format(self.folder))
        needed = GIGABYTES_FOR_CUDA if has_cuda else GIGABYTES_FOR_CPU
        fetched = sum(path.stat().st_size for path in self.downloads.rglob("*.whl"))
        free = shutil.disk_usage(self.folder).free
        if free + fetched < needed * 10**9:
            text = tr(
                "The set-up needs {} GB, and the disk of {} has {:.1f}. Make room, or choose another folder."
            )
            raise EngineError(text.format(needed, self.folder, free / 10**9))

    def spare_folder(self) -> Path:
        """An empty folder for a new engine."""
        for folder in sorted(
            (self.folder / name for name in NAMES), key=lambda path: (path / WORKS).exists()
        ):
            remove_engine(folder)
            with suppress(FileExistsError):
                folder.mkdir()
                (folder / OURS).touch()
                return folder
        text = tr("{} holds folders named {} that cannot be replaced. Choose another folder for the engine.")
        raise EngineError(text.format(self.folder, ", ".join(NAMES)))

    def keep_only(self, python: Path) -> None:
        folder = folder_of(python)
        # An earlier release's engine lies elsewhere. Those here may then be other profiles'.
        if folder.parent == self.folder:
            (folder / WORKS).touch()
            for other in {self.folder / name for name in NAMES} - {folder}:
                remove_engine(other)
        shutil.rmtree(self.downloads, ignore_errors=True)


def is_too_deep(folder: Path) -> bool:
    return len(str(folder)) + LONGEST_PATH_IN_ENGINE > WINDOWS_PATH_LIMIT


def is_ours(folder: Path) -> bool:
    """Releases up to 0.2 made their engines in the profile, under fairspace/engine-*, with no mark."""
    is_earlier = folder.match("profiles/*/fairspace/engine-*")
    return (folder / OURS).is_file() or is_earlier


def remove_engine(folder: Path) -> None:
    if is_ours(folder):
        shutil.rmtree(folder, ignore_errors=True)
        if folder.is_dir():
            (folder / OURS).touch()  # Windows keeps files that are in use, so a later set-up tries again.


def _allows_long_paths() -> bool:
    if sys.platform != "win32":
        return True
    import winreg

    with (
        suppress(OSError),
        winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem") as key,
    ):
        return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
    return False
