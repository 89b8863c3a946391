"""A fitted estimator as plain arrays, so that storing it needs no pickle."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from svmlab.svm import validation
from svmlab.svm.expansion import Expansion
from svmlab.svm.kernels import Kernel

FORMAT = 1
_UNSTORED_PARAMETERS = ("callback", "random_state")
_ATTRIBUTES = (
    "classes_", "class_weight_", "feature_names_in_", "dual_objective_", "duality_gap_",
    "kkt_violation_", "n_iter_", "status_", "fit_status_",
)  # fmt: skip


def to_arrays(model: Any) -> dict[str, NDArray]:
    if callable(model.kernel):
        raise ValueError("A callable kernel is code, which cannot be stored as arrays.")
    expansion = model._expansion
    parameters = {k: v for k, v in model.get_params().items() if k not in _UNSTORED_PARAMETERS}
    if isinstance(parameters.get("class_weight"), Mapping):  # JSON's keys can only be text.
        parameters["class_weight"] = list(parameters["class_weight"].items())
    header = {
        "format": FORMAT,
        "estimator": type(model).__name__,
        "parameters": parameters,
        "gamma": model.gamma_,
        "shape": model.shape_fit_,
    }
    arrays = {"header": np.array(json.dumps(header, default=lambda scalar: scalar.item()))}
    for name in ("support", "counts", "coefficients", "intercepts"):
        arrays[name] = getattr(expansion, name)
    if sp.issparse(expansion.vectors):
        arrays |= {part: getattr(expansion.vectors, part) for part in ("data", "indices", "indptr")}
    else:
        arrays["vectors"] = expansion.vectors
    for name in _ATTRIBUTES:
        if hasattr(model, name):
            value = np.asarray(getattr(model, name))
            arrays[name] = np.array(value.tolist()) if value.dtype == object else value
    return arrays


def from_arrays(arrays: Mapping[str, NDArray], estimators: Mapping[str, Any]) -> Any:
    try:
        header = json.loads(arrays["header"].item())
        if header["format"] <= FORMAT:
            return _restore(header, arrays, estimators)
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"The stored model is damaged ({error}). Fit it again.") from error
    raise ValueError(f"The stored model has format {header['format']}. Upgrade svmlab to read it.")


def _restore(
    header: dict[str, Any], arrays: Mapping[str, NDArray], estimators: Mapping[str, Any]
) -> Any:
    model = estimators[header["estimator"]](**header["parameters"])
    if isinstance(getattr(model, "class_weight", None), list):
        model.class_weight = dict(model.class_weight)
    validation.check_parameters(model)
    for name in _ATTRIBUTES:
        if name in arrays:
            value = arrays[name].astype(object) if name == "feature_names_in_" else arrays[name]
            setattr(model, name, value if value.ndim else value.item())
    rows, width = map(int, header["shape"])
    support, counts = (
        arrays[name].astype(np.int32, casting="same_kind") for name in ("support", "counts")
    )
    coefficients, intercepts = (
        np.array(arrays[name], float) for name in ("coefficients", "intercepts")
    )
    if "vectors" in arrays:
        vectors = numbers = np.asarray(arrays["vectors"], float)
    else:
        numbers = np.asarray(arrays["data"], float)
        vectors = sp.csr_array(
            (numbers, arrays["indices"], arrays["indptr"]), (len(support), width)
        )
        vectors.check_format(full_check=True)
    kernel = None
    if model.kernel != "precomputed":
        kernel = Kernel(model.kernel, float(header["gamma"]), model.degree, model.coef0)

    # The compiled loops trust these sizes, so none may be wrong.
    classes = len(model.classes_) if hasattr(model, "break_ties") else 1
    consistent = (
        counts.shape == (classes,)
        and counts.min() >= 0
        and support.shape == (counts.sum(),)
        and ((support >= 0) & (support < rows)).all()
        and coefficients.shape == (max(1, classes - 1), len(support))
        and intercepts.shape == (max(1, classes * (classes - 1) // 2),)
        and (vectors.shape == (len(support), width) if kernel else rows == width)
        and all(np.isfinite(part).all() for part in (numbers, coefficients, intercepts))
        and 0 <= header["gamma"] < np.inf
    )
    if not consistent:
        raise ValueError("its arrays do not fit together")
    model.n_features_in_ = width
    expansion = Expansion(
        kernel, support, validation.canonical(vectors), counts, coefficients, intercepts
    )
    model._adopt(expansion, (rows, width))
    return model
