"""What SVC and NuSVC share: one-vs-one voting, and probabilities."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from svmlab.svm.estimators import validation
from svmlab.svm.estimators.base import KernelMachine
from svmlab.svm.fit import FitResult
from svmlab.svm.kernel.features import Features
from svmlab.svm.model.calibration import probabilities
from svmlab.svm.model.decision import DecisionFunction
from svmlab.svm.model.libsvm import LibsvmModel
from svmlab.svm.model.rearrange import reordered
from svmlab.svm.params import Params
from svmlab.svm.probability import calibrate
from svmlab.svm.problem import one_vs_one
from svmlab.svm.problem.subproblems import Subproblems


def _gives_probabilities(model: KernelClassifier) -> bool:
    if not model.probability:
        raise AttributeError("predict_proba is not available when probability=False")
    return True


class KernelClassifier(ClassifierMixin, KernelMachine):
    class_weight: dict | str | None
    decision_function_shape: str
    break_ties: bool
    probability: bool
    random_state: Any

    def decision_function(self, X: Any) -> NDArray:
        """Each row's decision values.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray
            With two classes, one value a row, positive for `classes_[1]`. With more, a column for
            each class ("ovr") or for each pair of classes ("ovo").
        """
        return self._apply(X, partial(DecisionFunction.values, reduce=self._decision_values)).T

    def predict(self, X: Any) -> NDArray:
        """The class with most votes. A tie goes to the earliest, unless `break_ties` is set.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        decision, _, order = self._in_voting_order()
        exactly = partial(DecisionFunction.values, reduce=self._predictions)
        winners = self._apply(X, exactly if self.break_ties else DecisionFunction.winners, decision)
        return self.classes_[order[winners]]

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> NDArray:
        """Each class's probability. Near a boundary, the likeliest may not be what `predict` says.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        decision, sigmoids, order = self._in_voting_order()
        if not sigmoids.size:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        reduce = partial(probabilities, sigmoids=sigmoids, classes=len(order))
        found = self._apply(X, partial(DecisionFunction.values, reduce=reduce), decision)
        return found[np.argsort(order)].T

    @available_if(_gives_probabilities)
    def predict_log_proba(self, X: Any) -> NDArray:
        """The logarithm of `predict_proba`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        return np.log(self.predict_proba(X))

    def _calibrate(
        self,
        params: Params,
        X: Features,
        subproblems: Subproblems,
        weights: NDArray,
        full: FitResult,
    ) -> None:
        self.probA_, self.probB_ = np.empty((2, 0))
        if self.probability:
            random = check_random_state(0 if self.random_state is None else self.random_state)
            shuffled = random.permutation(len(weights))
            self.probA_, self.probB_ = calibrate(params, X, subproblems, weights, full, shuffled)

    def _in_voting_order(self) -> tuple[DecisionFunction, NDArray, NDArray]:
        """The decision, the sigmoids, and the place of each of their classes in `classes_`.

        A model from LIBSVM's file settles ties, and couples probabilities, in that file's order.
        """
        check_is_fitted(self)
        sigmoids, order = np.array([self.probA_, self.probB_]), np.arange(len(self.classes_))
        voting_order = getattr(self, "voting_order_", order)
        if (voting_order == order).all():
            return self._decision, sigmoids, order
        return *reordered(self._decision, sigmoids, voting_order), voting_order

    def _as_libsvm(self) -> LibsvmModel:
        decision, sigmoids, order = self._in_voting_order()
        return super()._as_libsvm()._replace(decision=decision, labels=order, sigmoids=sigmoids)

    def _decision_values(self, values: NDArray) -> NDArray:
        if len(self.classes_) == 2:
            return -values[0]
        if self.decision_function_shape == "ovo":
            return values
        return one_vs_one.one_vs_rest(values, len(self.classes_))

    def _predictions(self, values: NDArray) -> NDArray:
        classes = len(self.classes_)
        elect = one_vs_one.tie_breakers if self.break_ties and classes > 2 else one_vs_one.winners
        return elect(values, classes)

    def _subproblems(self, y: Any, weights: NDArray) -> Subproblems:
        if y.dtype.kind not in "biu":
            check_classification_targets(y)
        classes, targets = np.unique(y, return_inverse=True)
        validation.check_class_count(len(classes), len(y))
        self.classes_, self.class_weight_ = classes, np.ones(len(classes))
        if self.class_weight is not None:
            self.class_weight_ = compute_class_weight(self.class_weight, classes=classes, y=y)
            weights = weights * self.class_weight_[targets]
            weights = validation.check_weights(weights, len(y), "class_weight")
        validation.check_weighted_classes(targets, weights)
        return Subproblems(targets, weights, len(classes))

    def _per_subproblem(self, values: NDArray) -> Any:
        return values
