"""skl2onnx's converter for our estimators, with the outputs that it gives scikit-learn's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier, is_outlier_detector
from sklearn.utils.validation import check_is_fitted

from svmlab.svm.model import onnx
from svmlab.svm.model.onnx import DOUBLE, FLOAT, INT64, Graph

OPSET = 17
OPTIONS = {"zipmap": [True, False], "raw_scores": [True, False]}


def to_onnx(estimator: Any, dtype: Any = np.float32) -> Any:
    """Convert one fitted estimator. For a pipeline, call `skl2onnx.to_onnx`.

    Parameters
    ----------
    estimator : any of svmlab's seven, fitted
    dtype : {numpy.float32, numpy.float64}, default=numpy.float32
        Of the input "X" and of the scores. The arithmetic is float64 either way.

    Returns
    -------
    onnx.ModelProto
        A classifier's outputs are "label" and "probabilities", which holds decision values if the
        model has no probabilities. A regressor's is "variable". OneClassSVM's are "label" and
        "scores".
    """
    try:
        import skl2onnx
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("ONNX needs the extra: pip install 'svmlab[onnx]'") from error
    check_is_fitted(estimator)
    _check_kernel(estimator)
    example = np.zeros((1, estimator.n_features_in_), dtype)
    opsets = {"": OPSET, "ai.onnx.ml": 1}
    return skl2onnx.to_onnx(estimator, example, options={"zipmap": False}, target_opset=opsets)


def register(kind: type) -> None:
    """skl2onnx refuses options for a class that is not registered."""
    from skl2onnx import update_registered_converter

    name = f"Svmlab{kind.__name__}"

    def parse(scope: Any, model: Any, inputs: list, custom_parsers: Any = None) -> list:
        """The default parser would turn even decision values and predictions into maps."""
        operator = scope.declare_local_operator(name, model)
        operator.inputs = inputs
        operator.outputs.extend(declare_outputs(model, scope, inputs))
        return operator.outputs

    update_registered_converter(kind, name, keep_shapes, convert, parser=parse, options=OPTIONS)


def declare_outputs(model: Any, scope: Any, inputs: list) -> list:
    from skl2onnx.common import data_types as types

    check_is_fitted(model)
    _check_kernel(model)
    register(type(model))
    is_double = isinstance(inputs[0].type, types.DoubleTensorType)
    Scores = types.DoubleTensorType if is_double else types.FloatTensorType
    rows = inputs[0].get_first_dimension()
    if is_classifier(model):
        Labels = (
            types.StringTensorType if _labels(model).dtype.kind == "U" else types.Int64TensorType
        )
        columns, is_calibrated = len(model.classes_), _gives_probabilities(model, scope)
        if getattr(model, "decision_function_shape", "") == "ovo" and not is_calibrated:
            columns = max(2, columns * (columns - 1) // 2)
        outputs = {"label": Labels([rows]), "probabilities": Scores([rows, columns])}
        if is_calibrated and scope.get_options(model, {"zipmap": True})["zipmap"]:
            maps = types.SequenceType(types.DictionaryType(Labels([None]), types.FloatTensorType()))
            outputs = {"output_label": Labels([rows]), "output_probability": maps}
    elif is_outlier_detector(model):
        outputs = {"label": types.Int64TensorType([rows, 1]), "scores": Scores([rows, 1])}
    else:
        outputs = {"variable": Scores([rows, 1])}
    return [scope.declare_local_variable(*output) for output in outputs.items()]


def keep_shapes(operator: Any) -> None:
    """`declare_outputs` has set them."""


def convert(scope: Any, operator: Any, container: Any) -> None:
    from skl2onnx.common import data_types as types

    model, graph, names = operator.raw_operator, Graph(scope, container), operator.output_full_names
    columns = [graph("Cast", name, to=DOUBLE) for name in operator.input_full_names]
    X = columns[0] if len(columns) == 1 else graph("Concat", *columns, axis=1)
    if is_classifier(model):
        _check_calibrated_once(model, scope)
        winners, scores = _classify(graph, X, model, _gives_probabilities(model, scope))
        graph("Gather", _labels(model), winners, outputs=names[:1])
    else:
        scores = onnx.decision_values(graph, X, model._as_libsvm().decision)
        if is_outlier_detector(model):
            is_inside = graph("Cast", graph("Greater", scores, 0.0), to=INT64)
            graph("Gather", [-1, 1], is_inside, outputs=names[:1])
    kind = operator.outputs[-1].type
    if isinstance(kind, types.SequenceType):
        labels = _labels(model)
        keys = {
            "classlabels_" + ("strings" if labels.dtype.kind == "U" else "int64s"): labels.tolist()
        }
        single = graph("Cast", scores, to=FLOAT)
        graph("ZipMap", single, outputs=names[1:], op_domain="ai.onnx.ml", op_version=1, **keys)
    else:
        code = DOUBLE if isinstance(kind, types.DoubleTensorType) else FLOAT
        graph("Cast", scores, to=code, outputs=names[-1:])


def _classify(graph: Graph, X: str, model: Any, is_calibrated: bool) -> tuple[str, str]:
    """Each row's place in `classes_`, and its probabilities or else its decision values."""
    classes = len(model.classes_)
    if not hasattr(model, "kernel"):
        W, intercepts = onnx.dense(model.coef_), model.intercept_ + np.zeros(model.coef_.shape[0])
        scores = graph("Add", graph("MatMul", X, W.T), intercepts)
        scores = graph("Mul", scores, [-1.0, 1.0]) if classes == 2 else scores
        return graph("ArgMax", scores, axis=1, keepdims=0), scores

    decision, sigmoids, order = model._in_voting_order()
    values = onnx.decision_values(graph, X, decision)
    votes = onnx.votes(graph, graph("Greater", values, 0.0), classes)
    if model.break_ties and classes > 2:
        votes = onnx.one_vs_rest(graph, values, classes)
    winners = graph("Gather", order, graph("ArgMax", votes, axis=1, keepdims=0))
    if is_calibrated:
        scores = onnx.probabilities(graph, values, sigmoids, classes)
    elif classes == 2:
        scores = graph("Mul", values, [1.0, -1.0])
    elif model.decision_function_shape == "ovr":
        scores = onnx.one_vs_rest(graph, values, classes)
    else:
        is_sorted = decision is model._decision
        return winners, values if is_sorted else onnx.decision_values(graph, X, model._decision)
    return winners, graph("Gather", scores, np.argsort(order), axis=1)


def _gives_probabilities(model: Any, scope: Any) -> bool:
    """A wrapper such as CalibratedClassifierCV asks for decision values with `raw_scores`."""
    is_raw = scope.get_options(model, {"raw_scores": False})["raw_scores"]
    return _has_probabilities(model) and not is_raw


def _has_probabilities(model: Any) -> bool:
    return hasattr(model, "predict_proba") and len(model.probA_) > 0


def _check_calibrated_once(model: Any, scope: Any) -> None:
    """scikit-learn calibrates a model's probabilities if it has any, but skl2onnx would feed the
    calibrator its decision values."""
    from sklearn.calibration import CalibratedClassifierCV

    calibrated = [
        operator.raw_operator.calibrated_classifiers_[0].estimator
        for operator in scope.operators.values()
        if isinstance(operator.raw_operator, CalibratedClassifierCV)
    ]
    if _has_probabilities(model) and any(hasattr(each, "predict_proba") for each in calibrated):
        raise ValueError(
            "skl2onnx gives wrong probabilities for CalibratedClassifierCV around a model that has "
            "its own. Set probability=False, or convert the model without the wrapper."
        )


def _labels(model: Any) -> NDArray:
    """ONNX has text and integer labels."""
    labels = np.array(model.classes_.tolist())
    return labels if labels.dtype.kind == "U" else labels.astype(np.int64)


def _check_kernel(model: Any) -> None:
    if callable(getattr(model, "kernel", None)):
        raise ValueError("A callable kernel is code, which ONNX cannot hold.")
