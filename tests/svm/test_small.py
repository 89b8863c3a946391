"""Easy problems, which a few kernel rows settle, alone and mixed with hard ones."""

import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.svm
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV

from svmlab import svm
from svmlab.svm.solver import solve

FORMS = [np.asarray, np.asfortranarray, np.float32, lambda X: sp.csr_array(X * (X > -3))]


@pytest.fixture
def descents(monkeypatch):
    """The subproblems that the small solver left over."""
    left, finish = [], solve._solve_large

    def counting(*arguments):
        left.append(arguments[-1])
        finish(*arguments)

    monkeypatch.setattr(solve, "_solve_large", counting)
    return left


@pytest.mark.parametrize("seed", range(24))
def test_separate_classes_need_no_descent(seed, descents, assert_optimal, judge):
    rng = np.random.default_rng(seed)
    classes, columns = rng.choice([2, 3, 7, 25]), rng.choice([6, 20, 70])
    X, y = make_blobs(1300, columns, centers=classes, cluster_std=0.2, random_state=seed)
    X, weights = FORMS[seed % 4](X), rng.uniform(0.5, 2, len(y))
    model = svm.SVC(C=30, kernel=["rbf", "linear", "poly"][seed % 3], coef0=1)
    assert_optimal(model.fit(X, y, weights), X, y, weights)
    verdict = judge(model, X, y, weights)
    np.testing.assert_allclose(model.dual_objective_, verdict.objective, rtol=1e-6)
    np.testing.assert_allclose(model.kkt_violation_, verdict.violation, atol=1e-6)
    assert len(descents) <= len(model.n_iter_) / 10


@pytest.mark.parametrize(
    "model",
    [svm.NuSVC(nu=0.01), svm.SVR(epsilon=0.3), svm.NuSVR(nu=0.002), svm.OneClassSVM(nu=0.01)],
    ids=repr,
)
def test_the_other_formulations_with_few_support_vectors(model, descents, assert_optimal):
    X, y = make_blobs(1500, 3, centers=2, cluster_std=0.5, random_state=0)
    assert_optimal(model.fit(X, y), X, y)
    assert not descents


@pytest.mark.parametrize("kind", ["SVC", "NuSVC"])
@pytest.mark.parametrize("precomputed", [False, True])
def test_easy_and_hard_pairs_in_one_fit(kind, precomputed, descents, assert_optimal):
    X, y = make_blobs(2400, 5, centers=3, cluster_std=0.7, random_state=1)
    y = np.where(y == 0, 3 * (X[:, 0] * 1000 % 2 > 1), y)  # Two classes that cannot be told apart.
    model = svm.SVC(C=1000, gamma=0.1) if kind == "SVC" else svm.NuSVC(nu=0.3, gamma=2)
    if precomputed:
        X, model.kernel = rbf_kernel(X, gamma=model.gamma), "precomputed"
    assert_optimal(model.fit(X, y), X, y)
    assert kind == "NuSVC" or 0 < len(descents) < 6


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_grid_over_many_small_classes(kernel):
    X, y = make_blobs(480, 4, centers=40, cluster_std=2, random_state=0)
    grid = {"C": [0.3, 3], "gamma": [0.02]}
    ours = svm.cross_validate_grid(svm.SVC(kernel=kernel, tol=1e-5), X, y, **grid, cv=3)
    theirs = GridSearchCV(sklearn.svm.SVC(kernel=kernel, tol=1e-5), grid, cv=3).fit(X, y)
    expected = theirs.cv_results_["mean_test_score"]
    np.testing.assert_allclose(ours.scores.mean(axis=2).ravel(), expected, atol=1e-9)


@pytest.mark.parametrize("kind", ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"])
def test_the_two_smos_agree(kind, descents, monkeypatch):
    X, y = make_blobs(150, 4, centers=2, cluster_std=5, random_state=0)
    batched = getattr(svm, kind)(tol=1e-5).fit(X, y)
    assert not descents
    monkeypatch.setattr(solve.small, "solve_small", lambda *arguments: None)
    decomposed = getattr(svm, kind)(tol=1e-5).fit(X, y)
    assert descents
    np.testing.assert_allclose(decomposed.dual_objective_, batched.dual_objective_, rtol=1e-4)
    np.testing.assert_allclose(decomposed.dual_coef_, batched.dual_coef_, atol=0.02)
