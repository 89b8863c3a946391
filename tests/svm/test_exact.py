"""The solver against LIBSVM, the KKT conditions and hand-worked cases."""

import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.svm
from sklearn.datasets import load_svmlight_files, make_classification, make_friedman1
from sklearn.preprocessing import MinMaxScaler
from threadpoolctl import threadpool_limits

from svmlab import svm

KINDS = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]


def problem(kind, rng, rows, columns, classes=2, density=1.0):
    X = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < density)
    signal = X @ rng.normal(size=columns) / np.sqrt(columns * density) + np.sin(2 * X[:, 0])
    y = signal + 0.3 * rng.normal(size=rows)
    if "SVC" in kind:
        y = y.argsort().argsort() * classes // rows
    return X, y


def outputs(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("kind", KINDS)
def test_random_problems_reach_libsvms_optimum(kind, seed, assert_optimal):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    rows = rng.choice([12, 60, 250, 700, 1400], p=[0.15, 0.25, 0.25, 0.25, 0.1])
    columns, density = rng.choice([2, 7, 30, 90]), rng.choice([1, 1, 0.2])
    X, y = problem(
        kind, rng, rows, columns, rng.choice([2, 2, 3, 5]), density if columns > 7 else 1
    )
    model = getattr(svm, kind)(
        kernel=rng.choice(["linear", "poly", "rbf", "rbf"]),
        gamma=10 ** rng.uniform(-1, 0.3) / columns,
        degree=int(rng.integers(2, 5)),
        coef0=rng.choice([0.5, 1.0]),
        cache_size=rng.choice([0.2, 200]),
        shrinking=bool(rng.random() < 0.8),
    )
    if "C" in model.get_params():
        model.C = 10 ** rng.uniform(-3, 5)
    if "nu" in model.get_params():
        model.nu = rng.uniform(0.1, 0.6)
    if kind == "NuSVC" and model.kernel != "rbf":
        # Where the classes overlap more than ν allows for, there is no margin to find.
        model.nu = 0.7
        X[:, 0] += 4 * (y - y.mean())
    if model.cache_size < 1 and getattr(model, "C", 0) > 100:
        model.cache_size = 200
    weights = rng.uniform(0.7, 1.4, rows) if rng.random() < 0.5 else None
    X = [X, X.astype(np.float32), sp.csr_array(X)][rng.integers(3)]
    assert_optimal(model.fit(X, y, sample_weight=weights), X, y, weights)


@pytest.mark.parametrize("columns", [5, 70], ids=["narrow", "wide"])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("kind", KINDS)
def test_decision_values_agree_at_a_fine_tolerance(kind, kernel, columns):
    X, y = problem(kind, np.random.default_rng(columns), 520, columns, classes=2)
    X = X + 0.5
    settings = {"kernel": kernel, "tol": 1e-6, "coef0": 1.0}
    settings |= {"C": 0.2} if kernel == "linear" and kind in ("SVC", "SVR", "NuSVR") else {}
    ours = getattr(svm, kind)(**settings).fit(X[:450], y[:450])
    theirs = getattr(sklearn.svm, kind)(**settings).fit(X[:450], y[:450])
    np.testing.assert_allclose(outputs(ours, X), outputs(theirs, X), atol=1e-3)


@pytest.mark.parametrize("cache_size", [1, 200])
@pytest.mark.parametrize("kind", KINDS)
def test_large_problems_are_certified_truthfully(kind, cache_size, assert_optimal, judge):
    """Large enough for sampling, sleeping, and a measured bound on float32's error."""
    X, y = problem(kind, np.random.default_rng(1), 3200, 60)
    model = getattr(svm, kind)(cache_size=cache_size).fit(X, y)
    verdict = judge(model, X, y)
    assert verdict.violation.max() <= model.tol
    assert verdict.infeasibility.max() < 1e-9
    np.testing.assert_allclose(model.kkt_violation_, verdict.violation, atol=1e-4)
    if kind != "NuSVC":
        np.testing.assert_allclose(model.dual_objective_, verdict.objective, rtol=1e-6)


def test_many_classes_share_one_matrix(assert_optimal):
    X, y = problem("SVC", np.random.default_rng(2), 1500, 10, classes=5)
    model = svm.SVC(C=10).fit(X, y)
    assert np.mean(assert_optimal(model, X, y).predict(X) == model.predict(X)) > 0.995


def test_sigmoid_ends_at_a_kkt_point(judge):
    X, y = problem("SVC", np.random.default_rng(3), 1500, 10)
    model = svm.SVC(kernel="sigmoid", gamma=0.2, coef0=-0.5).fit(X, y)
    assert model.status_ == "converged"
    assert judge(model, X, y).violation.max() <= model.tol


def test_two_points_by_hand():
    model = svm.SVC(kernel="linear", C=np.inf).fit([[2, 0], [0, 0]], [1, -1])
    np.testing.assert_allclose(model.dual_coef_, [[-0.5, 0.5]])
    np.testing.assert_allclose(model.coef_, [[1, 0]])
    np.testing.assert_allclose([model.intercept_[0], model.dual_objective_[0]], [-1, 0.5])


def test_duality_gap_is_primal_less_dual():
    X, y = make_classification(600, random_state=0)
    model = svm.SVC(kernel="linear", C=2, tol=0.2).fit(X, y)
    hinge = np.maximum(0, 1 - (2 * y - 1) * model.decision_function(X))
    primal = (model.coef_**2).sum() / 2 + 2 * hinge.sum()
    assert model.duality_gap_[0] > 1e-3
    assert model.duality_gap_[0] == pytest.approx(primal - model.dual_objective_[0], rel=1e-6)


def test_cache_threads_and_warm_start_do_not_change_the_answer():
    X, y = make_friedman1(1500, noise=1, random_state=0)
    settings = {"C": 10, "tol": 1e-6}
    plain = svm.SVR(**settings).fit(X, y)
    with threadpool_limits(1):
        single = svm.SVR(**settings).fit(X, y)
    warm = svm.SVR(C=30, warm_start=True).fit(X, y).set_params(**settings).fit(X, y)
    for model in (single, warm, svm.SVR(cache_size=0.5, **settings).fit(X, y)):
        np.testing.assert_allclose(model.predict(X), plain.predict(X), atol=1e-4)
    np.testing.assert_array_equal(svm.SVR(**settings).fit(X, y).dual_coef_, plain.dual_coef_)


@pytest.mark.parametrize("kind", KINDS)
def test_warm_start_saves_steps_and_survives_other_data(kind, assert_optimal):
    X, y = problem(kind, np.random.default_rng(4), 500, 6, classes=3)
    model = getattr(svm, kind)().fit(X, y)
    cold = np.sum(model.n_iter_)
    assert np.sum(model.set_params(warm_start=True).fit(X, y).n_iter_) < cold / 5
    X, y = problem(kind, np.random.default_rng(5), 500, 6, classes=3)
    assert_optimal(model.fit(X, y), X, y)
    assert_optimal(model.fit(X[:90], y[:90]), X[:90], y[:90])


def test_svmguide1(real_data):
    files = [str(real_data / name) for name in ("svmguide1", "svmguide1.t")]
    X, y, X_test, y_test = load_svmlight_files(files)
    X, X_test = X.toarray(), X_test.toarray()
    raw = svm.SVC(C=1, gamma=0.25).fit(X, y)
    assert (raw.predict(X_test) == y_test).sum() == 2677
    assert raw.dual_objective_[0] == pytest.approx(1061.528918, rel=1e-6)
    assert raw.intercept_[0] == pytest.approx(0.495266, abs=1e-3)
    # LIBSVM's count is 3053, but equal rows may share a coefficient out in any way.
    fits = raw, sklearn.svm.SVC(C=1, gamma=0.25).fit(X, y)
    assert len({len(np.unique(model.support_vectors_, axis=0)) for model in fits}) == 1
    scale = MinMaxScaler((-1, 1)).fit(X).transform
    X, X_test = scale(X), scale(X_test)
    assert (svm.SVC(C=2, gamma=2).fit(X, y).predict(X_test) == y_test).sum() == 3875

    # The guide's 3846 counts a row that lies within tol of the boundary. Solved to the end,
    # LIBSVM too puts it on the wrong side.
    values = svm.SVC(C=1, gamma=0.25).fit(X, y).decision_function(X_test)
    right, on_the_boundary = (values > 0) == y_test, np.abs(values) < 1e-3
    assert on_the_boundary.sum() == 1
    assert (right | on_the_boundary).sum() == 3846
    ours, theirs = (home.SVC(C=1, gamma=0.25, tol=1e-8).fit(X, y) for home in (svm, sklearn.svm))
    np.testing.assert_array_equal(ours.predict(X_test), theirs.predict(X_test))


@pytest.mark.parametrize(
    "model", [svm.SVC(), svm.NuSVC(), svm.SVC(kernel="linear", C=1e4)], ids=repr
)
def test_many_tiny_classes(model, assert_optimal):
    X, y = problem("SVC", np.random.default_rng(6), 560, 6, classes=14)
    assert_optimal(model.fit(X, y), X, y)
