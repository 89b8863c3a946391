"""CSV, TSV and their kin."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from svmlab.data.cells import Sheet, counted
from svmlab.data.readers.layout import HEAD_ROWS, Rows, find_layout, make_sheet
from svmlab.errors import InputError

# On a tie the earlier wins: commas turn up inside numbers and names, and spaces everywhere.
DELIMITERS = "\t;|, "


def read_delimited(path: Path, content: bytes) -> Sheet:
    """Every cell is read as text, so that labels keep their spelling and typos can be named."""
    file = str(path)
    delimiter = _delimiter(content)
    if delimiter == " ":
        content = re.sub(rb'("[^"]*")|(?m:^ +| +(?=\r?$))|( ) *', rb"\1\2", content)
    elif (padded := f'{delimiter} "'.encode()) in content:
        content = content.replace(padded, f'{delimiter}"'.encode())
    head = _head(content, delimiter)
    layout = find_layout(file, head)
    widths = Counter(len(row) for row in head[layout.start :] if "".join(row).strip())
    if not widths:
        raise InputError(f"{file} has no rows of data.")
    width = widths.most_common(1)[0][0]
    if layout.header and "".join(layout.header[width:]).strip():
        width = len(layout.header)

    columns, rows = _parse(file, content, delimiter, width, layout.start)
    decimal = layout.decimal or ("." if delimiter == "," else None)
    return make_sheet(file, columns, rows, layout, decimal)


def _head(content: bytes, delimiter: str) -> Rows:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    rows = []
    with suppress(csv.Error):  # an overlong cell, as the wrong delimiter makes of a wide row
        for row in islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), HEAD_ROWS):
            rows.append(row)
    return rows


def _delimiter(content: bytes) -> str:
    """The delimiter that splits most of the first rows into one number of cells."""

    def agreement(delimiter: str) -> float:
        widths = Counter(len(row) for row in _head(content, delimiter) if row)
        return max((n / widths.total() for width, n in widths.items() if width > 1), default=0)

    if re.fullmatch(rb"[^\d\s,;][^,;\t\n]*\n(-?\d+(,\d+)?\s+)+[-\d,]*", content[:2000]):
        return ";"  # a single column, perhaps with decimal commas
    scores = {delimiter: agreement(delimiter) for delimiter in DELIMITERS}
    # Title rows may hold commas by chance, so a near tie is a tie.
    enough = max(0.5, 0.8 * max(scores.values()))
    return next((delimiter for delimiter in DELIMITERS if scores[delimiter] >= enough), ",")


def _parse(
    file: str, content: bytes, delimiter: str, width: int, start: int
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """The columns from row `start` on, and each row's number."""
    skipped, ragged = [], []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        text = row.text.strip(f"{delimiter} \t\r\n\x1a")
        if row.number <= start or not text or text.startswith("#"):
            skipped.append(row.number)
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(j) for j in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            # One thread, because only then does Arrow number the rows it rejects.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=b'"' in content,
                ignore_empty_lines=False,
                invalid_row_handler=judge,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{file} cannot be read as a table: {error}") from None
        raise InputError(
            f"{file}, row {ragged[0].number}, has {counted(ragged[0].actual_columns, 'cell')} "
            f"where the table has {width}. Look there for a stray or missing {delimiter!r} "
            "or quotation mark."
        ) from None

    rows = np.delete(np.arange(1, len(table) + len(skipped) + 1), np.array(skipped, int) - 1)
    if "\n" in table.columns[-1][-1].as_py() and content.count(b'"') % 2:
        raise InputError(f"{file}, row {rows[-1]}, opens a quotation mark that is never closed.")
    above = int(np.sum(rows <= start))
    return table[above:].columns, rows[above:]
