"""SVC and NuSVC."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from svmlab.svm import formulations, pairs, validation
from svmlab.svm.base import KernelChoice, KernelMachine
from svmlab.svm.crew import Crew
from svmlab.svm.descent import Limits
from svmlab.svm.expansion import Expansion
from svmlab.svm.features import Features
from svmlab.svm.kernels import Kernel
from svmlab.svm.matrix import ComputedMatrix, Matrices
from svmlab.svm.programme import Programme, Solution
from svmlab.svm.progress import Callback
from svmlab.svm.small import SMALL
from svmlab.svm.training import Machine, Solve, Task

NARROWEST_MARGIN = 1e-6
BATCH_ROWS = 400
MOST_SHARED_ROWS = 12_000  # Past this, machines skip so many entries that sharing does not pay.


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

    def _encode(self, y: Any, weights: NDArray) -> tuple[NDArray, NDArray]:
        if y.dtype.kind not in "biu":
            check_classification_targets(y)
        classes, targets = np.unique(y, return_inverse=True)
        validation.check_class_count(len(classes), len(y))
        self.classes_, self.class_weight_ = classes, np.ones(len(classes))
        if self.class_weight is None:
            return targets, weights
        self.class_weight_ = compute_class_weight(self.class_weight, classes=classes, y=y)
        weights = weights * self.class_weight_[targets]
        return targets, validation.check_weights(weights, len(y), "class_weight")

    def _tasks(self, rows: NDArray, targets: NDArray, weights: NDArray) -> list[Callable[[], Task]]:
        def task(first: NDArray, second: NDArray) -> Task:
            both = np.concatenate([first, second])
            return Task(both, signs[len(rows) - len(first) :][: len(both)], weights[both])

        labels, signs = targets[rows], np.repeat([1.0, -1.0], len(rows))
        members = [rows[labels == label] for label in range(len(self.classes_))]
        return [partial(task, first, second) for first, second in combinations(members, 2)]

    def _matrices(
        self, X: Features, kernel: Kernel | None, targets: NDArray, crew: Crew
    ) -> Matrices:
        """Where pairs would each compute most of their own matrix, one matrix serves them all."""
        matrices = super()._matrices(X, kernel, targets, crew)
        rough, count, classes = matrices.rough, len(targets), len(self.classes_)
        if (
            isinstance(rough, ComputedMatrix)
            and classes > 3
            and SMALL * classes / 2 < count <= MOST_SHARED_ROWS
            and count**2 * rough.dtype.itemsize <= float(self.cache_size) * 2**20
        ):
            return replace(matrices, rough=rough.stored(np.argsort(targets, kind="stable"), crew))
        return matrices

    def _batches(self, targets: NDArray) -> list[NDArray]:
        sizes = np.bincount(targets)
        if len(sizes) < 6 or np.median(sizes) > BATCH_ROWS / 6:
            return []
        # The pairs between two blocks of classes need only those blocks' rows.
        block_of = np.cumsum(np.minimum(sizes, BATCH_ROWS)) // BATCH_ROWS
        first, second = pairs.pairs(len(sizes))
        tiny = np.flatnonzero(sizes[first] + sizes[second] <= SMALL)
        blocks = block_of[first[tiny]] * len(sizes) + block_of[second[tiny]]
        order = np.argsort(blocks, kind="stable")
        return np.split(tiny[order], np.flatnonzero(np.diff(blocks[order])) + 1)

    def _unopposed(self, task: Task) -> Machine | None:
        """A class with no weight loses every vote."""
        if len(task.rows) and task.targets[0] != task.targets[-1]:
            return None
        winner = task.targets[0] if len(task.rows) else 0.0
        return Machine(task.rows[:0], np.empty(0), winner, 0.0, 0.0, 0.0, 0, "converged")

    def _arrange(
        self, machines: list[Machine], targets: NDArray
    ) -> tuple[NDArray, NDArray, NDArray]:
        classes = len(self.classes_)
        rows = np.concatenate([machine.rows for machine in machines])
        support = np.flatnonzero(np.bincount(rows, minlength=len(targets)))
        support = support[np.argsort(targets[support], kind="stable")]
        column_of = np.empty(len(targets), int)
        column_of[support] = np.arange(len(support))
        sizes = [len(machine.rows) for machine in machines]
        first, second = (side.repeat(sizes) for side in pairs.pairs(classes))
        opponent = np.where(targets[rows] == first, second - 1, first)
        coefficients = np.zeros((classes - 1, len(support)))
        coefficients[opponent, column_of[rows]] = np.concatenate([m.coefficients for m in machines])
        return support, np.bincount(targets[support], minlength=classes), coefficients

    def _per_machine(self, values: NDArray) -> Any:
        return values


class SVC(_Classifier):
    """C-support vector classification, with the parameters and attributes of scikit-learn's.

    It adds `warm_start` and `callback`, and reports `status_`, `dual_objective_`,
    `duality_gap_` and `kkt_violation_`. `random_state` is accepted and has no effect.
    """

    C: float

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

    def _programme(self, task: Task) -> Programme:
        return formulations.classification(*task, self.C)


class NuSVC(_Classifier):
    """As `SVC`, with ν in place of C: at most a share ν of the rows are margin errors, and at
    least that share are support vectors. `class_weight` multiplies the sample weights."""

    nu: float
    _stall_advice = "Raise nu, or scale the features (for example with StandardScaler)."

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

    def _tasks(self, rows: NDArray, targets: NDArray, weights: NDArray) -> list[Callable[[], Task]]:
        # Each class of a pair must carry νn/2, so ν ≤ 2 min(n₊, n₋) / (n₊ + n₋).
        totals = np.bincount(targets[rows], weights[rows])
        smallest = totals[totals > 0].min()
        largest_nu = 2 * smallest / (smallest + totals.max())
        if self.nu > largest_nu * (1 + 1e-12):
            raise ValueError(
                f"The specified nu is infeasible: with classes this unequal, the largest feasible "
                f"nu is {np.floor(largest_nu * 1e6 + 1e-6) / 1e6:g}, and nu={self.nu:g} was given."
            )
        return super()._tasks(rows, targets, weights)

    def _programme(self, task: Task) -> Programme:
        return formulations.nu_classification(*task, self.nu)

    def _start(self, programme: Programme, coefficients: NDArray) -> NDArray:
        return coefficients * np.abs(programme.start).sum() / (np.abs(coefficients).sum() or 1)

    def _finish(self, solution: Solution, again: Solve, limits: Limits) -> Solution:
        """Divide by the margin ρ, so that the margin is 1 as it is for SVC."""
        while True:
            margin = max((solution.levels[0] - solution.levels[1]) / 2, solution.violation)
            # The division magnifies the violation too, so a narrow margin needs a finer solution.
            needed = limits.tol * max(margin, NARROWEST_MARGIN)
            if solution.violation <= needed or solution.status != "converged":
                break
            left = limits.max_steps - solution.steps if limits.max_steps >= 0 else -1
            finer = again(replace(limits, tol=needed / 2, max_steps=left), solution.beta)
            solution = finer._replace(steps=solution.steps + finer.steps)
        if solution.violation > limits.tol * margin and solution.status == "converged":
            solution = solution._replace(status="stalled")
        return solution.divided_by(margin or 1.0)
