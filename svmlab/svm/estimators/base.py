"""What the estimators share: scikit-learn's checks on the way in, and its attributes."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from svmlab.svm.estimators import onnx, validation
from svmlab.svm.fit import FitResult, fit
from svmlab.svm.kernel.features import Features, canonical, rows_in_double
from svmlab.svm.model import io
from svmlab.svm.model.decision import DecisionFunction
from svmlab.svm.model.libsvm import LibsvmModel
from svmlab.svm.model.rearrange import padded, widened
from svmlab.svm.params import RULES, Formulation, Params, Rule
from svmlab.svm.problem.subproblems import Subproblems
from svmlab.svm.progress import Callback, ProgressReporter
from svmlab.svm.runtime.threads import spans

# Sparse input with up to this many cells is fitted as an array: as fast, and to the same bits.
MOST_DENSIFIED = 2**14

KernelChoice = str | Callable[[Any, Any], Any]


class Estimator(BaseEstimator):
    """The base of all seven."""

    _formulation: ClassVar[Any]
    classes_: NDArray

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments unchanged, as scikit-learn requires."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _rules(self) -> dict[str, Rule]:
        return RULES

    def _as_libsvm(self) -> LibsvmModel:
        """Its labels are places in `classes_`."""
        raise NotImplementedError

    # skl2onnx looks for these three methods on an estimator that it does not know.

    def onnx_parser(self) -> Callable:
        return partial(onnx.declare_outputs, self)

    def onnx_shape_calculator(self) -> Callable:
        return onnx.keep_shapes

    def onnx_converter(self) -> Callable:
        return onnx.convert


class KernelMachine(Estimator):
    """A subclass names its formulation, and says how its targets become subproblems."""

    _formulation: ClassVar[Formulation]
    _takes_any_width = False  # As a model from LIBSVM's file does, which records none.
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

    def _subproblems(self, y: Any, weights: NDArray) -> Subproblems:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            With a precomputed kernel, the (n_samples, n_samples) matrix of its values.
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            Multiplies each row's C. A weight of 0 leaves the row out.

        Returns
        -------
        self
        """
        params = Params.of(self._formulation, vars(self))
        previous = getattr(self, "_last_fit", None) if self.warm_start else None
        for name in ("_decision", "_takes_any_width", "voting_order_"):
            self.__dict__.pop(name, None)  # A failed fit must not leave half of each model.
        X, y = self._check_training_data(X, y)
        count = X.shape[0]
        weights = validation.check_weights(sample_weight, count)
        subproblems = self._subproblems(y, weights)
        if previous and (
            self.shape_fit_[0] != count or len(previous.certificates) != len(subproblems)
        ):
            previous = None
        progress = (
            ProgressReporter(self.callback, self.verbose) if self.callback or self.verbose else None
        )
        is_small_sparse = sp.issparse(X) and count * X.shape[1] <= MOST_DENSIFIED
        rows = X.toarray() if is_small_sparse else X
        result = fit(params, rows, subproblems, previous, progress)
        self._calibrate(params, rows, subproblems, weights, result)
        if is_small_sparse:
            vectors = rows_in_double(X, result.decision.support)
            result = result._replace(decision=replace(result.decision, vectors=vectors))
        self._last_fit = result._replace(matrices=None)
        self._adopt(result.decision, X.shape)
        self._certify(result, params)
        return self

    def _calibrate(
        self,
        params: Params,
        X: Features,
        subproblems: Subproblems,
        weights: NDArray,
        full: FitResult,
    ) -> None:
        """Only classifiers have probabilities."""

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
        return _checked(X), y

    @property
    def _is_precomputed(self) -> bool:
        return callable(self.kernel) or self.kernel == "precomputed"

    def _call_kernel(self, X: Any, Z: Any) -> NDArray:
        assert callable(self.kernel)
        values = self.kernel(X, Z)
        values = check_array(
            values.toarray() if sp.issparse(values) else values, input_name="kernel"
        )
        if values.shape != (wanted := (_count(X), _count(Z))):
            raise ValueError(
                f"The kernel returned shape {values.shape}. It must return {wanted}: a value for "
                "each row of its first argument with each row of its second."
            )
        return values

    def _adopt(self, decision: DecisionFunction, shape: tuple[int, int]) -> None:
        self._decision, self.shape_fit_ = decision, shape
        self.support_, self.support_vectors_ = decision.support, decision.vectors
        self.n_support_ = decision.counts
        self.gamma_ = decision.kernel.gamma if decision.kernel else 0.0
        self.intercept_ = self._sign * decision.intercepts
        self.dual_coef_: Any = np.multiply(self._sign, decision.coefficients, order="C")
        if sp.issparse(decision.vectors):
            self.dual_coef_ = type(decision.vectors)(self.dual_coef_)

    @property
    def _sign(self) -> int:
        """scikit-learn turns a two-class model round, so that positive means classes_[1]."""
        return -1 if len(self._decision.counts) == 2 else 1

    def _per_subproblem(self, values: NDArray) -> Any:
        return values.item()

    def _certify(self, result: FitResult, params: Params) -> None:
        found = result.certificates
        self.dual_objective_ = self._per_subproblem(found["objective"].copy())
        self.duality_gap_ = self._per_subproblem(found["gap"].copy())
        self.kkt_violation_ = self._per_subproblem(found["violation"].copy())
        self.n_iter_ = self._per_subproblem(found["steps"].copy())
        self.status_ = result.status
        self.fit_status_ = int(self.status_ != "converged")
        steps, violation = found["steps"].sum(), found["violation"].max()
        outcome = f"{self.status_} after {steps:,} steps, KKT violation {violation:.2g}"
        if self.verbose:
            ProgressReporter.say(outcome)
        if found["no_margin"].any():
            message = f"There is no margin between the classes at this nu ({outcome}). "
            warnings.warn(message + params.advice, ConvergenceWarning, stacklevel=3)
        elif self.fit_status_:
            cause = "Raise max_iter. " if self.status_ == "max_iter" and self.max_iter >= 0 else ""
            message = f"The solver did not reach tol={self.tol:g} ({outcome}). {cause}"
            warnings.warn(message + params.advice, ConvergenceWarning, stacklevel=3)
        elif self._formulation != "OneClassSVM" and not found["spread"].any():
            cause = "The kernel cannot tell the rows apart. Scale the features, and check gamma."
            if not len(result.decision.support):
                cause = (
                    "Every target is within epsilon of one value. Lower it, or scale the target."
                )
            warnings.warn(f"The model is a constant. {cause}", stacklevel=3)

    def _apply(
        self,
        X: Any,
        compute: Callable[[DecisionFunction, Features], NDArray],
        decision: DecisionFunction | None = None,
    ) -> NDArray:
        """Check X against the fit, and compute on it."""
        check_is_fitted(self)
        decision = decision or self._decision
        if not callable(self.kernel):
            checks = validation.FEATURE_CHECKS.copy()
            if self._is_precomputed:
                checks["accept_sparse"] = False
            if self._takes_any_width:
                X = _checked(check_array(X, **checks))
                if sp.issparse(X) or X.shape[1] >= self.n_features_in_:
                    width = max(X.shape[1], self.n_features_in_)
                    return compute(widened(decision, width), padded(X, width))
            return compute(decision, _checked(validate_data(self, X, reset=False, **checks)))
        count, step = _count(X), 2**24 // self.shape_fit_[0] + 1
        parts = [X] if count <= step else (X[part] for part in spans(count, step))
        blocks = (self._call_kernel(part, self._training_input) for part in parts)
        return np.concatenate([compute(decision, block) for block in blocks], axis=-1)

    @property
    def coef_(self) -> Features:
        """The normal vector of each subproblem. Only a linear kernel has one."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        check_is_fitted(self)
        normals = self._sign * self._decision.normals
        normals = type(self.support_vectors_)(normals) if sp.issparse(normals) else normals
        (normals.data if sp.issparse(normals) else normals).flags.writeable = False
        return normals

    def _as_libsvm(self) -> LibsvmModel:
        if callable(self.kernel):
            raise ValueError("A callable kernel is code, which a model file cannot hold.")
        width = self.shape_fit_[1]
        return LibsvmModel(self._formulation, self._decision, width, None, np.empty((2, 0)))

    def to_arrays(self) -> dict[str, NDArray]:
        """The fitted model as plain arrays, which `from_arrays` restores without pickle.

        Returns
        -------
        dict of str to ndarray
        """
        check_is_fitted(self)
        attributes = {name: getattr(self, name) for name in io.ATTRIBUTES if hasattr(self, name)}
        model = self._formulation, self.get_params(), self.shape_fit_, self._decision, attributes
        return io.to_arrays(io.Stored(*model))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_decision")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags


def _checked(X: Features) -> Features:
    return canonical(validation.check_columns(X))


def _count(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)
