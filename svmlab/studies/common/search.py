"""Trying cells of a C × gamma grid on one fold, and ranking cells."""

import itertools
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning

import svmlab.svm
from svmlab.errors import InputError
from svmlab.model.fold import Fold
from svmlab.model.metrics import Metric
from svmlab.model.predictions import Predictions, respond
from svmlab.model.progress import METERED_ROWS, share_done
from svmlab.studies.common.scoring import Trial, try_model

Cell = tuple[float, float]  # C and gamma
SHARED_MB = 1200  # for kernel values, so that a whole search stays within 2 GB


@dataclass(frozen=True)
class Outcome:
    """A cell's trials on all the folds, and its `score`. `rows` is the most that any was fitted
    on. A cell that failed has no trials."""

    trials: Sequence[Trial]
    score: float
    rows: int

    @classmethod
    def of(cls, trials: Sequence[Trial], metric: Metric, rows: int) -> Outcome:
        return cls(trials, metric(Predictions.pooled([t.predictions for t in trials])), rows)

    @property
    def predictions(self) -> Predictions:
        return Predictions.pooled([trial.predictions for trial in self.trials])

    @property
    def converged(self) -> bool:
        return all(trial.converged for trial in self.trials)


def ranked(outcomes: Mapping[Cell, Outcome], metric: Metric) -> list[Cell]:
    """The cells that have a score, the best first, and last those that did not converge.

    A tie goes to the smaller C, and then to the smaller gamma.
    """

    def rank(cell: Cell) -> tuple:
        return not outcomes[cell].converged, -merit(outcomes[cell], metric), cell

    cells = sorted((c for c, outcome in outcomes.items() if not np.isnan(outcome.score)), key=rank)
    if cells:
        return cells
    if any(outcome.trials for outcome in outcomes.values()):
        raise InputError(f"No cell has a {metric.name} on these folds. Choose another --metric.")
    raise InputError(
        "Every cell failed, which happens when the kernel overflows. "
        "Scale the features, or lower gamma or degree."
    )


def merit(outcome: Outcome, metric: Metric) -> float:
    """Higher is better. Rounded, so that the order in which folds are added cannot break a tie."""
    return float(f"{metric.sign * outcome.score:.7g}")


def try_cells(
    template: Any,
    fold: Fold,
    C: Sequence[float],
    gamma: Sequence[float],
    n_classes: int = 0,
    decide: bool = False,
) -> dict[Cell, Trial]:
    """The estimator at each C and gamma, as `try_model` would. A cell that fails is left out."""
    # One long fit has nothing to share, and shows its progress only when it is fitted alone.
    is_alone = len(C) * len(gamma) == 1 and len(fold.train) >= METERED_ROWS
    ours = svmlab.svm.SVC, svmlab.svm.SVR, svmlab.svm.LinearSVC, svmlab.svm.LinearSVR
    if isinstance(template, ours) and not is_alone:
        return _try_together(template, fold, C, gamma, n_classes, decide)
    trials = {}
    for cell in itertools.product(C, gamma):
        model = clone(template).set_params(C=cell[0])
        if hasattr(model, "gamma"):
            model.set_params(gamma=cell[1])
        with suppress(ValueError):
            trials[cell] = try_model(model, fold, n_classes, decide)
    return trials


def _try_together(
    template: Any,
    fold: Fold,
    C: Sequence[float],
    gamma: Sequence[float],
    n_classes: int,
    decide: bool,
) -> dict[Cell, Trial]:
    """The native solver shares kernel work among the cells, and warm-starts C."""
    parts = fold.train, fold.held_out
    matrices = [part.X for part in parts]
    X = sparse.vstack(matrices, "csr") if sparse.issparse(matrices[0]) else np.vstack(matrices)
    y = fold.scaled(np.concatenate([part.y for part in parts]))
    weights = fold.train.weights
    if weights is not None:
        weights = np.concatenate([weights, np.ones(len(fold.held_out))])
    split = tuple(np.split(np.arange(len(y)), [len(fold.train)]))
    kept: dict[int, Predictions] = {}
    tickets, show = itertools.count(), share_done.get()

    def keep(model: Any, X: Any, _: Any, **__: Any) -> int:
        """A scorer returns one number, so this one returns the key to the cell's predictions."""
        predicted, decisions = respond(model, X, n_classes, decide)
        kept[ticket := next(tickets)] = Predictions.on(
            fold.held_out, fold.unscaled(predicted), decisions
        )
        if show:
            show(len(kept) / (len(C) * len(gamma)))
        return ticket

    with warnings.catch_warnings(action="ignore", category=FitFailedWarning):  # the table says so
        found = svmlab.svm.cross_validate_grid(
            template,
            X,
            y,
            C=C,
            gamma=gamma,
            cv=[split],
            scoring=keep,
            sample_weight=weights,
            cache_size=SHARED_MB,
        )
    return {
        (C[i], gamma[j]): Trial(
            kept[int(found.scores[i, j, k])],
            int(found.n_support[i, j, k]),
            bool(found.converged[i, j, k]),
        )
        for i, j, k in np.argwhere(~np.isnan(found.scores))
    }
