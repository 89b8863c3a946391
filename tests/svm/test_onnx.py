"""ONNX Runtime gives our answers."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.ensemble import VotingClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from svmlab import svm

skl2onnx, onnxruntime, onnx = map(pytest.importorskip, ["skl2onnx", "onnxruntime", "onnx"])

X, CODES = make_classification(500, 6, n_informative=4, n_classes=4, flip_y=0.3, random_state=0)
X, NAMES = X.astype(np.float32), np.array(["é", "b", "c", "d"])[CODES]


def run(proto, X):
    onnx.checker.check_model(proto)
    return onnxruntime.InferenceSession(proto.SerializeToString()).run(None, {"X": X})


def assert_same(model, outputs, X, tolerance):
    predictions = model.predict(X)
    if len(outputs) == 1:
        assert outputs[0][:, 0] == pytest.approx(predictions, abs=tolerance)
        return
    assert (outputs[0].ravel() == predictions).all()
    scores = getattr(model, "predict_proba", model.decision_function)(X)
    found = outputs[1][:, -1] if scores.ndim == 1 else outputs[1]
    assert found == pytest.approx(scores, abs=tolerance)


@pytest.mark.parametrize(
    "model, y",
    [
        (svm.SVC(C=30), NAMES),
        (svm.SVC(C=30, break_ties=True), CODES),
        (svm.SVC(kernel="linear"), CODES > 1),
        (svm.SVC(kernel="sigmoid", gamma=0.01, decision_function_shape="ovo"), CODES),
        (svm.SVC(probability=True), CODES % 2),
        (svm.SVC(class_weight={1: 0}), CODES),
        (svm.NuSVC(kernel="poly", coef0=1, probability=True), NAMES),
        (svm.SVR(), X[:, 0] + CODES),
        (svm.SVR(epsilon=100), X[:, 0]),
        (svm.NuSVR(kernel="poly"), X[:, 0] + CODES),
        (svm.OneClassSVM(nu=0.2), None),
        (svm.LinearSVC(), NAMES),
        (svm.LinearSVC(fit_intercept=False), CODES % 2),
        (svm.LinearSVR(), X[:, 0] + CODES),
    ],
    ids=lambda value: repr(value) if hasattr(value, "fit") else "",
)
def test_a_pipeline_converts(model, y):
    pipeline = make_pipeline(StandardScaler(), model).fit(X[:200], y if y is None else y[:200])
    proto = skl2onnx.to_onnx(pipeline, X[:1], options={id(model): {"zipmap": False}})
    assert_same(pipeline, run(proto, X[200:]), X[200:], 1e-4)


def test_probabilities_come_as_maps_unless_zipmap_is_off():
    pipeline = make_pipeline(StandardScaler(), svm.SVC(probability=True)).fit(X, NAMES)
    maps = run(skl2onnx.to_onnx(pipeline, X[:1]), X)[1]
    found = np.array([[row[name] for name in pipeline.classes_] for row in maps])
    assert found == pytest.approx(pipeline.predict_proba(X), abs=1e-4)
    assert_same(
        pipeline, run(skl2onnx.to_onnx(pipeline, X[:1], options={"zipmap": False}), X), X, 1e-4
    )


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_large_c_and_offset_data_keep_their_digits(form):
    data = X[:, :2].astype(float) + (1e5 if form is np.asarray else 0)
    model = svm.SVC(C=1e4, gamma=1).fit(form(data[:200]), CODES[:200] % 2)
    assert_same(model, run(svm.to_onnx(model, np.float64), data), data, 1e-6)


def test_a_model_from_libsvms_file_keeps_its_ties(tmp_path):
    svm.save_libsvm(
        svm.SVC(C=30, probability=True).fit(X[:200], CODES[:200]), tmp_path / "m", [3, 0, 2, 1]
    )
    model = svm.load_libsvm(tmp_path / "m")
    assert_same(model, run(svm.to_onnx(model), X), X, 1e-4)


def test_a_precomputed_kernel_converts_and_a_callable_does_not():
    K = X[:100] @ X[:100].T
    model = svm.SVC(kernel="precomputed").fit(K, CODES[:100])
    assert_same(model, run(svm.to_onnx(model), K), K, 1e-5)
    with pytest.raises(ValueError, match="callable kernel"):
        svm.to_onnx(svm.SVR(kernel=lambda a, b: a @ b.T).fit(X[:50], CODES[:50]))


@pytest.mark.parametrize("y", [CODES, CODES % 2], ids=["four classes", "two"])
@pytest.mark.parametrize(
    "wrapper",
    [
        CalibratedClassifierCV(svm.LinearSVC(), cv=2),
        CalibratedClassifierCV(svm.SVC(), cv=2),
        OneVsRestClassifier(svm.SVC(probability=True)),
    ],
    ids=["calibrated linear", "calibrated kernel", "one against the rest"],
)
def test_wrappers_convert_once_we_are_registered(wrapper, y):
    svm.register_onnx()
    wrapper.fit(X[:200], y[:200])
    labels, found = run(skl2onnx.to_onnx(wrapper, X[:1], options={"zipmap": False}), X)
    assert found == pytest.approx(wrapper.predict_proba(X), abs=1e-4)
    assert (labels.ravel() == wrapper.classes_[found.argmax(axis=1)]).all()


def test_a_model_with_probabilities_may_vote_beside_a_calibrated_one():
    svm.register_onnx()
    voters = [("own", svm.SVC(probability=True)), ("wrapped", CalibratedClassifierCV(svm.SVC()))]
    vote = VotingClassifier(voters, voting="soft", flatten_transform=False).fit(X, CODES)
    _, found = run(skl2onnx.to_onnx(vote, X[:1], options={id(vote): {"zipmap": False}}), X)
    assert found == pytest.approx(vote.predict_proba(X), abs=1e-4)


def test_a_model_that_is_calibrated_twice_is_refused():
    svm.register_onnx()
    wrapper = CalibratedClassifierCV(svm.SVC(probability=True), cv=2).fit(X[:200], CODES[:200])
    with pytest.raises(ValueError, match="Set probability=False"):
        skl2onnx.to_onnx(wrapper, X[:1], options={"zipmap": False})


def test_options_are_obeyed_or_refused():
    model = svm.SVC(probability=True).fit(X[:200], CODES[:200])
    scores = run(skl2onnx.to_onnx(model, X[:1], options={"raw_scores": True}), X)[1]
    assert scores == pytest.approx(model.decision_function(X), abs=1e-4)
    with pytest.raises(ValueError, match="zipmap"):
        skl2onnx.to_onnx(model, X[:1], options={"zipmap": "columns"})


@pytest.mark.parametrize("model", [svm.LinearSVC(), svm.SVR(), svm.OneClassSVM()], ids=repr)
def test_registering_keeps_the_outputs(model):
    svm.register_onnx()
    model.fit(X[:200], CODES[:200])
    assert_same(model, run(skl2onnx.to_onnx(model, X[:1]), X[200:]), X[200:], 1e-4)
