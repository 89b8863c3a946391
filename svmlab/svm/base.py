"""What the five estimators share: from checked input to machines, and back to attributes."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from svmlab.svm import storage, validation
from svmlab.svm.crew import Crew, hire, spans
from svmlab.svm.descent import Limits
from svmlab.svm.expansion import Expansion
from svmlab.svm.features import Features
from svmlab.svm.kernels import Kernel
from svmlab.svm.matrix import ComputedMatrix, Matrices, StoredMatrix, lay_out
from svmlab.svm.programme import Programme, Solution
from svmlab.svm.progress import Announcer, Callback
from svmlab.svm.training import Machine, Solve, Task, train

KernelChoice = str | Callable[[Any, Any], Any]


class KernelMachine(BaseEstimator):
    """A subclass says how targets become tasks, and how a task becomes a programme."""

    kernel: KernelChoice
    degree: int
    gamma: str | float
    coef0: float
    tol: float
    shrinking: bool
    cache_size: float
    verbose: bool
    max_iter: int
    warm_start: bool
    callback: Callback | None

    _stall_advice = "Scale the features (for example with StandardScaler), or lower C."

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments unchanged, as scikit-learn requires."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _programme(self, task: Task) -> Programme:
        raise NotImplementedError

    def _encode(self, y: Any, weights: NDArray) -> tuple[NDArray, NDArray]:
        """Targets as numbers, and the final weight of each row."""
        return np.asarray(y, np.float64), weights

    def _tasks(self, rows: NDArray, targets: NDArray, weights: NDArray) -> list[Callable[[], Task]]:
        return [lambda: Task(rows, targets[rows], weights[rows])]

    def _batches(self, targets: NDArray) -> list[NDArray]:
        """Groups of machines so small that each group is best solved in one call."""
        return []

    def _unopposed(self, task: Task) -> Machine | None:
        """The machine for a task that needs no solving."""
        return None

    def _start(self, programme: Programme, coefficients: NDArray) -> NDArray:
        """An earlier fit's coefficients on the programme's scale."""
        return coefficients

    def _finish(self, solution: Solution, again: Solve, limits: Limits) -> Solution:
        """The solution on the model's scale."""
        return solution

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. `sample_weight` multiplies each row's C; a weight of 0 leaves it out."""
        validation.check_parameters(self)
        previous = getattr(self, "_expansion", None) if self.warm_start else None
        self.__dict__.pop("_expansion", None)  # A failed fit must not leave half of each model.
        X, y = self._check_training_data(X, y)
        count = X.shape[0]
        targets, weights = self._encode(y, validation.check_weights(sample_weight, count))
        tasks = self._tasks(np.flatnonzero(weights), targets, weights)
        if previous and (self.shape_fit_[0] != count or len(previous.intercepts) != len(tasks)):
            previous = None
        kernel = self._kernel_for(X)
        with hire() as crew:
            matrices = self._matrices(X, kernel, targets, crew)
            machines = train(self, tasks, self._batches(targets), matrices, previous, crew)
        self._adopt(self._expand(machines, kernel, X, targets), X.shape)
        self._certify(machines)
        return self

    def _check_training_data(self, X: Any, y: Any) -> tuple[Features, Any]:
        if callable(self.kernel):
            check_consistent_length(X, y)
            self._training_input, X = X, self._call_kernel(X, X)
        elif self.kernel == "precomputed" and sp.issparse(X):
            raise TypeError("Sparse precomputed kernels are not supported. Pass a dense matrix.")
        if y is None and not self.__sklearn_tags__().target_tags.required:
            X = validate_data(self, X, **validation.FEATURE_CHECKS)
        else:
            X, y = validate_data(self, X, y, **validation.FEATURE_CHECKS)
        if callable(self.kernel):
            del self.n_features_in_  # That was the kernel matrix's width.
        if self._is_precomputed and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel must be a square matrix; got shape {X.shape}.")
        return validation.canonical(X), y

    @property
    def _is_precomputed(self) -> bool:
        return callable(self.kernel) or self.kernel == "precomputed"

    def _call_kernel(self, X: Any, Z: Any) -> NDArray:
        assert callable(self.kernel)
        values = self.kernel(X, Z)
        return check_array(values.toarray() if sp.issparse(values) else values, input_name="kernel")

    def _kernel_for(self, X: Features) -> Kernel | None:
        if self._is_precomputed:
            return None
        gamma = 1.0 if self.kernel == "linear" else validation.resolve_gamma(self.gamma, X)
        name: Any = self.kernel
        return Kernel(name, gamma, int(self.degree), float(self.coef0))

    def _matrices(
        self, X: Features, kernel: Kernel | None, targets: NDArray, crew: Crew
    ) -> Matrices:
        if kernel is None:
            return Matrices(
                StoredMatrix(np.ascontiguousarray(X), np.arange(len(X)), np.zeros(len(X)))
            )
        rows = lay_out(X, kernel)
        exact = ComputedMatrix(kernel, rows, rows)
        return Matrices(exact, exact.in_single())

    def _limits(self, sharers: int) -> Limits:
        memory = float(self.cache_size) * 2**20 / sharers
        return Limits(float(self.tol), int(self.max_iter), memory, bool(self.shrinking))

    def _expand(
        self, machines: list[Machine], kernel: Kernel | None, X: Features, targets: NDArray
    ) -> Expansion:
        support, counts, coefficients = self._arrange(machines, targets)
        vectors = np.empty((0, 0)) if kernel is None else X[support].astype(np.float64, copy=False)
        intercepts = np.array([machine.intercept for machine in machines])
        if not (np.isfinite(coefficients).all() and np.isfinite(intercepts).all()):
            raise ValueError(f"The solution is too large for float64. {self._stall_advice}")
        return Expansion(
            kernel,
            support.astype(np.int32),
            vectors,
            counts.astype(np.int32),
            coefficients,
            intercepts,
        )

    def _arrange(
        self, machines: list[Machine], targets: NDArray
    ) -> tuple[NDArray, NDArray, NDArray]:
        """Support rows, their count by class, and their coefficients, as `Expansion` has them."""
        (machine,) = machines
        return machine.rows, np.array([len(machine.rows)]), machine.coefficients[None]

    def _adopt(self, expansion: Expansion, shape: tuple[int, int]) -> None:
        self._expansion, self.shape_fit_ = expansion, shape
        self.support_, self.support_vectors_ = expansion.support, expansion.vectors
        self.n_support_ = expansion.counts
        self.gamma_ = expansion.kernel.gamma if expansion.kernel else 0.0
        self.intercept_ = self._sign * expansion.intercepts
        self.dual_coef_: Any = self._sign * expansion.coefficients
        if sp.issparse(expansion.vectors):
            self.dual_coef_ = type(expansion.vectors)(self.dual_coef_)

    @property
    def _sign(self) -> int:
        """scikit-learn turns a two-class model round, so that positive means classes_[1]."""
        return -1 if len(self._expansion.counts) == 2 else 1

    def _per_machine(self, values: NDArray) -> Any:
        return values.item()

    def _certify(self, machines: list[Machine]) -> None:
        *_, objectives, gaps, violations, steps, statuses = zip(*machines, strict=True)
        self.dual_objective_ = self._per_machine(np.array(objectives))
        self.duality_gap_ = self._per_machine(np.array(gaps))
        self.kkt_violation_ = self._per_machine(np.array(violations))
        self.n_iter_ = self._per_machine(np.array(steps))
        self.status_ = next((status for status in statuses if status != "converged"), "converged")
        self.fit_status_ = int(self.status_ != "converged")
        outcome = f"{self.status_} after {sum(steps):,} steps, KKT violation {max(violations):.2g}"
        if self.verbose:
            Announcer.say(outcome)
        if self.fit_status_:
            cause = "Raise max_iter. " if self.status_ == "max_iter" and self.max_iter >= 0 else ""
            message = f"The solver did not reach tol={self.tol:g} ({outcome}). {cause}"
            warnings.warn(message + self._stall_advice, ConvergenceWarning, stacklevel=3)

    def _apply(self, X: Any, compute: Callable[[Expansion, Features], NDArray]) -> NDArray:
        """Check X against the fit, and compute on it."""
        check_is_fitted(self)
        if not callable(self.kernel):
            checks = validation.FEATURE_CHECKS.copy()
            if self._is_precomputed:
                checks["accept_sparse"] = False
            X = validate_data(self, X, reset=False, **checks)
            return compute(self._expansion, validation.canonical(X))
        count, step = X.shape[0] if hasattr(X, "shape") else len(X), 2**24 // self.shape_fit_[0] + 1
        parts = [X] if count <= step else (X[part] for part in spans(count, step))
        blocks = (self._call_kernel(part, self._training_input) for part in parts)
        return np.concatenate([compute(self._expansion, block) for block in blocks], axis=-1)

    @property
    def coef_(self) -> Features:
        """The normal vector of each machine. Only a linear kernel has one."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        check_is_fitted(self)
        normals = self._sign * self._expansion.normals
        return type(self.support_vectors_)(normals) if sp.issparse(normals) else normals

    def to_arrays(self) -> dict[str, NDArray]:
        """The fitted model as plain arrays, which `from_arrays` restores without pickle."""
        check_is_fitted(self)
        return storage.to_arrays(self)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_expansion")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags
