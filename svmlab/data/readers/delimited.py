"""CSV, TSV and their kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from svmlab.data.cells import Sheet, counted
from svmlab.data.limits import Content
from svmlab.data.readers.layout import HEAD_ROWS, Rows, find_layout, make_sheet
from svmlab.errors import InputError

# On a tie the earlier wins: commas turn up inside numbers and names, and spaces everywhere.
DELIMITERS = "\t;|, "
HEAD_LETTERS = 2**18  # very wide tables are judged by fewer rows


def read_delimited(path: Path, content: Content) -> Sheet:
    """Every cell is read as text, so that labels keep their spelling and typos can be named."""
    file = str(path)
    delimiter = _delimiter(content)
    if delimiter == " ":
        content = re.sub(rb'("[^"]*")|(?m:^# +|^ +| +(?=\r?$))|( ) *', rb"\1\2", content)
    elif re.match(rb"[^\n]*[,;|] |(?s:.*)[,;|] \"", content[: 2**16]):
        content = bytes(content).replace(f'{delimiter} "'.encode(), f'{delimiter}"'.encode())
    head = _head(content, delimiter)
    layout = find_layout(file, head)
    widths = Counter(len(row) for row in head[layout.start :] if "".join(row).strip())
    if not widths:
        raise InputError(f"{file} has no rows of data.")
    width = widths.most_common(1)[0][0]
    header = layout.header or []
    has_last_column = any("".join(row[width - 1 :]).strip() for row in head[layout.start :])
    if "".join(header[width:]).strip():
        width = len(header)
    elif header and len(header) == width - 1 and has_last_column:
        layout = replace(layout, header=["", *header])  # R gives row names no heading

    columns, rows = _parse(file, content, delimiter, width, layout.start)
    decimal = layout.decimal or ("." if delimiter == "," else None)
    return make_sheet(file, columns, rows, layout, decimal)


def _head(content: Content, delimiter: str) -> Rows:
    lines = io.TextIOWrapper(pa.BufferReader(content), encoding="utf-8-sig", newline="")
    rows, letters = [], 0
    with suppress(csv.Error):  # an overlong cell, as the wrong delimiter makes of a wide row
        for row in islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), HEAD_ROWS):
            rows.append(row)
            letters += len("".join(row))
            if letters > HEAD_LETTERS and len(rows) >= HEAD_ROWS / 5:
                break
    return rows


def _delimiter(content: Content) -> str:
    """The delimiter that splits most of the first rows into one number of cells."""

    def agreement(delimiter: str) -> float:
        widths = Counter(len(row) for row in _head(content, delimiter) if row)
        return max((n / widths.total() for width, n in widths.items() if width > 1), default=0)

    if re.fullmatch(rb"[^\d\s,;][^,;\t\n]*\n(-?\d+(,\d+)?\s+)+[-\d,]*", content[:2000]):
        return ";"  # a single column, perhaps with decimal commas
    scores = {delimiter: agreement(delimiter) for delimiter in DELIMITERS}
    if not re.search(rb"\d", content[: 2**16]):
        scores[" "] = 0  # one column of names, such as New York
    # Title rows may hold commas by chance, so a near tie is a tie.
    enough = max(0.5, 0.8 * max(scores.values()))
    return next((delimiter for delimiter in DELIMITERS if scores[delimiter] >= enough), ",")


def _parse(
    file: str, content: Content, delimiter: str, width: int, start: int
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """The columns from row `start` on, and each row's number."""
    skipped, ragged = [], []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        text = row.text.strip(f"{delimiter} \t\r\n\x1a")
        is_comment = text.startswith(("# ", "```") if row.actual_columns > 1 else ("#", "```"))
        if row.number <= start or not text or is_comment:
            skipped.append(row.number)
            return "skip"
        ragged.append(row)
        return "error"

    def parse(on_ragged: Callable[[pyarrow.csv.InvalidRow], str] | None) -> pa.Table:
        names = [str(j) for j in range(width)]
        return pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                column_names=names,
                use_threads=not on_ragged,  # only one thread can number the rows it rejects
                block_size=min(max(2**21, width * 2**13), 2**26),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=bool(on_ragged),
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    try:
        try:  # the quick way fails at a ragged row, or a quoted line end between two blocks
            table = parse(None)
        except pa.ArrowInvalid:
            table = parse(judge)
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{file} cannot be read as a table: {error}") from None
        raise InputError(
            f"{file}, row {ragged[0].number}, has {counted(ragged[0].actual_columns, 'cell')} "
            f"where the table has {width}. Look there for a stray or missing {delimiter!r} "
            "or quotation mark."
        ) from None

    rows = np.delete(np.arange(1, len(table) + len(skipped) + 1), np.array(skipped, int) - 1)
    if "\n" in str(table.columns[-1][-1]) and bytes(content).count(b'"') % 2:
        raise InputError(f"{file}, row {rows[-1]}, opens a quotation mark that is never closed.")
    above = int(np.sum(rows <= start))
    return table[above:].columns, rows[above:]
