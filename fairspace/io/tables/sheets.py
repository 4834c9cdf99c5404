"""Tables in the workbooks of Excel and LibreOffice."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ...errors import InputError
from ...notes import note
from ..values.numerals import IN_DOUBT, is_numeral
from .cells import RawTable, TextColumn, Texts, decimal_mark_of
from .layout import HEAD_ROWS, Header, find_header

NOTES_SHEET = re.compile(r"notes?|read ?me|about|info\w*|meta ?data|cover|contents|sources?", re.IGNORECASE)


@dataclass(frozen=True)
class _Sheet:
    content: CalamineSheet
    header: Header


def read_sheet(path: str, name: str) -> RawTable:
    """The named sheet or, with no name, the one that holds the table."""
    try:
        with Path(path).open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet = _choose(book, path, name)
        rows = sheet.content.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(
            f"Cannot read the workbook {path}: {error}. If it is cut short, copy it again; otherwise open it, "
            "and save it as .xlsx with no password."
        ) from error
    start = sheet.header.first_data_row
    if _lists_merged_cells(path):
        _fill_merged(rows, sheet.content.merged_cell_ranges or [], start)
    columns = list(zip(*rows[start:]))
    typed_in = [[cell for cell in cells[:HEAD_ROWS] if isinstance(cell, str)] for cells in columns]
    cells = pd.DataFrame(
        {
            column: TextColumn().extend(Texts.of(np.array(_texts(cells), object))).values()
            for column, cells in enumerate(columns)
        },
        index=pd.RangeIndex(start + 1, len(rows) + 1),
    )
    # A 3.850 that the spreadsheet did not take for a number may come from a country of decimal commas.
    has_doubts = any(IN_DOUBT.fullmatch(text.strip()) for texts in typed_in for text in texts)
    mark = decimal_mark_of(sheet.header.names, typed_in, expect_point=not has_doubts)
    return RawTable(sheet.header.names[: len(columns)], cells, mark)


def _choose(book: CalamineWorkbook, path: str, name: str) -> _Sheet:
    if name and name not in book.sheet_names:
        raise InputError(f"{path} has no sheet {name!r}. Its sheets are {', '.join(book.sheet_names)}.")
    visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    # Sheets of notes go last.
    names = [name] if name else sorted(visible, key=lambda title: bool(NOTES_SHEET.fullmatch(title.strip())))
    tables = []
    for title in names:
        content = book.get_sheet_by_name(title, load_merged_cells=_lists_merged_cells(path))
        head = content.to_python(skip_empty_area=False, nrows=HEAD_ROWS)
        header = find_header([[_text(cell).strip() for cell in row] for row in head])
        if header and header.first_data_row < len(head):
            tables.append(_Sheet(content, header))
    if not tables:
        raise InputError(
            f"{path} has no rows of data under a header. Give a table with at least two columns."
        )
    chosen, *others = tables
    for other in others:
        if set(chosen.header.names) - {""} <= set(other.header.names):
            raise InputError(
                f"The sheets {chosen.content.name} and {other.content.name} of {path} have the same columns. "
                f'Put the rows on one sheet, or name one, as "{path}|layername={chosen.content.name}".'
            )
    if others:
        note(f'Read the sheet {chosen.content.name} of {path}. Name another as "{path}|layername=SHEET".')
    return chosen


def _lists_merged_cells(path: str) -> bool:
    return not path.lower().endswith(".ods")


def _fill_merged(rows: list[list[Any]], merged: list[Any], first_data_row: int) -> None:
    """A cell merged down over several rows, such as a county over its years, holds for each of them."""
    for (top, left), (bottom, _) in merged:
        if first_data_row <= top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _texts(cells: tuple[object, ...]) -> list[str]:
    texts = [_text(cell) for cell in cells]
    if not any(isinstance(cell, str) and is_numeral(cell) for cell in cells):
        return texts
    # Beside numbers that were typed as text, a true 3.851 must not be open to reading as 3851.
    return [
        f"{text}0" if isinstance(cell, float) and IN_DOUBT.fullmatch(text) else text
        for cell, text in zip(cells, texts)
    ]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else repr(cell)
    if isinstance(cell, date):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)
