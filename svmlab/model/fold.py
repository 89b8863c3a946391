"""One fold's rows, preprocessed once for any number of estimators."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter

from svmlab.data.dataset import Dataset, Part
from svmlab.model.predictions import Predictions, respond
from svmlab.model.preprocessing import make_preprocessor, target_scaling
from svmlab.model.progress import metered
from svmlab.model.splits import Split


@dataclass(frozen=True)
class Fold:
    """Rows to fit on and to score on, preprocessed with what the first alone have taught.

    A regression model learns (y − centre) / spread.
    """

    train: Part
    held_out: Part
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, dataset: Dataset, train: Part, held_out: Part) -> Fold:
        preprocessor = make_preprocessor(dataset).fit(train.X, train.texts)
        train, held_out = (
            replace(part, X=preprocessor.transform(part.X, part.texts), texts=None)
            for part in (train, held_out)
        )
        return cls(train, held_out, *target_scaling(dataset, train.y))

    @classmethod
    def at(cls, dataset: Dataset, split: Split) -> Fold:
        return cls.of(dataset, *(dataset.train.take(rows) for rows in split))

    def scaled(self, y: NDArray) -> NDArray:
        return y if (self.centre, self.spread) == (0, 1) else (y - self.centre) / self.spread

    def unscaled(self, y: NDArray) -> NDArray:
        return y if (self.centre, self.spread) == (0, 1) else y * self.spread + self.centre

    def fit(self, estimator: Any) -> None:
        fit_quietly(estimator, self.train.X, self.scaled(self.train.y), self.train.weights)

    def predict(self, estimator: Any, n_classes: int = 0, decide: bool = False) -> Predictions:
        predicted, decisions = respond(estimator, self.held_out.X, n_classes, decide)
        return Predictions.on(self.held_out, self.unscaled(predicted), decisions)


def fit_quietly(estimator: Any, X: Any, y: Any, weights: NDArray | None = None) -> list[str]:
    """Return the fit's warnings, but for one of stopping early, which results put in their own
    words. k-NN cannot take weights."""
    weighs = weights is not None and has_fit_parameter(estimator, "sample_weight")
    with warnings.catch_warnings(record=True) as caught, metered(estimator, np.shape(X)[0]):
        warnings.simplefilter("always", UserWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        estimator.fit(X, y, **({"sample_weight": weights} if weighs else {}))
    return [str(warning.message) for warning in caught]
