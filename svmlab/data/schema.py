"""The reading of a training file, which a model stores and applies to every later file."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field
from scipy import sparse

from svmlab.data.cells import Cells, Matrix, Sheet, counted, listed, quoted, value_key
from svmlab.data.columns import FEATURE_ROLES, Column
from svmlab.data.dataset import Features
from svmlab.data.limits import MAX_FEATURES, require_memory
from svmlab.data.options import ReadOptions
from svmlab.data.readers import read
from svmlab.data.readers.arrays import as_matrix
from svmlab.data.readers.trained import Holds, Trained
from svmlab.data.readers.typed import read_frame
from svmlab.errors import InputError

THREADED_ROWS = 10_000  # shorter columns are mostly Python, for which threads only queue


@dataclass(frozen=True)
class Encoded:
    """A file's rows, in order. `texts` is as in `Part`. The other cells are the file's id,
    weight and group columns, where it has them."""

    file: str
    X: Features
    labels: Cells | None
    notes: list[str]
    texts: NDArray | None = None
    id_cells: list[Cells] = field(default_factory=list)
    weight_cells: Cells | None = None
    group_cells: Cells | None = None

    @property
    def ids(self) -> dict[str, list[str]]:
        return {cells.name: cells.strings().tolist() for cells in self.id_cells}

    @property
    def weights(self) -> NDArray | None:
        return read_weights(self.weight_cells) if self.weight_cells else None


class _Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    def read(self, path: Path | str, **options: Any) -> Encoded:
        """A file to test or predict on; of one that holds both parts, the test part.

        `options` are fields of `ReadOptions`, for a file saved unlike the training file.
        """
        table = self._read(Path(path), ReadOptions(**options))
        if isinstance(table, Matrix) and table.test:
            table = replace(table.test, notes=(f"Read {table.test.file}.",))
        encoded = self.encode(table)
        return replace(encoded, notes=[*table.notes, *encoded.notes])

    def _read(self, path: Path, options: ReadOptions) -> Sheet | Matrix:
        return read(path, options)

    def encode(self, table: Sheet | Matrix) -> Encoded:
        raise NotImplementedError


class SheetSchema(_Schema):
    """Every column of the training file, in order, the target and those left out included.

    `reading` holds the options of training that apply to later files too. Its `encoding` is
    the code page of any later file that is not Unicode.
    """

    kind: Literal["sheet"] = "sheet"
    columns: tuple[Column, ...]
    has_header: bool
    reading: ReadOptions = ReadOptions()

    @property
    def features(self) -> list[Column]:
        """The columns of X."""
        return [column for column in self.columns if column.role in FEATURE_ROLES]

    @property
    def width(self) -> int:
        return len(self.features)

    @property
    def text_columns(self) -> tuple[int, ...]:
        return tuple(j for j, column in enumerate(self.features) if column.role == "text")

    @property
    def word_columns(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.role == "words")

    def _read(self, path: Path, options: ReadOptions) -> Sheet | Matrix:
        def holds(column: Column) -> Holds:
            if column.role == "text":
                return frozenset(map(value_key, column.categories))
            return True if column.role in FEATURE_ROLES else None

        trained = Trained(
            has_header=self.has_header,
            needed=self._needed,
            by_width={len(columns): list(map(holds, columns)) for columns in self._positions},
            categories=frozenset(value_key(key) for c in self.columns for key in c.categories),
            has_words=bool(self.word_columns),
            encoding=self.reading.encoding,
        )
        stored = self.reading.model_dump(include={"quotes", "total"})
        given = options.model_dump(exclude_defaults=True)
        return read(path, ReadOptions(**(stored | given)), trained)

    @property
    def _needed(self) -> list[str]:
        return [*(column.name for column in self.features), *self.word_columns]

    @property
    def _positions(self) -> list[Sequence[Column]]:
        """The columns of a file that is matched by position: all, or all but the target."""
        return [self.columns, [column for column in self.columns if column.role != "target"]]

    def encode_frame(self, frame: Any) -> Encoded:
        """A pandas DataFrame, by its columns' names, or a 2-D array, by position."""
        import pandas as pd

        frame = pd.DataFrame(frame)
        has_names = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
        has_names |= self.columns[0].name == "0"
        return self.encode(replace(read_frame(frame), has_header=has_names))

    def encode(self, table: Sheet | Matrix) -> Encoded:
        if not isinstance(table, Sheet):
            raise InputError(f"{table.file} must be a table with columns, like the training file.")
        found, features = self._match(table), self.features
        for column in (c for c in self.columns if c.missing and c.name in found):
            cells = found[column.name]
            found[column.name] = replace(cells, missing=(*cells.missing, *column.missing))
        if missing := [quoted(name) for name in self._needed if name not in found]:
            raise InputError(
                f"{table.file} lacks columns that the model was trained on: {listed(missing)}. "
                "Add them, or train again with --drop."
            )
        X = rows_for_columns(table, len(features))

        def fill(column: Column, row: NDArray) -> None:
            row[:] = column.encode(found[column.name])

        def having(*roles: str) -> list[Cells]:
            return [found[c.name] for c in self.columns if c.role in roles and c.name in found]

        in_threads(fill, features, X)
        X = X.T
        notes = []
        unseen = {features[j].name: np.count_nonzero(X[:, j] < 0) for j in self.text_columns}
        if places := [f"{quoted(name)} ({counted(n, 'row')})" for name, n in unseen.items() if n]:
            notes.append(f"Categories not seen in training count as none: {listed(places)}.")
        return Encoded(
            table.file,
            X,
            labels=next(iter(having("target")), None),
            notes=notes,
            texts=texts_of(having("words")),
            id_cells=having("id", "group"),
            group_cells=next(iter(having("group")), None),
            weight_cells=next(iter(having("weight")), None),
        )

    def _match(self, sheet: Sheet) -> dict[str, Cells]:
        """By name if both files have names, and otherwise by position."""
        if self.has_header and sheet.has_header:
            return sheet.match([column.name for column in self.columns])
        for columns in self._positions:
            if len(columns) == len(sheet.columns):
                return {c.name: s for c, s in zip(columns, sheet.columns, strict=True)}
        raise InputError(
            f"{sheet.file} has {counted(len(sheet.columns), 'column')}. One of the files has no "
            f"header, so columns are matched by position: give {len(self.columns)} as in "
            f"training, or {len(self._positions[1])} without the target."
        )


class MatrixSchema(_Schema):
    """Numbered features. The training file fixes the first index and the width for all files.

    Of a file whose indices far outnumber its values, only the features `in_use` are kept.
    """

    kind: Literal["matrix"] = "matrix"
    first_index: Literal[0, 1]
    n_features: int = Field(ge=1, le=MAX_FEATURES + 1)
    is_sparse: bool
    dropped: tuple[int, ...] = ()
    in_use: tuple[Annotated[int, Field(ge=0, le=MAX_FEATURES)], ...] | None = None

    @property
    def indices(self) -> NDArray:
        """The number by which the file knows each column of X."""
        every = (
            np.sort(self.in_use) if self.in_use else np.arange(self.n_features) + self.first_index
        )
        return every[~np.isin(every, self.dropped)]

    @property
    def width(self) -> int:
        return len(self.indices)

    @property
    def text_columns(self) -> tuple[int, ...]:
        return ()

    @property
    def word_columns(self) -> tuple[str, ...]:
        return ()

    def encode_frame(self, frame: Any) -> Encoded:
        """An array, a sparse matrix or a DataFrame, whose first column is the first feature."""
        X = sparse.csr_matrix(frame) if sparse.issparse(frame) else np.asarray(frame)
        return self.encode(replace(as_matrix("the array", X, None), first_index=self.first_index))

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
                    "the training file does not have."
                )
        elif X.shape[1] != self.n_features:
            raise InputError(
                f"{table.file} has {counted(X.shape[1], 'feature')}, and the training file had "
                f"{self.n_features:,}."
            )
        elif self.width < self.n_features:
            X = X[:, self.indices - self.first_index]
        if self.is_sparse:
            X = sparse.csr_matrix(X)
            if blanks := np.isnan(X.data).sum():
                notes.append(f"Read {counted(blanks, 'blank')} in {table.file} as 0.")
                X.data = np.nan_to_num(X.data)
        elif sparse.issparse(X):
            require_memory(8 * X.shape[0] * X.shape[1], table.file)
            X = X.toarray()
        return Encoded(table.file, X, table.labels, notes)

    def _aligned(self, matrix: Matrix) -> tuple[sparse.csr_matrix, int]:
        X, indices = matrix.X.tocoo(), self.indices
        given = X.col + matrix.first_index
        columns = np.searchsorted(indices, given).clip(max=len(indices) - 1)
        inside = indices[columns] == given
        entries = X.data[inside], (X.row[inside], columns[inside])
        outside = np.count_nonzero(X.data[~inside][~np.isin(given[~inside], self.dropped)])
        return sparse.csr_matrix(entries, (len(matrix), len(indices))), int(outside)


Schema = Annotated[SheetSchema | MatrixSchema, Field(discriminator="kind")]


def texts_of(columns: Sequence[Cells]) -> NDArray | None:
    return np.column_stack([cells.strings() for cells in columns]) if columns else None


def read_weights(cells: Cells) -> NDArray:
    weights = Column(name=cells.name, role="number").encode(cells)
    if (is_wrong := ~(weights >= 0)).any():
        raise cells.error(is_wrong.argmax(), "is no weight. Give each row a number of 0 or more.")
    if not weights.any():
        raise InputError(f"Every weight in {quoted(cells.name)} of {cells.file} is 0.")
    return weights


def rows_for_columns(sheet: Sheet, width: int) -> NDArray:
    """The transpose of X, because a column is quickest to write when it is contiguous."""
    require_memory(8 * len(sheet) * width, sheet.file)
    return np.empty((width, len(sheet)))


def in_threads(work: Callable[[Any, NDArray], Any], columns: Sequence, X: NDArray) -> list:
    """Arrow and NumPy release the interpreter's lock, so columns convert side by side."""
    if X.shape[1] < THREADED_ROWS:
        return list(map(work, columns, X, strict=True))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, columns, X))
