"""A fitted model's decision values: f(x) = Σ β K(support vector, x) + intercept."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from svmlab.svm.kernel import rounded
from svmlab.svm.kernel.computed import ComputedMatrix, lay_out, rounding_scales
from svmlab.svm.kernel.features import FAR_FOR_LINEAR, Features, far_origin, rows_in_double, shifted
from svmlab.svm.kernel.functions import Kernel
from svmlab.svm.kernel.layout import Rows
from svmlab.svm.kernel.matrix import KernelMatrix
from svmlab.svm.problem import one_vs_one
from svmlab.svm.problem.qp import QP, Support
from svmlab.svm.problem.subproblems import Subproblems
from svmlab.svm.runtime.costs import WORTH_SHARING
from svmlab.svm.runtime.threads import ThreadPool, spans, thread_pool

CHUNK_ENTRIES = 2**21  # Of the arrays that one task makes, unless 64 rows need more.
ONE_BLOCK = 2**20  # Up to this many kernel values, a call for each class would cost more than they.
NARROW = 0.15  # Of the margin. So few rows lie within this of the boundary that checking them pays.


@dataclass(eq=False)
class DecisionFunction:
    """Support vectors sorted by class, with LIBSVM's layout and signs.

    coefficients[o, v] belongs to vector v in the subproblem against its class's o-th opponent.
    Regression has one "class". With no kernel, X holds kernel values, in the columns `support`.
    """

    kernel: Kernel | None
    support: NDArray
    vectors: Features
    counts: NDArray
    coefficients: NDArray
    intercepts: NDArray

    @classmethod
    def assemble(
        cls,
        solved: list[tuple[NDArray, Support]],
        intercepts: NDArray,
        subproblems: Subproblems,
        kernel: Kernel | None = None,
        X: Features = None,
    ) -> DecisionFunction:
        """From batches of subproblems, each with its support vectors."""
        classes, count = subproblems.classes, len(subproblems.targets)
        labels = subproblems.targets if classes > 1 else np.zeros(count, np.intp)
        used = np.zeros(count, bool)
        for _, support in solved:
            used[support.rows] = True
        rows = np.flatnonzero(used)
        rows = rows[np.argsort(labels[rows], kind="stable")]
        column_of = np.empty(count, np.intp)
        column_of[rows] = np.arange(len(rows))

        coefficients = np.zeros((max(1, classes - 1), len(rows)), order="F")  # Read class by class.
        for batch, (own, values, ends) in solved:
            opponents = one_vs_one.opponents(batch.repeat(np.diff(ends)), labels[own], classes)
            coefficients[opponents, column_of[own]] = values
        vectors = np.empty((0, 0)) if kernel is None else rows_in_double(X, rows)
        counts = np.bincount(labels[rows], minlength=classes).astype(np.int32)
        intercepts = intercepts + subproblems.fixed_intercepts
        return cls(kernel, rows.astype(np.int32), vectors, counts, coefficients, intercepts)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def values(self, X: Features, reduce: Callable[[NDArray], NDArray] = np.asarray) -> NDArray:
        """Subproblems by rows, in float64. `reduce` shrinks each chunk before they are joined."""
        return self._by_chunks(X, lambda chunk, pool: reduce(self._exact(chunk, pool)))

    def on(
        self, matrix: KernelMatrix, members: NDArray, rows: NDArray, pool: ThreadPool
    ) -> NDArray:
        """Subproblems by `rows`, where the support vectors are `matrix`'s `members`."""
        members = members.astype(np.intp, copy=False)
        if len(self.coefficients) == 1:
            sums = matrix.product(self.coefficients[0], members, rows, pool)[None]
        elif len(members) * len(rows) <= ONE_BLOCK:
            block = matrix.block(members, rows, pool)
            sums = self._total(lambda part: self.coefficients[:, part] @ block[part])
        else:

            def share(part: slice) -> NDArray:
                sums = np.zeros((len(self.coefficients), len(rows)))
                for span in spans(part.stop - part.start, CHUNK_ENTRIES // len(rows) + 1):
                    weights = self.coefficients[:, part][:, span].astype(matrix.dtype)
                    sums += weights @ matrix.block(members[part][span], rows, pool)
                return sums

            sums = self._total(share)
        return sums + self.intercepts[:, None]

    def winners(self, X: Features) -> NDArray:
        """The classes that `values` elect, found in low precision wherever that cannot matter."""
        return self._by_chunks(X, self._winners)

    def moved(self, X: Features, origin: NDArray) -> DecisionFunction:
        """A linear model of X − origin, as a model of X."""
        moved = replace(self, vectors=rows_in_double(X, self.support))
        moved.intercepts = self.intercepts - moved.normals @ origin
        return moved

    @cached_property
    def normals(self) -> Features:
        """w = Σ β x for each subproblem, which is all that a linear kernel needs."""
        # Where Σβ = 0, w = Σ β (x − origin) for any origin, and one among the rows rounds least.
        origin = far_origin(self.vectors, FAR_FOR_LINEAR) if self._is_balanced else None
        vectors, sparse = shifted(self.vectors, origin), sp.issparse(self.vectors)
        coefficients = sp.csr_array(self.coefficients) if sparse else self.coefficients
        shares = [coefficients[:, part] @ vectors[part] for part in self._classes]
        if len(shares) == 1:
            return shares[0]
        stacked = sp.vstack(shares, format="csr") if sparse else np.concatenate(shares)
        return one_vs_one.gather(stacked, len(shares))

    def coefficients_at(self, batch: NDArray, qp: QP, count: int) -> NDArray:
        """β for each variable of `qp`, which holds the subproblems `batch` on the `count` rows."""
        column_of, classes = np.full(count, -1), len(self.counts)
        column_of[self.support] = np.arange(len(self.support))
        columns, labels = column_of[qp.rows], np.append(np.arange(classes).repeat(self.counts), 0)
        opponents = one_vs_one.opponents(batch.repeat(qp.sizes), labels[columns], classes)
        return np.pad(self.coefficients, [(0, 0), (0, 1)])[opponents, columns]

    @property
    def _is_balanced(self) -> bool:
        """Whether Σβ = 0, as it is in all but a one-class SVM."""
        sums = self._total(lambda part: self.coefficients[:, part].sum(axis=1, keepdims=True))
        return bool(np.abs(sums).max() < 1e-9 * np.abs(self.coefficients).sum())

    @cached_property
    def _classes(self) -> list[slice]:
        if len(self.intercepts) == 1:
            return [slice(0, len(self.support))]
        return [slice(*ends) for ends in pairwise([0, *np.cumsum(self.counts)])]

    @cached_property
    def _basis(self) -> Rows | None:
        """None if no kernel value needs to be computed."""
        if self.kernel is None or self.kernel.name == "linear" or not len(self.support):
            return None
        return lay_out(self.vectors, self.kernel, reused=True)

    @cached_property
    def _term_norms(self) -> tuple[NDArray, NDArray, NDArray]:
        """Σ|β|, Σ|β|s and ‖βs‖₂ for each subproblem, where s scales a support vector's rounding."""
        assert self.kernel and self._basis
        scales, sizes = (
            rounding_scales(self.kernel, self._basis)[:, None],
            np.abs(self.coefficients),
        )
        return (
            self._total(lambda part: sizes[:, part].sum(axis=1, keepdims=True)),
            self._total(lambda part: sizes[:, part] @ scales[part]),
            self._total(lambda part: sizes[:, part] ** 2 @ scales[part] ** 2) ** 0.5,
        )

    def _by_chunks(
        self, X: Features, compute: Callable[[Features, ThreadPool], NDArray]
    ) -> NDArray:
        count = X.shape[0]
        terms = X.shape[1] if self._basis and not self._basis.layout.sparse else X.size / count
        work = len(self.support) * (2 + 0.05 * terms) if self._basis else terms
        work = work if self.kernel else len(self.support) * len(self.coefficients)
        cost = count * (work + 10 * len(self.intercepts))
        longest = min(8192, CHUNK_ENTRIES // int(max(terms, 2 * len(self.intercepts))) + 1)
        with thread_pool(cost) as pool:
            parts = pool.split(count, min(cost, 2 * WORTH_SHARING), longest)
            if len(parts) == 1:
                return compute(X, pool)
            chunks = pool.map(lambda part: compute(X[part], pool.serial()), parts)
        return np.concatenate(chunks, axis=-1)

    def _winners(self, X: Features, pool: ThreadPool) -> NDArray:
        classes = len(self.counts)
        # Checking the votes costs more than float32 saves, unless the kernel is most of the work.
        work = len(self.support) * self._basis.terms if self._basis else 0
        pays = work > 50 * len(self.intercepts) and work * X.shape[0] > WORTH_SHARING
        low = self._matrix(X).in_low_precision() if pays and X.shape[0] > 16 else None
        if low is None:
            return one_vs_one.winners(self._exact(X, pool), classes)
        scales = rounding_scales(low.kernel, low.targets)
        total, worst_case, terms = self._term_norms
        # At a classifier's optimum ‖w‖² ≤ Σ|β|. On the way from β = 0, it is under twice that.
        errors = rounded.sum_bounds(terms, 2 * total)
        if errors.mean() * scales.mean() < NARROW and (coarse := low.coarsened()):
            low = coarse
        else:
            errors = 1.5 * low.error_bound * worst_case
        values = self._on_all(low, pool)
        again = np.flatnonzero(one_vs_one.unsettled(values, errors * scales, classes))
        if len(again):
            values[:, again] = self._exact(X[again], pool)
        return one_vs_one.winners(values, classes)

    def _exact(self, X: Features, pool: ThreadPool) -> NDArray:
        if self._basis:
            return self._on_all(self._matrix(X), pool)
        if not len(self.support):
            sums: Features = np.zeros((len(self.intercepts), X.shape[0]))
        elif self.kernel is None:
            sums = self._total(lambda part: self.coefficients[:, part] @ X[:, self.support[part]].T)
        else:
            sums = (X @ self.normals.T).T
        return (sums.toarray() if sp.issparse(sums) else sums) + self.intercepts[:, None]

    def _matrix(self, X: Features) -> ComputedMatrix:
        assert self.kernel and self._basis
        assert X.shape[1] == self._basis.width  # The compiled loops check no bounds.
        targets = lay_out(X, self.kernel, self._basis.layout)
        rounding_scales(self.kernel, targets)  # Raises if the kernel would overflow.
        return ComputedMatrix.exact(self.kernel, self._basis, targets)

    def _on_all(self, matrix: ComputedMatrix, pool: ThreadPool) -> NDArray:
        return self.on(matrix, np.arange(len(self.support)), np.arange(matrix.targets.count), pool)

    def _total(self, share: Callable[[slice], NDArray]) -> NDArray:
        """Subproblems by rows, from what each class's support vectors give to each opponent."""
        shares = [share(part) for part in self._classes]
        return (
            shares[0]
            if len(shares) == 1
            else one_vs_one.gather(np.concatenate(shares), len(shares))
        )
