"""Recognises the outputs of releases 0.1 and 0.2, which kept no ledger, by their content."""

from __future__ import annotations

import json
import re
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

ASSESSING = frozenset({"train", "probe", "audit", "yield"})  # These wrote a folder, with a report.json.
PARTITIONING = frozenset({"generatepartitionings", "mergezones"})
NOBODY: frozenset[str] = frozenset()
REPORTS = ("scores.gpkg", "report.json", "report.html")
LOCAL_SCORE = ("local_score.tif", "local_score.qml")
MAPS = ("map.tif", "base_map.tif", "split.tif", "model.safetensors")
FOLD_MAPS = ("folds.tif", "heldout_map.tif", "heldout_base_map.tif")
FOLDERS = {
    "audit": (*REPORTS, *LOCAL_SCORE),
    "train": (*REPORTS, *LOCAL_SCORE, *MAPS),
    "probe": (*REPORTS, *LOCAL_SCORE, *MAPS, "changed.tif"),
    "yield": (*REPORTS, "model.safetensors", "predictions.csv"),
}
# The fields that mark a table, and its writers. The first that fits counts.
TABLES = (
    ({"id", "year", "predicted", "base"}, {"yield"}),
    ({"year", "predicted"}, {"predictyield", "yield"}),
    ({"partitioning", "score_name"}, ASSESSING),
    ({"partitioning", "class"}, ASSESSING),
    ({"partitioning", "partition"}, PARTITIONING | ASSESSING),
)
SCORE_LAYERS = ("scores", "hot_spots", "redrawn", "class_scores", "areas", "moved", "predictions")
SAMPLE_DATA = {
    f"synthetic_{name}" for name in ("image", "labels", "map", "zones", "fields", "weather", "yields")
}
SHAPEFILE = (".shp", ".shx", ".dbf", ".prj", ".cpg")
ZONAL_SERIES = re.compile(r"[^,\n]+,date,.*\n.*,\d{4}-\d\d-\d\d,")
DBF_NAME_LENGTH = 10
UTF8_MARK = "\xef\xbb\xbf"
HEAD_BYTES = 2**16
TIFF_COMPRESSION = 259
TIFF_PLANES = 284
TIFF_TILE_OFFSETS = 324
TIFF_FORMAT = 339
TIFF_METADATA = 42112
TIFF_TYPES = {2: "s", 3: "H", 4: "I", 16: "Q"}
DEFLATE = 8
BAND_BY_BAND = 2
FLOAT = 3
FASTEST_DEFLATE = b"\x78\x01"


def earlier_writers(
    path: Path, *, layer: str, columns: Iterable[str], of_folder: str | None, named: bool
) -> frozenset[str]:
    """The commands that could have written the file, or its layer. `of_folder` is the file's `folder_writer`."""
    if of_folder and layer:
        return frozenset({of_folder} if layer in SCORE_LAYERS else ())
    if layer not in ("", path.stem):
        return NOBODY  # The user has brought it into this file.
    writers = _table_writers(columns) if layer else _file_writers(path)
    if of_folder:
        return writers & {of_folder}
    if path.stem in SAMPLE_DATA and ("sampledata" in writers or _is_sample_table(path, columns)):
        return frozenset({"sampledata"})
    return writers if named else writers - ASSESSING - {"sampledata"}


def _is_sample_table(path: Path, columns: Iterable[str]) -> bool:
    if path.suffix == ".csv":
        return _head(path).startswith("zone_id,year,")
    return set(columns) - {"fid", "geom"} in ({"zone_id", "name"}, {"crop"})


def folder_writer(path: Path) -> str | None:
    """The command of the report.json beside the file, if that run wrote a file of this name."""
    report = _report(path.with_name("report.json"))
    names = FOLDERS.get(report.get("command", ""), ())
    if report.get("split") == "folds":
        names += FOLD_MAPS
    return report["command"] if path.name in names else None


def is_another_series(path: Path, successor: Path) -> bool:
    """Nothing marks a zonal series, and users have tables like it. So it must have the new one's columns."""
    if "zonalseries" not in _file_writers(path):
        return False
    return _head(path).splitlines()[0] != _head(successor).splitlines()[0].removeprefix(UTF8_MARK)


def _report(path: Path) -> dict[str, str]:
    try:
        report = json.loads(path.read_text(encoding="utf-8"))
        return {key: str(report.get(key)) for key in ("command", "split")} if "repeat" in report else {}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _file_writers(path: Path) -> frozenset[str]:
    suffix = path.suffix.lower()
    if suffix in (".tif", ".tiff"):
        return _raster_writers(path)
    if suffix == ".json":
        return ASSESSING & {_report(path).get("command")}
    if suffix in SHAPEFILE and path.with_suffix(".dbf").is_file():
        header = _head(path.with_suffix(".dbf"))
        return _table_writers(re.findall(r"([a-z_]+)\0", header), DBF_NAME_LENGTH)
    head = _head(path)
    if suffix == ".csv":
        columns = head.splitlines()[0].split(",")
        return _table_writers(columns) or frozenset({"zonalseries"} if ZONAL_SERIES.match(head) else ())
    if suffix == ".qml":
        return ASSESSING if path.name in LOCAL_SCORE else NOBODY
    is_report = suffix == ".html" and "<title>FairSpace report</title>" in head
    is_model = suffix == ".safetensors" and '{"fairspace":' in head
    return ASSESSING if is_report or is_model else _table_writers(re.findall(r'"(\w+)": ', head))


def _table_writers(columns: Iterable[str], name_length: int | None = None) -> frozenset[str]:
    present = set(columns)
    for fields, writers in TABLES:
        if {field[:name_length] for field in fields} <= present:
            return frozenset(writers)
    return NOBODY


def _head(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES).decode("latin-1")


def _raster_writers(path: Path) -> frozenset[str]:
    """They were tiled band by band at the lowest level of compression, which no tool does by default."""
    try:
        with path.open("rb") as file:
            tags = _tiff_tags(file)
            file.seek(int(tags[TIFF_TILE_OFFSETS]))
            layout = (tags[TIFF_COMPRESSION], tags[TIFF_PLANES], file.read(len(FASTEST_DEFLATE)))
    except (struct.error, KeyError, ValueError, OSError, OverflowError):
        return NOBODY
    if layout != (DEFLATE, BAND_BY_BAND, FASTEST_DEFLATE):
        return NOBODY
    if tags.get(TIFF_FORMAT) != FLOAT:
        return frozenset({"train", "probe", "predict", "sampledata"})
    is_local_score = re.search(r">local (accuracy|RMSE)<", str(tags.get(TIFF_METADATA)))
    return ASSESSING if is_local_score else frozenset({"importproduct"})


def _tiff_tags(file: BinaryIO) -> dict[int, int | bytes]:
    """The first value, or the text, of each tag of a little-endian TIFF or BigTIFF."""

    def read(layout: str) -> tuple:
        return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))

    offset_type, count_type = {b"II*\0": ("I", "H"), b"II+\0": ("Q", "Q")}[file.read(4)]
    width = struct.calcsize(f"<{offset_type}")
    file.seek(width)
    file.seek(read(offset_type)[0])
    tags = {}
    for _ in range(read(count_type)[0]):
        tag, kind, count = read(f"HH{offset_type}")
        following = file.tell() + width
        if kind in TIFF_TYPES:
            code = TIFF_TYPES[kind]
            if count * struct.calcsize(f"<{code}") > width:
                file.seek(read(offset_type)[0])
            tags[tag] = read(f"{min(count, HEAD_BYTES)}s" if code == "s" else code)[0]
        file.seek(following)
    return tags
