"""Each shortcut saves what it is there to save. Work is counted, and never timed."""

from collections import Counter

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_classification, make_friedman1, make_regression
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from svmlab import svm
from svmlab.svm import linear_kernel
from svmlab.svm.kernel.computed import ComputedMatrix, lay_out
from svmlab.svm.kernel.dense import DenseFloats
from svmlab.svm.kernel.functions import Kernel
from svmlab.svm.kernel.product import shared_product
from svmlab.svm.kernel.rounded import RoundedIntegers
from svmlab.svm.runtime import cpu
from svmlab.svm.runtime.threads import ThreadPool
from svmlab.svm.search import c_path
from svmlab.svm.solver import momentum

UNCOUNTED = RoundedIntegers.compute


@pytest.fixture
def entries(monkeypatch):
    """The kernel values computed in blocks, by their size in bytes."""
    counts = Counter()
    for kind in (DenseFloats, RoundedIntegers):

        def counting(self, members, rows, *arguments, compute=kind.compute):
            counts[self.dtype.itemsize] += len(members) * len(rows)
            compute(self, members, rows, *arguments)

        monkeypatch.setattr(kind, "compute", counting)
    return counts


@pytest.fixture
def grid_steps(monkeypatch):
    steps, solve = [], c_path.solve

    def counting(*arguments):
        solution = solve(*arguments)
        steps.append(solution.certificates["steps"].sum())
        return solution

    monkeypatch.setattr(c_path, "solve", counting)
    return steps


def test_shrinking_saves_kernel_values(entries):
    X, y = make_classification(12_000, 10, flip_y=0.01, class_sep=1.5, random_state=0)
    svm.SVC(C=30).fit(X, y)
    with_shrinking = entries.total()
    svm.SVC(C=30, shrinking=False).fit(X, y)
    assert entries.total() - with_shrinking > 1.2 * with_shrinking


def test_nearly_all_the_work_is_in_float32(entries):
    svm.SVC().fit(*make_classification(6000, 100, flip_y=0.1, random_state=0))
    assert entries[8] < 0.03 * entries[4]


def test_an_offset_column_still_allows_float32(entries):
    X, y = make_classification(3000, 20, flip_y=0.1, random_state=0)
    svm.SVC(gamma=0.05).fit(X + 1e4, y)
    assert entries[8] < entries[4]


def test_the_cache_computes_only_what_it_lacks(entries):
    X, kernel = np.random.default_rng(0).normal(size=(3000, 300)), Kernel("rbf", 0.003)
    rows = lay_out(X, kernel)
    matrix = ComputedMatrix.exact(kernel, rows, rows).in_low_precision()
    cache = matrix.gram_cache(4 * 2000**2, ThreadPool())
    cache.hold(np.arange(600))
    for first, last, known in [(100, 700, 500), (0, 1500, 600), (1000, 2900, 500)]:
        entries.clear()
        wanted = np.arange(first, last)
        values = cache.hold(wanted).block(wanted, wanted, ThreadPool())
        np.testing.assert_allclose(values, kernel(X[wanted], X[wanted]), atol=1e-5)
        assert entries.total() < 0.6 * (len(wanted) ** 2 - known**2)


def test_with_most_rows_in_the_support_each_value_is_computed_once(entries):
    X, y = make_classification(3000, 300, n_informative=30, flip_y=0.4, random_state=0)
    svm.SVC(C=10).fit(X, y)
    assert entries[4] < 0.6 * len(y) ** 2


def test_a_loose_sample_foretells_a_regressions_support(entries):
    X, y = make_friedman1(5000, 300, noise=0.5, random_state=0)
    model = svm.SVR(C=10, epsilon=1.5).fit(X, y)
    assert len(model.support_) > 0.55 * len(y)
    assert entries[4] < 0.6 * len(y) ** 2


def test_a_linear_kernel_stores_no_whole_matrix(entries):
    X, y = make_classification(6000, 40, flip_y=0.2, random_state=0)
    svm.NuSVC(kernel="linear", nu=0.7, cache_size=2000).fit(X, y)
    assert entries.total() < 0.3 * len(y) ** 2


def test_few_gradients_of_an_indefinite_kernel_need_float64(entries, judge):
    X, y = make_regression(4000, 60, noise=10, random_state=0)
    model = svm.SVR(kernel="sigmoid", gamma=0.1, C=1000).fit(X, y / y.std())
    assert 0 < entries[8] < 0.2 * len(y) ** 2
    assert judge(model, X, y / y.std()).violation.max() <= model.tol


def test_many_free_variables_need_few_passes(entries):
    X, y = make_friedman1(4000, 6, noise=0.5, random_state=0)
    model = svm.SVR(C=30, epsilon=0.01, gamma=12, cache_size=1).fit(X, y)
    free = np.count_nonzero(np.abs(model.dual_coef_) < 30)
    assert free > 3000
    assert entries.total() < 60 * free**2


def test_newton_steps_end_an_ill_conditioned_fit():
    X, y = make_classification(700, 6, n_informative=4, flip_y=0.05, random_state=0)
    model = svm.SVC(gamma=1e-3, C=1e6).fit(X, y)
    assert model.n_iter_[0] < 1_000_000


def test_the_pairs_of_many_classes_share_one_matrix(entries):
    X, y = make_blobs(3000, 150, centers=6, cluster_std=60, random_state=0)
    svm.SVC(C=10).fit(X, y)
    assert entries[4] < 0.6 * len(y) ** 2


def test_classes_whose_blocks_do_not_all_fit_share_those_that_do(entries, judge):
    X, y = make_blobs(3000, 150, centers=6, cluster_std=60, random_state=0)
    with threadpool_limits(1):  # A pair's matrix takes 4 MB, and each class's block 1 MB.
        model = svm.SVC(C=10, cache_size=9).fit(X, y)
    assert entries[4] < 0.65 * len(y) ** 2
    assert judge(model, X, y).violation.max() <= model.tol


def test_a_grid_computes_its_distances_once(entries):
    X, y = make_classification(1000, 200, n_informative=30, random_state=0)
    svm.cross_validate_grid(svm.SVC(), X, y, C=[1, 10], gamma=np.geomspace(1e-4, 1e-3, 6))
    assert entries.total() < 0.7 * len(y) ** 2


def test_a_grid_starts_each_c_from_the_last(grid_steps):
    X, y = make_classification(600, 30, random_state=0)
    svm.cross_validate_grid(svm.SVC(), X, y, C=[100], gamma=[0.05])
    alone = sum(grid_steps)
    svm.cross_validate_grid(svm.SVC(), X, y, C=[100, 200, 400, 800], gamma=[0.05])
    assert sum(grid_steps) - alone < 1.5 * alone


@pytest.mark.skipif(not cpu.HAS_INT16_DOT, reason="no integer dot products")
def test_wide_rows_are_mostly_multiplied_in_integers(entries, monkeypatch):
    X, y = make_classification(6000, 200, class_sep=2, random_state=0)
    monkeypatch.setattr(RoundedIntegers, "compute", UNCOUNTED)
    model = svm.SVC().fit(X, y)
    assert entries.total() < 0.4 * len(model.support_) * len(y)
    entries.clear()
    model.predict(X)
    assert entries.total() < 0.1 * len(model.support_) * len(y)


def test_a_product_among_the_same_rows_computes_one_triangle(entries):
    X, kernel = np.random.default_rng(0).normal(size=(2000, 100)), Kernel("rbf", 0.01)
    rows, everyone = lay_out(X, kernel), np.arange(2000)
    shared_product(
        ComputedMatrix.exact(kernel, rows, rows), X[:, 0], everyone, everyone, ThreadPool()
    )
    assert entries.total() < 0.6 * 2000**2


@pytest.mark.slow
def test_momentum_saves_steps_where_sweeps_are_slow(judge, monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3400, 29)), rng.normal(size=3400)
    model = svm.SVR(kernel="poly", gamma=0.1, epsilon=0.01, C=10)
    steps = model.fit(X, y).n_iter_
    assert judge(model, X, y).violation.max() <= model.tol
    monkeypatch.setattr(momentum, "LEAST", np.inf)
    with pytest.warns(ConvergenceWarning):
        model.set_params(max_iter=int(1.5 * steps)).fit(X, y)


def test_a_grid_keeps_each_cs_gradient_for_the_next(entries):
    X, y = make_classification(3000, 30, random_state=0)
    settings = {"gamma": [0.3], "cv": 2, "cache_size": 1}  # No α reaches these Cs.
    svm.cross_validate_grid(svm.SVC(), X, y, C=[100], **settings)
    alone = entries.total()
    svm.cross_validate_grid(svm.SVC(), X, y, C=[100, 200, 400], **settings)
    scoring = 2 * 2 * 1500**2
    assert entries.total() - 2 * alone < 1.1 * scoring


def test_a_linear_kernel_on_far_classes_takes_a_few_smo_steps(monkeypatch):
    X, y = make_blobs(60_000, 5, centers=2, random_state=4)
    monkeypatch.setattr(linear_kernel, "fit_in_w", None)
    assert svm.SVC(kernel="linear").fit(X, y).score(X, y) == 1


def test_wrong_labels_outside_the_sample_keep_far_classes_from_smo():
    X, y = make_blobs(60_000, 5, centers=2, random_state=4)
    y[1::3000] ^= 1
    assert svm.SVC(kernel="linear").fit(100 * X, y).n_iter_[0] < 2000


@pytest.mark.parametrize("kind", [svm.NuSVC, svm.OneClassSVM])
def test_a_sample_shows_which_rows_get_the_alpha(kind, entries):
    X, y = make_classification(12_000, 10, flip_y=0.05, random_state=0)
    model = kind(nu=0.4).fit(X, y)
    assert entries.total() < 1.6 * len(model.support_) * len(y)


def test_free_variables_that_outgrow_the_cache_use_all_of_it(entries):
    X, y = make_friedman1(3800, 200, noise=0.5, random_state=0)
    svm.SVR(C=300, epsilon=0, gamma=0.06, cache_size=40).fit(X, y)  # It holds 3,238 rows.
    assert entries.total() < 3.6 * len(y) ** 2
