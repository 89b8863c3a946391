"""SVC and SVR with a linear kernel, on the solvers that keep w.

The answer is still LIBSVM's: Σβ is made exactly 0, w is summed afresh from β, and the KKT
conditions are checked in float64 as for any other kernel.
"""

from functools import partial

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from svmlab.svm.kernel.features import Features
from svmlab.svm.linear.fit import LinearData
from svmlab.svm.linear.problem import Problem, Solution, Stopping
from svmlab.svm.linear.solve import solve
from svmlab.svm.model.decision import DecisionFunction
from svmlab.svm.params import Params
from svmlab.svm.problem import kkt
from svmlab.svm.problem.formulations import target_scale
from svmlab.svm.problem.qp import CERTIFICATE, CONVERGED, STALLED, Support, intercepts
from svmlab.svm.problem.subproblems import Batch, Subproblems
from svmlab.svm.progress import ProgressReporter
from svmlab.svm.runtime.threads import ThreadPool, thread_pool
from svmlab.svm.solver.precision import SAFETY

FEWEST_ROWS, FEWEST_PAIR_ROWS = 500, 2000  # SMO settles smaller subproblems sooner.
HARD_FOR_SMO = 1000  # Of C·‖x‖².
MOST_ITERATIONS = 2000
REFINEMENTS = (0.9, 0.1, 1e-3, 1e-5)  # Shares of tol to aim at in turn, until the check passes.
SAMPLE_ROWS = 256


def suits(params: Params, X: Features, subproblems: Subproblems) -> bool:
    """A small `max_iter` counts SMO steps, and a hard margin may have no finite primal."""
    if params.kernel != "linear" or params.formulation not in ("SVC", "SVR"):
        return False
    if 0 <= params.max_iter < MOST_ITERATIONS or params.C > 1e12 or not X.size:
        return False
    rows = subproblems.sizes.mean()
    if len(subproblems) == 1 or not FEWEST_ROWS <= rows < FEWEST_PAIR_ROWS:
        return bool(rows >= FEWEST_ROWS)
    # SMO shares its Python among the pairs of many classes, but its steps grow with C·‖x‖².
    return params.finite_C * _mean_square(X) > HARD_FOR_SMO


def fit_in_w(
    params: Params,
    X: Features,
    subproblems: Subproblems,
    previous: DecisionFunction | None,
    progress: ProgressReporter | None,
) -> tuple[DecisionFunction, NDArray]:
    """The decision, and a certificate for each subproblem. Raises OverflowError on huge values."""
    data = LinearData(X, _constant_feature(X, params.finite_C * subproblems.weights.mean()))
    certificates = np.zeros(len(subproblems), CERTIFICATE)
    is_regression = subproblems.classes == 1

    def solve_one(index: int, pool: ThreadPool) -> tuple[NDArray, Support]:
        def report(solution: Solution) -> None:
            assert progress
            primal, gap, violation = map(float, solution.certificate)
            progress(index, len(subproblems), solution.iterations, primal - gap, violation)

        indices = np.array([index])
        batch = subproblems.take(indices)
        problem = Problem.of(
            "epsilon_insensitive" if is_regression else "hinge",
            batch.rows,
            batch.targets,
            params.finite_C * batch.weights,
            float(params.epsilon),
        )._replace(free_intercept=True)
        solution = Solution(np.zeros(data.rows.width), np.zeros(len(batch.rows)))
        if previous:
            qp = params.pose(batch)
            last = previous.coefficients_at(indices, qp, X.shape[0])[:: qp.copies]
            solution = _warm(data, problem, last, pool)
        found = certificates[index : index + 1]
        limit = params.tol * (target_scale(batch.targets) if is_regression else 1.0)
        for share in REFINEMENTS:
            tol = share * params.tol / max(problem.unit, 1)
            stopping = Stopping(tol, MOST_ITERATIONS, report if progress else None)
            with np.errstate(all="ignore"):
                solve(data.rows, partial(data.geometry, pool), problem, solution, stopping, pool)
            beta = _balanced(problem, solution.beta)
            _check(params, data, batch, beta, found, pool)
            if found["violation"] <= limit or not solution.certificate.meets(tol):
                break
        found["status"] = CONVERGED if found["violation"] <= limit else STALLED
        found["steps"], found["tol"] = solution.iterations, limit
        (used,) = beta.nonzero()
        return indices, Support(batch.rows[used], beta[used], np.array([0, len(used)]))

    with thread_pool(data.cost) as pool:
        pairs = subproblems.solvable.tolist()
        outer, inner = (pool, pool.serial()) if len(pairs) > pool.size else (pool.serial(), pool)
        solved = outer.map(partial(solve_one, pool=inner), pairs)
    kernel = params.kernel_for(X)
    decision = DecisionFunction.assemble(solved, intercepts(certificates), subproblems, kernel, X)
    return decision, certificates


def _constant_feature(X: Features, C: float) -> float:
    """The intercept is free, so this only sets how fast it may move: as fast as w, and as β."""
    return (_mean_square(X) + 1 / C) ** 0.5


def _mean_square(X: Features) -> float:
    """Of a row's length."""
    sample = X[:: X.shape[0] // SAMPLE_ROWS + 1].astype(np.float64)
    entries = sample.data if sp.issparse(X) else sample
    return float(np.vdot(entries, entries) / sample.shape[0])


def _warm(data: LinearData, problem: Problem, last: NDArray, pool: ThreadPool) -> Solution:
    """From the `last` β, with the intercept that fits the rows nearest its margin."""
    w = data.rows._replace(bias=0.0).combine(problem.rows, last, pool)
    residuals = (
        problem.targets - problem.epsilon * np.sign(last) - data.rows.times(problem.rows, w, pool)
    )
    is_free = (last != 0) & (np.abs(last) < np.abs(last).max())
    w[-1] = np.median(residuals[is_free] if is_free.any() else residuals) / data.rows.bias
    return Solution(w, last.clip(problem.lower, problem.upper))


def _balanced(problem: Problem, beta: NDArray) -> NDArray:
    """β with Σβ = 0. The free variables make up the difference if they can, and else the others."""
    excess, rounding = beta.sum(), 1e-14 * np.abs(beta).sum()
    if abs(excess) <= rounding:
        return beta
    is_free = (problem.lower < beta) & (beta < problem.upper) & (beta != 0)
    is_cause = beta * excess > 0
    stops = np.where(is_cause, 0.0, problem.lower if excess > 0 else problem.upper)
    room = is_free * np.abs(stops - beta)
    if abs(room.sum() - abs(excess)) <= rounding:
        return np.where(is_free, stops, beta)
    room = room if room.sum() > abs(excess) else is_cause * np.abs(beta)
    return beta - excess / room.sum() * room


def _check(
    params: Params, data: LinearData, batch: Batch, beta: NDArray, found: NDArray, pool: ThreadPool
) -> None:
    w = data.rows.combine(batch.rows, beta, pool)
    w[-1] = 0.0
    qp = params.pose(batch)
    variables = qp.at(beta.repeat(qp.copies).clip(qp.lower, qp.upper))
    variables.gradient[:] += data.rows.times(batch.rows, w, pool).repeat(qp.copies)
    kkt.certify(variables, qp.linear, found)
    # Rounding counts as violation. The constant feature is about as long as a row.
    found["violation"] += SAFETY * np.finfo(float).eps * np.linalg.norm(beta) * data.rows.bias**2
