"""What a reader returns: named columns of cells, or a matrix of numbers."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from svmlab.data.dataset import Features
from svmlab.data.options import ReadOptions
from svmlab.errors import InputError, suggest

Mark = Literal[".", ","]

BLANKS = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "\\n", "#na", "#n/a"}
    | {"#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!"}
)
# Among numbers these are blanks too. As labels or categories they mean something.
NUMBER_BLANKS = BLANKS | {"missing", "unknown", "-", "--", "–", "—", ".", ".."}
ZERO_OR_BLANK = frozenset({"none", "nil"})
_DECIMAL = re.compile(r"[-+]?\d{1,15}([.,]0*)?|[-+]?\d*\.\d+(e[-+]\d\d)?")


@dataclass(frozen=True)
class Cells:
    """One column. `rows` number its cells as a spreadsheet would, for messages.

    `decimal` is the file's decimal mark, if its numbers show one or its separator implies one.
    `is_typed` cells were stored as numbers or dates, not written out. `declared` is the type
    that an ARFF header gives. `missing` holds the user's own codes for a blank in this column.
    """

    file: str
    name: str
    values: pa.ChunkedArray
    rows: NDArray
    decimal: Mark | None = "."
    shows_decimal: bool = False
    is_typed: bool = False
    declared: Literal["number", "nominal"] | None = None
    missing: tuple[str, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)

    def take(self, positions: NDArray) -> Cells:
        return replace(self, values=self.values.take(positions), rows=self.rows[positions])

    def first(self, count: int) -> Cells:
        """Unlike `take`, this copies nothing."""
        return replace(self, values=self.values[:count], rows=self.rows[:count])

    def text(self, position: int | np.integer) -> str:
        cell = self.values[int(position)].as_py()
        return "" if cell is None else str(cell).strip()

    @cached_property
    def dictionary(self) -> tuple[pa.Array, NDArray]:
        """The different cells as trimmed text, and each cell's position among them."""
        encoded = self.values.dictionary_encode(null_encoding="encode").combine_chunks()
        texts = trimmed(encoded.dictionary.cast(pa.string()))
        if codes := {value_key(code) or code.casefold() for code in self.missing}:
            is_code = [(value_key(t) or t.casefold()) in codes for t in texts.to_pylist()]
            texts = pc.if_else(pa.array(is_code, pa.bool_()), "", texts)
        return texts, np.asarray(encoded.indices)

    def distinct(self) -> tuple[list[str], NDArray]:
        texts, positions = self.dictionary
        return texts.to_pylist(), positions

    def strings(self) -> NDArray:
        """Every cell as trimmed text, in an array of objects."""
        texts, positions = self.distinct()
        return np.array(texts, object)[positions]

    def error(self, position: int | np.integer, problem: str) -> InputError:
        place = f"{self.file}, row {self.rows[position]}, column {quoted(self.name)}"
        return InputError(f"{place}: {quoted(self.text(position))} {problem}")


@dataclass(frozen=True)
class Sheet:
    """A table. If it has no header, its columns are called "column 1", "column 2" and so on.

    `facts` say how it was read, such as its encoding. `left_out` gives the numbers of the rows
    that are no data, under what they are.
    """

    file: str
    columns: list[Cells]
    has_header: bool = True
    notes: tuple[str, ...] = ()
    facts: Mapping[str, str] = field(default_factory=dict)
    left_out: Mapping[str, Sequence[int]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[0].rows)

    def take(self, positions: NDArray) -> Sheet:
        return replace(self, columns=[cells.take(positions) for cells in self.columns])

    def match(self, names: Sequence[str]) -> dict[str, Cells]:
        """The column for each name that has one. An exact name wins. Letter case, underscores
        and spaces are ignored only where that leaves no choice."""
        columns = {cells.name: cells for cells in self.columns}
        found = {name: columns.pop(name) for name in names if name in columns}
        offered, wanted = defaultdict(list), defaultdict(list)
        for cells in columns.values():
            offered[name_key(cells.name)].append(cells)
        keys = set(map(name_key, names))
        for name in (name for name in names if name not in found):
            first = name_key(re.sub(r" \(\d+\)$", "", name))  # a repeated name was numbered
            key = name_key(name)
            wanted[first if first in keys and key not in offered else key].append(name)
        for key, asking in wanted.items():
            if len(asking) == len(offered[key]) == 1:
                found[asking[0]] = offered[key][0]
        return found

    def names(self, given: Sequence[str]) -> set[str]:
        """The columns' own names. Each given text is one name, or several with commas between."""
        split = ([text] if self.match([text]) else text.split(",") for text in given)
        return {self.find(name.strip()).name for names in split for name in names}

    def find(self, name: str) -> Cells:
        """The column with this name, or else at this position, counted from 1."""
        if found := self.match([name]):
            return found[name]
        if name.isdecimal() and 1 <= int(name) <= len(self.columns):
            return self.columns[int(name) - 1]
        hint = suggest(name, (quoted(cells.name)[1:-1] for cells in self.columns[:200]))
        raise InputError(
            f"{self.file} has no column {quoted(name)}. {' '.join([hint, *self.notes])}"
        )


@dataclass(frozen=True)
class Matrix:
    """Features that have numbers in place of names. Column 0 of `X` is feature `first_index`."""

    file: str
    X: Features
    labels: Cells | None
    first_index: int = 1
    is_images: bool = False
    test: Matrix | None = None
    notes: tuple[str, ...] = ()
    facts: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.X.shape[0]

    def take(self, positions: NDArray) -> Matrix:
        return replace(
            self, X=self.X[positions], labels=self.labels and self.labels.take(positions)
        )


def name_key(name: str) -> str:
    """Equal for headers such as "Body mass", "body_mass" and " BODY MASS"."""
    words = unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split()
    return " ".join(words).removeprefix("# ")  # NumPy writes its header as a comment


def name_words(name: str) -> str:
    """A name as plain words: "patient id" for "PatientID", "patient_id" and "Patient #id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def value_key(text: str, exact: bool = False) -> str:
    """Equal for values such as "Red", " red" and "red.", or 1, +1 and 1.0e+00. Empty if blank."""
    if exact:
        return text
    key = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("−", "-").split())
    if _DECIMAL.fullmatch(key):
        return format(float(key.replace(",", ".")) + 0.0, ".15g")
    return "" if key in BLANKS else key.rstrip(".") or key


def trimmed(texts: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(texts).fill_null("")


def is_blank(texts: pa.Array, blanks: frozenset[str]) -> pa.Array:
    return pc.is_in(pc.utf8_lower(texts), pa.array(blanks, texts.type))


def quoted(text: str) -> str:
    """A user's text inside a message: short, and with no control characters."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def counted(count: int | np.integer, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def row_numbers(rows: Sequence[int] | NDArray, most: int = 10) -> str:
    """Rising numbers, with each run shortened: "rows 1-3, 7"."""
    runs = np.split(np.asarray(rows), np.flatnonzero(np.diff(rows) != 1) + 1)
    spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:most]]
    more = f" and {sum(map(len, runs[most:])):,} more" if runs[most:] else ""
    return f"{'row' if len(rows) == 1 else 'rows'} {', '.join(spans)}{more}"


def listed(items: list[str], most: int = 40) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
