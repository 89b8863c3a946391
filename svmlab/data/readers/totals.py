"""Recognising a spreadsheet's last row of totals, by its name or by its sums."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from svmlab.data.cells import Cells, trimmed
from svmlab.data.numerals import numeral, parse_numbers
from svmlab.errors import InputError

_NAMES = ("total", "totals", "sum", "grand total", "subtotal")
_COLUMNS_TRIED = 12
_FEWEST_ROWS = 8


def is_total(columns: Sequence[Cells], rows: NDArray) -> bool:
    """Whether the last of `rows` is a total of the others."""
    if _is_called_total(columns, rows[-1]):
        return True
    numbers = [cells for cells in columns[:_COLUMNS_TRIED] if numeral(cells.text(rows[-1]))]
    sums = sum(_is_sum(cells, rows) for cells in numbers) if len(rows) > _FEWEST_ROWS else 0
    return sums >= max(1, len(numbers) / 2)


def _is_called_total(columns: Sequence[Cells], last: int) -> bool:
    """Whether the row begins with a word such as "Total" that no other row has there."""
    for cells in columns:
        if text := cells.text(last):
            is_word = text.lower().rstrip(":") in _NAMES
            return is_word and pc.sum(pc.equal(trimmed(cells.values), text)).as_py() == 1
    return False


def _is_sum(cells: Cells, rows: NDArray) -> bool:
    # A sum dwarfs its terms. Looking at a few first spares reading the whole column twice.
    spaced = rows[np.linspace(0, len(rows) - 1, min(30, len(rows))).astype(int)]
    for chosen in (spaced, rows):
        try:
            values = np.nan_to_num(parse_numbers(cells.take(chosen)).values)
        except InputError:
            return False
        if abs(values[-1]) <= 1.5 * np.abs(values[:-1]).max():
            return False
    return bool(np.isclose(values[-1], values[:-1].sum(), rtol=1e-3, atol=0))
