"""Finding out whether features are whole numbers times one step: pixels, counts or codes."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from svmlab.svm.kernel import tile
from svmlab.svm.kernel.features import Features
from svmlab.svm.runtime import costs, cpu

SAMPLE = 4096
SAMPLE_TILES = 4
FINDING = 0.15  # What it costs to find the words in use, as a share of multiplying them all.


class Lattice(NamedTuple):
    """x = zero + step · q, for integers q of type `dtype`."""

    zero: float
    step: float
    dtype: np.dtype
    used: float = 1.0  # The share of words in which a tile's rows are not all zero.

    @property
    def has_gaps(self) -> bool:
        """Whether a tile gains by finding those words, as it does on images with a background."""
        return self.used + FINDING < 1

    def entry_cost(self, width: int) -> float:
        return costs.dense_entry(min(self.used + FINDING, 1) * width * self.dtype.itemsize / 4, 4)


def guess_lattice(X: Features, sample: NDArray, may_shift: bool) -> Lattice | None:
    """From a sample of the rows. `integer.py` checks every value before relying on it."""
    stored = sample[sample != 0]
    values = np.unique(stored[:: len(stored) // SAMPLE + 1]).astype(np.float64)
    if not cpu.HAS_INT16_DOT or not len(values):
        return None
    gaps = np.diff(values) if len(values) > 1 else np.abs(values)
    multiples = gaps / gaps.min()
    if multiples.sum() > 2**15 or np.abs(multiples - np.rint(multiples)).max() > 0.1:
        return None
    low, high = float(X.min()), float(X.max())
    zero = low if may_shift else 0.0
    reach = max(high - zero, zero - low)
    steps = np.rint(reach / gaps.sum() * np.rint(multiples).sum())
    if not 1 <= steps < 2**15:
        return None
    in_bytes = cpu.HAS_INT8_DOT and low >= zero and steps <= 255
    dtype = np.dtype(np.uint8 if in_bytes else np.int16)
    return Lattice(zero, float(reach / steps), dtype, _used_share(X, zero, 4 // dtype.itemsize))


def _used_share(X: Features, zero: float, per_word: int) -> float:
    if zero and sp.issparse(X):  # Its zeros are not the lattice's.
        return 1.0
    sample = X[:: max(1, X.shape[0] // (SAMPLE_TILES * tile.ROWS))][: SAMPLE_TILES * tile.ROWS]
    rows, columns = (sample != zero).nonzero()
    used = np.unique(columns // per_word * SAMPLE_TILES + rows // tile.ROWS)
    return len(used) / (sample.shape[0] / tile.ROWS * X.shape[1] / per_word)
