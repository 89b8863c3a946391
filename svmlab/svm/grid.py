"""Cross-validation of a whole C × gamma grid, sharing the kernel work.

One kernel matrix serves every fold, class pair and C of a gamma; one matrix of distances serves
every gamma; and each C starts from the solution for the one below it.
"""

import warnings
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import r2_score
from sklearn.model_selection import check_cv

from svmlab.svm import pairs, validation
from svmlab.svm.base import KernelMachine
from svmlab.svm.crew import Crew, hire
from svmlab.svm.formulations import LARGEST_C
from svmlab.svm.kernels import Kernel
from svmlab.svm.matrix import (
    Matrices,
    lay_out,
)
from svmlab.svm.programme import Programme
from svmlab.svm.sharing import SharedMatrices
from svmlab.svm.solver import solve
from svmlab.svm.training import Machine, Task

Scoring = Callable[[NDArray, NDArray], float]


@dataclass(frozen=True)
class GridScores:
    """`scores`, `n_support` and `converged` are indexed [C, gamma, fold]. A failed cell is NaN."""

    C: tuple[float, ...]
    gamma: tuple[float | str, ...]
    scores: NDArray
    n_support: NDArray
    converged: NDArray

    @property
    def best(self) -> tuple[float, float | str]:
        """The (C, gamma) with the best mean score. A tie goes to the smaller C."""
        if np.isnan(self.scores).any(axis=2).all():
            raise ValueError("Every cell failed. Scale the features, or lower gamma or degree.")
        means = np.nan_to_num(self.scores.mean(axis=2), nan=-np.inf)
        row, column = min(np.argwhere(means == means.max()), key=lambda cell: self.C[cell[0]])
        return self.C[row], self.gamma[column]


def cross_validate_grid(
    estimator: KernelMachine,
    X: Any,
    y: Any,
    *,
    C: Sequence[float],
    gamma: Sequence[float | str],
    cv: Any = 5,
    scoring: Scoring | None = None,
    cache_size: float = 2000,
) -> GridScores:
    """Score `estimator` (SVC, SVR or NuSVR) at every C and gamma, as GridSearchCV would.

    `cv` is a number of folds, a splitter, or (train, test) index pairs. `scoring(truth,
    predictions)` replaces accuracy or R². The shared matrices take up to `cache_size` MB;
    data too large for that still gets the warm starts.
    """
    model = clone(estimator)
    if not isinstance(model, KernelMachine) or "C" not in vars(model) or model._is_precomputed:
        raise ValueError("A grid needs svmlab's SVC, SVR or NuSVR, with a built-in kernel.")
    if not (scoring is None or callable(scoring)):
        raise ValueError(f"scoring must be a function of (truth, predictions); got {scoring!r}.")
    if not len(C) or not len(gamma):
        raise ValueError("A grid needs at least one C and one gamma.")
    for name, values in (("C", C), ("gamma", gamma), ("cache_size", [cache_size])):
        for value in values:
            validation.check_parameters(_with(model, **{name: value}))
    X, y = model._check_training_data(X, y)
    splits = check_cv(cv, y, classifier=is_classifier(model)).split(X, y)
    everyone = np.arange(len(y))
    splits = [(everyone[train], everyone[test]) for train, test in splits]

    # Training rows first and by class, so that a machine reads short stretches of the matrix.
    trains = np.zeros(len(y), bool)
    trains[np.concatenate([train for train, _ in splits])] = True
    order = np.lexsort((np.unique(y, return_inverse=True)[1], ~trains))
    folds = [_Fold.of(model, y, train, test, C, scoring) for train, test in splits]

    shape = (len(C), len(gamma), len(folds))
    grid = GridScores(
        tuple(C), tuple(gamma), np.full(shape, np.nan), np.zeros(shape, int), np.zeros(shape, bool)
    )
    # "scale" depends on the training rows, so each fold may have a kernel of its own.
    cells: dict[Kernel, list[tuple[int, int]]] = {}
    for (column, value), (number, fold) in product(enumerate(gamma), enumerate(folds)):
        kernel = _with(model, gamma=value)._kernel_for(X[fold.train] if value == "scale" else X)
        cells.setdefault(kernel, []).append((column, number))
    with hire() as crew:
        shared = SharedMatrices(lay_out(X, next(iter(cells))), order, int(trains.sum()), cache_size)
        # With too few machines to keep the threads busy, each thread takes a gamma.
        machines = len(folds) * len(folds[0].tasks)
        apart = machines < 2 * crew.size and len(cells) > 1 and not 1 <= shared.room < crew.size
        outer, inner = (crew, crew.alone()) if apart else (crew.alone(), crew)
        if len(cells) > outer.size and shared.room >= outer.size + 1:
            shared.keep_base(min(cells, key=lambda kernel: kernel.gamma), crew)

        def evaluate(kernel: Kernel) -> None:
            numbers = sorted({number for _, number in cells[kernel]})
            try:
                matrices = shared.matrices(kernel, inner)
            except ValueError as error:  # The kernel overflows, and its cells stay NaN.
                warnings.warn(str(error), FitFailedWarning, stacklevel=2)
                return
            outcomes = _evaluate([folds[number] for number in numbers], matrices, crew.size, inner)
            for column, number in cells[kernel]:
                cell = slice(None), column, number
                grid.scores[cell], grid.n_support[cell], grid.converged[cell] = zip(
                    *outcomes[numbers.index(number)], strict=True
                )

        outer.map(evaluate, list(cells))
    return grid


def _with(model: KernelMachine, **parameters: Any) -> Any:
    """A changed copy, far quicker than `clone` and `set_params`."""
    changed = copy(model)
    changed.__dict__.update(parameters)
    return changed


@dataclass(frozen=True)
class _Fold:
    model: Any
    train: NDArray
    test: NDArray
    truth: NDArray
    tasks: list[Callable[[], Task]]
    C: Sequence[float]
    scoring: Scoring

    @classmethod
    def of(
        cls,
        model: KernelMachine,
        y: NDArray,
        train: NDArray,
        test: NDArray,
        C: Sequence[float],
        scoring: Scoring | None,
    ) -> "_Fold":
        model = copy(model)
        encoded, weights = model._encode(y[train], np.ones(len(train)))
        targets = np.zeros(len(y), encoded.dtype)
        targets[train] = encoded
        weights = np.bincount(train, weights, len(y))  # A row drawn twice weighs double.
        tasks = model._tasks(np.flatnonzero(weights), targets, weights)
        default = _accuracy if is_classifier(model) else r2_score
        return cls(model, train, test, y[test], tasks, C, scoring or default)

    def path(
        self, index: int, matrices: Matrices, sharers: int, crew: Crew
    ) -> dict[float, tuple[Machine, NDArray]]:
        """One machine at each C, with its decision values on the test rows."""
        task, limits = self.tasks[index](), self.model._limits(sharers)
        outcomes, last = {}, None
        for C in sorted(set(self.C)):
            matrix = matrices.exact
            if not (machine := self.model._unopposed(task)):
                programme = _with(self.model, C=C)._programme(task)
                if last:
                    programme = _continued(programme, *last, C)
                solution = solve(programme, matrices, crew, None, limits, None)
                machine, last = Machine.of(programme, solution), (programme, solution.beta, C)
                matrix = matrices.rough if matrices.rough and solution.rough else matrix
            values = matrix.product(machine.coefficients, machine.rows, self.test, crew)
            outcomes[C] = machine, values + machine.intercept
        return outcomes

    def score(self, outcomes: list[tuple[Machine, NDArray]]) -> tuple[float, int, bool]:
        machines, values = zip(*outcomes, strict=True)
        predictions = values[0]
        if is_classifier(self.model):
            classes = self.model.classes_
            elect = pairs.tie_breakers if self.model.break_ties else pairs.winners
            predictions = classes[elect(np.array(values), len(classes))]
        support = int(np.count_nonzero(np.bincount(np.concatenate([m.rows for m in machines]))))
        converged = all(machine.status == "converged" for machine in machines)
        return self.scoring(self.truth, predictions), support, converged


def _continued(
    programme: Programme, below: Programme, beta: NDArray, last_C: float, C: float
) -> Programme:
    """Start from the last C's solution: scaled up if mostly at its bounds, or if ν demands it."""
    at_upper, at_lower = beta == below.upper, beta == below.lower
    free = len(beta) - np.count_nonzero(at_upper | at_lower)
    if (2 * free < np.count_nonzero(beta) and C < LARGEST_C) or below.group[-1]:
        scaled = beta * (min(C, LARGEST_C) / last_C)
        beta = np.where(at_upper, programme.upper, np.where(at_lower, programme.lower, scaled))
    return programme._replace(start=beta)


def _accuracy(truth: NDArray, predictions: NDArray) -> float:
    return float(np.mean(truth == predictions))


def _evaluate(
    folds: list[_Fold], matrices: Matrices, sharers: int, crew: Crew
) -> list[list[tuple[float, int, bool]]]:
    """For each fold and C: the score, the support vectors and whether it converged."""
    if len(folds) > 1 and len(folds[0].tasks) > 100:  # Their decision values would pile up.
        return [_evaluate([fold], matrices, sharers, crew)[0] for fold in folds]
    jobs = [(fold, index) for fold in folds for index in range(len(fold.tasks))]
    inner = crew.alone() if len(jobs) > 1 else crew
    paths = iter(crew.map(lambda job: job[0].path(job[1], matrices, sharers, inner), jobs))
    outcomes = []
    for fold in folds:
        machines = [next(paths) for _ in fold.tasks]
        outcomes.append([fold.score([path[C] for path in machines]) for C in fold.C])
    return outcomes
