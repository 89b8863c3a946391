"""The kernel matrix as the optimiser sees it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.row_cache import RowSource
from svmlab.svm.runtime.threads import ThreadPool


class GramCache(Protocol):
    """The kernel cache: K among some of the rows."""

    @property
    def capacity(self) -> int:
        """The most rows that it can hold."""

    def holds(self, rows: NDArray) -> NDArray:
        """A mask of those that it has now."""

    def hold(self, rows: NDArray) -> KernelMatrix:
        """A stored matrix that covers `rows`, and lasts until the next call."""


class KernelMatrix(Protocol):
    """K in one precision. `members` index its rows, and `rows` its columns: both are data rows."""

    @property
    def dtype(self) -> np.dtype: ...

    @property
    def is_stored(self) -> bool:
        """Whether every entry is in memory already, so that shrinking would save little."""

    @property
    def scales(self) -> NDArray:
        """s, such that K(x, z) is typically off by `dtype`'s epsilon · s(x) · s(z).

        |K(x, z)| ≤ s(x) · s(z) too, except in the user's own matrix, where nothing is shrunk."""

    @property
    def error_bound(self) -> float:
        """A generous bound on an entry's error, in units of s(x) · s(z)."""

    @property
    def radii(self) -> NDArray | None:
        """‖φ(x)‖ = √K(x, x), or None if the kernel may be indefinite and so has no φ."""

    def product(
        self, weights: NDArray, members: NDArray, rows: NDArray, pool: ThreadPool
    ) -> NDArray:
        """weights @ K[members, rows], summed in float64."""

    def product_cost(self, members: int, rows: int) -> float: ...

    def block(self, members: NDArray, rows: NDArray, pool: ThreadPool) -> NDArray:
        """K[members, rows]."""

    def diagonal(self, rows: NDArray) -> NDArray: ...

    def gram(self, rows: NDArray, pool: ThreadPool) -> tuple[NDArray, NDArray]:
        """An array that has K[rows, rows], and where each of `rows` is in it."""

    def gram_cache(self, memory: float, pool: ThreadPool) -> GramCache: ...

    def row_source(self, rows: NDArray) -> tuple[RowSource, NDArray] | None:
        """What compiled code needs to get single rows, and each row's place in it."""


@dataclass(frozen=True)
class Precisions:
    """The matrix that defines a problem, and a cheaper one in low precision for most of the work.

    With `trust_low`, the answer on that one stands wherever its typical error is within tol.
    `coarse` is cheaper still. It can find an answer, but never vouch for one.
    """

    exact: KernelMatrix
    low: KernelMatrix | None = None
    trust_low: bool = False
    coarse: KernelMatrix | None = None

    @property
    def trusted(self) -> KernelMatrix:
        """The cheapest one on which a small subproblem's answer may stand."""
        return self.low if self.trust_low and self.low and self.low.is_stored else self.exact
