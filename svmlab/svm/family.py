"""The five estimators together."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmlab.svm import storage
from svmlab.svm.classifiers import SVC, NuSVC
from svmlab.svm.novelty import OneClassSVM
from svmlab.svm.regressors import SVR, NuSVR

ESTIMATORS = {kind.__name__: kind for kind in (SVC, NuSVC, SVR, NuSVR, OneClassSVM)}


def from_arrays(arrays: Mapping[str, NDArray]) -> Any:
    """Restore the model whose `to_arrays` gave these. Raises ValueError if they are damaged."""
    return storage.from_arrays(arrays, ESTIMATORS)


@cache
def warm_up() -> None:
    """Compile the solver, or load it from the cache, so that no timing includes that."""
    wide = np.random.default_rng(0).normal(size=(600, 64))
    labels = wide[:, 0] > 0
    for X in (wide, wide[:, :4]):  # The two layouts,
        for count in (600, 60):  # in each precision.
            SVC(C=100, tol=1e-7).fit(X[:count], labels[:count]).predict(X)
