"""The files behind a run's inputs. They are compared by identity, which sees through links and letter case."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

# What GDAL and QGIS put before a file's path: /vsizip/, zip://, file://, NETCDF:" and the like.
PREFIX = re.compile(r'^(?:/vsi\w+/\{?|[a-z+]{3,}://|\w{2,}:(?:\w{2,}:)*"?)+')
# Where the path may end, and a member, a variable or an option begin.
PATH_END = re.compile(r'["|?!:}/\\]|$')
VRT_SOURCE = re.compile(r"<(?:SourceFilename|SourceDataset|SrcDataSource)\b[^>]*>([^<]+)<", re.IGNORECASE)
LAYER_NAME = re.compile(r"\|layername=([^|]+)")
# Files that GDAL reads with a dataset: after its whole name, or in place of its suffix.
ADDED_SUFFIXES = (".aux.xml", ".ovr", ".msk", ".hdr", ".vat.dbf", "-wal")
SWAPPED_SUFFIXES = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg", ".qix"),
    ".tab": (".dat", ".map", ".id"),
    ".csv": (".csvt",),
    ".tif": (".tfw",),
    ".img": (".ige", ".rrd", ".hdr"),
}


@dataclass(frozen=True)
class Use:
    """An input as the user gave it, and the one layer that it reads from a file, if it names one."""

    source: str
    layer: str = ""


class Dependencies:
    """Every existing file that some input reads."""

    def __init__(self, sources: Iterable[str]) -> None:
        self._uses: dict[object, set[Use]] = {}
        for source in sources:
            self._follow(str(source), given=str(source), folder=Path())

    def reader_of(self, path: Path, layer: str = "") -> str | None:
        """An input that depends on the file. With `layer`, inputs that read only its other layers do not count."""
        uses = self._uses.get(_identity(path), set()) if _is_file(path) else set()
        readers = [use.source for use in uses if not layer or use.layer.lower() in ("", layer.lower())]
        return min(readers, default=None)

    def _follow(self, source: str, given: str, folder: Path) -> None:
        layer = LAYER_NAME.search(source)
        use = Use(source=given, layer=layer[1] if layer else "")
        for path in _files_named(source, folder):
            if use in self._uses.get(_identity(path), ()):
                continue  # A VRT may name a source once per band, or name itself.
            for file in (path, *_sidecars(path)):
                self._uses.setdefault(_identity(file), set()).add(use)
            for inner in _vrt_sources(path):
                self._follow(inner, given=given, folder=path.parent)


def _files_named(source: str, folder: Path) -> Iterator[Path]:
    """A relative path in a VRT may start from the VRT's folder or from the working one."""
    for text in {source, PREFIX.sub("", source)}:
        beginnings = {text[: end.start()] for end in PATH_END.finditer(text)}
        places = {base / beginning for beginning in beginnings for base in (folder, Path())}
        yield from filter(_is_file, places)


def _sidecars(path: Path) -> Iterator[Path]:
    added = [Path(f"{path}{suffix}") for suffix in ADDED_SUFFIXES]
    swapped = [path.with_suffix(suffix) for suffix in SWAPPED_SUFFIXES.get(path.suffix.lower(), ())]
    return filter(_is_file, added + swapped)


def _vrt_sources(path: Path) -> set[str]:
    if path.suffix.lower() != ".vrt" or not os.access(path, os.R_OK):
        return set()
    text = path.read_text(encoding="utf-8", errors="replace")
    return {html.unescape(source.strip()) for source in VRT_SOURCE.findall(text)}


def _is_file(path: Path) -> bool:
    # Unlike Path.is_file, this takes any text, however long or odd.
    return os.path.isfile(path)  # noqa: PTH113


def _identity(path: Path) -> object:
    status = path.stat()
    # Some network drives number every file 0.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(path.resolve())
