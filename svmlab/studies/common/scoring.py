"""Fitting a model on one fold, and measuring how it does on the held-out rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from svmlab.data.dataset import Task
from svmlab.studies.common.models import fit, make_svm, timed
from svmlab.studies.common.parameters import Positive
from svmlab.studies.common.protocol import Solver, StudySettings
from svmlab.svm.kernels import KernelName
from svmlab.tables import Row

if TYPE_CHECKING:  # `predict` scores without folds, and need not load their libraries
    from svmlab.studies.common.splits import Fold

# The column that holds each task's loss: the share of wrong labels, or root mean squared error.
LOSS = {"classify": "error", "regress": "rmse"}
FORMATS = {
    **dict.fromkeys(["error", "error_std", "accuracy", "balanced_accuracy"], ".2%"),
    "r2": ".3f",
    "fit_seconds": ".3f",
    "predict_seconds": ".3f",
}
CACHE_MB = 2000  # a ceiling: small data takes only what it needs


class KernelSvm(StudySettings):
    """The settings of a kernel SVM, other than C and gamma. `epsilon` is for regression."""

    kernel: KernelName = "rbf"
    degree: int = Field(3, ge=1, le=20)
    coef0: float = Field(0.0, ge=-1e12, le=1e12)
    epsilon: float = Field(0.1, ge=0, le=1e12)

    def recipe(self, task: Task, **parameters: Any) -> tuple[Literal["SVC", "SVR"], dict[str, Any]]:
        """The estimator's name and its parameters."""
        parameters |= {"kernel": self.kernel, "degree": self.degree, "coef0": self.coef0}
        parameters["cache_size"] = CACHE_MB
        if task == "classify":
            return "SVC", parameters
        return "SVR", parameters | {"epsilon": self.epsilon}

    def make_svm(self, solver: Solver, task: Task, **parameters: Any) -> Any:
        formulation, parameters = self.recipe(task, **parameters)
        return make_svm(solver, formulation, **parameters)


class OneSvm(KernelSvm):
    """A kernel SVM with its C and gamma."""

    C: Positive = 1.0
    gamma: Positive | Literal["scale"] = "scale"


@dataclass(frozen=True)
class Trial:
    """One fitted model's predictions, in the target's own units, and what they cost."""

    actual: NDArray
    predicted: NDArray
    n_support: int | None
    fit_seconds: float
    predict_seconds: float
    converged: bool


def try_model(model: Any, fold: "Fold") -> Trial:
    fitted = fit(model, fold.train.X, fold.scaled(fold.train.y))
    predicted, seconds = timed(model.predict, fold.held_out.X)
    return Trial(
        actual=fold.held_out.y,
        predicted=fold.unscaled(predicted),
        n_support=len(model.support_) if hasattr(model, "support_") else None,
        fit_seconds=fitted.seconds,
        predict_seconds=seconds,
        converged=fitted.converged,
    )


def warning(converged: bool) -> Row:
    """The cell that marks a row whose fit stopped early. Sound tables are spared the column."""
    return {} if converged else {"note": "did not converge"}


def loss(task: Task, actual: NDArray, predicted: ArrayLike) -> float:
    if task == "classify":
        return float(np.mean(actual != predicted))
    return float(np.sqrt(np.mean((actual - predicted) ** 2)))


def baseline_loss(task: Task, y: NDArray) -> float:
    """The loss of always answering with the commonest class, or with the mean."""
    return loss(task, y, np.bincount(y).argmax() if task == "classify" else y.mean())


def scores(task: Task, actual: NDArray, predicted: NDArray) -> Row:
    """The loss, and the scores that put it in proportion."""
    lost = loss(task, actual, predicted)
    if task == "regress":
        variance = float(np.var(actual))
        return {"rmse": lost, "r2": 1 - lost**2 / variance if variance else None}
    right = actual == predicted
    recalls = [right[actual == code].mean() for code in np.unique(actual)]
    return {"error": lost, "accuracy": right.mean(), "balanced_accuracy": float(np.mean(recalls))}
