"""Scoring every C and gamma on one fold, and picking the best cell."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import FitFailedWarning

from svmlab.data.dataset import Task
from svmlab.errors import InputError
from svmlab.studies.common.protocol import Solver
from svmlab.studies.common.scoring import KernelSvm, loss, try_model
from svmlab.studies.common.splits import Fold
from svmlab.svm.choice import best_cell


@dataclass(frozen=True)
class Cells:
    """Arrays shaped [C, gamma, fold]. A fit that failed has a loss of NaN."""

    loss: NDArray
    n_support: NDArray
    converged: NDArray

    @classmethod
    def blank(cls, *shape: int) -> "Cells":
        return cls(np.full(shape, np.nan), np.zeros(shape), np.zeros(shape, dtype=bool))

    def best(self) -> tuple[int, int]:
        """The cell of least mean loss. With ascending axes a tie goes to the smaller C, and then
        to the smaller gamma. A cell that did not converge wins only if none did."""
        try:
            return best_cell(-self.loss, self.converged, np.arange(len(self.loss)))
        except ValueError as error:
            raise InputError(str(error)) from None


def score_cells(
    svm: KernelSvm,
    solver: Solver,
    task: Task,
    fold: Fold,
    C: Sequence[float],
    gamma: Sequence[float],
) -> Cells:
    if solver == "native":
        return _score_together(svm.make_svm(solver, task), task, fold, C, gamma)
    cells = Cells.blank(len(C), len(gamma), 1)
    for i, j in product(range(len(C)), range(len(gamma))):
        with suppress(ValueError):  # the cell stays blank, and the rest go on
            trial = try_model(svm.make_svm(solver, task, C=C[i], gamma=gamma[j]), fold)
            cells.loss[i, j] = loss(task, trial.actual, trial.predicted)
            cells.n_support[i, j] = trial.n_support
            cells.converged[i, j] = trial.converged
    return cells


def _score_together(
    template: Any, task: Task, fold: Fold, C: Sequence[float], gamma: Sequence[float]
) -> Cells:
    """The native solver shares kernel work among the cells, and warm-starts C."""
    from svmlab.svm import cross_validate_grid

    parts = fold.train, fold.held_out
    matrices = [part.X for part in parts]
    X = sparse.vstack(matrices, "csr") if sparse.issparse(matrices[0]) else np.vstack(matrices)
    y = fold.scaled(np.concatenate([part.y for part in parts]))
    split = tuple(np.split(np.arange(len(y)), [len(fold.train)]))
    with warnings.catch_warnings(action="ignore", category=FitFailedWarning):  # the table says so
        found = cross_validate_grid(
            template, X, y, C=C, gamma=gamma, cv=[split], scoring=lambda *pair: -loss(task, *pair)
        )
    return Cells(-found.scores * fold.spread, found.n_support, found.converged)
