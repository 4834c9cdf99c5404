"""Shapefiles, whose parts may be cut short and whose code page is often wrong or missing."""

from __future__ import annotations

import codecs
import re
import struct
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ...errors import InputError
from ...notes import note
from ..encodings import encoding_of

# Read in this encoding, each byte of a text comes through as one character.
BYTE_FOR_BYTE = "ISO-8859-1"
HEAD_BYTES = 100
WESTERN_PAGES = ("cp1252", "iso8859-1")
OTHER_LATIN_PAGES = ("cp1250", "cp1254", "cp1257", "mac-roman")
# What many programs state, whatever the text is in.
CARELESS_PAGES = ("utf-8", "ascii", *WESTERN_PAGES)
# The DOS code pages that a .dbf file can name in its header, and that no one would guess.
DBF_PAGES = {0x01: "cp437", 0x02: "cp850", 0x26: "cp866", 0x64: "cp852", 0x65: "cp866"}


@dataclass(frozen=True)
class _Part:
    name: str
    head: bytes
    size: int


def check_whole(path: str, layer: str) -> None:
    """GDAL reads a cut file without a word, and gives empty shapes or fields for what is lost."""
    parts = _parts(path, layer)
    for suffix, part in parts.items():
        if part.size < _stated_size(suffix, part.head):
            raise InputError(f"{path} is cut short: {part.name} has only {part.size:,} bytes. Copy it again.")
    if ".shp" in parts and ".shx" not in parts:
        raise InputError(f"{path} lacks its .shx file. Copy all the files of that name together.")


def with_true_text(frame: pd.DataFrame, path: str, layer: str) -> pd.DataFrame:
    """A frame that was read byte for byte, with its names and texts in the encoding that they really have."""
    columns = [name for name in frame if pd.api.types.is_string_dtype(frame[name].dropna())]
    texts = [*frame.columns, *(text for name in columns for text in frame[name].dropna().unique())]
    foreign = {text: text.encode(BYTE_FOR_BYTE) for text in texts if not text.isascii()}
    if not foreign:
        return frame
    encoding = _encoding(list(foreign.values()), _stated_page(_parts(path, layer)), path)
    true = {text: data.decode(encoding, "ignore") for text, data in foreign.items()}
    frame = frame.copy()
    for name in columns:
        frame[name] = frame[name].map(lambda text: true.get(text, text))
    return frame.rename(columns=true)


def _encoding(texts: list[bytes], stated: str | None, path: str) -> str:
    if _is_utf8(texts):
        return "utf-8"
    if stated and stated not in CARELESS_PAGES:
        return stated
    found = encoding_of(b" ".join(texts))
    if stated in WESTERN_PAGES and found in OTHER_LATIN_PAGES:
        return "cp1252"  # A few Latin words are too little to overrule it.
    note(f"Read the text of {path} as {found}. If names look wrong, save the layer as a GeoPackage.")
    return found


def _is_utf8(texts: list[bytes]) -> bool:
    """But for a last character that a field's width has cut in two."""
    decoded = "".join(codecs.utf_8_decode(text, "replace", False)[0] for text in texts)
    return not decoded.isascii() and "\ufffd" not in decoded


def _stated_page(parts: dict[str, _Part]) -> str | None:
    if ".cpg" not in parts:
        return DBF_PAGES.get(parts[".dbf"].head[29]) if ".dbf" in parts else None
    text = parts[".cpg"].head.decode("ascii", "ignore").strip()
    name = re.sub(r"^8859-?", "iso8859-", re.sub(r"^(ANSI|OEM) ", "", text))
    with suppress(LookupError):
        return codecs.lookup(name).name
    return None


def _stated_size(suffix: str, head: bytes) -> int:
    if suffix in (".shp", ".shx"):
        return 2 * struct.unpack(">i", head[24:28])[0] if len(head) == HEAD_BYTES else HEAD_BYTES
    if suffix == ".dbf":
        records, header, record = struct.unpack("<IHH", head[4:12]) if len(head) >= 32 else (0, 32, 0)
        return int(header + records * record)
    return 0


def _parts(path: str, layer: str) -> dict[str, _Part]:
    """The files of one Shapefile by suffix, from its folder or its ZIP."""
    parts = {}
    with _files_beside(Path(path)) as files:
        for file, size in files:
            name = Path(file.name)
            if name.stem == layer and name.suffix.lower() in (".shp", ".shx", ".dbf", ".cpg"):
                with file.open("rb") as content:
                    parts[name.suffix.lower()] = _Part(file.name, content.read(HEAD_BYTES), size)
    return parts


@contextmanager
def _files_beside(path: Path) -> Iterator[list[tuple[Path | zipfile.Path, int]]]:
    with ExitStack() as stack:
        if zipfile.is_zipfile(path):
            archive = stack.enter_context(zipfile.ZipFile(path))
            yield [(zipfile.Path(archive, info.filename), info.file_size) for info in archive.infolist()]
        else:
            files = path.iterdir() if path.is_dir() else path.parent.glob("*.???")
            yield [(file, file.stat().st_size) for file in files if file.is_file()]
