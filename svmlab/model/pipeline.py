"""A fitted SVM with its preprocessing, which answers in the target's own terms."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from svmlab.data.dataset import Features, Part
from svmlab.errors import InputError
from svmlab.model.description import Description
from svmlab.model.predictions import Predictions, class_pairs, respond
from svmlab.model.preprocessing import Preprocessor, Texts

Track = Callable[[Any, str], Iterable[Any]]  # yields the items, showing progress

ANOMALY_LABELS = ("normal", "anomaly")
BLOCK_ROWS = 2**16
BLOCK_CELLS = 2**23


class Answers(NamedTuple):
    """`predicted` holds codes of `Model.labels`, or values in the target's units."""

    predicted: NDArray
    decisions: NDArray | None = None
    scores: NDArray | None = None
    probabilities: NDArray | None = None

    def take(self, rows: NDArray) -> Answers:
        return Answers._make(None if array is None else array[rows] for array in self)

    def against(self, truth: Part) -> Predictions:
        found = Predictions.on(truth, self.predicted, self.decisions)
        return replace(found, probabilities=self.probabilities)


def untracked(items: Any, label: str) -> Any:
    return items


@dataclass(frozen=True)
class Model:
    """What `svmlab.load` returns.

    Its methods take a pandas DataFrame with the columns of the training file, in any order and
    with any others. A model of numbered features takes an array or a sparse matrix.

    Attributes
    ----------
    description : Description
        The columns, the target and the calibration, as in the model file.
    preprocessor : Preprocessor
    svm : estimator
        From `svmlab.svm`, fitted on the preprocessed rows and on the codes of the classes.
    """

    description: Description
    preprocessor: Preprocessor
    svm: Any

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes as the training file spelled them."""
        target = self.description.target
        return target.labels if target else ANOMALY_LABELS

    @property
    def classes_(self) -> NDArray:
        """The classes, as numbers or booleans if they all are, in the order of their columns."""
        if not self.labels:
            raise AttributeError("A regression model has no classes.")
        return _typed(self.labels)

    def predict(self, data: Any) -> NDArray:
        """Predict each row.

        Returns
        -------
        ndarray of shape (n_rows,)
            Members of `classes_`, or values in the target's units.
        """
        predicted = self._answer_frame(data).predicted
        return self.classes_[predicted] if self.labels else predicted

    def decision_function(self, data: Any) -> NDArray:
        """Score each row.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            With two classes, higher means the positive one; with anomalies, stranger. With more
            classes, each has its votes, plus under half a vote for their strength.
        """
        if not self.labels:
            raise InputError("A regression model has no decision function. Call predict.")
        answers = self._answer_frame(data, decide=True)
        if answers.scores is not None:
            return answers.scores
        assert answers.decisions is not None
        first, second = np.eye(len(self.labels))[np.transpose(class_pairs(len(self.labels)))]
        wins, strength = answers.decisions > 0, answers.decisions @ (first - second)
        return wins @ first + ~wins @ second + strength / (3 * (np.abs(strength) + 1))

    def predict_proba(self, data: Any) -> NDArray:
        """Give calibrated probabilities, if the model was fitted with `--probability`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of `classes_`.
        """
        if not self.description.sigmoids:
            raise InputError("This model has no probabilities. Fit it again with --probability.")
        return np.asarray(self._answer_frame(data).probabilities)

    def predict_interval(self, data: Any) -> NDArray:
        """Give conformal intervals, if the model was fitted with `--interval`.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The lower and upper ends.
        """
        if not (interval := self.description.interval):
            raise InputError("This model has no intervals. Fit it again with --interval 0.9.")
        return self.predict(data)[:, None] + [-interval.half_width, interval.half_width]

    def answer(
        self, X: Features, texts: Texts = None, track: Track = untracked, decide: bool = False
    ) -> Answers:
        """For rows as the schema encodes them. In blocks, as preprocessing may widen them much."""
        is_sparse = sparse.issparse(X) or self.preprocessor.is_sparse_
        step = int(
            np.clip(BLOCK_CELLS // (256 if is_sparse else self.preprocessor.width), 256, BLOCK_ROWS)
        )
        if not X.shape[0]:
            raise InputError("There are no rows to predict.")
        blocks = []
        for start in track(range(0, X.shape[0], step), "Predicting"):
            rows = slice(start, start + step)
            try:
                blocks.append(self._answer(X[rows], None if texts is None else texts[rows], decide))
            except ValueError as error:
                raise InputError(str(error)) from None
        columns: Any = zip(*blocks, strict=True)
        return Answers._make(
            None if parts[0] is None else np.concatenate(parts) for parts in columns
        )

    def _answer_frame(self, data: Any, decide: bool = False) -> Answers:
        rows = self.description.features.encode_frame(data)
        return self.answer(rows.X, rows.texts, decide=decide)

    def _answer(self, X: Features, texts: Texts, decide: bool) -> Answers:
        X, about = self.preprocessor.transform(X, texts), self.description
        if not np.isfinite(X.data if sparse.issparse(X) else X).all():
            raise InputError("A value is too far from those in training to be scaled. Correct it.")
        goal = about.goal
        if goal.task == "regress":
            return Answers(self.svm.predict(X) * about.target_spread + about.target_centre)
        if goal.task == "anomaly":
            scores = -(self.svm.decision_function(X) + about.target_centre)
            return Answers((scores > 0).astype(int), scores=scores)
        predicted, decisions = respond(self.svm, X, goal.n_classes, decide or bool(about.sigmoids))
        if decisions is None:
            return Answers(predicted)
        given = None
        if about.sigmoids:
            given = about.sigmoids.probabilities(decisions, goal.n_classes)
            predicted = goal.decide(predicted, given)
        if goal.n_classes == 2:
            return Answers(predicted, decisions, goal.scores_of_rows(decisions), given)
        return Answers(predicted, decisions if decide else None, None, given)


def _typed(labels: tuple[str, ...]) -> NDArray:
    """As pandas would read them, so that predictions can be compared with a DataFrame's column."""
    if {label.lower() for label in labels} == {"true", "false"}:
        return np.array([label.lower() == "true" for label in labels])
    for kind, pattern in ((int, r"[+-]?(0|[1-9]\d{0,17})"), (float, r"[+-]?(0|[1-9]\d*)(\.\d+)?")):
        if all(re.fullmatch(pattern, label) for label in labels):
            values = np.array([kind(label) for label in labels])
            if len(set(values)) == len(labels):
                return values
    return np.array(labels, object)
