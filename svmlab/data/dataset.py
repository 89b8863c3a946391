"""A labelled data set as the studies see it: all numbers, and not yet preprocessed."""

from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

Task = Literal["classify", "regress"]
Scaling = Literal["standard", "minmax", "maxabs", "pixels", "none"]
Features = Any  # a 2-D array of floats, or a CSR matrix

MAX_CLASSES = 100
MAX_CATEGORIES = 100


@dataclass(frozen=True)
class Part:
    """In `X`, NaN is a blank and a text column holds category codes. `y` holds class codes,
    counted from 0, or the values to regress on."""

    X: Features
    y: NDArray

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: NDArray | slice) -> "Part":
        return Part(self.X[rows], self.y[rows])


@dataclass(frozen=True)
class Dataset:
    """`labels[code]` spells a class; those met only in the test part come last.

    `notes` say how the file was read, and `fit_options` make `svmlab fit` read it the same way.
    """

    train: Part
    test: Part | None
    task: Task
    labels: tuple[str, ...] = ()
    scaling: Scaling = "none"
    text_columns: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    fit_options: tuple[str, ...] = ()
