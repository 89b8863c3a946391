"""Printed claims about these experiments, each beside the measurement that settles it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sklearn.svm import LinearSVC

from svmlab.data.generators import Circles, Classification, Points, Tokens
from svmlab.data.source import Source
from svmlab.studies.common.classroom import (
    CLASSROOM,
    MODEL_LABELS,
    SgdParameters,
    fit_hinge,
    line_of,
    min_eigenvalue,
    non_zero,
)
from svmlab.studies.common.models import Fit, fit, make_svm
from svmlab.studies.common.parameters import Positive, Share
from svmlab.studies.common.protocol import Context, Solver, StudySettings
from svmlab.tables import Result, Row, Table
from svmlab.textbook import Kernel, LinearModel, kernel_sgd, subgradient_sgd
from svmlab.textbook.losses import C_on_sum, primal_objective

LABELS = MODEL_LABELS | {
    "above_threshold": "α above threshold",
    "below_threshold": "α below it",
    "entered": "entered w",
    "never_entered": "never entered",
    "exact": "exact optimum",
    "with_b_penalty": "with ½b²",
    "as_printed": "as printed",
    "more_epochs": "more epochs",
    "smaller_step": "smaller step",
    "squared_hinge": "squared hinge",
    "distance_from_default": "distance from the default's w",
}
SGD_AND_EXACT = f"{CLASSROOM} for the SGD, and {{solver}} for the optimum"


class Data(Source):
    linear: Classification
    circles: Circles
    tokens: Tokens


class Parameters(SgdParameters):
    C_mean: Positive = 1.0
    large_C_mean: Positive = 100.0
    gamma: Positive = 1.0
    more_epochs: int = Field(1_000, ge=1, le=10_000)
    small_learning_rate: Share = 1e-5


class Settings(StudySettings):
    data: Data
    parameters: Parameters


def run(settings: Settings, context: Context) -> Result:
    data, parameters = settings.data, settings.parameters
    (X, y), _ = parameters.split(data.linear.load())
    tables = [
        _unused_points((X, y), data.circles.load(), parameters),
        _intercept(X, y, parameters, context.solver),
        _step_size(X, y, parameters, context.solver),
        _default_loss(X, y, C_on_sum(parameters.C_mean, len(y))),
        _mercer(data.tokens.load()[0]),
    ]
    note = (
        "Two more claims need MNIST: that its linear SVM uses the hinge loss, and that its grid is "
        "scored on a validation set. Measure them with: svmlab run mnist-errata"
    )
    return Result([replace(table, labels=LABELS) for table in tables], notes=[note])


def _unused_points(linear: Points, circles: Points, parameters: Parameters) -> Table:
    problems = {
        "linear": (*linear, Kernel("linear"), parameters.C_mean),
        "circles": (*circles, Kernel("rbf", parameters.gamma), parameters.large_C_mean),
    }
    rows: list[Row] = []
    for name, problem in problems.items():
        alpha = kernel_sgd(*problem, **parameters.schedule).alpha
        rows.append(
            {
                "data": name,
                "above_threshold": non_zero(alpha).sum(),
                "below_threshold": (~non_zero(alpha)).sum(),
                "entered": int((alpha > 0).sum()),
                "never_entered": int((alpha == 0).sum()),
            }
        )
    title = "1. Points with α below 1e-12 · max α, and points that never entered w"
    return Table("unused", title, ("data",), rows, solver=CLASSROOM)


def _exact(X: NDArray, y: NDArray, C_mean: float, solver: Solver) -> Fit:
    return fit(make_svm(solver, kernel="linear", C=C_on_sum(C_mean, len(y)), tol=1e-7), X, y)


def _intercept(X: NDArray, y: NDArray, parameters: Parameters, solver: Solver) -> Table:
    C = C_on_sum(parameters.C_mean, len(y))

    def describe(name: str, line: LinearModel) -> Row:
        objective = primal_objective(line, X, y, C)
        penalised = objective + line.b**2 / 2
        return {"model": name, "b": line.b, "objective": objective, "with_b_penalty": penalised}

    fits = {
        "linear_svc": fit_hinge("sklearn", X, y, C),
        "exact": _exact(X, y, parameters.C_mean, solver),
    }
    rows = [describe("sgd", subgradient_sgd(X, y, parameters.C_mean, **parameters.schedule))] + [
        describe(name, line_of(fitted.model)) | {"converged": fitted.converged}
        for name, fitted in fits.items()
    ]
    formats = {"b": ".3f", "objective": ".5f", "with_b_penalty": ".5f"}
    title = "2. SGD's objective, and LinearSVC's, which adds ½b²"
    return Table("intercept", title, ("model",), rows, formats, solver=SGD_AND_EXACT)


def _step_size(X: NDArray, y: NDArray, parameters: Parameters, solver: Solver) -> Table:
    longer = parameters.schedule | {"epochs": parameters.more_epochs}
    schedules = {
        "as_printed": parameters.schedule,
        "more_epochs": longer,
        "smaller_step": longer | {"learning_rate": parameters.small_learning_rate},
    }
    rows: list[Row] = []
    for name, schedule in schedules.items():
        w = subgradient_sgd(X, y, parameters.large_C_mean, **schedule).w
        rows.append({"run": name, **schedule, "norm": float(np.linalg.norm(w))})
    exact = _exact(X, y, parameters.large_C_mean, solver)
    norm = float(np.linalg.norm(exact.model.coef_))
    rows.append({"run": "exact", "norm": norm, "converged": exact.converged})
    title = f"3. ‖w‖ at C′ = {parameters.large_C_mean:g}, with more epochs and with a smaller step"
    return Table("step", title, ("run",), rows, {"norm": ".3f"}, solver=SGD_AND_EXACT)


def _default_loss(X: NDArray, y: NDArray, C: float) -> Table:
    default = fit(LinearSVC(C=C, random_state=0), X, y).model.coef_
    fits = {
        "hinge": fit_hinge("sklearn", X, y, C),
        "squared_hinge": fit(LinearSVC(C=C, loss="squared_hinge", random_state=0), X, y),
    }
    rows: list[Row] = [
        {
            "loss": loss,
            "distance_from_default": float(np.linalg.norm(fitted.model.coef_ - default)),
            "converged": fitted.converged,
        }
        for loss, fitted in fits.items()
    ]
    title = "4. How far each loss's w is from that of LinearSVC with no loss named"
    formats = {"distance_from_default": ".3f"}
    return Table("loss", title, ("loss",), rows, formats, solver="scikit-learn")


def _mercer(X: NDArray) -> Table:
    gamma = 1 / X.shape[1]
    rows: list[Row] = [
        {"kernel": kernel.name, "min_eigenvalue": min_eigenvalue(kernel(X, X))}
        for kernel in (Kernel("rbf", gamma), Kernel("sigmoid", gamma))
    ]
    title = f"5. The smallest eigenvalue of the Gram matrix, at gamma = 1/{X.shape[1]}"
    return Table("mercer", title, ("kernel",), rows, {"min_eigenvalue": ".3f"}, solver="")
