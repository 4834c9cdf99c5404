"""Class codes, names and colours from a table, whatever its headings."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..legend import WHOLE_NUMBER, Legend, name_key
from .tables import column_named
from .values import is_blank
from .vectors import field_listing, read_attributes

# Headings in order of trust. They settle which column is meant where the cells of several would do.
CODE_HEADINGS = ("code", "value", "class_code", "class_value", "pixel_value", "gridcode", "class_id", "class")
NAME_HEADINGS = ("name", "class", "class_name", "class_names", "label", "category", "land_cover", "crop")
COLOUR_HEADINGS = ("colour", "color", "hex", "rgb")
# Columns of whole numbers that tables carry beside the codes.
NOT_CODES = re.compile(
    r"(object|f|o|row_?)id_?|row|index|(pixel_?)?count|histogram|area|acres|r(ed)?|g(reen)?|b(lue)?|a(lpha)?|opacity",
    re.IGNORECASE,
)
HEX_COLOUR = re.compile(r"#?([0-9a-f]{6})|#([0-9a-f]{6})[0-9a-f]{2}", re.IGNORECASE)
RGB_COLOUR = re.compile(r"(?:rgba?)?\(?(\d+)[ ,;]+(\d+)[ ,;]+(\d+)(?:[ ,;]+[\d.]+)?\)?", re.IGNORECASE)


class LegendTable:
    """The user's --legend: any two of codes, names and colours."""

    def __init__(self, path: str) -> None:
        self.path = path
        cells = _text_cells(_with_first_row(read_attributes(path)))
        colour_column = _colour_column(cells)
        others = cells.drop(columns=colour_column or [])
        self.code_column = self._choose(_code_columns(others), CODE_HEADINGS, "codes", "code")
        self.name_column = self._choose(_name_columns(others), NAME_HEADINGS, "names", "name")
        self._colours = self._written(cells[colour_column]) if colour_column else channel_colours(cells)
        self._cells = cells
        if sum([bool(self.code_column), bool(self.name_column), bool(self._colours)]) < 2:
            raise InputError(
                f"The legend {path} has the columns {field_listing(cells)}. It needs two of code (whole numbers), "
                "name and colour (#1b7837)."
            )

    def describe(self) -> str:
        columns = {"codes": self.code_column, "names": self.name_column}
        found = [f"{role} from the column {column}" for role, column in columns.items() if column]
        return f"The legend {self.path} gives {' and '.join(found)}."

    def by_code(self) -> Legend:
        """Empty if the table has no codes."""
        if not self.code_column:
            return Legend()
        code_of_row = {row: _whole(cell) for row, cell in self._cells[self.code_column].dropna().items()}
        names: dict[int, str] = {}
        for row, name in self._names().items():
            code = code_of_row.get(row)
            if code is not None and name_key(names.setdefault(code, name)) != name_key(name):
                raise InputError(
                    f"The legend {self.path} gives the code {code} two names, {names[code]!r} and {name!r}. Keep one."
                )
        colours = {code: self._colours[row] for row, code in code_of_row.items() if row in self._colours}
        return Legend(tuple(sorted(set(code_of_row.values()))), names, colours)

    def for_classes(self, legend: Legend) -> Legend:
        """What the table says of a legend's classes, by code or, if it has none, by name."""
        if self.code_column:
            return self.by_code()
        row_of_code = {code: row for row, name in self._names().items() for code in legend.named(name)}
        colours = {code: self._colours[row] for code, row in row_of_code.items() if row in self._colours}
        return Legend(tuple(sorted(row_of_code)), {}, colours)

    def _names(self) -> dict[Any, str]:
        return self._cells[self.name_column].dropna().to_dict() if self.name_column else {}

    def _choose(self, fitting: pd.DataFrame, headings: tuple[str, ...], role: str, usual: str) -> str | None:
        if named := column_named(fitting, *headings):
            return named
        distinct = fitting.T.drop_duplicates().index
        if len(distinct) > 1:
            raise InputError(
                f"In the legend {self.path}, the {role} could be in any of the columns {field_listing(fitting)}. "
                f"Head the right one {usual!r}."
            )
        return next(iter(distinct), None)

    def _written(self, cells: pd.Series) -> dict[Any, str]:
        colours = {row: _colour(cell) for row, cell in cells.dropna().items()}
        for row, colour in colours.items():
            if not colour:
                raise InputError(
                    f"The legend {self.path} holds the colour {cells[row]!r}. Write colours as #1b7837."
                )
        return colours


def with_legend_table(legend: Legend, path: str | None) -> Legend:
    """The legend with a table's names and colours."""
    return legend.overlaid(LegendTable(path).for_classes(legend)) if path else legend


def channel_colours(table: pd.DataFrame) -> dict[Any, str]:
    """Each row's colour from columns of red, green and blue, which run to 255 or to 1."""
    columns = [column_named(table, channel, channel[0]) for channel in ("red", "green", "blue")]
    if not all(columns):
        return {}
    rgb = table[columns].apply(pd.to_numeric, errors="coerce").astype(float).dropna()
    scale = 255 if rgb.to_numpy().max(initial=0) <= 1 else 1
    return dict(zip(rgb.index, map(hex_colour, rgb.to_numpy() * scale)))


def hex_colour(channels: np.ndarray | tuple[int, ...]) -> str:
    return "#" + bytes(np.clip(np.rint(channels[:3]), 0, 255).astype(np.uint8)).hex()


def _colour(cell: str) -> str:
    """Empty if the cell is no colour."""
    if written := HEX_COLOUR.fullmatch(cell):
        return "#" + (written[1] or written[2]).lower()
    channels = RGB_COLOUR.fullmatch(cell)
    return hex_colour(tuple(map(int, channels.groups()))) if channels else ""


def _whole(cell: str) -> int:
    return int(float(cell.replace(",", ".")))


def _text_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Trimmed text, with NaN for blanks, and without the columns that hold nothing."""
    text = {name: table[name].astype(str).str.strip().mask(is_blank(table[name])) for name in table.columns}
    return pd.DataFrame(text).dropna(axis=1, how="all")


def _with_first_row(table: pd.DataFrame) -> pd.DataFrame:
    """A legend typed with no headings has lost its first class to them."""
    if not any(WHOLE_NUMBER.fullmatch(str(heading)) for heading in table.columns):
        return table
    headings = [str(place) for place in range(1, len(table.columns) + 1)]
    return pd.DataFrame([list(table.columns), *table.to_numpy().tolist()], columns=headings)


def _colour_column(cells: pd.DataFrame) -> str | None:
    if named := column_named(cells, *COLOUR_HEADINGS):
        return named
    for name in cells.columns:
        given = cells[name].dropna()
        if all(map(_colour, given)) and not given.str.fullmatch(WHOLE_NUMBER).all():
            return str(name)
    return None


def _code_columns(cells: pd.DataFrame) -> pd.DataFrame:
    whole = [name for name in cells.columns if cells[name].dropna().str.fullmatch(WHOLE_NUMBER).all()]
    return cells[[name for name in whole if not NOT_CODES.fullmatch(name)]]


def _name_columns(cells: pd.DataFrame) -> pd.DataFrame:
    return cells[[name for name in cells.columns if cells[name].dropna().str.contains(r"[^\W\d_]").any()]]
