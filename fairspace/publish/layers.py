"""Reads and changes the layers of a GeoPackage, in SQL.

Only `geopackages` imports this file, or runs it as a script. It imports nothing of FairSpace's for that reason.
"""

from __future__ import annotations

import hashlib
import json
import sqlite3
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

STYLES = "layer_styles"
BOOKKEEPING = ("gpkg_", "rtree_", "sqlite_")
# The tables that describe a layer, each with the column that names it.
DESCRIPTIONS = {
    "gpkg_contents": "table_name",
    "gpkg_geometry_columns": "table_name",
    "gpkg_extensions": "table_name",
    "gpkg_ogr_contents": "table_name",
    "gpkg_data_columns": "table_name",
    "gpkg_metadata_reference": "table_name",
    STYLES: "f_table_name",
}
COPIED_DESCRIPTIONS = (
    "gpkg_contents",
    "gpkg_geometry_columns",
    "gpkg_extensions",
    "gpkg_ogr_contents",
    STYLES,
)
SECONDS_FOR_A_WRITER = 10


def columns_by_layer(path: str) -> dict[str, list[str]]:
    """Every table that holds data, be it a layer, a raster or a saved QGIS project."""
    with _opened(path) as database:
        return {name: _columns(database, "main", name) for name in _layers(database, "main")}


def fingerprints(path: str, names: Sequence[str]) -> dict[str, str]:
    """A digest of each layer's rows. Unlike the file's bytes, it stays the same when QGIS opens the file."""
    digests = {}
    with _opened(path) as database:
        for name in names:
            digest = hashlib.sha256()
            for row in database.execute(f"SELECT * FROM {_quoted(name)}"):  # nosec B608
                digest.update(ascii([_without_crs(value) for value in row]).encode())
            digests[name] = digest.hexdigest()[:32]
    return digests


def _without_crs(value: Any) -> Any:
    """A geometry's header holds the number of its CRS, which may change as the layer joins a file."""
    return value[8:] if isinstance(value, bytes) and value.startswith(b"GP") else value


def update(path: str, dropped: Sequence[str], source: str | None) -> None:
    """Drop some layers, and add all those of `source`, in one transaction that other readers may sit through."""
    with _opened(path) as database:
        if source:
            database.execute("ATTACH ? AS new", (source,))
        database.execute("BEGIN IMMEDIATE")
        for name in dropped:
            _drop(database, name)
        for name in _layers(database, "new") if source else ():
            _add(database, name)
        database.execute("COMMIT")


@contextmanager
def _opened(path: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=SECONDS_FOR_A_WRITER, isolation_level=None)) as database:
            yield database
    except sqlite3.Error as error:
        raise OSError(f"{path}: {error}") from error


def _drop(database: sqlite3.Connection, name: str) -> None:
    for table in (*_spatial_indexes(database, "main", name), name):
        database.execute(f"DROP TABLE IF EXISTS main.{_quoted(table)}")
    for table in DESCRIPTIONS.keys() & _tables(database, "main"):
        database.execute(f"DELETE FROM main.{table} WHERE {DESCRIPTIONS[table]} = ?", (name,))  # nosec B608


def _add(database: sqlite3.Connection, name: str) -> None:
    for table in (name, *_spatial_indexes(database, "new", name)):
        _create(database, table)
        _copy_rows(database, table)
    renumbered = _add_crs(database, name)
    _describe(database, name)
    if renumbered is not None:
        _renumber_crs(database, name, renumbered)
    # Last, because these triggers call functions that only GDAL has.
    query = "SELECT sql FROM new.sqlite_master WHERE tbl_name = ? AND type IN ('trigger', 'index') AND sql NOT NULL"
    for (statement,) in database.execute(query, (name,)).fetchall():
        database.execute(statement)


def _describe(database: sqlite3.Connection, name: str) -> None:
    for table in COPIED_DESCRIPTIONS:
        if table not in _tables(database, "new"):
            continue
        is_absent = table not in _tables(database, "main")
        if is_absent:
            _create(database, table)
        if is_absent and table == STYLES:
            _copy_rows(database, "gpkg_contents", where=("table_name", STYLES))
        _copy_rows(database, table, where=(DESCRIPTIONS[table], name), with_key=table != STYLES)


def _add_crs(database: sqlite3.Connection, name: str) -> int | None:
    """A new number for the layer's CRS, if the file gives its number to another. Only custom ones can clash."""
    query = (
        "SELECT srs_name, srs_id, organization, definition FROM new.gpkg_spatial_ref_sys "
        "JOIN new.gpkg_geometry_columns USING (srs_id) WHERE table_name = ?"
    )
    crs = database.execute(query, (name,)).fetchone()
    if crs is None:
        return None
    title, number, organization, definition = crs
    known = dict(database.execute("SELECT srs_id, definition FROM main.gpkg_spatial_ref_sys"))
    if number not in known:
        _insert_crs(database, (title, number, organization, number, definition))
    elif organization.upper() != "EPSG" and known[number] != definition:
        same = [other for other, text in known.items() if text == definition]
        number = same[0] if same else max(known) + 1
        if not same:
            _insert_crs(database, (title, number, "NONE", number, definition))
        return int(number)
    return None


def _insert_crs(database: sqlite3.Connection, values: tuple[Any, ...]) -> None:
    names = ("srs_name", "srs_id", "organization", "organization_coordsys_id", "definition")
    row = dict(zip(names, values))
    if "definition_12_063" in _columns(database, "main", "gpkg_spatial_ref_sys"):
        row["definition_12_063"] = "undefined"
    marks = ", ".join("?" * len(row))
    statement = f"INSERT INTO main.gpkg_spatial_ref_sys ({', '.join(row)}) VALUES ({marks})"  # nosec B608
    database.execute(statement, tuple(row.values()))


def _renumber_crs(database: sqlite3.Connection, name: str, number: int) -> None:
    def renumbered(geometry: bytes | None) -> bytes | None:
        """Bytes 4 to 8 of a geometry repeat the number, in the byte order that its flags give."""
        if geometry is None:
            return None
        return geometry[:4] + struct.pack("<i" if geometry[3] & 1 else ">i", number) + geometry[8:]

    database.create_function("renumbered", 1, renumbered)
    for table in ("gpkg_contents", "gpkg_geometry_columns"):
        database.execute(f"UPDATE main.{table} SET srs_id = ? WHERE table_name = ?", (number, name))  # nosec B608
    for column in map(_quoted, _geometry_columns(database, "main", name)):
        database.execute(f"UPDATE main.{_quoted(name)} SET {column} = renumbered({column})")  # nosec B608


def _create(database: sqlite3.Connection, table: str) -> None:
    (statement,) = database.execute("SELECT sql FROM new.sqlite_master WHERE name = ?", (table,)).fetchone()
    database.execute(statement)


def _copy_rows(
    database: sqlite3.Connection, table: str, where: tuple[str, str] | None = None, with_key: bool = True
) -> None:
    theirs = {column.lower() for column in _columns(database, "main", table)}
    ours = _columns(database, "new", table)[0 if with_key else 1 :]
    shared = ", ".join(_quoted(column) for column in ours if column.lower() in theirs)
    statement = f"INSERT INTO main.{_quoted(table)} ({shared}) SELECT {shared} FROM new.{_quoted(table)}"  # nosec B608
    if where is None:
        database.execute(statement)
    else:
        database.execute(f"{statement} WHERE {where[0]} = ?", where[1:])


def _tables(database: sqlite3.Connection, schema: str) -> list[str]:
    query = f"SELECT name FROM {schema}.sqlite_master WHERE type IN ('table', 'view')"  # nosec B608
    return [name for (name,) in database.execute(query)]


def _layers(database: sqlite3.Connection, schema: str) -> list[str]:
    return [name for name in _tables(database, schema) if name != STYLES and not name.startswith(BOOKKEEPING)]


def _columns(database: sqlite3.Connection, schema: str, table: str) -> list[str]:
    try:
        return [row[1] for row in database.execute(f"PRAGMA {schema}.table_info({_quoted(table)})")]
    except sqlite3.OperationalError:
        return []  # A user's view may call functions that only GDAL has.


def _geometry_columns(database: sqlite3.Connection, schema: str, name: str) -> list[str]:
    if "gpkg_geometry_columns" not in _tables(database, schema):
        return []
    query = f"SELECT column_name FROM {schema}.gpkg_geometry_columns WHERE table_name = ?"  # nosec B608
    return [column for (column,) in database.execute(query, (name,))]


def _spatial_indexes(database: sqlite3.Connection, schema: str, name: str) -> list[str]:
    indexes = {f"rtree_{name}_{column}" for column in _geometry_columns(database, schema, name)}
    return [table for table in _tables(database, schema) if table in indexes]


def _quoted(name: str) -> str:
    """Names cannot be bound as parameters, so every name that is not a constant passes through here."""
    return '"' + name.replace('"', '""') + '"'


if __name__ == "__main__":
    function, *arguments = json.load(sys.stdin)
    json.dump(globals()[function](*arguments), sys.stdout)
