"""The five estimators together."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from svmlab.svm import storage
from svmlab.svm.classifiers import SVC, NuSVC
from svmlab.svm.novelty import OneClassSVM
from svmlab.svm.regressors import SVR, NuSVR

ESTIMATORS = {kind.__name__: kind for kind in (SVC, NuSVC, SVR, NuSVR, OneClassSVM)}


def from_arrays(arrays: Mapping[str, NDArray]) -> Any:
    """Restore the model whose `to_arrays` gave these. Raises ValueError if they are damaged."""
    return storage.from_arrays(arrays, ESTIMATORS)
