"""The files of products, whether given as folders, ZIP archives, metadata files or single bands."""

from __future__ import annotations

import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from defusedxml import DefusedXmlException, ElementTree

from ...errors import InputError

IN_ZIP = re.compile(r"/vsizip/(.+?\.zip)/(.+)", re.IGNORECASE)


@dataclass(frozen=True)
class Listing:
    """As GDAL's paths: the files that a source stands for, and those around them that may describe them."""

    files: list[str]
    beside: list[str]


def list_files(source: str) -> Listing:
    path = Path(source).absolute()
    if not path.exists():
        raise InputError(f"The product {source} does not exist. Check the path.")
    if path.suffix.lower() == ".zip":
        members = _members(path)
        return Listing(files=members, beside=members)
    if not (path.is_dir() or path.name.startswith(("MTD_MSIL", "manifest"))):
        neighbours = [file.as_posix() for file in path.parent.iterdir()]
        return Listing(files=[path.as_posix()], beside=neighbours + _elsewhere_in_product(path))
    folder = path if path.is_dir() else path.parent
    files = []
    for file in sorted(folder.rglob("[!.]*")):
        files += _members(file) if file.suffix.lower() == ".zip" else [file.as_posix()]
    return Listing(files=files, beside=files + _elsewhere_in_product(path))


def read_bytes(path: str) -> bytes:
    try:
        if inside := IN_ZIP.fullmatch(path):
            with zipfile.ZipFile(inside[1]) as archive:
                return archive.read(inside[2])
        return Path(path).read_bytes()
    except (OSError, zipfile.BadZipFile, zlib.error) as error:
        raise _unreadable(path, error) from error


def read_xml(path: str) -> Any:
    try:
        return ElementTree.fromstring(read_bytes(path))
    except (ElementTree.ParseError, DefusedXmlException) as error:
        raise _unreadable(path, error) from error


def _members(path: Path) -> list[str]:
    """Without the hidden twin of every file that macOS adds to an archive."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (OSError, zipfile.BadZipFile) as error:
        raise _unreadable(str(path), error) from error
    return [f"/vsizip/{path.as_posix()}/{name}" for name in names if not Path(name).name.startswith(".")]


def _elsewhere_in_product(path: Path) -> list[str]:
    """The metadata and the cloud masks of the SAFE product that a band's file lies in."""
    files: list[Path] = []
    for folder in path.parents:
        if folder.name == "GRANULE":
            files += folder.parent.glob("MTD_*.xml")
            files += folder.glob("*/QI_DATA/MSK_CL*")
    return [file.as_posix() for file in files]


def _unreadable(path: str, error: Exception) -> InputError:
    return InputError(f"Cannot read {path}: {error}. The download may be cut short; fetch it again.")
