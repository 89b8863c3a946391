"""SVR and NuSVR."""

from typing import Any

from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from svmlab.svm import formulations
from svmlab.svm.base import KernelChoice, KernelMachine
from svmlab.svm.expansion import Expansion
from svmlab.svm.programme import Programme
from svmlab.svm.progress import Callback
from svmlab.svm.training import Task


class _Regressor(RegressorMixin, KernelMachine):
    C: float

    def predict(self, X: Any) -> NDArray:
        return self._apply(X, Expansion.values)[0]

    def _encode(self, y: Any, weights: NDArray) -> tuple[NDArray, NDArray]:
        return check_array(y, ensure_2d=False, dtype="float64", input_name="y"), weights


class SVR(_Regressor):
    """ε-support vector regression, with the parameters and attributes of scikit-learn's and
    the additions that `SVC` lists."""

    epsilon: float

    def __init__(
        self,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        warm_start: bool = False,
        callback: Callback | None = None,
    ) -> None:
        self._keep(locals())

    def _programme(self, task: Task) -> Programme:
        return formulations.regression(*task, self.C, self.epsilon)


class NuSVR(_Regressor):
    """As `SVR`, with the tube's width chosen so that at most a share ν of the rows lie outside."""

    nu: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: KernelChoice = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        warm_start: bool = False,
        callback: Callback | None = None,
    ) -> None:
        self._keep(locals())

    def _programme(self, task: Task) -> Programme:
        return formulations.nu_regression(*task, self.C, self.nu)
