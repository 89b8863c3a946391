"""Seeded problems large enough for sampling, shrinking, low precision and partial working sets."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.datasets import make_classification
from sklearn.metrics.pairwise import rbf_kernel

from svmlab import svm
from svmlab.svm.solver import precision

KINDS = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]
ODDITIES = {
    "plain": lambda X, rng: X,
    "offsets": lambda X, rng: X + 10 ** rng.uniform(0, 5, X.shape[1]),
    "clusters": lambda X, rng: (
        X + 8 * rng.normal(size=(4, X.shape[1]))[rng.integers(4, size=len(X))]
    ),
    "duplicates": lambda X, rng: X[rng.integers(len(X) // 3, size=len(X))],
    "mixed scales": lambda X, rng: X * 10 ** rng.uniform(-3, 0.5, X.shape[1]),
    "whole numbers": lambda X, rng: np.rint(20 * X) / 20,
    "sparse": lambda X, rng: sp.csr_array(2 * X * (rng.random(X.shape) < 0.25)),
}


@pytest.mark.slow
@pytest.mark.parametrize("oddity", ODDITIES)
@pytest.mark.parametrize("kind", KINDS)
def test_the_kkt_conditions_hold_in_float64(kind, oddity, judge):
    rng = np.random.default_rng([KINDS.index(kind), list(ODDITIES).index(oddity)])
    rows, columns = int(1000 * 6 ** rng.random() ** 2), rng.choice([6, 25, 120])
    X = ODDITIES[oddity](rng.normal(size=(rows, columns)), rng)
    some = X[:, :3].toarray() if sp.issparse(X) else X[:, :3]
    some = (some - some.mean(axis=0)) / some.std(axis=0)
    y = np.sin(2 * some[:, 0]) + some[:, 1] * some[:, 2] + 0.3 * rng.normal(size=rows)
    y = y.argsort().argsort() * rng.choice([2, 2, 3]) // rows if "SVC" in kind else y
    model = getattr(svm, kind)(
        gamma=10 ** rng.uniform(-0.5, 0.7) / columns, cache_size=rng.choice([2, 50, 200])
    )
    if "C" in model.get_params():
        model.C = 10 ** rng.uniform(-1, 2)
    if oddity != "offsets" and kind != "NuSVC" and rng.random() < 0.25:
        model.set_params(kernel="poly", degree=2, coef0=1, gamma=model.gamma / 10)
    weights = rng.uniform(0.5, 2, rows) if rng.random() < 0.4 else None
    model.fit(X, y, sample_weight=weights)
    verdict = judge(model, X, y, weights)
    assert model.status_ == "converged"
    assert verdict.infeasibility.max() < 1e-9
    assert verdict.violation.max() <= model.tol


@pytest.mark.parametrize("C", [100, 300, 1000, 3000])
def test_float32s_error_is_allowed_for(C, judge):
    X, y = make_classification(2000, 8, flip_y=0.05, random_state=0)
    model = svm.SVC(C=C).fit(X, y)
    assert model.status_ == "converged"
    assert judge(model, X, y).violation.max() <= model.tol


@pytest.mark.slow
def test_float32s_measured_error_covers_every_gradient(monkeypatch):
    X, y = make_classification(4000, 150, flip_y=0.2, random_state=0)
    error_bounds, shares = precision.error_bounds, []

    def checking(active_set, exact):
        bounds, active, qp = error_bounds(active_set, exact), active_set.active, active_set.qp
        K = rbf_kernel(X[qp.rows[active]], X[qp.rows], gamma=0.002)
        truth = K @ active_set.all.beta + qp.linear[active]
        shares.append((np.abs(truth - active_set.all.gradient[active]) / bounds[active]).max())
        return bounds

    monkeypatch.setattr(precision, "error_bounds", checking)
    svm.SVC(C=30, gamma=0.002).fit(X, y)
    assert 0.05 < max(shares) < 1  # The worst case's bound would be hundreds of times too wide.


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("settings", [{}, {"kernel": "poly", "coef0": 1}, {"tol": 1e-4}], ids=str)
def test_wide_rows_are_solved_to_tol_and_the_objective_is_true(kind, settings, judge):
    X, y = make_classification(2600, 200, n_informative=6, class_sep=1.5, random_state=0)
    X, y = X * np.geomspace(0.7, 1.4, len(X))[:, None], y if "SVC" in kind else X[:, :2].sum(1)
    model = getattr(svm, kind)(**settings).fit(X, y)
    verdict = judge(model, X, y)
    assert model.status_ == "converged"
    assert verdict.infeasibility.max() < 1e-9
    assert verdict.violation.max() <= np.max(model.kkt_violation_) + 1e-9 <= model.tol + 1e-9
    if kind != "NuSVC":  # The judge has that one on another scale.
        np.testing.assert_allclose(model.dual_objective_, verdict.objective, rtol=1e-6)


def test_wide_rows_on_the_boundary_get_the_class_of_their_decision_value():
    X, y = make_classification(1000, 200, random_state=0)
    model = svm.SVC().fit(X, y)
    low, high = X[model.predict(X) == 0][:300], X[model.predict(X) == 1][:300]
    for _ in range(24):  # Bisect, to within far less than the rounding of int16.
        middle = (low + high) / 2
        is_above = model.decision_function(middle)[:, None] > 0
        low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
    np.testing.assert_array_equal(model.predict(np.vstack([low, high])), np.repeat([0, 1], 300))


@pytest.mark.slow
def test_nu_svr_with_repeated_rows_and_a_large_c_converges(judge):
    """Two pairs of repeated rows trade their α at no curvature, which no one step can do."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2200, 60))
    X = np.vstack([X, X[:60]])
    y = X[:, 0] + 0.3 * rng.normal(size=len(X))
    model = svm.NuSVR(kernel="poly", gamma=0.15, C=1000, nu=0.03, max_iter=2_000_000).fit(X, y)
    assert model.status_ == "converged"
    assert judge(model, X, y).violation.max() <= model.tol
