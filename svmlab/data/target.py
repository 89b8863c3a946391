"""The column to predict: which one it is, what task it sets, and how its labels are spelled."""

import re
from typing import Self

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from svmlab.data.cells import (
    NUMBER_BLANKS,
    Cells,
    Matrix,
    Sheet,
    counted,
    listed,
    name_key,
    quoted,
    value_key,
)
from svmlab.data.columns import (
    FEATURE_ROLES,
    FEW,
    TIME_NAME,
    infer,
    is_id,
    quantities,
    seldom_repeats,
    without_strays,
)
from svmlab.data.dataset import MAX_CLASSES, Task
from svmlab.data.numerals import Style, is_date, parse_numbers
from svmlab.errors import InputError

TARGET_NAMES = ("target", "label", "labels", "class", "outcome", "y")
_FRACTION = re.compile(r"-?\d*[.,]\d+")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


class Target(BaseModel):
    """`labels[code]` is the commonest spelling of a class."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    task: Task
    labels: tuple[str, ...] = ()
    exact: bool = False
    style: Style = Field(default_factory=Style)

    def encode(self, cells: Cells) -> tuple[Self, NDArray]:
        """Class codes or values, NaN for a blank, and this target with any new classes added."""
        if self.task == "regress":
            parsed = parse_numbers(cells, self.style)
            return self, without_strays(cells, parsed, "number", "Correct it or empty it.")
        texts, positions = cells.distinct()
        keys = [value_key(text, self.exact) for text in texts]
        spellings = {value_key(label, self.exact): label for label in self.labels}
        words = {key for key in {*keys, *spellings} if not _NUMBER.fullmatch(key)}
        has_numbers = len({*keys, *spellings} - words) > 1
        if has_numbers and words <= NUMBER_BLANKS - spellings.keys() and not self.exact:
            keys = ["" if key in words else key for key in keys]  # a dash among numbers is a blank
        commonest_last = np.argsort(np.bincount(positions)[::-1], kind="stable")
        found = {keys[-1 - i]: texts[-1 - i] for i in commonest_last}
        for key in sorted(found.keys() - spellings.keys() - {""}, key=_numbers_first):
            spellings[key] = found[key]
        codes = {key: code for code, key in enumerate(spellings)}
        y = np.array([codes.get(key, np.nan) for key in keys], float)[positions]
        return self.model_copy(update={"labels": tuple(spellings.values())}), y


def _numbers_first(key: str) -> tuple[float, str]:
    return float(key) if _NUMBER.fullmatch(key) else np.inf, key


def learn_target(cells: Cells, task: Task | None, exact: bool) -> tuple[Target, NDArray, str]:
    """The target, its values (NaN for a blank), and a sentence that states the task."""
    name = quoted(cells.name)
    found = None
    if task == "regress":
        found = "number", parse_numbers(cells)
        without_strays(cells, found[1], "number", "Regression needs numbers: try --task classify.")
    elif task is None and not exact:
        found = quantities(cells, "Correct it or empty it. If it is a class, add --task classify.")

    if found and found[0] == "number":
        y = found[1].values
        filled = y[~np.isnan(y)]
        if not len(filled):
            raise InputError(f"No row of {cells.file} has a value in {name}.")
        if task or not (_are_classes(filled) or is_id(cells.name, filled)):
            if filled.min() == filled.max():
                raise InputError(f"{name} is {filled[0]:g} in every row: nothing can be learned.")
            why = "" if task else " (--task classify would make each a class)"
            values = counted(len(np.unique(filled)), "different value")
            target = Target(name=cells.name, task="regress", style=found[1].style)
            return target, y, f"Task: regression on {name}, which has {values}{why}."

    target, y = Target(name=cells.name, task="classify", exact=exact).encode(cells)
    count, n_rows = len(target.labels), int(np.sum(~np.isnan(y)))
    if count > MAX_CLASSES or seldom_repeats(count, n_rows):
        raise InputError(
            f"{name} would make {count:,} classes from {n_rows:,} rows. The limit is "
            f"{MAX_CLASSES}, and classes must repeat. If it is an id, choose another --target; "
            "if it is a quantity, add --task regress."
        )
    merged = listed([] if exact else _merged_spellings(cells, target), most=12)
    joined = merged and f" Other spellings joined these: {merged}. --exact keeps them apart."
    if count < 2:
        has = f"only the class {quoted(target.labels[0])}" if count else "no labels"
        raise InputError(
            f"{name} in {cells.file} has {has}. At least two classes are needed.{joined}"
        )
    why = " (--task regress would treat them as quantities)" if found and count > 2 else ""
    labels = listed([quoted(label) for label in target.labels], most=12)
    return target, y, f"Task: classification of {name} into {count} classes: {labels}{why}.{joined}"


def _merged_spellings(cells: Cells, target: Target) -> list[str]:
    texts, _ = cells.distinct()
    keys = set(map(value_key, target.labels))
    others = (text for text in dict.fromkeys(texts) if text not in target.labels)
    return [quoted(text) for text in others if value_key(text) in keys]


def _are_classes(y: NDArray) -> bool:
    """Two values; a few whole numbers that repeat; or evenly used codes from 0 or 1 upwards."""
    values, counts = np.unique(y, return_counts=True)
    if len(values) <= 2:
        return True
    if (values % 1).any() or len(values) > len(y) / 2:
        return False
    is_run = values[0] in (0, 1) and np.ptp(values) == len(values) - 1 < MAX_CLASSES
    return len(values) <= FEW or bool(is_run and counts.min() >= max(5, counts.max() / 3))


def choose_target(sheet: Sheet, test: Sheet | Matrix | None) -> tuple[Cells, str]:
    """The column to predict when none is named, and why. A real doubt is the user's to settle."""
    columns = sheet.by_key()
    if isinstance(test, Sheet) and sheet.has_header and test.has_header:
        lacking = columns.keys() - test.by_key().keys()
        if len(lacking) == 1:
            return columns[lacking.pop()], "the one column that the test file lacks"
    # Beside an x, a y that is not last is a coordinate.
    names = set(TARGET_NAMES) - ({"y"} if "x" in columns else set())
    if len(named := [cells for key, cells in columns.items() if key in names]) == 1:
        return named[0], "going by its name"

    first, last = (_outermost(order) for order in (sheet.columns, sheet.columns[::-1]))
    if first and last and first is not last:
        is_time = TIME_NAME.search(name_key(last.name)) or is_date(last.text(0))
        if not is_time and (_is_complete_classes(last) or not _is_complete_classes(first)):
            return last, "the last column of values"
        if is_time and _is_complete_classes(first):
            return first, "the first column of values, as the last holds times"
    elif last:
        return last, "the last column of values"
    doubt = f" It could be {quoted(first.name)} or {quoted(last.name)}." if first and last else ""
    raise InputError(
        f"Say which column of {sheet.file} to predict, with --target.{doubt} "
        f"The columns are {listed([quoted(cells.name) for cells in sheet.columns])}."
    )


def _outermost(columns: list[Cells]) -> Cells | None:
    """The first of these columns that could be a feature, and whose cells are not all the same."""
    for cells in columns:
        varies = any(cells.text(i) != cells.text(0) for i in range(min(10, len(cells.rows))))
        if (varies or len(cells.dictionary[0]) > 1) and _role(cells) in FEATURE_ROLES:
            return cells
    return None


def _role(cells: Cells) -> str:
    try:
        return infer(cells)[0].role
    except InputError:  # a typo, which is reported once it is known whether the column is used
        return "number"


def _is_complete_classes(cells: Cells) -> bool:
    if len(pc.unique(cells.values[:1000])) > 5 * FEW:
        return False
    keys = set(map(value_key, cells.distinct()[0]))
    is_few = 2 <= len(keys) <= min(FEW, len(cells.rows) / 2)
    return is_few and not any(not key or _FRACTION.fullmatch(key) for key in keys)
