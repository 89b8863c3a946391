"""Scores of predictions, by scikit-learn's scorers, under the names that tables give them."""

import warnings
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, get_scorer_names, zero_one_loss
from sklearn.utils.metaestimators import available_if

from svmlab.errors import InputError, suggest
from svmlab.model.predictions import Predictions

Needs = Literal["predicted", "decisions", "probabilities"]

_SHORT_NAMES = {
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
    "neg_brier_score": "brier",
}
_SCORERS = {
    _SHORT_NAMES.get(name, name.removeprefix("neg_")): name for name in get_scorer_names()
} | {"error": "error"}
_COUNT_NEW_CLASSES = ("error", "accuracy", "balanced_accuracy")


@dataclass(frozen=True)
class Metric:
    """A score under its column's name. `n_classes` is 0 for regression.

    With two classes, precision and its like are about the class whose code is `positive`.
    """

    name: str
    n_classes: int
    positive: int = 1

    @classmethod
    def named(cls, name: str, n_classes: int, positive: int = 1) -> Metric:
        """From a scorer's name or a column's. Refuses one that does not suit the target."""
        columns = {scorer: column for column, scorer in _SCORERS.items()}
        column = columns.get(name, name)
        if column not in _SCORERS:
            hint = suggest(name, list(columns)) or "It takes scikit-learn's scorer names."
            raise InputError(f"There is no metric {name!r}. {hint}")
        if not _needs(column, n_classes):
            target = f"{n_classes} classes" if n_classes else "regression"
            usual = {0: "r2 or neg_mean_absolute_error", 2: "roc_auc, f1 or balanced_accuracy"}
            instead = usual.get(n_classes, "f1_macro, balanced_accuracy or roc_auc_ovr")
            raise InputError(f"The metric {name} does not suit {target}. Try {instead}.")
        return cls(column, n_classes, positive)

    @property
    def sign(self) -> int:
        """1 if higher is better, and -1 if lower is."""
        return -1 if _SCORERS[self.name].startswith(("neg_", "error")) else 1

    @property
    def needs(self) -> Needs | None:
        return _needs(self.name, self.n_classes)

    def __call__(self, found: Predictions) -> float:
        """The score, or NaN where it is undefined.

        Held-out rows are pooled, so a score agrees with the confusion matrix, and a fold may lack
        a class. But decision values are on each fold's own scale, so scores that rank them are
        averaged over folds, by their sizes. So is the RMSE.
        """
        if self.needs != "decisions" and self.name != "rmse":
            return self._at_once(found)
        folds = [(self._at_once(fold), fold.total_weight) for fold in found.by_fold()]
        values, sizes = np.transpose(folds)
        defined = ~np.isnan(values)
        return (
            float(np.average(values[defined], weights=sizes[defined])) if any(defined) else np.nan
        )

    def spread(self, found: Predictions) -> float:
        """The standard deviation among the folds."""
        values = [value for fold in found.by_fold() if not np.isnan(value := self._at_once(fold))]
        return float(np.std(values)) if values else np.nan

    def _at_once(self, found: Predictions) -> float:
        if self.n_classes and self.name not in _COUNT_NEW_CLASSES:
            found = found.take(found.actual < self.n_classes)
        is_constant = len(found) and found.actual.min() == found.actual.max()
        if not found.total_weight or (
            is_constant and (self.name == "r2" or self.needs == "decisions")
        ):
            return np.nan
        if self.name == "error":
            options = {"normalize": False, "sample_weight": found.weights}
            return zero_one_loss(found.actual, found.predicted, **options) / found.total_weight
        if self.n_classes == 2 and self.positive == 0:
            found = _with_classes_swapped(found)
        try:
            # Such as that a class is never predicted, which the score itself shows.
            with warnings.catch_warnings(action="ignore"):
                return self.sign * _score(self.name, _Answers(found, self.n_classes))
        except ValueError:  # such as the logarithm of a negative prediction
            return np.nan


class _Answers(ClassifierMixin, BaseEstimator):
    """Stands in for a fitted estimator before a scorer, and records what it is asked for."""

    def __init__(self, found: Predictions, n_classes: int) -> None:
        self.found, self.n_classes = found, n_classes
        self.classes_ = np.arange(max(n_classes, 2))
        self.asked: Needs = "predicted"

    @available_if(lambda self: self.n_classes == 2)  # With more, pairs' values rank no class.
    def decision_function(self, _: None) -> NDArray:
        return -self._give("decisions")[:, 0]

    def predict(self, _: None) -> NDArray:
        return self._give("predicted")

    def predict_proba(self, _: None) -> NDArray:
        return self._give("probabilities")

    def _give(self, name: Needs) -> Any:
        self.asked = name
        return getattr(self.found, name)


def _score(name: str, answers: _Answers) -> float:
    found = answers.found
    weighs = found.weights is not None and name != "max_error"
    weights = {"sample_weight": found.weights} if weighs else {}
    return float(get_scorer(_SCORERS[name])(answers, None, found.actual, **weights))


@cache
def _needs(name: str, n_classes: int) -> Needs | None:
    """What a scorer asks of a model, found by trying it. None if it does not suit the target."""
    if name == "error":
        return "predicted" if n_classes else None
    if n_classes and _needs(name, 0):  # It would take the codes of classes for quantities.
        return None
    y = np.tile(np.arange(n_classes), 2) if n_classes else np.array([0.5, 1.5, 4.2])
    even = np.full((len(y), n_classes or 2), 1 / (n_classes or 2))
    answers = _Answers(Predictions(y, y, even, even, np.ones(len(y))), n_classes)
    try:
        with warnings.catch_warnings(action="ignore"):
            _score(name, answers)
    except TypeError, ValueError:
        return None
    return answers.asked


def _with_classes_swapped(found: Predictions) -> Predictions:
    """scikit-learn's scorers take class 1 as the positive one."""
    return replace(
        found,
        actual=np.where(found.actual < 2, 1 - found.actual, found.actual),
        predicted=1 - found.predicted,
        decisions=None if found.decisions is None else -found.decisions,
        probabilities=None if found.probabilities is None else found.probabilities[:, ::-1],
    )
