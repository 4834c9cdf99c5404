"""Reads the right layer of a vector file, and all of it."""

from __future__ import annotations

import re
import warnings
import zipfile
from functools import partial
from pathlib import Path, PurePosixPath

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from shapely.errors import GEOSException

from ...errors import InputError
from ...notes import note
from .kml import all_folders, as_placemarks
from .shapefiles import BYTE_FOR_BYTE, check_whole, with_true_text

GDAL_ERRORS = (DataSourceError, DataLayerError, GEOSException)
HARMLESS = re.compile("Measured .M. geometry|Several features with id|winding order|Non closed ring")
DAMAGE = re.compile("pars(e|ing)|unexpected end|truncat|corrupt|malformed", re.IGNORECASE)


def read_file(source: str, need_geometry: bool) -> pd.DataFrame:
    """The layer that `source` names, or the file's only one. It is a GeoDataFrame if it has geometry."""
    path, _, layer = source.partition("|layername=")
    if "|" in path + layer:
        raise InputError(
            f"{source} holds a filter or an option that only QGIS understands. Save the features as a new layer, "
            'or name a layer as "file.gpkg|layername=counties".'
        )
    if not Path(path).exists() and not path.startswith("/vsi"):
        raise InputError(f"Cannot open the layer {source}: there is no such file. Check the path.")
    try:
        with warnings.catch_warnings(record=True) as complaints:
            warnings.simplefilter("always", RuntimeWarning)
            frame = _read(path, layer, need_geometry)
    except UnicodeError as error:
        raise InputError(f"The text in {source} is not UTF-8. Save the layer again from QGIS.") from error
    except (*GDAL_ERRORS, OSError, ValueError, zipfile.BadZipFile) as error:
        raise _damaged(source, error) from error
    for complaint in (str(one.message) for one in complaints if issubclass(one.category, RuntimeWarning)):
        if DAMAGE.search(complaint) and "Value '" not in complaint:
            raise _damaged(source, complaint)
        if not HARMLESS.search(complaint):
            note(f"{source}: {complaint}")
    return frame


def gdal_path(path: str) -> str:
    """A ZIP often holds its Shapefile in a folder, where GDAL does not look."""
    if path.lower().endswith(".zip") and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            shapefiles = [
                name for name in archive.namelist() if re.search(r"(^|/)[^./][^/]*\.(?i:shp)$", name)
            ]
        folders = {str(PurePosixPath(name).parent) for name in shapefiles}
        if len(folders) == 1 and folders != {"."}:
            return f"/vsizip/{Path(path).as_posix()}/{folders.pop()}"
    return path


def _damaged(source: str, cause: object) -> InputError:
    said = str(cause).partition("; It might help")[0].rpartition(" failed: ")[2].rstrip(". ")
    if "not recognized as being in a supported" in said:
        return InputError(
            f"{source} is no vector layer or table, or it is damaged. Give one, such as a GeoPackage."
        )
    return InputError(
        f"Cannot read the layer {source}: {said}. If the file is cut short or damaged, copy or export it again."
    )


def _read(path: str, layer: str, need_geometry: bool) -> pd.DataFrame:
    if path.lower().endswith((".shp", ".dbf")):
        check_whole(path, Path(path).stem)
    opened = gdal_path(path)
    kinds = dict(pyogrio.list_layers(opened))
    if layer and layer.casefold() not in map(str.casefold, kinds):
        raise InputError(f"{path} has no layer {layer!r}. Its layers are {', '.join(kinds) or 'none'}.")
    if path.lower().endswith((".kml", ".kmz")) and kinds:
        folders = all_folders(path, [layer] if layer else kinds)
        # With no filter, GDAL counts none of the united placemarks.
        return as_placemarks(_read_layer(folders.encode(), where="1=1"))

    layer = layer or _only_layer(path, opened, kinds, need_geometry)
    info = pyogrio.read_info(opened, layer=layer)
    if info["driver"] in ("CSV", "XLSX", "ODS"):
        # GDAL would read it, but with no care for titles, decimal commas and thousands.
        raise InputError(f"{path} holds a table. Unpack it, and give the .csv or .xlsx file itself.")
    if info["driver"] == "ESRI Shapefile":
        check_whole(path, info["layer_name"])
        frame = _read_layer(opened, layer=layer, encoding=BYTE_FOR_BYTE)
        return with_true_text(frame, path, info["layer_name"])
    if info["driver"] == "GeoJSONSeq":
        _check_last_line(path)
    frame = _read_layer(opened, layer=layer)
    if len(frame) < info["features"]:
        raise _damaged(path, f"it holds only {len(frame):,} of its {info['features']:,} features")
    return frame


def _check_last_line(path: str) -> None:
    """Of a file with a feature on each line, GDAL drops a broken one without a word."""
    last = Path(path).read_bytes().rstrip().rpartition(b"\n")[2]
    if last.count(b"{") != last.count(b"}"):
        raise _damaged(path, "it ends in the middle of a feature")


def _read_layer(path: str | bytes, **options: str) -> gpd.GeoDataFrame:
    read = partial(pyogrio.read_dataframe, path, force_2d=True, on_invalid="fix", **options)
    try:
        frame = read()
    except UnicodeError:
        raise
    except ValueError:
        # A date in GeoJSON that no calendar has matters only if its field is used, and is then refused by name.
        frame = read(DATE_AS_STRING="YES")
    for name in frame.columns[frame.dtypes == "object"]:
        frame[name] = frame[name].map(_as_plain_value)
    return frame


def _as_plain_value(value: object) -> object:
    """GeoJSON's lists and objects become text, which can be compared and written."""
    return str(value) if isinstance(value, (list, dict, np.ndarray)) else value


def _only_layer(path: str, opened: str, kinds: dict[str, str | None], need_geometry: bool) -> str:
    names = [name for name in kinds if name != "layer_styles"]
    if need_geometry and any(kinds.values()):
        names = [name for name in names if kinds[name]]
    if len(names) > 1:
        # A GPX file always has five layers, most of them empty.
        counts = {name: pyogrio.read_info(opened, layer=name, force_feature_count=True) for name in names}
        names = [name for name in names if counts[name]["features"]] or names[:1]
    if not names:
        raise InputError(f"{path} holds no layer. Give a layer of polygons or points.")
    if len(names) > 1:
        raise InputError(
            f'{path} holds the layers {", ".join(names)}. Name one, as "{path}|layername={names[0]}".'
        )
    return names[0]
