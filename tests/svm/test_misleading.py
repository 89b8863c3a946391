"""Inputs on which a solver can call a wrong model converged, LIBSVM among them."""

import warnings
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.svm
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

from svmlab.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, cross_validate_grid, from_arrays


def offset_problem(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 5))
    y = (X @ rng.normal(size=5) + rng.normal(size=rows) > 0).astype(int)
    X[:, 0] = (X[:, 0] + 1e6) - 1e6  # So that the offset rounds nothing.
    return X, X + np.array([1e6, 0, 0, 0, 0]), y


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("rows", [300, 2000])
@pytest.mark.parametrize("kind", [SVC, NuSVC, SVR, NuSVR])
def test_an_offset_column_moves_only_a_linear_models_intercept(kind, rows, form, judge):
    X, moved, y = offset_problem(rows)
    settings = {"kernel": "linear", "tol": 1e-5} | ({"nu": 0.7} if kind is NuSVC else {})
    plain, model = kind(**settings).fit(X, y), kind(**settings).fit(form(moved), y)
    assert model.status_ == "converged"
    assert judge(model, X, y).violation.max() <= model.tol
    method = "predict" if kind in (SVR, NuSVR) else "decision_function"
    for each in (model, from_arrays(model.to_arrays())):
        values = getattr(each, method)(form(moved))
        np.testing.assert_allclose(values, getattr(plain, method)(X), atol=2e-3)


@pytest.mark.parametrize("offset", [1e6, 1.7e9])
def test_one_missing_value_does_not_hide_an_offset(offset, judge):
    X, _, y = offset_problem(2000)
    X[:, 4] = (X[:, 4] + offset) - offset
    X[0, 4] = -offset
    model = SVC(kernel="linear").fit(X + np.array([0, 0, 0, 0, offset]), y)
    assert model.status_ != "converged" or judge(model, X, y).violation.max() <= model.tol
    assert offset > 1e6 or model.status_ == "converged"
    assert model.score(X + np.array([0, 0, 0, 0, offset]), y) > 0.75


@pytest.mark.parametrize("rows", [200, 1000])
@pytest.mark.parametrize("model", [SVR(C=10), NuSVR(), SVR(kernel="linear")], ids=repr)
def test_an_offset_in_the_target_moves_only_the_intercept(model, rows, judge):
    X = np.random.default_rng(0).normal(size=(rows, 4))
    y = (np.sin(X[:, 0]) + X[:, 1] + 1e13) - 1e13
    model.fit(X, y + 1e13)
    verdict = judge(model, X, y)
    assert verdict.violation.max() <= model.tol
    assert model.dual_objective_ == pytest.approx(verdict.objective[0], rel=1e-6)
    assert np.median(np.abs(model.predict(X) - 1e13 - y)) < 0.3


@pytest.mark.parametrize("unit", [1e-4, 1e-8])
def test_the_nu_formulations_ignore_a_linear_kernels_unit(unit):
    X, _, y = offset_problem(300)
    plain, tiny = (NuSVC(kernel="linear", nu=0.7).fit(Z, y) for Z in (X, unit * X))
    assert tiny.status_ == "converged"
    np.testing.assert_allclose(
        tiny.decision_function(unit * X), plain.decision_function(X), atol=0.01
    )
    X = unit * (np.abs(X) + 1)
    assert 0.18 < np.mean(OneClassSVM(kernel="linear", nu=0.2).fit(X).predict(X) < 0) <= 0.2


def test_a_stopped_regression_is_not_far_worse_than_a_constant():
    X, y = far_clusters()
    with pytest.warns(ConvergenceWarning):
        assert NuSVR(kernel="linear", max_iter=3000).fit(X, y).score(X, y) > -3


def test_a_grid_on_an_offset_column():
    X, moved, y = offset_problem(400)
    plain, grid = (cross_validate_grid(SVC(kernel="linear"), Z, y, C=[1, 30]) for Z in (X, moved))
    assert grid.converged.all()
    np.testing.assert_allclose(grid.scores, plain.scores)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("offset", [1e3, 1e5, 1e6, 1e7])
def test_the_certificate_is_true_in_exact_arithmetic(offset):
    """A polynomial kernel cannot be centred, so float64 may be unable to resolve tol."""
    X, _, y = offset_problem(450)
    X[:, 0] += offset
    model = SVC(kernel="poly", degree=1, gamma=1, max_iter=300_000).fit(X, y)
    exact = np.vectorize(Fraction)
    beta, signs = np.zeros(len(y)), 2 * y - 1
    beta[model.support_] = model.dual_coef_[0]
    gradient = exact(X) @ (exact(beta) @ exact(X)) - signs
    top = gradient[beta > np.minimum(signs, 0)].max()
    violation = top - gradient[beta < np.maximum(signs, 0)].min()
    assert violation <= model.tol or model.status_ != "converged"
    assert offset > 1e3 or model.status_ == "converged"


@pytest.mark.parametrize(
    "settings", [{"kernel": "sigmoid"}, {"kernel": "poly", "degree": 2, "coef0": -1}], ids=str
)
def test_a_negative_margin_has_libsvms_sign(settings):
    X, y = load_breast_cancer(return_X_y=True)
    X = X if settings["kernel"] == "sigmoid" else (X - X.mean(axis=0)) / X.std(axis=0)
    with pytest.warns(ConvergenceWarning, match="no margin"):
        model = NuSVC(**settings).fit(X, y)
    reference = sklearn.svm.NuSVC(**settings).fit(X, y)
    assert np.mean(model.predict(X) == reference.predict(X)) > 0.99
    assert model.status_ != "converged"


def test_no_margin_is_found_out_soon():
    X, y = make_classification(4000, 3, n_redundant=0, flip_y=0.6, random_state=0)
    with pytest.warns(ConvergenceWarning, match="no margin.*Raise nu"):
        model = NuSVC(nu=0.3).fit(X, y)
    assert model.n_iter_[0] < 1_000_000  # The limit is twelve million.


def far_clusters():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 49)) + 300 * rng.normal(size=(4, 49))[rng.integers(4, size=1000)]
    return X, rng.normal(size=1000) + X[:, 0] / 300


@pytest.mark.parametrize("kernel", ["linear", "precomputed"])
def test_regression_on_far_clusters(kernel, judge):
    X, y = far_clusters()
    X = X if kernel == "linear" else X @ X.T
    model = SVR(kernel=kernel, epsilon=0.5).fit(X, y)
    assert model.status_ == "converged"
    assert judge(model, X, y).violation.max() <= model.tol
    assert model.score(X, y) > 0.5


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_fit_that_is_stopped_returns_its_best_model():
    X, y = far_clusters()
    K, primals = X @ X.T, []
    for steps in range(10_000, 50_000, 2500):
        model = SVR(kernel="precomputed", epsilon=0.5, max_iter=steps).fit(K, y)
        primals.append(model.dual_objective_ + model.duality_gap_)
    # The last step's model is as likely to be worse as better. Only a lucky one is ever kept.
    assert np.count_nonzero(np.diff(primals) > 1e-6 * primals[0]) <= 3


@pytest.mark.parametrize("nu", [1e-9, 1e-6, 1e-3])
def test_a_tiny_nu_leaves_nearly_every_row_inside(nu):
    X = np.random.default_rng(0).random((2000, 4))
    model = OneClassSVM(nu=nu).fit(X)
    assert np.mean(model.predict(X) == 1) > 0.99
    assert (model.predict(X + 2) == -1).all()
    fine = sklearn.svm.OneClassSVM(nu=nu, tol=1e-5 * nu).fit(X)
    np.testing.assert_allclose(model.score_samples(X), fine.score_samples(X), rtol=0.01)


@pytest.mark.parametrize("gamma", ["scale", "auto"])
def test_three_near_rows_are_inside(gamma):
    X = [[1.0, 1.0], [1.01, 1.0], [1.0, 1.02]]
    assert OneClassSVM(nu=0.02, gamma=gamma).fit(X).predict(X).tolist() == [1, 1, 1]


@pytest.mark.parametrize("rows", [100, 1000, 5000])
@pytest.mark.parametrize("seed", range(3))
def test_rows_on_the_boundary_are_inside(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(8, 3))[rng.integers(8, size=rows)]
    assert np.mean(OneClassSVM(nu=0.05).fit(X).predict(X) == -1) <= 0.05


@pytest.mark.parametrize("model", [NuSVR(), SVR(epsilon=1e-6)], ids=repr)
def test_a_tiny_target_is_fitted(model):
    X = np.random.default_rng(0).uniform(-3, 3, (300, 1))
    y = 1e-4 * np.sin(X[:, 0])
    assert model.fit(X, y).score(X, y) > 0.98
    model.set_params(C=1e-3).fit(X, np.r_[1, y[1:]])  # With an outlier.
    assert model.score(X[1:], y[1:]) > 0.98


def test_a_constant_model_says_so():
    X, y = make_classification(50, random_state=0)
    with pytest.warns(UserWarning, match="constant.*epsilon"):
        SVR().fit(X, 1e-3 * y)
    for model, rows in (
        (SVC(), np.ones_like(X)),
        (SVC(gamma=0), X),
        (SVC(kernel="sigmoid"), X + 100),
        (SVR(kernel="poly", degree=0), X),
    ):
        with pytest.warns(UserWarning, match="constant.*tell the rows apart"):
            model.fit(rows, y)
    with warnings.catch_warnings(action="error"):
        SVR().fit(X, y), SVC().fit(X, y), OneClassSVM().fit(X[:1])


@pytest.mark.parametrize("seed", range(3))
def test_with_no_free_support_vector_the_intercept_is_central(seed):
    """Every intercept in a range is optimal. LIBSVM's lands at one end, by rounding."""
    X, y = make_classification(300, weights=[0.8], random_state=seed)
    model = SVC(C=0.01, class_weight="balanced").fit(X, y)
    assert len(model.support_) == len(y)
    slack = 2 * y - 1 - model.decision_function(X)
    assert slack[y == 1].min() == pytest.approx(-slack[y == 0].max())
    reference = sklearn.svm.SVC(C=0.01, class_weight="balanced").fit(X, y)
    assert model.score(X, y) > reference.score(X, y)


@pytest.mark.parametrize("scoring", [roc_auc_score, "roc_auc"], ids=["metric", "name"])
def test_a_ranking_metric_gets_decision_values(scoring):
    X, y = make_classification(300, flip_y=0.3, random_state=0)
    grid = cross_validate_grid(SVC(tol=1e-6), X, y, C=[1], gamma=[0.05], scoring=scoring)
    expected = cross_val_score(sklearn.svm.SVC(gamma=0.05, tol=1e-6), X, y, scoring="roc_auc")
    np.testing.assert_allclose(grid.scores.ravel(), expected, atol=2e-3)


@pytest.mark.filterwarnings("ignore")
def test_a_stopped_fit_that_goes_back_to_a_constant_has_the_constants_objective():
    rng = np.random.default_rng(0)
    model = SVR(C=1000, gamma=0.02, max_iter=50).fit(
        rng.normal(size=(300, 5)), rng.normal(size=300)
    )
    assert (len(model.support_), model.dual_objective_) == (0, 0)
