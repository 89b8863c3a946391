"""The settings of an SVM and of its goal, and trying a model on one fold."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from numpy.typing import NDArray
from pydantic import Field, field_validator

from svmlab.data.dataset import Dataset, Task
from svmlab.errors import InputError
from svmlab.model.fold import Fold
from svmlab.model.goal import LOSS, Goal
from svmlab.model.metrics import Metric
from svmlab.model.predictions import Predictions
from svmlab.model.scorecard import FORMATS as FORMATS
from svmlab.studies.common.models import converged, make_svm, timed
from svmlab.studies.common.parameters import Positive, Share
from svmlab.studies.common.protocol import Solver, StudySettings
from svmlab.svm.kernel.functions import KernelName
from svmlab.tables import Row

CACHE_MB = 2000  # a ceiling: small data takes only what it needs
Weight = Annotated[float, Field(gt=0, le=1e12)]


class GoalParameters(StudySettings):
    """`metric` is one of scikit-learn's scorer names. `class_weight` multiplies each class's C.
    `positive` is the class that scores, precision and recall are about."""

    metric: str | None = None
    class_weight: Literal["balanced", "none"] | dict[str, Weight] | None = None
    positive: str | None = None

    @field_validator("class_weight", mode="before")
    @classmethod
    def _weights_by_label(cls, given: Any) -> Any:
        if isinstance(given, str) and given not in ("balanced", "none"):
            pairs = [part.rpartition("=") for part in given.split(",")]
            if not all(label for label, _, _ in pairs):
                raise ValueError("give balanced, none, or weights by class, as in yes=5,no=1")
            given = {label.strip(): weight.strip() for label, _, weight in pairs}
        if not isinstance(given, dict):
            return given
        for label, weight in given.items():
            try:
                is_sound = 0 < float(weight) <= 1e12
            except TypeError, ValueError:
                is_sound = False
            if not is_sound:
                raise ValueError(f"the weight of {label} should be a number above 0")
        return {str(label): weight for label, weight in given.items()}

    @field_validator("positive", mode="before")
    @classmethod
    def _label(cls, given: Any) -> Any:
        """YAML reads a label such as 1 as a number."""
        return str(given) if type(given) in (int, float) else given

    def goal(self, dataset: Dataset, weigh_rare: bool = False) -> Goal:
        given = self.metric, self.class_weight, self.positive, getattr(self, "probability", False)
        return Goal.of(dataset, *given, weigh_rare)


class CalibrationParameters(StudySettings):
    """`probability` is for classes. `interval` is for regression: the share of rows to cover."""

    probability: bool = False
    interval: Share | None = None

    def check_task(self, task: Task) -> None:
        if self.probability and task != "classify":
            raise InputError("--probability is for classes. For regression, try --interval 0.9.")
        if self.interval and task != "regress":
            raise InputError("--interval is for regression. For classes, try --probability.")


class KernelSvm(StudySettings):
    """The settings of an SVM, other than C and gamma. `epsilon` is for regression.

    With no `kernel`, it is RBF, or linear if there is text.
    """

    kernel: KernelName | None = None
    degree: int = Field(3, ge=1, le=20)
    coef0: float = Field(0.0, ge=-1e12, le=1e12)
    epsilon: float = Field(0.1, ge=0, le=1e12)
    tol: float = Field(1e-3, gt=0, lt=1)

    def kernel_for(self, dataset: Dataset) -> KernelName:
        has_gamma = getattr(self, "gamma", None) not in (None, "scale")
        return self.kernel or ("linear" if dataset.word_columns and not has_gamma else "rbf")

    def with_kernel(self, kernel: KernelName) -> Self:
        return self.model_copy(update={"kernel": kernel})

    def is_linear_on_words(self, dataset: Dataset) -> bool:
        """Words are many and sparse, which suits the linear solver far better than a kernel's."""
        return bool(dataset.word_columns) and self.kernel_for(dataset) == "linear"

    def make_svm(self, solver: Solver, task: Task, **parameters: Any) -> Any:
        shape = {"kernel": self.kernel or "rbf", "degree": self.degree, "coef0": self.coef0}
        parameters = {"cache_size": CACHE_MB, "tol": self.tol} | parameters | shape
        if task == "regress":
            return make_svm(solver, "SVR", epsilon=self.epsilon, **parameters)
        return make_svm(solver, "SVC" if task == "classify" else "OneClassSVM", **parameters)

    def estimator(
        self, solver: Solver, dataset: Dataset, goal: Goal, C: float, gamma: float | str
    ) -> Any:
        """The SVM that every command fits on this data for this goal."""
        weights = {"class_weight": goal.estimator_weights} if goal.n_classes else {}
        if self.is_linear_on_words(dataset):
            return make_linear_svm(solver, goal.task, self.epsilon, C=C, **weights)
        pairs = {"decision_function_shape": "ovo"} if goal.n_classes else {}
        svm = self.with_kernel(self.kernel_for(dataset))
        return svm.make_svm(solver, goal.task, C=C, gamma=gamma, **weights, **pairs)


class OneSvm(KernelSvm):
    """A kernel SVM with its C and gamma."""

    C: Positive = 1.0
    gamma: Positive | Literal["scale"] = "scale"


def make_linear_svm(solver: Solver, task: Task, epsilon: float, **parameters: Any) -> Any:
    """LIBLINEAR's models on the squared losses, by either solver."""
    if task == "regress":
        parameters |= {"loss": "squared_epsilon_insensitive", "epsilon": epsilon}
    name = "LinearSVR" if task == "regress" else "LinearSVC"
    return make_svm(solver, name, **{"random_state": 0, "max_iter": 1000} | parameters)


@dataclass(frozen=True)
class Trial:
    """One fitted model's predictions for the held-out rows, and what they cost."""

    predictions: Predictions
    n_support: int | None
    converged: bool
    fit_seconds: float = 0
    predict_seconds: float = 0

    @property
    def actual(self) -> NDArray:
        return self.predictions.actual

    @property
    def predicted(self) -> NDArray:
        return self.predictions.predicted


def try_model(model: Any, fold: Fold, n_classes: int = 0, decide: bool = False) -> Trial:
    """Given `n_classes`, decision values are kept if there are two classes or `decide` is set."""
    _, fit_seconds = timed(fold.fit, model)
    predictions, seconds = timed(fold.predict, model, n_classes, decide)
    n_support = len(model.support_) if hasattr(model, "support_") else None
    return Trial(predictions, n_support, converged(model), fit_seconds, seconds)


def warning(converged: bool) -> Row:
    """The cell that marks a row whose fit stopped early. Sound tables are spared the column."""
    return {} if converged else {"note": "did not converge"}


def loss(task: Task, actual: NDArray, predicted: NDArray) -> float:
    """The share of wrong labels, or the root mean squared error."""
    return Metric(LOSS[task], 2 * (task == "classify"))(Predictions(actual, predicted))
