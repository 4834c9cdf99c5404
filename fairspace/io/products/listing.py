"""The files of products, whether given as folders, ZIP archives, metadata files or single bands."""

from __future__ import annotations

import re
import zipfile
from pathlib import Path

from ...errors import InputError

IN_ZIP = re.compile(r"/vsizip/(.+?\.zip)/(.+)", re.IGNORECASE)


def list_files(source: str) -> tuple[list[str], list[str]]:
    """The files that the source stands for, and those around them that may describe them, as GDAL's paths."""
    path = Path(source).absolute()
    if not path.exists():
        raise InputError(f"The product {source} does not exist. Check the path.")
    if path.suffix.lower() == ".zip":
        try:
            with zipfile.ZipFile(path) as archive:
                files = [f"/vsizip/{path.as_posix()}/{name}" for name in archive.namelist()]
        except (OSError, zipfile.BadZipFile) as error:
            raise InputError(
                f"Cannot read {source}: {error}. The download may be cut short; fetch it again."
            ) from error
        return files, files
    if path.is_dir() or path.name.startswith(("MTD_MSIL", "manifest")):
        found = sorted((path if path.is_dir() else path.parent).rglob("*"))
        files = [file.as_posix() for file in found if not file.name.startswith(".")]
        files += [
            inner for file in found if file.suffix.lower() == ".zip" for inner in list_files(str(file))[0]
        ]
        return files, files + _product_root(path)
    return [path.as_posix()], [file.as_posix() for file in path.parent.iterdir()] + _product_root(path)


def _product_root(path: Path) -> list[str]:
    return [
        file.as_posix() for up in path.parents if up.name == "GRANULE" for file in up.parent.glob("MTD_*.xml")
    ]


def read_bytes(path: str) -> bytes:
    if inside := IN_ZIP.fullmatch(path):
        with zipfile.ZipFile(inside[1]) as archive:
            return archive.read(inside[2])
    return Path(path).read_bytes()
