"""The sigmoids of `probability=True`, fitted to decision values that each row had no part in.

LIBSVM refits every pair five times from nothing. Here each fold starts from the full solution,
reads the full fit's kernel matrix, and has only the rows near the margin. A row far from it has
β = 0, so the full model is already the model without that row.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.fit import FitResult, fit
from svmlab.svm.kernel.computed import ComputedMatrix, lay_out
from svmlab.svm.kernel.features import Features, shifted
from svmlab.svm.kernel.matrix import Precisions
from svmlab.svm.model.calibration import fit_sigmoids
from svmlab.svm.model.decision import CHUNK_ENTRIES, DecisionFunction
from svmlab.svm.params import Params
from svmlab.svm.problem import one_vs_one
from svmlab.svm.problem.qp import intercepts
from svmlab.svm.problem.subproblems import BATCH_ROWS, Batch, Subproblems
from svmlab.svm.runtime.threads import ThreadPool, spans, thread_pool
from svmlab.svm.solver.solve import solve
from svmlab.svm.solver.warm_start import warm_start

FOLDS = 5
FOLD_TOL = 0.1  # Holding out a fifth of the rows moves a value far more.
SPREAD_SHARE = 0.2  # But at small C or gamma all values lie close, and must still be told apart.
# Each side of a pair keeps so many rows for each of its support vectors, and so many more.
NEAR, ALWAYS_NEAR = 1.5, 50


def calibrate(
    params: Params,
    X: Features,
    subproblems: Subproblems,
    weights: NDArray,
    full: FitResult,
    shuffled: NDArray,
) -> NDArray:
    """A and B for each pair. `weights` are the rows' own, without those of their classes."""
    labels, classes = subproblems.targets, subproblems.classes
    if (origin := params.origin_for(X)) is not None:  # The fit's matrices are of the moved rows.
        X = shifted(X, origin)
        full = full._replace(decision=full.decision.moved(X, -origin))
    batch = subproblems.take(subproblems.solvable)
    pair_of, own = _places(subproblems, subproblems.solvable, batch)
    # A class with fewer rows than folds would be scarce or absent when its turn came, and its
    # values would point the wrong way. Its pairs keep the full model's, and Platt's smoothing.
    is_large = np.bincount(labels[subproblems.weights > 0], minlength=classes) >= FOLDS
    first, second = one_vs_one.pairs(classes)
    is_refitted = is_large[first] & is_large[second]

    with thread_pool() as pool:
        folds = _Folds(params, X, subproblems, full)
        values = folds.values(full.decision, np.arange(len(labels)), pool)
        margins = values[own]
        if is_refitted.any():
            folds.resolve(_spreads(margins, batch.ends)[is_refitted[subproblems.solvable]].min())
            folds.keep_near(batch, own, margins, shuffled, pool)
            folds.hold_out(np.flatnonzero(is_refitted), values, pool)
            margins = np.where(is_refitted[pair_of], values[own], margins)

    sigmoids = np.zeros((2, len(subproblems)))
    sigmoids[0] = -100  # A pair with an empty class has the value ±1, and is certain.
    sigmoids[:, subproblems.solvable] = fit_sigmoids(
        margins, batch.targets > 0, weights[batch.rows], batch.ends
    )
    return sigmoids


class _Folds:
    """Arrays of opponents by rows hold what each row has in the pairs that its class is in."""

    def __init__(
        self, params: Params, X: Features, subproblems: Subproblems, full: FitResult
    ) -> None:
        self._X, self._subproblems, self._full, self._matrices = X, subproblems, full, full.matrices
        count = len(subproblems.targets)
        self._place = np.arange(count)  # Of each row in `_matrices`.
        self._fold_of = np.full(count, -1)
        self._coefficients = np.zeros((subproblems.classes - 1, count))
        self._coefficients[:, full.decision.support] = full.decision.coefficients
        self._is_near = np.zeros(self._coefficients.shape, bool)
        self._C = _equivalent_C(params, subproblems, self._coefficients)
        most_steps = 10_000 + 10 * int(full.certificates["steps"].max())
        self._params = replace(
            params,
            formulation="SVC",
            max_iter=most_steps if params.max_iter < 0 else params.max_iter,
        )

    def resolve(self, spread: float) -> None:
        """Refit as coarsely as values with this standard deviation allow."""
        tol = max(self._params.tol, min(FOLD_TOL, SPREAD_SHARE * spread))
        self._params = replace(self._params, tol=tol)

    def keep_near(
        self, batch: Batch, own: tuple, values: NDArray, shuffled: NDArray, pool: ThreadPool
    ) -> None:
        """Deal the rows near any margin into stratified folds. Store their kernel if it pays."""
        self._is_near[own] = _near(batch, batch.targets * values, self._coefficients[own] != 0)
        rows = shuffled[self._is_near[:, shuffled].any(axis=0)]
        rows = rows[np.argsort(self._subproblems.targets[rows], kind="stable")]
        self._fold_of[rows] = np.arange(len(rows)) % FOLDS
        low, fits = self._matrices and self._matrices.low, 4 * len(rows) ** 2 <= self._params.memory
        if isinstance(low, ComputedMatrix) and low.is_expensive and fits:
            near = lay_out(self._X[rows], low.kernel)
            exact = ComputedMatrix.exact(low.kernel, near, near)
            if low := exact.in_low_precision():
                self._place[rows] = np.arange(len(rows))
                self._matrices = Precisions(exact, low.stored(self._place[rows], pool))

    def hold_out(self, pairs: NDArray, values: NDArray, pool: ThreadPool) -> None:
        """Give each near row the `values` of the fold that lacks it."""
        outer, inner = (pool, pool.serial()) if pool.size <= FOLDS else (pool.serial(), pool)
        whole = self._subproblems

        def fill(fold: int) -> None:
            weights = whole.weights * (self._fold_of != fold) * (self._fold_of >= 0)
            part = Subproblems(whole.targets, weights, whole.classes)
            if self._matrices is None:
                decision = fit(self._params, self._X, part, self._full).decision
            else:
                decision = self._refit(part, pairs, outer.size, inner)
            held_out = np.flatnonzero(self._fold_of == fold)
            values[:, held_out] = self.values(decision, held_out, inner)

        outer.map(fill, range(FOLDS))

    def values(self, decision: DecisionFunction, rows: NDArray, pool: ThreadPool) -> NDArray:
        labels, matrices = self._subproblems.targets, self._matrices
        if matrices is None:
            return _own_values(lambda part: decision.values(self._X[part]), decision, labels, rows)
        members, matrix = self._place[decision.support], matrices.exact
        if low := matrices.low:
            size = np.linalg.norm(decision.coefficients * low.scales[members], axis=1).max()
            matrix = low if low.error_bound * size * low.scales.max() < FOLD_TOL else matrix
        return _own_values(
            lambda part: decision.on(matrix, members, self._place[part], pool),
            decision,
            labels,
            rows,
        )

    def _refit(
        self, part: Subproblems, pairs: NDArray, sharers: int, pool: ThreadPool
    ) -> DecisionFunction:
        assert self._matrices
        params, matrices = (
            replace(self._params, C=1.0),
            replace(self._matrices, trust_low=True, coarse=None),
        )
        solved, offsets = [], np.zeros(len(part))
        for some in part.batches(pairs, 1, BATCH_ROWS):
            rows, signs, weights, ends = batch = part.take(some)
            pair_of, own = _places(part, some, batch)
            (kept,) = self._is_near[own].nonzero()
            caps = weights * self._C[pair_of]
            qp = params.pose(Batch(rows[kept], signs[kept], caps[kept], kept.searchsorted(ends)))
            start = warm_start(qp, self._coefficients[own][kept], 1.0)
            placed = qp._replace(rows=self._place[qp.rows])
            found = solve(placed, start, matrices, params.limits(sharers), pool)
            solved.append((some, found._replace(qp=qp).support()))
            offsets[some] = intercepts(found.certificates)
        return DecisionFunction.assemble(solved, offsets, part)


def _places(subproblems: Subproblems, pairs: NDArray, batch: Batch) -> tuple[NDArray, tuple]:
    """For each row of a batch: its pair, and its place in an array of opponents by rows."""
    pair_of, labels = pairs.repeat(np.diff(batch.ends)), subproblems.targets[batch.rows]
    return pair_of, (one_vs_one.opponents(pair_of, labels, subproblems.classes), batch.rows)


def _own_values(
    at: Callable[[NDArray], NDArray], decision: DecisionFunction, labels: NDArray, rows: NDArray
) -> NDArray:
    """Opponents by `rows`, from a function that gives pairs by rows."""
    classes = len(decision.counts)
    first, second = one_vs_one.pairs(classes)
    pair_against = np.empty((classes - 1, classes), np.intp)
    pair_against[second - 1, first] = pair_against[first, second] = np.arange(len(first))
    parts = [rows[span] for span in spans(len(rows), CHUNK_ENTRIES // len(first) + 1)]
    return np.hstack([np.take_along_axis(at(p), pair_against[:, labels[p]], 0) for p in parts])


def _spreads(values: NDArray, ends: NDArray) -> NDArray:
    """The standard deviation of each stretch between two `ends`."""
    sizes = np.diff(ends)
    deviations = values - (np.add.reduceat(values, ends[:-1]) / sizes).repeat(sizes)
    return np.sqrt(np.add.reduceat(deviations**2, ends[:-1]) / sizes)


def _near(batch: Batch, margins: NDArray, is_support: NDArray) -> NDArray:
    """A mask of the rows with the least margins, on each side of each pair."""
    starts = np.flatnonzero(np.diff(batch.targets, prepend=0))
    sizes = np.diff(starts, append=len(margins))
    quotas = NEAR * np.add.reduceat(is_support, starts, dtype=float) + ALWAYS_NEAR
    order = np.lexsort((margins, np.arange(len(starts)).repeat(sizes)))
    is_near = is_support.copy()
    is_near[order[np.arange(len(order)) < (starts + quotas).repeat(sizes)]] = True
    return is_near


def _equivalent_C(params: Params, subproblems: Subproblems, coefficients: NDArray) -> NDArray:
    """For each pair. A ν-SVC is the C-SVC with C = Σ|β| / νn, and ν may not suit a fold."""
    if params.formulation == "SVC":
        return np.full(len(subproblems), params.finite_C)
    labels, classes = subproblems.targets, subproblems.classes
    shares = np.array([np.bincount(labels, np.abs(row), classes) for row in coefficients])
    totals = np.bincount(labels, subproblems.weights, classes)
    first, second = one_vs_one.pairs(classes)
    sums = one_vs_one.gather(shares.T.ravel(), classes)
    return sums / np.maximum(params.nu * (totals[first] + totals[second]), 1e-300)
