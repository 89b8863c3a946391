"""One fit, from checked arrays to a decision function: how its subproblems share the threads."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from svmlab.svm import linear_kernel
from svmlab.svm.kernel.computed import ComputedMatrix, lay_out
from svmlab.svm.kernel.features import Features, shifted
from svmlab.svm.kernel.matrix import Precisions
from svmlab.svm.kernel.pair_grams import PairGrams
from svmlab.svm.kernel.stored import StoredMatrix
from svmlab.svm.model.decision import DecisionFunction
from svmlab.svm.params import Params
from svmlab.svm.problem import one_vs_one
from svmlab.svm.problem.qp import (
    CERTIFICATE,
    CONVERGED,
    STATUSES,
    Solution,
    Status,
    Support,
    intercepts,
)
from svmlab.svm.problem.subproblems import BATCH_ROWS, Subproblems
from svmlab.svm.progress import ProgressReporter
from svmlab.svm.runtime.threads import ThreadPool, thread_pool
from svmlab.svm.solver.small import SMALL, solve_small
from svmlab.svm.solver.solve import solve
from svmlab.svm.solver.warm_start import warm_start

PROBES = 3
MANY_ROWS, NARROW, SAMPLE_ROWS, FEW_STEPS = 50_000, 20, 2000, 20  # For `_lie_far_apart`.


class FitResult(NamedTuple):
    decision: DecisionFunction
    certificates: NDArray
    C: float
    matrices: Precisions | None = None  # For refits to share. The solvers in w have none.

    @property
    def status(self) -> Status:
        """That of the first subproblem which did not converge."""
        statuses = self.certificates["status"]
        return STATUSES[statuses[np.argmax(statuses != CONVERGED)]]


def fit(
    params: Params,
    X: Features,
    subproblems: Subproblems,
    previous: FitResult | None = None,
    progress: ProgressReporter | None = None,
) -> FitResult:
    """Solve every subproblem, from the `previous` fit's solution if there is one."""
    origin = params.origin_for(X)
    result = _fit(params, shifted(X, origin), subproblems, previous, progress)
    return result if origin is None else result._replace(decision=result.decision.moved(X, origin))


def _fit(
    params: Params,
    X: Features,
    subproblems: Subproblems,
    previous: FitResult | None,
    progress: ProgressReporter | None,
) -> FitResult:
    if linear_kernel.suits(params, X, subproblems) and not _lie_far_apart(params, X, subproblems):
        with suppress(OverflowError):
            found = linear_kernel.fit_in_w(
                params, X, subproblems, previous and previous.decision, progress
            )
            previous = FitResult(*found, params.finite_C)
            if previous.status == "converged":
                return previous  # Otherwise SMO goes on from there.
    kernel, count, terms, low = params.kernel_for(X), X.shape[0], 0.0, None
    if kernel is None:
        values = np.require(X, requirements=["C", "W"])
        matrices = Precisions(StoredMatrix(values, np.arange(count), np.zeros(count)))
    else:
        rows = lay_out(X, kernel)
        computed, terms = ComputedMatrix.exact(kernel, rows, rows), rows.terms
        low = computed.in_low_precision() if subproblems.sizes.max() > SMALL else None
        matrices = Precisions(computed, low, coarse=low and low.coarsened())
    certificates = np.zeros(len(subproblems), CERTIFICATE)

    def solve_batch(batch: NDArray) -> tuple[NDArray, Support]:
        def report(place: int, steps: int, objective: float, violation: float) -> None:
            if progress:
                progress(int(batch[place]), len(subproblems), steps, objective, violation)

        qp = params.pose(subproblems.take(batch))
        start = qp.start
        if previous:
            last = previous.decision.coefficients_at(batch, qp, count)
            start = warm_start(qp, last, params.finite_C / previous.C)
        own = matrices
        if grams:
            first, second = one_vs_one.pairs(subproblems.classes)
            pair = grams.of(first[batch.item()], second[batch.item()], inner)
            own = Precisions(matrices.exact, pair)
        solution = solve(qp, start, own, limits, inner, report)
        certificates[batch] = solution.certificates
        if progress:
            for place, figures in enumerate(
                solution.certificates[["steps", "objective", "violation"]]
            ):
                report(place, *figures.item())
        return batch, solution.support()

    is_tiny = count <= SMALL and subproblems.sizes.sum() <= 4 * count
    with thread_pool(matrices.exact.product_cost(count, count) if is_tiny else np.inf) as pool:
        hard = _are_hard(params, subproblems, matrices, pool)
        if hard:
            batches = list(subproblems.solvable[:, None])
            grams = PairGrams.if_worthwhile(low, subproblems.by_class(), params.memory, pool)
        else:
            batch_rows = int(BATCH_ROWS / (1 + terms / 100)) + 1
            batches, grams = subproblems.batches(subproblems.solvable, pool.size, batch_rows), None
        # Many batches take a thread each; a few large subproblems share the threads in turn.
        apart = len(batches) > 1 and (bool(grams) or len(subproblems) >= 2 * pool.size)
        outer, inner = (pool, pool.serial()) if apart else (pool.serial(), pool)
        limits = replace(params.limits(outer.size), try_small=not hard)
        solved = outer.map(solve_batch, batches)

    decision = DecisionFunction.assemble(solved, intercepts(certificates), subproblems, kernel, X)
    if not (np.isfinite(decision.coefficients).all() and np.isfinite(decision.intercepts).all()):
        raise ValueError(f"The solution is too large for float64. {params.advice}")
    return FitResult(decision, certificates, params.finite_C, matrices)


def _lie_far_apart(params: Params, X: Features, subproblems: Subproblems) -> bool:
    """Whether a few SMO steps on a sample separate two large classes, with room to spare.

    Then a few more settle the whole, and beat the passes that the solvers in w make over it.
    """
    count, width = X.shape
    if subproblems.classes != 2 or count < MANY_ROWS or sp.issparse(X) or width > NARROW:
        return False
    step, labels = count // SAMPLE_ROWS, subproblems.targets
    sample = Subproblems(labels[::step], subproblems.weights[::step], 2)
    if not len(sample.solvable):
        return False
    found = _fit(replace(params, max_iter=FEW_STEPS), X[::step], sample, None, None)
    if found.status != "converged":
        return False
    return bool((found.decision.values(X)[0] * (1.0 - 2 * labels)).min() > 0.5)


def _are_hard(
    params: Params, subproblems: Subproblems, matrices: Precisions, pool: ThreadPool
) -> bool:
    """Whether there are many large subproblems, and the small solver settles none of a sample."""
    solvable = subproblems.solvable
    if len(solvable) <= PROBES or subproblems.sizes.mean() <= SMALL:
        return False

    def is_hard(index: int) -> bool:
        qp = params.pose(subproblems.take(solvable[[index]]))
        solution = Solution.unsolved(qp, qp.start, params.tol, params.max_iter)
        solve_small(solution, matrices, params.limits(pool.size))
        return bool(solution.pending[0])

    return all(
        pool.map(is_hard, [(2 * k + 1) * len(solvable) // (2 * PROBES) for k in range(PROBES)])
    )
