"""A matrix of features, dense or sparse. Importing this does not load Numba."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from svmlab.svm.runtime.threads import spans

Features = Any  # A 2-D float array, or a CSR matrix with no duplicate entries.

CHUNK = 2**17  # Entries converted at a time, so that temporaries stay in the processor's cache.
FAR_FOR_LINEAR = 30  # Interquartile ranges. A nearer column is not worth a copy of the data.


def chunks(X: Features, row_size: int | None = None) -> list[Features]:
    """Whole rows, about `CHUNK` entries at a time. By default a row counts as it is stored."""
    count = X.shape[0]
    step = max(1, CHUNK // row_size if row_size else CHUNK * count // max(1, X.size))
    return [X] if step >= count else [X[start : start + step] for start in range(0, count, step)]


def far_origin(X: Features, ranges: float = 1.5, least: float = 0) -> NDArray | None:
    """The median of each column that is far from zero, or None if none is. The others keep their
    origin, so that zeros stay zeros. None too for a move under `least` times the rows' spread."""
    count, width = X.shape
    if sp.issparse(X):  # A column far from zero is stored in nearly every row, so in any few.
        columns = np.unique(X[:: max(1, count // 8)].indices)
        sample = X[:: max(1, count // 24)][:, columns].toarray()
    else:
        columns, sample = np.arange(width), X[:: max(1, count // 24)]
    # Quartiles, since a missing value that was filled with 0 must not hide the offset.
    low, median, high = np.sort(sample, axis=0)[np.arange(1, 4) * len(sample) // 4]
    far = np.abs(median) > ranges * (high - low)
    with np.errstate(over="ignore"):
        if not far.any() or np.linalg.norm(median[far]) < least * np.linalg.norm(high - low):
            return None
    origin = np.zeros(width)
    origin[columns[far]] = median[far]
    return origin


def shifted(X: Features, origin: NDArray | None) -> Features:
    """X − origin, which stays sparse if X is."""
    if origin is None:
        return X
    if not sp.issparse(X):
        return X - origin
    moved, count = np.flatnonzero(origin), X.shape[0]
    shift = np.tile(origin[moved], count), np.tile(moved, count), np.arange(count + 1) * len(moved)
    return X - sp.csr_array(shift, shape=X.shape)


def rows_in_double(X: Features, rows: NDArray) -> Features:
    """X[rows] in float64, with no whole copy in float32 on the way."""
    if sp.issparse(X) or X.dtype == np.float64:
        return X[rows].astype(np.float64, copy=False)
    taken = np.empty((len(rows), X.shape[1]))
    for part in spans(len(rows), CHUNK // X.shape[1] + 1):
        taken[part] = X[rows[part]]
    return taken


def canonical(X: Features) -> Features:
    """`X` with each sparse entry stored once. The caller's matrix is never changed."""
    if sp.issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def resolve_gamma(gamma: str | float, X: Features) -> float:
    """scikit-learn's rules: "auto" is 1 / columns, and "scale" is 1 / (columns · var X)."""
    if not isinstance(gamma, str):
        return float(gamma)
    if gamma == "auto":
        return 1 / X.shape[1]
    cells = X.shape[0] * X.shape[1]
    stored = X.data[:, None] if sp.issparse(X) else X
    mean = stored.sum(dtype=np.float64) / cells
    with np.errstate(over="ignore"):
        gaps = (np.subtract(part, mean, dtype=np.float64) for part in chunks(stored))
        squares = sum(np.einsum("ij,ij->", gap, gap) for gap in gaps)
        variance = (squares + (cells - stored.size) * mean**2) / cells
    return float(1 / (X.shape[1] * variance)) if variance else 1.0
