"""Finding the table among the rows of a CSV file or worksheet: titles, header, gaps, totals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from svmlab.data.cells import NUMBER_BLANKS, Cells, Mark, Sheet, counted, listed, name_key, trimmed
from svmlab.data.numerals import evident_mark, is_date, numeral
from svmlab.data.readers.totals import is_total
from svmlab.errors import InputError

HEAD_ROWS = 100
HEAD_COLUMNS = 50

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    """`start` is the position of the first row of data."""

    header: Sequence[str] | None
    start: int
    decimal: Mark | None
    notes: tuple[str, ...]


def find_layout(file: str, head: Rows) -> Layout:
    """The header is the first row that is about as full as the table, unless it reads as data."""
    filled = [sum(map(bool, map(str.strip, row))) for row in head]
    if not any(filled):
        raise InputError(f"{file} is empty.")
    # Very wide tables are judged by their two ends, where labels and ids are.
    ends = [[*row[:HEAD_COLUMNS], *row[HEAD_COLUMNS:][-HEAD_COLUMNS:]] for row in head]
    rows = [[cell.strip() for cell in row] for row in ends]
    usual = np.median([count for count in filled if count])
    width = np.median([len(row) for row, count in zip(head, filled, strict=True) if count])
    full = [i for i, count in enumerate(filled) if usual / 2 < count <= max(width, usual)]
    first = next((i for i in full if filled[i] >= usual), filled.index(max(filled)))

    def is_header(i: int) -> bool:
        return _is_header(rows[i], rows[i + 1 :])

    # A header may leave names out, and the first rows of data may have blanks.
    while first - 1 in full and not is_header(first):
        first -= 1
    # A title may have as many cells as the header below it.
    for below in (i for i in full[:-1] if i > first):
        is_apart = below > first + 1 or _is_title(rows[first])
        if not (is_apart and is_header(below)):
            break
        first = below
    # Taken for a title, a header with too many names would leave its columns to go by position.
    if first and filled[first - 1] > width and not is_header(first):
        first -= is_header(first - 1) and not _is_title(rows[first - 1])
    has_header = is_header(first)

    notes = [] if has_header else [f"{file} has no header, so its columns go by position."]
    if titles := sum(map(bool, filled[:first])):
        notes.append(f"Skipped {counted(titles, 'row')} above the table in {file}.")
    start = first + has_header
    marked = [cell for row in rows[start:] for cell in row if "." in cell or "," in cell]
    decimal = evident_mark([numeral(cell) for cell in marked[:300]])
    return Layout(head[first] if has_header else None, start, decimal, tuple(notes))


def _is_title(row: Sequence[str]) -> bool:
    """A comment, a heading over groups of columns, or words with a figure, as in "Sales, 2024"."""
    words = [cell for cell in row if cell]
    has_figure = any(map(_is_value, words)) and not all(map(_is_value, words))
    return has_figure or len(set(words)) < len(words) or row[0].startswith("# ")


def _is_header(row: Sequence[str], below: Rows) -> bool:
    if not any(map(any, below)):
        return not any(map(_is_value, row))
    over_numbers, over_text, new_category = [], [], False
    for j, cell in enumerate(row):
        column = [r[j].lower() for r in below if j < len(r) and r[j].lower() not in NUMBER_BLANKS]
        if cell.lower() in NUMBER_BLANKS or not column:
            continue
        if np.mean([_is_value(text) for text in column[:15]]) > 0.5:
            over_numbers.append(_is_value(cell))
        elif len(set(column)) <= len(column) / 2:
            over_text.append(cell.lower() in column)
            new_category |= not over_text[-1]
    if not over_numbers:
        return not (any(over_text) and np.mean(over_text) >= 0.5) and not all(map(_is_value, row))
    if not all(over_numbers) and np.mean(over_numbers) <= 0.5:
        return True
    # Columns may be named by numbers: 0, 1, 2, or wavelengths, or years.
    names = [number.values.get(".", 0) for number in map(numeral, row) if number]
    are_years = all(1900 <= name <= 2100 for name in names)
    enough = 8 if any("." in cell for cell in row) else 2 if are_years else 3
    rises = len(names) >= enough and bool(np.all(np.diff(names) > 0))
    counts = len(names) >= 2 and names == list(range(len(names)))
    has_name = new_category or not all(over_numbers)
    return (rises and counts) or (has_name and (rises or counts))


def _is_value(text: str) -> bool:
    return numeral(text) is not None or is_date(text)


def make_sheet(
    file: str,
    columns: Sequence[pa.ChunkedArray],
    rows: NDArray,
    layout: Layout,
    decimal: Mark | None,
) -> Sheet:
    """Name the columns of text below the header, and leave out empty rows and a row of totals."""
    header = [*(layout.header or []), *[""] * len(columns)]
    is_used = [bool(name.strip()) or _has_text(c) for name, c in zip(header, columns, strict=False)]
    width = len(np.trim_zeros(np.array(is_used), "b"))
    names = unique_names(header[:width])
    cells = [
        Cells(file, name, values, rows, decimal)
        for name, values, used in zip(names, columns, is_used, strict=False)
        if used or not layout.header
    ]
    notes = list(layout.notes)

    is_empty = np.ones(len(rows), bool)
    for column in sorted(cells, key=lambda column: column.values.null_count):
        if is_empty.any():
            suspects = column.values if is_empty.all() else column.values.filter(is_empty)
            is_empty[is_empty] = np.asarray(pc.equal(trimmed(suspects), ""))
    kept = np.flatnonzero(~is_empty)
    if len(kept) and len(cells) == 1:  # here an empty row is a blank cell, which keeps its place
        kept = np.arange(kept[-1] + 1)
    elif len(kept) and len(gaps := np.flatnonzero(is_empty[: kept[-1]])):
        where = listed(list(map(str, rows[gaps])), most=10)
        notes.append(f"Skipped {counted(len(gaps), 'empty row')} in {file}: {where}.")
    if len(kept) > 2 and is_total(cells, kept):
        notes.append(f"Skipped row {rows[kept[-1]]} of {file}, which holds totals.")
        kept = kept[:-1]
    if not len(kept):
        raise InputError(f"{file} has no rows of data.")
    sheet = Sheet(file, cells, layout.header is not None, tuple(notes))
    return sheet if len(kept) == len(rows) else sheet.take(kept)


def unique_names(header: Sequence[str]) -> list[str]:
    names, seen = [], Counter[str]()
    for position, cell in enumerate(header, start=1):
        name = " ".join(cell.split()) or f"column {position}"
        while seen[name_key(name)]:
            seen[name_key(name)] += 1
            name = f"{name} ({seen[name_key(name)]})"
        seen[name_key(name)] = 1
        names.append(name)
    return names


def _has_text(values: pa.Array) -> bool:
    return bool(pc.any(pc.not_equal(trimmed(values), "")).as_py())
