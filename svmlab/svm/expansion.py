"""A fitted model's decision values: f(x) = Σ β K(support vector, x) + intercept."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from svmlab.svm import pairs
from svmlab.svm.crew import WORTH_SHARING, Crew, hire, spans
from svmlab.svm.features import Features
from svmlab.svm.kernels import Kernel
from svmlab.svm.matrix import ComputedMatrix, lay_out, rounding_scales
from svmlab.svm.rows import Rows

CHUNK_ENTRIES = 2**21  # The largest array that one task makes, whatever the number of rows.
ONE_BLOCK = 2**20  # Up to this many kernel values, a call for each class would cost more than they.


@dataclass(eq=False)
class Expansion:
    """Support vectors sorted by class, with LIBSVM's layout and signs.

    coefficients[o, v] belongs to vector v in the machine against its class's o-th opponent.
    Regression has one "class". With no kernel, X holds kernel values, in the columns `support`.
    """

    kernel: Kernel | None
    support: NDArray
    vectors: Features
    counts: NDArray
    coefficients: NDArray
    intercepts: NDArray

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def values(self, X: Features, reduce: Callable[[NDArray], NDArray] = np.asarray) -> NDArray:
        """Machines by rows, in float64. `reduce` shrinks each chunk before they are joined."""
        return self._by_chunks(X, lambda chunk, crew: reduce(self._exact(chunk, crew)))

    def winners(self, X: Features) -> NDArray:
        """The classes that `values` elect, found in float32 wherever that cannot matter."""
        return self._by_chunks(X, self._winners)

    @cached_property
    def normals(self) -> Features:
        """w = Σ β x for each machine, which is all that a linear kernel needs."""
        sparse = sp.issparse(self.vectors)
        coefficients = sp.csr_array(self.coefficients) if sparse else self.coefficients
        shares = [coefficients[:, part] @ self.vectors[part] for part in self._classes]
        if len(shares) == 1:
            return shares[0]
        stacked = sp.vstack(shares, format="csr") if sparse else np.concatenate(shares)
        return pairs.gather(stacked, len(shares))

    def coefficients_of(self, machine: int) -> tuple[NDArray, NDArray]:
        """One machine's training rows and their β."""
        if len(self.intercepts) == 1:
            return self.support, self.coefficients[0]
        first, second = (side[machine] for side in pairs.pairs(len(self.counts)))
        ours, theirs = self._classes[first], self._classes[second]
        return np.concatenate([self.support[ours], self.support[theirs]]), np.concatenate(
            [self.coefficients[second - 1, ours], self.coefficients[first, theirs]]
        )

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
    def _rounding(self) -> NDArray:
        """Σ |β| s(support vector) for each machine."""
        assert self.kernel and self._basis
        scales = rounding_scales(self.kernel, self._basis)[:, None]
        return self._total(lambda part: np.abs(self.coefficients[:, part]) @ scales[part])

    def _by_chunks(self, X: Features, compute: Callable[[Features, Crew], NDArray]) -> NDArray:
        count = X.shape[0]
        terms = X.shape[1] if self._basis and not self._basis.layout.sparse else X.size / count
        work = len(self.support) * (2 + 0.05 * terms) if self._basis else terms
        work = work if self.kernel else len(self.support) * len(self.coefficients)
        cost = count * (work + 10 * len(self.intercepts))
        longest = min(8192, CHUNK_ENTRIES // int(max(terms, 2 * len(self.intercepts))) + 1)
        with hire(cost) as crew:
            parts = crew.split(count, min(cost, 2 * WORTH_SHARING), longest)
            if len(parts) == 1:
                return compute(X, crew)
            chunks = crew.map(lambda part: compute(X[part], crew.alone()), parts)
        return np.concatenate(chunks, axis=-1)

    def _winners(self, X: Features, crew: Crew) -> NDArray:
        classes = len(self.counts)
        # Checking the votes costs more than float32 saves, unless the kernel is most of the work.
        work = len(self.support) * self._basis.terms if self._basis else 0
        pays = work > 50 * len(self.intercepts) and work * X.shape[0] > WORTH_SHARING
        rough = self._matrix(X).in_single() if pays and X.shape[0] > 16 else None
        if rough is None:
            return pairs.winners(self._exact(X, crew), classes)
        values = self._expand(rough, crew)
        scales = rounding_scales(rough.kernel, rough.targets)
        errors = self._rounding * (1.5 * rough.worst_rounding_in_single * scales)
        again = np.flatnonzero(pairs.unsettled(values, errors, classes))
        if len(again):
            values[:, again] = self._exact(X[again], crew)
        return pairs.winners(values, classes)

    def _exact(self, X: Features, crew: Crew) -> NDArray:
        if self._basis:
            return self._expand(self._matrix(X), crew)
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
        return ComputedMatrix(self.kernel, self._basis, targets)

    def _expand(self, matrix: ComputedMatrix, crew: Crew) -> NDArray:
        rows, members = np.arange(matrix.targets.count), np.arange(len(self.support))

        if len(self.coefficients) > 1 and len(members) * len(rows) <= ONE_BLOCK:
            block = matrix.block(members, rows, crew)
            sums = self._total(lambda part: self.coefficients[:, part] @ block[part])
            return sums + self.intercepts[:, None]

        def share(part: slice) -> NDArray:
            if len(self.coefficients) == 1:
                return matrix.product(self.coefficients[0], members, rows, crew)[None]
            sums = np.zeros((len(self.coefficients), len(rows)))
            for span in spans(part.stop - part.start, CHUNK_ENTRIES // len(rows)):
                weights = self.coefficients[:, part][:, span].astype(matrix.dtype)
                sums += weights @ matrix.block(members[part][span], rows, crew)
            return sums

        return self._total(share) + self.intercepts[:, None]

    def _total(self, share: Callable[[slice], NDArray]) -> NDArray:
        """Machines by rows, from what each class's support vectors give to each opponent."""
        shares = [share(part) for part in self._classes]
        return shares[0] if len(shares) == 1 else pairs.gather(np.concatenate(shares), len(shares))
