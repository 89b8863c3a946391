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
    formulation, parameters, shape, expansion, attributes = storage.from_arrays(arrays)
    try:
        model: Any = ESTIMATORS[formulation](**parameters)
    except TypeError as error:
        raise storage.damaged(error) from error
    vars(model).update(attributes, n_features_in_=shape[1])
    model._adopt(expansion, shape)
    return model
