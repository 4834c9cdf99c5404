"""Finds where a table's rows lie: in columns of coordinates, or in one of GeoJSON or WKT."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ...errors import InputError
from ...notes import note
from ..tables import column_named
from ..tables.columns import plain_name
from ..values import is_blank, numbers
from ..values.cells import bad_cell, is_blank_text
from ..values.numerals import IN_DOUBT

DEGREE_COLUMNS = (
    ("longitude", "latitude"),
    ("lon", "lat"),
    ("long", "lat"),
    ("lng", "lat"),
    ("longitud", "latitud"),
    ("decimalLongitude", "decimalLatitude"),
    ("lon_dd", "lat_dd"),
    ("long_dd", "lat_dd"),
)
PLANE_COLUMNS = (("x", "y"), ("easting", "northing"), ("point_x", "point_y"), ("xcoord", "ycoord"))
SHAPE_COLUMNS = (".geo", "wkt", "wkt_geom", "geometry", "geom", "the_geom", "shape")
SHAPE = re.compile(r"\s*(\{|(SRID=\d+;)?(MULTI|POINT|POLYGON|LINESTRING|GEOMETRYCOLLECTION))", re.IGNORECASE)
# Earth Engine names the CRS of a projected shape inside its GeoJSON, and PostGIS before its WKT.
STATED_CRS = re.compile(r'(?:"name"\s*:\s*"[^"]*EPSG:+|SRID=)(\d+)')
HEMISPHERE_OR_UNIT = re.compile("[°º:NSEWnsew]")
FIGURE = re.compile(r"\d+(?:[.,]\d+)?")
# O is left out, being west in French and Spanish and east in German.
SEXAGESIMAL = re.compile(
    rf"[-+NSEW]?\s*(?:{FIGURE.pattern}(?:[\s°º:'\"\u2019\u201d\u2032\u2033]+|\b|(?=[NSEW]))){{1,3}}[NSEW]?"
)
NO_COORDINATE = (-999, -9999, -99999)


@dataclass(frozen=True)
class Places:
    """A shape for each row, empty where it has none."""

    shapes: np.ndarray
    columns: tuple[str, ...]  # Where they were found.
    crs: str | None = None  # If the table states one.
    in_degrees: bool = False  # If its columns' names or format promise longitudes and latitudes.


def find_places(table: pd.DataFrame, source: str, prefer_plane: bool) -> Places | None:
    """Outlines go before coordinates, which beside them are only their middles."""
    outlines = _shape_column(table, source)
    if outlines and (shapely.get_dimensions(outlines.shapes) > 0).any():
        return outlines
    degrees = _pair(table, DEGREE_COLUMNS)
    plane = _pair(table, PLANE_COLUMNS)
    if plane and (prefer_plane or not (degrees or outlines)):
        x = numbers(table[plane[0]], source)
        y = numbers(table[plane[1]], source)
        return Places(_points(x, y), plane)
    if degrees:
        x = _degrees(table[degrees[0]], source)
        y = _degrees(table[degrees[1]], source)
        return Places(_points(x, y), degrees, in_degrees=True)
    return outlines


def names_coordinate(name: str) -> bool:
    return any(plain_name(name) in map(plain_name, pair) for pair in (*DEGREE_COLUMNS, *PLANE_COLUMNS))


def _pair(table: pd.DataFrame, pairs: tuple[tuple[str, str], ...]) -> tuple[str, str] | None:
    for x_name, y_name in pairs:
        x = column_named(table, x_name)
        y = column_named(table, y_name)
        if x and y and not all(map(is_blank_text, map(str, table[x]))):
            return x, y
    return None


def _points(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    missing = np.isnan(x) | np.isnan(y) | (np.isin(x, NO_COORDINATE) & np.isin(y, NO_COORDINATE))
    # A receiver with no fix records 0, 0.
    at_origin = (x == 0) & (y == 0)
    others = np.hypot(x, y)[~missing & ~at_origin]
    if at_origin.any() and len(others) and others.min() > 1 + np.ptp(others) / 100:
        note(f"{at_origin.sum():,} row(s) have the coordinates 0, 0, which is taken as no place.")
        missing |= at_origin
    return np.where(missing, shapely.Point(), shapely.points(np.nan_to_num(x), np.nan_to_num(y)))


def _degrees(cells: pd.Series, source: str) -> np.ndarray:
    """Decimal degrees, or degrees, minutes and seconds with a sign or a hemisphere."""
    if pd.api.types.is_numeric_dtype(cells):
        return numbers(cells, source)
    lines = "\n".join(str(cell).replace("\n", " ") for cell in cells.astype(object).fillna("").tolist())
    # No longitude is in the thousands.
    lines = IN_DOUBT.sub(r"\g<0>0", lines)
    texts = lines.split("\n")
    if HEMISPHERE_OR_UNIT.search(lines):
        texts = [_as_decimal(text) for text in texts]
    return numbers(pd.Series(texts, cells.index, dtype=object, name=cells.name), source)


def _as_decimal(cell: str) -> str:
    text = cell.upper()
    if not (HEMISPHERE_OR_UNIT.search(text) and SEXAGESIMAL.fullmatch(text)):
        return cell
    figures = [float(figure.replace(",", ".")) for figure in FIGURE.findall(text)]
    if max(figures[1:], default=0) >= 60:
        return cell
    size = sum(figure / 60**place for place, figure in enumerate(figures))
    return f"{-size if set(text) & set('-SW') else size:.9f}"


def _shape_column(table: pd.DataFrame, source: str) -> Places | None:
    for name in filter(None, (column_named(table, spelling) for spelling in SHAPE_COLUMNS)):
        cells = table[name][~is_blank(table[name])].astype(str)
        if len(cells) and SHAPE.match(cells.iloc[0]):
            places = _parse_shapes(cells, table.index, source)
            # Earth Engine writes an empty shape where it was told to drop the geometry.
            if not shapely.is_empty(places.shapes).all():
                return places
    return None


def _parse_shapes(cells: pd.Series, rows: pd.Index, source: str) -> Places:
    texts = cells.tolist()
    is_geojson = texts[0].lstrip().startswith("{")
    if is_geojson:
        parsed = shapely.from_geojson(texts, on_invalid="ignore")
    else:
        parsed = shapely.from_wkt([text.rpartition(";")[2] for text in texts], on_invalid="fix")
    if (unread := shapely.is_missing(parsed)).any():
        problem = "is not a whole shape; if a spreadsheet has cut it short, export the table again"
        raise bad_cell(cells, int(unread.argmax()), source, problem)
    stated = {found[1] if (found := STATED_CRS.search(text)) else "" for text in texts}
    if len(stated) > 1:
        raise InputError(
            f"The shapes in the column {cells.name} of {source} differ in CRS. Export them in one."
        )
    code = stated.pop()
    shapes = np.full(len(rows), shapely.Point(), object)
    shapes[rows.get_indexer(cells.index)] = shapely.force_2d(parsed)
    return Places(shapes, (str(cells.name),), crs=f"EPSG:{code}" if code else None, in_degrees=is_geojson)
