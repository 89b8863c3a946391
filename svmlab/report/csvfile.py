"""CSV files at full precision, in which text stays text when a spreadsheet opens them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

from svmlab.report.record import Record
from svmlab.tables import Cell, Table

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-][\d.,]*(\d[eE][+-]?\d+)?%?")  # or a bare sign


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Labels such as -1 are safe."""
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def csv_text(cell: Cell) -> str:
    """The cell as it stands in a file. `str` gives the shortest digits that restore a float."""
    if isinstance(cell, str):
        return guard(cell)
    return "" if cell is None else str(cell)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        _write_lines(file, chain([header], rows))


def write_table(table: Table, folder: Path) -> None:
    write_csv(folder / f"{table.name}.csv", table.columns, _cells(table))


def tables(record: Record) -> str:
    """One table as its file has it. Several each follow their name, with a blank line between."""
    text = io.StringIO()
    for table in record.tables:
        if len(record.tables) > 1:
            _write_lines(text, [[], [table.name]] if text.tell() else [[table.name]])
        _write_lines(text, [table.columns, *_cells(table)])
    return text.getvalue()


def _cells(table: Table) -> list[list[Cell]]:
    columns = table.columns
    return [[row.get(column) for column in columns] for row in table.rows]


def _write_lines(file: TextIO, rows: Iterable[Sequence[Cell]]) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(csv_text, row) for row in rows)
