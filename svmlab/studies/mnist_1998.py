"""The polynomial SVMs of the 1998 MNIST comparison, and virtual support vectors.

Images are deskewed and scaled to unit length, and K(u, v) = ((u·v + 1) / 2)^degree. A virtual
machine is fitted twice: on the images, and then on its support vectors and their shifts.
"""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from svmlab.data.dataset import Part
from svmlab.data.mnist import Mnist, as_images
from svmlab.studies.common.digits import deskew, unit_rows, with_shifts
from svmlab.studies.common.exhibits import loss_bars, misread_digits, quoted_table
from svmlab.studies.common.models import fit, timed
from svmlab.studies.common.parameters import Positive, Share
from svmlab.studies.common.protocol import Context, Solver, StudySettings
from svmlab.studies.common.scoring import FORMATS, KernelSvm, loss, warning
from svmlab.tables import Result, Row, Table

TIMED = True


class Recipe(StudySettings):
    degree: int = Field(ge=1, le=20)
    C: Positive
    multiclass: Literal["one-vs-one", "one-vs-rest"] = "one-vs-one"
    virtual: bool = False


class Parameters(StudySettings):
    """With `validation`, that many of the last training images stand in for the test images."""

    models: Annotated[dict[str, Recipe], Field(min_length=1, max_length=24)]
    validation: int = Field(0, ge=0)
    quoted: dict[str, Share] = Field({}, max_length=24)


class Settings(StudySettings):
    data: Mnist
    parameters: Parameters

    @model_validator(mode="after")
    def _leave_images_to_train_on(self) -> Self:
        if self.parameters.validation > self.data.n_train // 2:
            raise ValueError("validation may take at most half of data.n_train")
        return self


@dataclass(frozen=True)
class Machine:
    """One SVM, which tells `digit` from the rest, or else every digit from every other."""

    svm: Any
    digit: int | None
    seconds: float
    converged: bool


def run(settings: Settings, context: Context) -> Result:
    parameters, dataset = settings.parameters, context.load(settings.data)
    train, held_out = dataset.train, dataset.test
    if parameters.validation:
        cut = len(train) - parameters.validation
        train, held_out = train.take(slice(cut)), train.take(slice(cut, None))
    assert held_out is not None
    train_images, held_out_images = deskew(as_images(train.X)), deskew(as_images(held_out.X))

    @cache
    def first_fit(recipe: Recipe) -> list[Machine]:
        digits = [None] if recipe.multiclass == "one-vs-one" else np.unique(train.y).tolist()
        rows = Part(unit_rows(train_images), train.y)
        return [_fit(recipe, context.solver, rows, digit) for digit in digits]

    rows: list[Row] = []
    for name in context.track(list(parameters.models), "Models"):
        recipe = parameters.models[name]
        machines = fits = first_fit(recipe.model_copy(update={"virtual": False}))
        if recipe.virtual:
            machines = [_refit(m, recipe, context.solver, train_images, train.y) for m in machines]
            fits = fits + machines
        predicted, seconds = timed(_predict, machines, unit_rows(held_out_images))
        rows.append(
            {
                "model": name,
                "error": loss("classify", held_out.y, predicted),
                "n_support": sum(len(machine.svm.support_) for machine in machines),
                "fit_seconds": sum(machine.seconds for machine in fits),
                "predict_seconds": seconds,
                **warning(all(machine.converged for machine in fits)),
            }
        )

    scored_on = "held-out training" if parameters.validation else "test"
    title = f"Fitted on {len(train):,} images, scored on {len(held_out):,} {scored_on} images"
    recipes: list[Row] = [{"model": k, **v.model_dump()} for k, v in parameters.models.items()]
    tables = [
        Table("models", title, ("model",), rows, FORMATS),
        Table("recipes", "How each model is made", ("model",), recipes),
    ]
    if parameters.quoted:
        tables.append(quoted_table(parameters.quoted))
    figures = [
        loss_bars(tables[0], "error", parameters.quoted),
        *misread_digits(name, as_images(held_out.X), held_out.y, predicted),
    ]
    note = (
        "One-vs-rest counts a support vector once for each machine that holds it. "
        "A virtual model's fit time includes its first fit."
    )
    return Result(tables, figures, [note])


def _fit(recipe: Recipe, solver: Solver, rows: Part, digit: int | None) -> Machine:
    kernel = KernelSvm(kernel="poly", degree=recipe.degree, coef0=0.5)
    svm = kernel.make_svm(solver, "classify", C=recipe.C, gamma=0.5)
    fitted = fit(svm, rows.X, rows.y if digit is None else rows.y == digit)
    return Machine(svm, digit, fitted.seconds, fitted.converged)


def _refit(first: Machine, recipe: Recipe, solver: Solver, images: NDArray, y: NDArray) -> Machine:
    """Support vectors sum up the training set, so only they need to be shifted."""
    support = first.svm.support_
    shifted = with_shifts(images[support])
    labels = np.resize(y[support], len(shifted))
    return _fit(recipe, solver, Part(unit_rows(shifted), labels), first.digit)


def _predict(machines: list[Machine], X: NDArray) -> NDArray:
    if machines[0].digit is None:
        return machines[0].svm.predict(X)
    decisions = np.column_stack([machine.svm.decision_function(X) for machine in machines])
    return np.array([machine.digit for machine in machines])[decisions.argmax(axis=1)]
