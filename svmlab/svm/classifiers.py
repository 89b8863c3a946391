"""SVC and NuSVC."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from svmlab.svm import pairs, validation
from svmlab.svm.base import KernelChoice, KernelMachine
from svmlab.svm.expansion import Expansion
from svmlab.svm.progress import Callback
from svmlab.svm.tasks import Tasks


class _Classifier(ClassifierMixin, KernelMachine):
    class_weight: dict | str | None
    decision_function_shape: str
    break_ties: bool

    def decision_function(self, X: Any) -> NDArray:
        """With two classes, one value a row, positive for `classes_[1]`. With more, a column
        for each class ("ovr") or for each pair of classes ("ovo")."""

        def compute(expansion: Expansion, X: Any) -> NDArray:
            classes = len(self.classes_)
            if classes == 2:
                return -expansion.values(X)[0]
            if self.decision_function_shape == "ovo":
                return expansion.values(X)
            return expansion.values(X, partial(pairs.one_vs_rest, classes=classes))

        return self._apply(X, compute).T

    def predict(self, X: Any) -> NDArray:
        """The class with most votes. A tie goes to the earliest, unless `break_ties` is set."""
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.break_ties and len(getattr(self, "classes_", ())) > 2:
            elect = partial(pairs.tie_breakers, classes=len(self.classes_))
            winners = self._apply(X, partial(Expansion.values, reduce=elect))
        else:
            winners = self._apply(X, Expansion.winners)
        return self.classes_[winners]

    def _tasks(self, y: Any, weights: NDArray) -> Tasks:
        if y.dtype.kind not in "biu":
            check_classification_targets(y)
        classes, targets = np.unique(y, return_inverse=True)
        validation.check_class_count(len(classes), len(y))
        self.classes_, self.class_weight_ = classes, np.ones(len(classes))
        if self.class_weight is not None:
            self.class_weight_ = compute_class_weight(self.class_weight, classes=classes, y=y)
            weights = weights * self.class_weight_[targets]
            weights = validation.check_weights(weights, len(y), "class_weight")
        return Tasks(targets, weights, len(classes))

    def _per_machine(self, values: NDArray) -> Any:
        return values


class SVC(_Classifier):
    """C-support vector classification, with the parameters and attributes of scikit-learn's.

    It adds `warm_start` and `callback`, and reports `status_`, `dual_objective_`,
    `duality_gap_` and `kkt_violation_`. `random_state` is accepted and has no effect.
    """

    _formulation = "SVC"

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        warm_start: bool = False,
        callback: Callback | None = None,
    ) -> None:
        self._keep(locals())


class NuSVC(_Classifier):
    """As `SVC`, with ν in place of C: at most a share ν of the rows are margin errors, and at
    least that share are support vectors. `class_weight` multiplies the sample weights."""

    _formulation = "NuSVC"
    nu: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        warm_start: bool = False,
        callback: Callback | None = None,
    ) -> None:
        self._keep(locals())

    def _tasks(self, y: Any, weights: NDArray) -> Tasks:
        tasks = super()._tasks(y, weights)
        # Each class of a pair must carry νn/2, so ν ≤ 2 min(n₊, n₋) / (n₊ + n₋).
        totals = np.bincount(tasks.targets, tasks.weights)
        smallest = totals[totals > 0].min()
        largest_nu = 2 * smallest / (smallest + totals.max())
        if self.nu > largest_nu * (1 + 1e-12):
            raise ValueError(
                f"The specified nu is infeasible: with classes this unequal, the largest feasible "
                f"nu is {np.floor(largest_nu * 1e6 + 1e-6) / 1e6:g}, and nu={self.nu:g} was given."
            )
        return tasks
