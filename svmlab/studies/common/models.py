"""Making, fitting and timing the estimators that studies use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from svmlab.studies.common.protocol import Solver
from svmlab.svm.runtime.clock import solver_clock

# LIBSVM's own cap. scikit-learn lifts it by default, so that a hard fit would never end.
LIBSVM_MAX_ITER = 10_000_000


@dataclass(frozen=True)
class Fit:
    model: Any
    seconds: float
    converged: bool


def make_svm(solver: Solver, formulation: str = "SVC", **parameters: Any) -> Any:
    """An unfitted estimator from `svmlab.svm` or from scikit-learn."""
    if solver == "native":
        return getattr(_compiled_solver(), formulation)(**parameters)
    import sklearn.svm

    return getattr(sklearn.svm, formulation)(**{"max_iter": LIBSVM_MAX_ITER, **parameters})


@cache
def _compiled_solver() -> ModuleType:
    """A first, tiny fit keeps the libraries' one-off set-up out of every timing."""
    import svmlab.svm

    svmlab.svm.SVC().fit([[0.0], [1.0]], [0, 1])
    return svmlab.svm


def timed[Outcome](call: Callable[..., Outcome], *arguments: Any) -> tuple[Outcome, float]:
    """The result of a call, and the seconds it took, less any compiling."""
    start = solver_clock()
    outcome = call(*arguments)
    return outcome, solver_clock() - start


def fit(model: Any, X: Any, y: Any = None) -> Fit:
    """Fit `model`. Running out of iterations is recorded for the table, in place of a warning."""
    from svmlab.model.fold import fit_quietly

    _, seconds = timed(fit_quietly, model, X, y)
    return Fit(model, seconds, converged(model))


def converged(model: Any) -> bool:
    # Read from the model, because recorded warnings get mixed up among a worker's threads.
    if hasattr(model, "steps"):
        return converged(model.steps[-1][1])
    if hasattr(model, "estimators_"):
        return all(map(converged, model.estimators_))
    if hasattr(model, "fit_status_"):
        return bool(model.fit_status_ == 0)
    limit, used = getattr(model, "max_iter", None), getattr(model, "n_iter_", None)
    return limit is None or used is None or bool(np.max(used) < limit)


def growth_exponent(sizes: Sequence[float], values: Sequence[float]) -> float | None:
    """The p in value ∝ sizeᵖ, by least squares on logarithms. None if no line can be fitted."""
    if len(set(sizes)) < 2 or min(values) <= 0:
        return None
    return float(np.polyfit(np.log(sizes), np.log(values), 1)[0])
