"""KML, whose folders GDAL gives as layers, and whose attributes are often a table in the description."""

from __future__ import annotations

import html
import re

import pandas as pd

FOLDER_FIELD = "folder"
# What GDAL adds to every placemark.
DISPLAY_FIELDS = ("tessellate", "extrude", "visibility", "altitudeMode", "drawOrder", "icon", "snippet")
ATTRIBUTE = re.compile(r"<tr[^>]*>\s*<t[dh][^>]*>([^<]+)</t[dh]>\s*<td[^>]*>([^<]*)</td>", re.IGNORECASE)


def join_folders(folders: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Every placemark, with the name of its folder as a field."""
    frames = [
        frame if FOLDER_FIELD in frame else frame.assign(**{FOLDER_FIELD: name})
        for name, frame in folders.items()
    ]
    frame = pd.concat(frames, ignore_index=True)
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
