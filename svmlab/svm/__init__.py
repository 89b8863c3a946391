"""Support vector machines with scikit-learn's interface and LIBSVM's answers, several times faster.

The names below load on first use, so that `svmlab.svm.kernels` can be imported without Numba.
"""

import gc
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from svmlab.svm.classifiers import SVC, NuSVC
    from svmlab.svm.family import from_arrays
    from svmlab.svm.grid import GridScores, cross_validate_grid
    from svmlab.svm.novelty import OneClassSVM
    from svmlab.svm.progress import Progress
    from svmlab.svm.regressors import SVR, NuSVR

__all__ = [
    "SVC", "SVR", "GridScores", "NuSVC", "NuSVR", "OneClassSVM", "Progress",
    "cross_validate_grid", "from_arrays",
]  # fmt: skip

_HOMES = {"GridScores": "grid", "cross_validate_grid": "grid", "Progress": "progress"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # Looking for garbage among the objects that Numba and scikit-learn load is a tenth of the wait.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'family')}"), name)
    finally:
        if collecting:
            gc.enable()


def __dir__() -> list[str]:
    return __all__
