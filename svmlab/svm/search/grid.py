"""Cross-validation of a whole C × gamma grid, sharing the kernel work.

One kernel matrix serves every fold, class pair and C of a gamma; one matrix of distances serves
every gamma; and each C starts from the solution for the one below it.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from svmlab.svm import linear_kernel
from svmlab.svm.estimators.base import KernelMachine
from svmlab.svm.estimators.linear_base import LinearMachine
from svmlab.svm.estimators.validation import check_weights
from svmlab.svm.kernel.computed import lay_out
from svmlab.svm.kernel.features import shifted
from svmlab.svm.kernel.functions import Kernel
from svmlab.svm.params import Params, check_parameters
from svmlab.svm.runtime.threads import thread_pool
from svmlab.svm.search.folds import Fold, Outcome, evaluate
from svmlab.svm.search.linear_path import linear_kernel_outcomes, linear_outcomes
from svmlab.svm.search.scores import GridScores
from svmlab.svm.search.scoring import as_scorer
from svmlab.svm.search.shared_gram import SharedGram
from svmlab.svm.solver.small import SMALL_IF_STORED

# About so many kernel rows are the least that a fit computes. Fits that would compute more than the
# whole matrix between them had better read it.
ROWS_A_FIT = 350
Cell = tuple[int, int]  # The places of a gamma and of a fold.


def cross_validate_grid(
    estimator: KernelMachine | LinearMachine,
    X: Any,
    y: Any,
    *,
    C: Sequence[float],
    gamma: Sequence[float | str] | None = None,
    cv: Any = 5,
    scoring: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    cache_size: float = 2000,
) -> GridScores:
    """Score an estimator at every C and gamma, as `GridSearchCV` would.

    Parameters
    ----------
    estimator : SVC, SVR, NuSVR, LinearSVC or LinearSVR
        With a built-in kernel. Its other parameters hold in every cell.
    X : array-like or sparse matrix of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
    C, gamma : sequences
        The values to try. A gamma may also be "scale" or "auto". By default there is one gamma,
        the estimator's own, which is 0 for a linear estimator.
    cv : int, splitter, or iterable of (train, test) indices, default=5
    scoring : str, scorer or metric, optional
        One of scikit-learn's scorers or its name, or ``metric(truth, predictions)``, higher being
        better. A metric whose second parameter is `y_score` gets decision values. The default is
        accuracy or R².
    groups : array-like of shape (n_samples,), optional
        For a splitter that keeps groups together. With a number of folds, they are kept together.
    sample_weight : array-like of shape (n_samples,), optional
        Weighs each row in both fitting and scoring.
    cache_size : float, default=2000
        MB for the shared matrices. Data too large for one still gets the warm starts.

    Returns
    -------
    GridScores
    """
    model = clone(estimator)
    has_kernel = isinstance(model, KernelMachine) and not model._is_precomputed
    if not (has_kernel or isinstance(model, LinearMachine)) or "C" not in vars(model):
        raise ValueError(
            "A grid needs svmlab's SVC, SVR or NuSVR, with a built-in kernel, or its LinearSVC or "
            "LinearSVR."
        )
    gamma = [getattr(model, "gamma", 0.0)] if gamma is None else gamma
    if not len(C) or not len(gamma):
        raise ValueError("A grid needs at least one C and one gamma.")
    for name, values in (("C", C), ("gamma", gamma), ("cache_size", [cache_size])):
        for value in values:
            check_parameters(model._formulation, vars(model) | {name: value}, model._rules())
    scorer = as_scorer(scoring, model)
    X, y = model._check_training_data(X, y)
    weights = None if sample_weight is None else check_weights(sample_weight, len(y))
    if groups is not None and isinstance(cv, int):
        cv = StratifiedGroupKFold(cv) if is_classifier(model) else GroupKFold(cv)
    everyone = np.arange(len(y))
    splits = check_cv(cv, y, classifier=is_classifier(model)).split(X, y, groups)
    splits = [(everyone[train], everyone[test]) for train, test in splits]
    shape = (len(C), len(gamma), len(splits))
    grid = GridScores(
        tuple(C), tuple(gamma), np.full(shape, np.nan), np.zeros(shape, int), np.zeros(shape, bool)
    )
    if not has_kernel:
        return _at_every_gamma(grid, linear_outcomes(model, X, y, weights, splits, C, scorer))
    params = Params.of(model._formulation, vars(model))
    folds = [Fold(model, X, y, weights, split, scorer, len(splits)) for split in splits]
    if linear_kernel.suits(params, X, folds[0].subproblems):
        return _at_every_gamma(grid, linear_kernel_outcomes(params, X, folds, C))

    # Training rows first, by class and by fold, so that a fit reads long stretches of the matrix.
    trains, tested_in = np.zeros(len(y), bool), np.zeros(len(y), int)
    for number, (train, test) in enumerate(splits):
        trains[train], tested_in[test] = True, number
    labels = np.unique(y, return_inverse=True)[1] * is_classifier(model)
    order = np.lexsort((tested_in, labels, ~trains))

    # "scale" depends on the training rows, so each fold may have a kernel of its own.
    cells: dict[Kernel, list[Cell]] = {}
    for (column, value), (number, (train, _)) in product(enumerate(gamma), enumerate(splits)):
        kernel = replace(params, gamma=value).kernel_for(X[train] if value == "scale" else X)
        assert kernel
        cells.setdefault(kernel, []).append((column, number))

    rows = lay_out(shifted(X, params.origin_for(X)), next(iter(cells)))
    shared = SharedGram(rows, order, int(trains.sum()), cache_size)
    with thread_pool() as pool:
        jobs, is_apart = _jobs(cells, folds, shared, pool.size, len(C))
        outer, inner = (pool, pool.serial()) if is_apart else (pool.serial(), pool)
        if len(cells) > outer.size and shared.room >= outer.size + 1:
            shared.keep_base(min(cells, key=lambda kernel: kernel.gamma), pool)
        params = replace(params, cache_size=params.cache_size / pool.size)

        def fill(job: tuple[Kernel, list[Cell]]) -> None:
            kernel, own = job
            try:
                matrices = shared.matrices(kernel, inner)
            except ValueError as error:  # The kernel overflows, and its cells stay NaN.
                warnings.warn(str(error), FitFailedWarning, stacklevel=2)
                return
            distinct = list(dict.fromkeys(folds[number] for _, number in own))
            outcomes = evaluate(distinct, params, C, matrices, inner)
            for (column, number), (row, value) in product(own, enumerate(C)):
                cell, outcome = (row, column, number), outcomes[folds[number], value]
                grid.scores[cell], grid.n_support[cell], grid.converged[cell] = outcome

        outer.map(fill, jobs)
    return grid


def _jobs(
    cells: dict[Kernel, list[Cell]], folds: list[Fold], shared: SharedGram, threads: int, path: int
) -> tuple[list[tuple[Kernel, list[Cell]]], bool]:
    """The cells in groups that share a matrix, and whether each group should have a thread.

    A cell is `path` fits. Where the matrix is cheap, each thread can afford one of its own.
    """
    kernels = sorted(cells, key=lambda kernel: -kernel.gamma)  # The slowest, as a rule, first.
    rows, is_cheap = folds[0].subproblems.sizes.mean(), shared.is_cheap(kernels[-1])
    has_own = is_cheap and shared.room >= threads and len(folds[0].batches) == 1
    pays = has_own and rows <= ROWS_A_FIT * path * len(cells[kernels[0]])
    if is_cheap and rows > SMALL_IF_STORED and not pays:
        shared.room = 0
    if (shared.room < 1 or has_own) and sum(map(len, cells.values())) >= 2 * threads:
        return [(kernel, [cell]) for kernel in kernels for cell in cells[kernel]], True
    is_short = sum(len(fold.batches) for fold in folds) < 2 * threads
    is_apart = is_short and len(cells) > 1 and not 1 <= shared.room < threads
    return [(kernel, cells[kernel]) for kernel in kernels], is_apart


def _at_every_gamma(grid: GridScores, by_fold: list[dict[float, Outcome]]) -> GridScores:
    for (row, value), (number, outcomes) in product(enumerate(grid.C), enumerate(by_fold)):
        cells = row, slice(None), number
        grid.scores[cells], grid.n_support[cells], grid.converged[cells] = outcomes[value]
    return grid
