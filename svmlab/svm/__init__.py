"""Support vector machines with scikit-learn's interface and LIBSVM's answers, several times faster.

The names below load on first use, so that `svmlab.svm.kernels` can be imported without Numba.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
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
    with _collector_paused():
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES.get(name, 'family')}"), name)
    return globals()[name]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Numba and scikit-learn load many lasting objects, and searching them for garbage is slow."""
    if not gc.isenabled() or gc.get_freeze_count():  # The program manages the collector itself.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # This pair moves everything to the oldest generation, unsearched.
        gc.unfreeze()
        gc.enable()


def __dir__() -> list[str]:
    return __all__
