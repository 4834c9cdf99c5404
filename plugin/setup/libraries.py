"""What an environment holds, read from the names of its folders."""

from __future__ import annotations

import re
import sys
from pathlib import Path

from ..resources import ROOT

REQUIREMENTS = ROOT / "fairspace" / "requirements.txt"
RECORD = re.compile(r"(?P<name>[^-]+)-(?P<version>[^-]+).*\.(dist|egg)-info")


def python_in(environment: Path, platform: str = sys.platform) -> Path:
    """The interpreter of a virtual or conda environment."""
    if platform != "win32":
        return environment / "bin" / "python"
    conda = environment / "python.exe"
    return conda if conda.is_file() else environment / "Scripts" / "python.exe"


def folder_of(python: Path) -> Path:
    return python.parents[1] if python.parent.name in ("bin", "Scripts") else python.parent


def installed_versions(python: Path) -> dict[str, str]:
    folder = folder_of(python)
    records = [*folder.glob("lib/python3*/site-packages/*-info"), *folder.glob("Lib/site-packages/*-info")]
    matches = [RECORD.fullmatch(record.name) for record in records]
    return {_normalised(match["name"]): match["version"] for match in matches if match}


def lacking_libraries(python: Path) -> list[str]:
    """The requirements that are absent or too old. None, if the environment takes libraries from elsewhere."""
    installed = installed_versions(python)
    if "torch" not in installed or _sees_other_libraries(folder_of(python)):
        return []
    lacking = []
    for line in REQUIREMENTS.read_text(encoding="utf-8").split():
        name, _, lowest = line.partition(">=")
        version = installed.get(_normalised(name))
        if version is None or _numbers(version) < _numbers(lowest):
            lacking.append(line)
    return lacking


def _sees_other_libraries(folder: Path) -> bool:
    settings = folder / "pyvenv.cfg"
    if settings.is_file():
        return b"include-system-site-packages = true" in settings.read_bytes()
    return not (folder / "conda-meta").is_dir()


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
