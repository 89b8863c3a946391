"""Scoring a grid's cell on its held-out rows, by any of scikit-learn's ways."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.metrics import get_scorer, make_scorer

Scorer = Callable[..., float]


def as_scorer(scoring: Any, estimator: Any) -> Scorer:
    """A function of (model, X, y), from None, a name, such a function, or a metric."""
    if scoring is None:
        scoring = "accuracy" if is_classifier(estimator) else "r2"
    if isinstance(scoring, str):
        return get_scorer(scoring)
    if not callable(scoring):
        raise ValueError(f"scoring must be a scorer, its name, or a metric; got {scoring!r}.")
    parameters = inspect.signature(scoring).parameters.values()
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    if sum(parameter.default is parameter.empty for parameter in positional) > 2:
        return scoring
    # scikit-learn's metrics say what they take by the name of their second parameter.
    takes = positional[1].name if len(positional) > 1 else ""
    if takes.startswith("y_prob"):
        raise ValueError("A grid has no probabilities to score. Rank by scoring='roc_auc'.")
    ranks = takes in ("y_score", "pred_decision")
    return make_scorer(
        partial(scoring), response_method="decision_function" if ranks else "predict"
    )


class HeldOutRows:
    """A fold's held-out rows. `model` knows the classes of the fold's training rows."""

    def __init__(
        self, model: Any, X: Any, y: NDArray, weights: NDArray | None, rows: NDArray, scorer: Scorer
    ) -> None:
        self.X, self._y, self._model, self._scorer = X[rows], y[rows], model, scorer
        self._weights = {} if weights is None else {"sample_weight": weights[rows]}

    def score(self, values: Callable[[Callable], NDArray]) -> float:
        """`values(reduce)` applies `reduce` to a cell's decision values, subproblems by rows."""
        stand_in = HeldOutModel(self._model, self.X, values)
        with config_context(skip_parameter_validation=True):
            return self._scorer(stand_in, self.X, self._y, **self._weights)


class HeldOutModel:
    """Stands in for a cell's fitted estimator, on the one set of rows whose values are known."""

    def __init__(self, model: Any, X: Any, values: Callable[[Callable], NDArray]) -> None:
        self._model, self._X, self._values = model, X, values
        self.__sklearn_tags__ = model.__sklearn_tags__
        if is_classifier(model):
            self.classes_ = model.classes_
            self.decision_function_shape = getattr(model, "decision_function_shape", "ovr")

    def predict(self, X: Any) -> NDArray:
        values = self._values(self._checked(X, self._model._predictions))
        return self.classes_[values] if is_classifier(self._model) else values

    def decision_function(self, X: Any) -> NDArray:
        return self._values(self._checked(X, self._model._decision_values)).T

    def _checked(self, X: Any, reduce: Callable) -> Callable:
        if X is not self._X:
            raise ValueError("A grid's scorer can predict only the X that it is given.")
        return reduce
