"""What a study returns: tables, figures and notes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

Cell = str | int | float | bool | None
Row = dict[str, Cell]


@dataclass
class Table:
    """Rows of plain values, each identified by its `key` columns. A row may leave a cell out.

    `formats` gives a column's display format, such as ".3f" or ".2%"; files keep full precision.
    A column is a time, and so is never compared, if its name ends in "seconds" or is in `timed`.
    """

    name: str
    title: str
    key: tuple[str, ...]
    rows: list[Row]
    formats: Mapping[str, str] = field(default_factory=dict)
    timed: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.rows = [{column: _plain(cell) for column, cell in row.items()} for row in self.rows]

    @property
    def columns(self) -> list[str]:
        """Key columns first, then the rest in the order they first appear."""
        return list(dict.fromkeys([*self.key, *(column for row in self.rows for column in row)]))

    def is_time(self, column: str) -> bool:
        return column.endswith("seconds") or column in self.timed


@dataclass(frozen=True)
class Figure:
    """A picture that is drawn only on demand, so that checks and sweeps do not pay for it."""

    name: str
    caption: str
    draw: Callable[[], "Drawing"]


@dataclass
class Result:
    """`notes` are plain-text sentences about this run, such as which cell of a grid won."""

    tables: list[Table]
    figures: list[Figure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _plain(cell: Cell) -> Cell:
    """Unwrap a NumPy scalar without importing NumPy."""
    unwrap = getattr(cell, "item", None)
    return unwrap() if unwrap else cell
