"""CSV files at full precision, in which text stays text when a spreadsheet opens them."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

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
        # Python 3.11 quotes a carriage return only if the line terminator holds one, so the
        # writer keeps its "\r\n" and each line's end is changed afterwards.
        writer = csv.writer(SimpleNamespace(write=lambda line: file.write(f"{line[:-2]}\n")))
        writer.writerows(map(csv_text, row) for row in chain([header], rows))


def write_table(table: Table, folder: Path) -> None:
    columns = table.columns
    rows = ([row.get(column) for column in columns] for row in table.rows)
    write_csv(folder / f"{table.name}.csv", columns, rows)
