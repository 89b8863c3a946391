"""The ν formulations' sums, which samples and an unspent budget must not upset."""

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.exceptions import ConvergenceWarning

from svmlab import svm
from svmlab.svm.problem import formulations
from svmlab.svm.problem.subproblems import Batch
from svmlab.svm.solver import decomposition
from svmlab.svm.solver.warm_start import warm_start


def repeated_rows(count=1500):
    """A tenth of the rows come twice, with another target."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(count, 30))
    X[: count // 10] = X[-count // 10 :]
    return X, X[:, 0] + 0.3 * rng.normal(size=count)


def test_a_budget_that_is_not_spent_gives_svr_with_no_tube_in_as_few_steps(judge):
    X, y = repeated_rows()
    model = svm.NuSVR(C=500, nu=0.5, gamma=0.1).fit(X, y)
    plain = svm.SVR(C=500, epsilon=0, gamma=0.1).fit(X, y)
    assert np.abs(model.dual_coef_).sum() < 0.9 * 500 * 0.5 * len(y)
    assert model.n_iter_ < 2 * plain.n_iter_
    plain.dual_coef_, plain.support_ = model.dual_coef_, model.support_
    assert judge(plain, X, y).violation.max() <= model.tol


@pytest.mark.parametrize("shrinking", [True, False])
@pytest.mark.parametrize("share", [0.2, 0.97, 1.03])
def test_nu_svr_is_optimal_on_both_sides_of_spending_its_budget(share, shrinking, assert_optimal):
    X, y = make_friedman1(1500, 8, noise=1, random_state=0)
    needed = np.abs(svm.SVR(C=30, epsilon=0, gamma=4).fit(X, y).dual_coef_).mean() / 30
    model = svm.NuSVR(C=30, nu=share * needed, gamma=4, shrinking=shrinking).fit(X, y)
    assert_optimal(model, X, y)
    spent = np.abs(model.dual_coef_).mean() * len(model.support_) / len(y) / 30
    assert spent == pytest.approx(min(share, 1) * needed, rel=1e-3)


def test_a_warm_start_gives_what_is_left_of_the_budget_no_effect():
    batch = Batch(np.arange(4), np.zeros(4), np.ones(4), np.array([0, 4]))
    qp, last = formulations.nu_regression(batch, C=2, nu=0.75), np.array([0.5, -0.25, 0, -0.25])
    start = warm_start(qp, last.repeat(2), growth=2)
    np.testing.assert_array_equal(start, [2, -1.5, 1, -1.25, 0, 0, 0, -0.25])


@pytest.mark.parametrize("max_iter", [1, 30, 300])
@pytest.mark.parametrize("kind", [svm.NuSVC, svm.OneClassSVM, svm.NuSVR])
def test_a_fit_that_stops_on_a_sample_is_feasible(kind, max_iter, judge):
    X, y = make_classification(5000, 8, flip_y=0.1, random_state=0)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    with pytest.warns(UserWarning) as warned:
        model = kind(nu=0.3, gamma=1, max_iter=max_iter).fit(X, y, sample_weight=weights)
    assert ConvergenceWarning in [each.category for each in warned]
    assert np.max(model.n_iter_) <= max_iter
    assert judge(model, X, y, weights).infeasibility.max() < 1e-9


@pytest.mark.parametrize("kind", [svm.NuSVC, svm.OneClassSVM])
def test_the_first_samples_may_lack_a_class_or_any_alpha(kind, assert_optimal):
    X, y = make_classification(5000, 8, weights=[0.999], flip_y=0, random_state=0)
    assert_optimal(kind(nu=0.001, gamma=0.3).fit(X, y), X, y)


def test_a_nu_svr_that_stops_on_a_sample_keeps_what_it_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 8))
    y = np.sin(X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=4000)
    with pytest.warns(ConvergenceWarning):
        model = svm.NuSVR(nu=0.1, max_iter=100).fit(X, y)
    assert model.score(X, y) > 0.7


def test_a_crawl_with_no_tube_is_handed_over(monkeypatch, assert_optimal):
    X, y = repeated_rows()
    model = svm.NuSVR(C=5, nu=0.5, gamma=0.1)
    steps = model.fit(X, y).n_iter_
    monkeypatch.setattr(decomposition, "BUDGET_STEPS", 0.3)
    assert_optimal(model.fit(X, y), X, y)
    assert model.n_iter_ > steps
