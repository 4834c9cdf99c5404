"""KML, whose folders GDAL gives as layers, and whose attributes are often a table in the description."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

FOLDER_FIELD = "folder"
SOURCE_FIELD = "fairspace_folder"
# What GDAL adds to every placemark.
DISPLAY_FIELDS = ("tessellate", "extrude", "visibility", "altitudeMode", "drawOrder", "icon", "snippet")
ATTRIBUTE = re.compile(r"<tr[^>]*>\s*<t[dh][^>]*>([^<]+)</t[dh]>\s*<td[^>]*>([^<]*)</td>", re.IGNORECASE)


def all_folders(path: str, folders: Iterable[str]) -> str:
    """A source whose one layer unites the folders, so that GDAL parses the file once and not for each."""
    file = html.escape(str(Path(path).absolute()))
    layers = "".join(
        f'<OGRVRTLayer name="{html.escape(name)}"><SrcDataSource shared="1">{file}</SrcDataSource></OGRVRTLayer>'
        for name in folders
    )
    return (
        f'<OGRVRTDataSource><OGRVRTUnionLayer name="all">{layers}'
        f"<SourceLayerFieldName>{SOURCE_FIELD}</SourceLayerFieldName></OGRVRTUnionLayer></OGRVRTDataSource>"
    )


def as_placemarks(frame: pd.DataFrame) -> pd.DataFrame:
    """The united folders, with the fields that a user would know. One of theirs named folder is kept."""
    folder = frame.pop(SOURCE_FIELD)
    if FOLDER_FIELD not in frame:
        frame[FOLDER_FIELD] = folder
    if "icon" in frame:
        frame = frame[frame["icon"].isna()].reset_index(
            drop=True
        )  # The others are images laid on the ground.
    frame = frame.drop(columns=list(DISPLAY_FIELDS), errors="ignore")
    unused = [name for name in frame if name != "geometry" and frame[name].isna().all()]
    return _with_described_fields(frame.drop(columns=unused))


def _with_described_fields(frame: pd.DataFrame) -> pd.DataFrame:
    """ArcGIS writes a feature's attributes as an HTML table."""
    for column in {"description", "Description"} & set(frame.columns):
        rows = [
            {
                html.unescape(name).strip(): html.unescape(text).strip()
                for name, text in ATTRIBUTE.findall(page)
            }
            for page in frame[column].fillna("").astype(str)
        ]
        described = pd.DataFrame(rows, index=frame.index)
        taken = {name.casefold() for name in frame.columns}
        frame = frame.join(described[[name for name in described if name.casefold() not in taken]])
    return frame
