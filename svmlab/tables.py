"""What a study returns: tables, figures and notes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

Cell = str | int | float | bool | None
Row = dict[str, Cell]

# How columns that many studies share are headed.
LABELS = {
    "n": "rows",
    "gamma": "γ",
    "nu": "ν",
    "epsilon": "ε",
    "C_mean": "C′",
    "x1": "x₁",
    "x2": "x₂",
    "w1": "w₁",
    "w2": "w₂",
    "norm": "‖w‖",
    "n_support": "support vectors",
    "n_features": "features",
    "support_share": "support share",
    "error_std": "error s.d.",
    "test_error": "test error",
    "train_accuracy": "training accuracy",
    "test_accuracy": "test accuracy",
    "cv_accuracy": "CV accuracy",
    "balanced_accuracy": "balanced accuracy",
    "roc_auc": "ROC AUC",
    "average_precision": "average precision",
    "brier": "Brier score",
    "mae": "MAE",
    "n_test": "test rows",
    "support_vectors": "support vectors",
    "log_loss": "log loss",
    "rmse": "RMSE",
    "rmse_std": "RMSE s.d.",
    "r2": "R²",
    "learning_rate": "step size",
    "dual_objective": "dual objective",
    "min_eigenvalue": "smallest eigenvalue",
    "max_abs_difference": "largest difference",
    "gamma_scale": "γ of gamma=scale",
    "last_over_first": "last over first",
    "data_seed": "seed",
    "fit_seconds": "fit (s)",
    "predict_seconds": "predict (s)",
}
SOLVER_NAMES = {"native": "svmlab native", "sklearn": "scikit-learn"}
# If a table's last key has one of these names, each row is about the quantity that it names.
NAMES_QUANTITIES = ("quantity", "column")


@dataclass
class Table:
    """Rows of plain values, each identified by its `key` columns. A row may leave a cell out.

    All that follows `rows` is about showing them: CSV files keep the names and full precision.

    Parameters
    ----------
    formats
        Each column's display format, such as ".3f" or ".2%". A column without one gets a
        precision that suits its cells. In a table keyed by `quantity`, a row may have one instead.
    timed
        Columns that are times, and so are never compared, besides those ending in "seconds".
    labels
        Short words, with any unit, for the names of columns and for the text in key columns.
        They add to `LABELS`.
    matrix
        Columns to show as a matrix each, with the last key across. Others are shown only if
        they have published values.
    turned
        Whether the table reads better on its side. One that is too wide is turned in any case.
    solver
        What computed the table. "{solver}" stands for the config's, and "" for none.
    """

    name: str
    title: str
    key: tuple[str, ...]
    rows: list[Row]
    formats: Mapping[str, str] = field(default_factory=dict)
    timed: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    matrix: tuple[str, ...] = ()
    turned: bool = False
    solver: str = "{solver}"

    def __post_init__(self) -> None:
        self.rows = [{column: _plain(cell) for column, cell in row.items()} for row in self.rows]

    @property
    def columns(self) -> list[str]:
        """Key columns first, then the rest in the order they first appear."""
        return list(dict.fromkeys([*self.key, *(column for row in self.rows for column in row)]))

    def label(self, name: str) -> str:
        """A column's heading."""
        return self.labels.get(name) or LABELS.get(name, name)

    def is_time(self, column: str) -> bool:
        return column.endswith("seconds") or column in self.timed


@dataclass(frozen=True)
class Figure:
    """A picture that is drawn only on demand, so that checks and sweeps do not pay for it."""

    name: str
    caption: str
    draw: Callable[[], "Drawing"]  # noqa: UP037 (or inspect.signature fails)


@dataclass
class Result:
    """`preface` and `notes` are plain sentences about this run, before and after its tables."""

    tables: list[Table]
    figures: list[Figure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    preface: list[str] = field(default_factory=list)


def _plain(cell: Cell) -> Cell:
    """Unwrap a NumPy scalar without importing NumPy."""
    unwrap = getattr(cell, "item", None)
    return unwrap() if unwrap else cell
