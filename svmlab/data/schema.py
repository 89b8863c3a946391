"""The features of a training file, and how to find the same features in another file."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field
from scipy import sparse

from svmlab.data.cells import Cells, Matrix, Sheet, counted, listed, name_key, quoted
from svmlab.data.columns import FEATURE_ROLES, Column, infer
from svmlab.data.dataset import Features
from svmlab.data.limits import MAX_FEATURES, require_memory
from svmlab.errors import InputError

THREADED_ROWS = 10_000  # shorter columns are mostly Python, for which threads only queue


class Encoded(NamedTuple):
    X: Features
    labels: Cells | None
    notes: list[str]


class SheetSchema(BaseModel):
    """Every column of the training file, in order, the target and those left out included."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["sheet"] = "sheet"
    columns: tuple[Column, ...]
    has_header: bool

    @property
    def features(self) -> list[Column]:
        return [column for column in self.columns if column.role in FEATURE_ROLES]

    @property
    def width(self) -> int:
        return len(self.features)

    @property
    def text_columns(self) -> tuple[int, ...]:
        return tuple(j for j, column in enumerate(self.features) if column.role == "text")

    def encode(self, table: Sheet | Matrix) -> Encoded:
        if not isinstance(table, Sheet):
            raise InputError(f"{table.file} must be a table with columns, like the training file.")
        found = self._match(table)
        if missing := [quoted(c.name) for c in self.features if name_key(c.name) not in found]:
            raise InputError(
                f"{table.file} lacks columns that the model was trained on: {listed(missing)}. "
                "Add them, or train again with --drop."
            )
        features = self.features
        X = _rows_for_columns(table, len(features))

        def fill(column: Column, row: NDArray) -> None:
            row[:] = column.encode(found[name_key(column.name)])

        _in_threads(fill, features, X)
        X = X.T
        notes = []
        unseen = {features[j].name: np.count_nonzero(X[:, j] < 0) for j in self.text_columns}
        if places := [f"{quoted(name)} ({counted(n, 'row')})" for name, n in unseen.items() if n]:
            notes.append(f"Categories not seen in training count as none: {listed(places)}.")
        targets = (found.get(name_key(c.name)) for c in self.columns if c.role == "target")
        return Encoded(X, next(targets, None), notes)

    def _match(self, sheet: Sheet) -> dict[str, Cells]:
        """By name if both files have names, and otherwise by position."""
        if self.has_header and sheet.has_header:
            return sheet.by_key()
        without_target = [column for column in self.columns if column.role != "target"]
        for columns in (self.columns, without_target):
            if len(columns) == len(sheet.columns):
                return {name_key(c.name): s for c, s in zip(columns, sheet.columns, strict=True)}
        raise InputError(
            f"{sheet.file} has {counted(len(sheet.columns), 'column')}. One of the files has no "
            f"header, so columns are matched by position: give {len(self.columns)} as in "
            f"training, or {len(without_target)} without the target."
        )


class MatrixSchema(BaseModel):
    """Numbered features. The training file fixes the first index and the width for all files."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["matrix"] = "matrix"
    first_index: Literal[0, 1]
    n_features: int = Field(ge=1, le=MAX_FEATURES + 1)
    is_sparse: bool
    dropped: tuple[int, ...] = ()

    @property
    def width(self) -> int:
        return self.n_features - len(self.dropped)

    @property
    def text_columns(self) -> tuple[int, ...]:
        return ()

    def encode(self, table: Sheet | Matrix) -> Encoded:
        if not isinstance(table, Matrix):
            raise InputError(
                f"{table.file} must be LIBSVM text, npz or IDX, like the training file."
            )
        X, notes = table.X, []
        if sparse.issparse(X):
            X, outside = self._aligned(table)
            if outside:
                notes.append(
                    f"Ignored {counted(outside, 'value')} in {table.file} of features that "
                    "the training file does not reach."
                )
        elif X.shape[1] != self.n_features:
            raise InputError(
                f"{table.file} has {counted(X.shape[1], 'feature')}, and the training file had "
                f"{self.n_features:,}."
            )
        if self.dropped:
            indices = np.arange(self.n_features) + self.first_index
            X = X[:, np.flatnonzero(~np.isin(indices, self.dropped))]
        if self.is_sparse:
            X = sparse.csr_matrix(X)
            if blanks := np.isnan(X.data).sum():
                notes.append(f"Read {counted(blanks, 'blank')} in {table.file} as 0.")
                X.data = np.nan_to_num(X.data)
        elif sparse.issparse(X):
            require_memory(8 * X.shape[0] * X.shape[1], table.file)
            X = X.toarray()
        return Encoded(X, table.labels, notes)

    def _aligned(self, matrix: Matrix) -> tuple[sparse.csr_matrix, int]:
        X = matrix.X.tocoo()
        columns = X.col + (matrix.first_index - self.first_index)
        inside = (columns >= 0) & (columns < self.n_features)
        entries = X.data[inside], (X.row[inside], columns[inside])
        shape = (len(matrix), self.n_features)
        return sparse.csr_matrix(entries, shape), int(np.count_nonzero(X.data[~inside]))


Schema = Annotated[SheetSchema | MatrixSchema, Field(discriminator="kind")]


def learn_sheet(
    sheet: Sheet,
    target: str,
    drop: Sequence[str],
    keep: Sequence[str],
    categorical: Sequence[str],
    exact: Sequence[str],
) -> tuple[SheetSchema, NDArray]:
    dropped, kept, texts, spelled = map(sheet.names, (drop, keep, categorical, exact))
    if target in dropped:
        raise InputError(f"{quoted(target)} is the target, so it cannot be dropped.")

    def fill(cells: Cells, row: NDArray) -> Column:
        if cells.name == target or cells.name in dropped:
            return Column(name=cells.name, role="target" if cells.name == target else "dropped")
        column, values = infer(
            cells, keep=cells.name in kept, as_text=cells.name in texts, exact=cells.name in spelled
        )
        if column.role == "id" and len(values) and len(sheet.columns) == 2:
            column, values = infer(cells, keep=True)  # the x of a table of x and y may be 1, 2, 3
        if column.role in FEATURE_ROLES:
            row[:] = values
        return column

    X = _rows_for_columns(sheet, len(sheet.columns))
    columns = _in_threads(fill, sheet.columns, X)
    schema = SheetSchema(columns=tuple(columns), has_header=sheet.has_header)
    used = [j for j, column in enumerate(columns) if column.role in FEATURE_ROLES]
    if not used:
        left_out = [f"{quoted(c.name)} ({c.role})" for c in columns]
        raise InputError(
            f"{sheet.file} has no column to learn from: {listed(left_out)}. "
            "--keep uses a column that was left out."
        )
    for row, j in enumerate(used):  # close the gaps in place
        X[row] = X[j]
    return schema, X[: len(used)].T


def learn_matrix(matrix: Matrix, drop: Sequence[str]) -> MatrixSchema:
    """A file with half of its cells filled is held dense, which then takes no more memory."""
    n_rows, n_features = matrix.X.shape
    drop = [part.strip() for name in drop for part in name.split(",")]
    indices = range(matrix.first_index, matrix.first_index + n_features)
    if wrong := [name for name in drop if not (name.isdecimal() and int(name) in indices)]:
        raise InputError(
            f"{matrix.file} has no feature {quoted(wrong[0])}. Its features are numbered "
            f"{indices[0]} to {indices[-1]}."
        )
    schema = MatrixSchema(
        first_index=1 if matrix.first_index else 0,
        n_features=n_features,
        is_sparse=sparse.issparse(matrix.X) and matrix.X.nnz < n_rows * n_features / 2,
        dropped=tuple(sorted(set(map(int, drop)))),
    )
    if not schema.width:
        raise InputError(f"--drop leaves no feature of {matrix.file}.")
    return schema


def _rows_for_columns(sheet: Sheet, width: int) -> NDArray:
    """The transpose of X, because a column is quickest to write when it is contiguous."""
    require_memory(8 * len(sheet) * width, sheet.file)
    return np.empty((width, len(sheet)))


def _in_threads(work: Callable[[Any, NDArray], Any], columns: Sequence, X: NDArray) -> list:
    """Arrow and NumPy release the interpreter's lock, so columns convert side by side."""
    if X.shape[1] < THREADED_ROWS:
        return list(map(work, columns, X))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, columns, X))
