"""Computed kernel values against the plain formulas, in each arithmetic and instruction set."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp

from svmlab.svm.kernel.computed import ComputedMatrix, lay_out
from svmlab.svm.kernel.dense import mirror
from svmlab.svm.kernel.functions import Kernel
from svmlab.svm.kernel.integer import Integers
from svmlab.svm.kernel.product import shared_product
from svmlab.svm.runtime import cpu
from svmlab.svm.runtime.threads import ThreadPool, thread_pool

KERNELS = [
    Kernel("linear"),
    Kernel("poly", 0.1, 5, 1.0),
    Kernel("poly", 0.1, 0),
    Kernel("rbf", 0.05),
    Kernel("rbf", 40.0),
    Kernel("sigmoid", 0.5, coef0=-1.0),
]
needs_integers = pytest.mark.skipif(not cpu.HAS_INT16_DOT, reason="no integer dot products")


def exact_matrix(kernel, X, Z=None):
    rows = lay_out(X, kernel)
    return ComputedMatrix.exact(
        kernel, rows, rows if Z is None else lay_out(Z, kernel, rows.layout)
    )


def assert_within_bound(matrix, X, order):
    X, weights = X[order].astype(float), np.random.default_rng(0).normal(size=len(order))
    truth, scales = matrix.kernel(X, X), np.outer(matrix.scales[order], matrix.scales[order])
    bounds = (matrix.error_bound if matrix.dtype == np.float32 else 1e-14) * scales
    assert (np.abs(matrix.stored(order, ThreadPool()).values - truth) <= bounds).all()
    error = matrix.product(weights, order, order, ThreadPool()) - weights @ truth
    assert (np.abs(error) <= np.abs(weights) @ bounds).all()


@pytest.mark.parametrize("columns, density", [(5, 1), (80, 1), (80, 0.05), (3000, 0.002)])
@pytest.mark.parametrize("kernel", KERNELS, ids=Kernel.settings)
def test_values_are_within_the_stated_rounding(kernel, columns, density):
    rng = np.random.default_rng(columns)
    X = rng.normal(size=(150, columns)) * (rng.random((150, columns)) < density)
    exact = exact_matrix(kernel, sp.csr_array(X) if columns > 1000 else X)
    for matrix in filter(None, (exact, exact.in_low_precision())):
        assert_within_bound(matrix, X, rng.permutation(150))


@pytest.mark.parametrize("columns", [1, 7, 8, 9, 67, 1100])
def test_tile_on_ragged_edges(columns):
    rng = np.random.default_rng(columns)
    X = rng.normal(size=(200, columns))
    exact = exact_matrix(Kernel("rbf", 1 / columns), X)
    for height, width in [(1, 1), (5, 63), (6, 64), (7, 65), (13, 199)]:
        members, rows = rng.choice(200, height), rng.choice(200, width)
        truth = exact.kernel(X[members], X[rows])
        for matrix, error in ((exact, 1e-13), (exact.in_low_precision(), 1e-5)):
            np.testing.assert_allclose(matrix.block(members, rows, ThreadPool()), truth, atol=error)


@needs_integers
@pytest.mark.parametrize("low, high", [(0, 1), (0, 255), (0, 256), (-128, 127), (-350, 350)])
@pytest.mark.parametrize("columns", [301, 302, 303, 1024])
@pytest.mark.parametrize("name", ["rbf", "poly"])
def test_tile_of_integers_is_exact_at_the_extremes(name, columns, low, high):
    rng = np.random.default_rng(columns)
    X = rng.integers(low, high + 1, (1500, columns))
    X[0], X[1], X[2] = low, high, np.where(np.arange(columns) % 2, low, high)
    low_precision = exact_matrix(Kernel(name, 1 / columns / high**2), 1.0 * X).in_low_precision()
    assert isinstance(low_precision.arithmetic, Integers)
    base, some = np.empty((71, 71), np.float32), X[:71]
    low_precision.complete(base, np.arange(71), 0, ThreadPool(), base=True)
    truth = -((some[:, None] - some) ** 2).sum(2) if name == "rbf" else some @ some.T
    np.testing.assert_array_equal(base, truth.astype(np.float32))


def blots(count, columns):
    """Pixels on a black background: each row has a short run of its own, and one shared run."""
    rng, places = np.random.default_rng(columns), np.arange(columns)
    starts = rng.integers(-5, columns, (count, 1))
    is_lit = ((starts <= places) & (places < starts + 6)) | (np.abs(places - 100) < 50)
    return rng.integers(256, size=(count, columns)) * is_lit


@needs_integers
@pytest.mark.parametrize("columns", [401, 402, 784])
@pytest.mark.parametrize("name", ["rbf", "poly"])
def test_tile_that_leaves_out_its_gaps(name, columns):
    X = blots(1500, columns)
    X[6:18], X[20, -1], X[29, 0] = 0, 255, 255  # Empty tiles, and the first and last word alone.
    exact = exact_matrix(Kernel(name, 1 / columns / 255**2), 1.0 * X)
    assert exact.basis.layout.has_gaps
    some = X[:71]
    truth = -((some[:, None] - some) ** 2).sum(2) if name == "rbf" else some @ some.T
    for matrix in (exact, exact.in_low_precision()):
        base = np.empty((71, 71), matrix.dtype)
        matrix.complete(base, np.arange(71), 0, ThreadPool(), base=True)
        np.testing.assert_array_equal(base, truth.astype(matrix.dtype))


@needs_integers
@pytest.mark.parametrize("background", [0, -0.42])
def test_a_background_of_any_shade_makes_gaps(background):
    X = blots(1500, 784) / 78 + background
    low = exact_matrix(Kernel("rbf", 0.01), X).in_low_precision()
    assert low.arithmetic.lattice.has_gaps
    assert_within_bound(low, X, np.arange(100))
    noise = np.random.default_rng(0).integers(256, size=X.shape) / 78 + background
    assert not exact_matrix(low.kernel, noise).in_low_precision().arithmetic.lattice.has_gaps


@needs_integers
@pytest.mark.parametrize(
    "form",
    [
        lambda X: X / 255,
        lambda X: (X.astype(np.float32) / 255 - 0.13) / 0.31,
        lambda X: np.asfortranarray(X / 127.5 - 1),
        lambda X: sp.csr_array(X * (X > 128) / 255),
    ],
    ids=["scaled", "standardised in float32", "signed", "sparse"],
)
@pytest.mark.parametrize("kernel", [Kernel("rbf", 0.01), Kernel("poly", 0.01, 3, 1.0)], ids=repr)
def test_pixels_are_computed_in_integers(kernel, form):
    X = form(np.random.default_rng(0).integers(256, size=(1500, 300)))
    low = exact_matrix(kernel, X).in_low_precision()
    if kernel.name == "rbf" or X.min() >= 0:  # Only distances allow a shift.
        assert isinstance(low.arithmetic, Integers)
    assert_within_bound(low, X.toarray() if sp.issparse(X) else X, np.arange(100))


@pytest.mark.parametrize("stray", [0.5, 0.01, -3.0, 256.0])
def test_one_value_off_the_lattice_is_noticed(stray):
    X = np.random.default_rng(0).integers(256, size=(1500, 300)).astype(float)
    Z = X.copy()
    Z[1, 17] = stray
    kernel, rows = Kernel("rbf", 1e-7), np.arange(20)
    for basis in (X, Z):
        values = exact_matrix(kernel, basis, Z).in_low_precision().block(rows, rows, ThreadPool())
        np.testing.assert_allclose(values, kernel(basis[:20], Z[:20]), atol=1e-6)


def test_distances_too_large_for_int32_are_not_taken_in_it():
    X = np.random.default_rng(0).choice([-1500.0, -1499, 1499, 1500], (1500, 300))
    X[0], X[1] = -1500, 1500  # 2.7e9 apart, squared.
    low = exact_matrix(Kernel("rbf", 1e-9), X).in_low_precision()
    value = low.block(np.array([0]), np.array([1]), ThreadPool())
    assert value.item() == pytest.approx(np.exp(-2.7), rel=1e-4)


@pytest.mark.parametrize("left, right", [(0, 1), (0, 40), (3, 30), (16, 24), (21, 40)])
@pytest.mark.parametrize("only_between", [False, True])
def test_tile_of_a_mirror(left, right, only_between):
    gram = np.random.default_rng(0).random((40, 43), np.float32)
    expected, height = gram.copy(), left if only_between else right
    for row in range(left, right):
        expected[row, : min(row, height)] = gram[: min(row, height), row]
    mirror(gram, left, right, height)
    np.testing.assert_array_equal(gram, expected)


@pytest.mark.slow
@pytest.mark.parametrize("features", ["", "avx2 fma", "avx2 fma avxvnni", "avx512bw fma"])
def test_under_another_instruction_set(features):
    if not set(features.split()) <= cpu.FEATURES or "sse2" not in cpu.FEATURES:
        pytest.skip("the processor lacks these instructions")
    flags = ",".join(f"+{name}" for name in features.split())
    env = os.environ | {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": flags}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "test_tile"]
    run = subprocess.run(command, env=env, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


@needs_integers
@pytest.mark.parametrize("columns", [61, 64, 301, 5000])
@pytest.mark.parametrize("name", ["rbf", "poly"])
def test_tile_of_rounded_rows_at_the_extremes(name, columns):
    rng = np.random.default_rng(columns)
    X = rng.normal(size=(135, columns))
    X[0], X[1], X[2] = 1, -1, 0  # Products as large as Cauchy-Schwarz allows, and none.
    X[3], X[4], X[5] = np.eye(columns)[-1] * -7, X[6] * 1e-9, X[6] * 3
    coarse = exact_matrix(Kernel(name, 1 / columns, 1), X).in_low_precision().coarsened()
    assert_within_bound(coarse, X, rng.permutation(135))
    for height, width in [(1, 1), (5, 63), (7, 65)]:
        members, rows = np.arange(height), np.arange(width)
        errors = coarse.block(members, rows, ThreadPool()) - coarse.kernel(X[members], X[rows])
        assert (
            np.abs(errors) <= 1e-4 * np.outer(coarse.scales[members], coarse.scales[rows])
        ).all()


@needs_integers
def test_rounding_errors_do_not_add_up_on_rows_of_equal_values():
    """Rounded to the nearest, each entry of such a row would be off the same way."""
    X = np.random.default_rng(0).uniform(0.5, 1, (300, 1)) * np.ones(20_000)
    X[:, 0] = np.random.default_rng(1).normal(size=300)
    coarse = exact_matrix(Kernel("poly", 1 / 20_000, 1), X).in_low_precision().coarsened()
    assert_within_bound(coarse, X, np.arange(300))


@pytest.mark.parametrize("members, rows", [((0, 1500), (0, 1500)), ((0, 1700), (400, 2100))])
def test_a_product_by_symmetry(members, rows):
    rng = np.random.default_rng(0)
    X, members, rows = rng.normal(size=(2100, 90)), np.arange(*members), np.arange(*rows)
    exact, weights = exact_matrix(Kernel("rbf", 0.01), X), rng.normal(size=2 * len(members))
    members, rows = rng.permutation(members).repeat(2), rng.permutation(rows).repeat(2)
    with thread_pool() as pool:
        found = shared_product(exact, weights, members, rows, pool)
    np.testing.assert_allclose(found, weights @ exact.kernel(X[members], X[rows]), atol=1e-11)


def test_the_cache_stays_right_while_threads_move_its_entries():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 100))
    exact = exact_matrix(Kernel("rbf", 0.01), X)
    with thread_pool() as pool:
        cache = exact.gram_cache(8 * 1400**2, pool)
        for _ in range(4):
            rows = np.sort(rng.choice(2000, 1400, replace=False))
            values = cache.hold(rows).block(rows, rows, pool)
            np.testing.assert_allclose(values, exact.kernel(X[rows], X[rows]), atol=1e-12)
