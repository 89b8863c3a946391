"""What a model said about some rows, beside the truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmlab.data.dataset import Features, Part


@dataclass(frozen=True)
class Predictions:
    """Classes are codes, and other values are in the target's units.

    `decisions` has a column for each pair of classes, positive for the first of the pair, as in
    LIBSVM. `folds` numbers the model that predicted each row. `is_seen` is as in `Part`.
    """

    actual: NDArray
    predicted: NDArray
    decisions: NDArray | None = None
    probabilities: NDArray | None = None
    weights: NDArray | None = None
    groups: NDArray | None = None
    folds: NDArray | None = None
    is_seen: NDArray | None = None

    @classmethod
    def on(cls, part: Part, predicted: NDArray, decisions: NDArray | None = None) -> Predictions:
        return cls(
            part.y, predicted, decisions, None, part.weights, part.groups, is_seen=part.is_seen
        )

    @classmethod
    def pooled(cls, folds: Sequence[Predictions]) -> Predictions:
        arrays = {
            name: np.concatenate([getattr(fold, name) for fold in folds])
            for name, array in vars(folds[0]).items()
            if array is not None
        }
        arrays["folds"] = np.repeat(range(len(folds)), list(map(len, folds)))
        return cls(**arrays)

    def __len__(self) -> int:
        return len(self.actual)

    @property
    def total_weight(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum())

    def take(self, rows: NDArray) -> Predictions:
        return Predictions(**{name: a[rows] for name, a in vars(self).items() if a is not None})

    def by_fold(self) -> Iterator[Predictions]:
        if self.folds is None:
            yield self
        else:
            yield from (self.take(self.folds == fold) for fold in np.unique(self.folds))

    def with_constant(self, average: Sequence[float]) -> Predictions:
        """The baseline on the same rows, which always answers from `target_average`."""
        count = len(self)
        if len(average) == 1:
            return replace(self, predicted=np.full(count, average[0]))
        return replace(
            self,
            predicted=np.full(count, np.argmax(average)),
            decisions=np.zeros((count, 1)) if len(average) == 2 else None,
            probabilities=np.broadcast_to(average, (count, len(average))),
        )


def target_average(y: NDArray, weights: NDArray | None, n_classes: int) -> list[float]:
    """Each class's share of the rows; with no classes, the mean."""
    if not n_classes:
        return [float(np.average(y, weights=weights))]
    totals = np.bincount(y, weights, n_classes)[:n_classes]
    return list(map(float, totals / (totals.sum() or 1)))


def class_pairs(n_classes: int) -> list[tuple[int, int]]:
    return list(combinations(range(n_classes), 2))


def respond(
    estimator: Any, X: Features, n_classes: int, decide: bool = False
) -> tuple[NDArray, NDArray | None]:
    """An estimator's predictions, and its decision values if there are two classes or `decide`."""
    if n_classes == 2 and hasattr(estimator, "decision_function"):
        decisions = -estimator.decision_function(X)[:, None]
        return (decisions[:, 0] <= 0).astype(int), decisions
    wanted = n_classes == 2 or (n_classes > 2 and decide)
    return estimator.predict(X), _pairwise(estimator, X, n_classes) if wanted else None


def _pairwise(estimator: Any, X: Features, n_classes: int) -> NDArray:
    """NaN for a pair with a class that the estimator never saw."""
    seen = np.asarray(estimator.classes_)
    first, second = np.transpose(class_pairs(len(seen)))
    decides = hasattr(estimator, "decision_function")
    values = estimator.decision_function(X) if decides else estimator.predict_proba(X)
    if values.ndim == 1:
        values = -values[:, None]
    elif getattr(estimator, "decision_function_shape", "ovr") == "ovr":
        values = values[:, first] - values[:, second]
    decisions = np.full((len(values), n_classes * (n_classes - 1) // 2), np.nan)
    decisions[:, np.isin(class_pairs(n_classes), seen).all(axis=1)] = values
    return decisions
