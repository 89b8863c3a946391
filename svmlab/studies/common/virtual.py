"""The polynomial SVMs of the MNIST papers, with virtual support vectors.

Images are deskewed and scaled to unit length, and K(u, v) = ((u·v + 1) / 2)^degree. A virtual SVM
is fitted twice: on the images, and then on its support vectors and their distorted copies.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from svmlab.data.dataset import Part
from svmlab.data.mnist import Mnist, as_images
from svmlab.studies.common import digits
from svmlab.studies.common.models import fit, timed
from svmlab.studies.common.parameters import Positive, Share
from svmlab.studies.common.protocol import Context, StudySettings
from svmlab.studies.common.scoring import KernelSvm, loss, warning
from svmlab.tables import Row, Table

COPIES = ("shift", "rotation", "stretch", "stroke")


class Recipe(StudySettings):
    """`virtual` adds copies shifted by up to `shift` pixels. It may add two more for each of: a
    `rotation` in degrees, a `stretch` of the width by a factor, and another width of `stroke`."""

    degree: int = Field(ge=1, le=20)
    C: Positive
    multiclass: Literal["one-vs-one", "one-vs-rest"] = "one-vs-one"
    virtual: bool = False
    shift: int = Field(1, ge=1, le=2)
    rotation: float = Field(0, ge=0, le=45)
    stretch: float = Field(1, ge=1, le=2)
    stroke: bool = False

    @model_validator(mode="after")
    def _only_virtual_has_copies(self) -> Self:
        if not self.virtual and self.model_dump() != self.first_fit.model_dump():
            raise ValueError(f"{', '.join(COPIES)} are for a model with virtual: true")
        return self

    @property
    def first_fit(self) -> Recipe:
        return Recipe.model_construct(degree=self.degree, C=self.C, multiclass=self.multiclass)

    def copies_of(self, images: NDArray) -> NDArray:
        """The images and their copies, in blocks each as long as `images`."""
        blocks = [digits.with_shifts(images, self.shift)]
        if self.rotation:
            blocks.append(digits.rotated(images, self.rotation))
        if self.stretch > 1:
            blocks.append(digits.stretched(images, self.stretch))
        if self.stroke:
            blocks.append(digits.restroked(images))
        return np.concatenate(blocks)


class Comparison(StudySettings):
    """With `validation`, that many of the last training images stand in for the test images."""

    models: Annotated[dict[str, Recipe], Field(min_length=1, max_length=24)]
    validation: int = Field(0, ge=0)
    quoted: dict[str, Share] = Field({}, max_length=24)


class ComparisonSettings(StudySettings):
    data: Mnist
    parameters: Comparison

    @model_validator(mode="after")
    def _leave_images_to_train_on(self) -> Self:
        if self.parameters.validation > self.data.n_train // 2:
            raise ValueError("validation may take at most half of data.n_train")
        return self


@dataclass(frozen=True)
class _Fitted:
    """One SVM, which tells `digit` from the rest, or else every digit from every other."""

    svm: Any
    digit: int | None
    seconds: float
    converged: bool


class Trials:
    """Fits recipes on `train`, and scores them on `held_out`. They share their first fits."""

    def __init__(self, train: Part, held_out: Part, context: Context) -> None:
        self._images, self._labels = digits.deskew(as_images(train.X)), train.y
        self._held_out = Part(digits.unit_rows(digits.deskew(as_images(held_out.X))), held_out.y)
        self._context = context
        self._first_fits: dict[Recipe, list[_Fitted]] = {}

    def score(self, recipe: Recipe) -> tuple[Row, NDArray]:
        """A table's cells, and the predictions."""
        final = fits = self._first_fit(recipe.first_fit)
        if recipe.virtual:
            final = [self._refit(recipe, first) for first in self._context.track(fits, "Refitting")]
            fits = fits + final
        predicted, seconds = timed(_predict, final, self._held_out.X)
        cells: Row = {
            "error": loss("classify", self._held_out.y, predicted),
            "n_support": sum(len(fitted.svm.support_) for fitted in final),
            "fit_seconds": sum(fitted.seconds for fitted in fits),
            "predict_seconds": seconds,
            **warning(all(fitted.converged for fitted in fits)),
        }
        return cells, predicted

    def _first_fit(self, recipe: Recipe) -> list[_Fitted]:
        if recipe not in self._first_fits:
            each = [None] if recipe.multiclass == "one-vs-one" else np.unique(self._labels).tolist()
            rows = Part(digits.unit_rows(self._images), self._labels)
            tracked = self._context.track(each, "Fitting")
            self._first_fits[recipe] = [self._fit(recipe, rows, digit) for digit in tracked]
        return self._first_fits[recipe]

    def _refit(self, recipe: Recipe, first: _Fitted) -> _Fitted:
        """Support vectors sum up the training set, so only they need to be copied."""
        support = first.svm.support_
        X = digits.unit_rows(recipe.copies_of(self._images[support]))
        return self._fit(recipe, Part(X, np.resize(self._labels[support], len(X))), first.digit)

    def _fit(self, recipe: Recipe, rows: Part, digit: int | None) -> _Fitted:
        kernel = KernelSvm(kernel="poly", degree=recipe.degree, coef0=0.5)
        svm = kernel.make_svm(self._context.solver, "classify", C=recipe.C, gamma=0.5)
        fitted = fit(svm, rows.X, rows.y if digit is None else rows.y == digit)
        return _Fitted(svm, digit, fitted.seconds, fitted.converged)


def _predict(fits: list[_Fitted], X: NDArray) -> NDArray:
    if fits[0].digit is None:
        return fits[0].svm.predict(X)
    decisions = np.column_stack([fitted.svm.decision_function(X) for fitted in fits])
    return np.array([fitted.digit for fitted in fits])[decisions.argmax(axis=1)]


def hold_out(train: Part, count: int) -> tuple[Part, Part]:
    """The images to fit on, and the last `count`."""
    return train.take(slice(-count)), train.take(slice(-count, None))


def recipes_table(recipes: dict[str, Recipe]) -> Table:
    """The kinds of copies have a column only if some recipe changes them."""
    changed = {key for one in recipes.values() for key in one.model_dump(exclude_defaults=True)}
    rows: list[Row] = [
        {"model": name, **recipe.model_dump(exclude=set(COPIES) - changed)}
        for name, recipe in recipes.items()
    ]
    labels = {"shift": "shift (pixels)", "rotation": "rotation (°)"}
    return Table("recipes", "How each model is made", ("model",), rows, labels=labels, solver="")
