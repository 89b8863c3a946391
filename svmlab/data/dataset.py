"""A labelled data set as the studies see it: all numbers, and not yet preprocessed."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from numpy.typing import NDArray

Task = Literal["classify", "regress", "anomaly"]
Scaling = Literal["standard", "minmax", "maxabs", "pixels", "none"]
Features = Any  # a 2-D array of floats, or a CSR matrix

MAX_CLASSES = 100
MAX_CATEGORIES = 100


@dataclass(frozen=True)
class Part:
    """In `X`, NaN is a blank and a text column holds category codes. `y` holds class codes,
    counted from 0, or the values to regress on, or zeros if the task is to find anomalies.

    `texts` has a column of strings for each column of words. `groups` are codes: rows with one
    code share a fold. `times` order the rows. Each is None if the file has no such column.
    `is_seen` marks the test rows that copy a training row or share its group.
    """

    X: Features
    y: NDArray
    texts: NDArray | None = None
    groups: NDArray | None = None
    times: NDArray | None = None
    weights: NDArray | None = None
    is_seen: NDArray | None = None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: NDArray | slice) -> Part:
        arrays = (getattr(self, field.name) for field in fields(self))
        return Part(*(array if array is None else array[rows] for array in arrays))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Dataset:
    """`labels[code]` spells a class; those met only in the test part come last.

    `text_columns` are the positions in `X` of categories. `word_columns`, `group`, `time` and
    `weight` name the columns behind a part's `texts`, `groups`, `times` and `weights`.
    `notes` say what needs attention, and `fit_options` make `svmlab fit` read the file alike.
    """

    train: Part
    test: Part | None
    task: Task
    labels: tuple[str, ...] = ()
    scaling: Scaling = "none"
    text_columns: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    fit_options: tuple[str, ...] = ()
    word_columns: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    weight: str | None = None
