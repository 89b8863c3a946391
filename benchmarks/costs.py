"""The solver's cost model, measured again on one core. Only the ratios' spread matters."""

import timeit

import numpy as np
import scipy.sparse as sp
from rich.console import Console
from rich.table import Table
from threadpoolctl import threadpool_limits

from svmlab.svm import SVC
from svmlab.svm.kernel.computed import ComputedMatrix, lay_out
from svmlab.svm.kernel.functions import Kernel
from svmlab.svm.problem.kkt import Variables, free_mask
from svmlab.svm.runtime import costs
from svmlab.svm.runtime.threads import ThreadPool
from svmlab.svm.solver import newton
from svmlab.svm.solver.smo import SMO

ROWS, POOL = 5000, ThreadPool()
rng = np.random.default_rng(0)
everyone, some = np.arange(ROWS), np.sort(rng.choice(ROWS, 1000, replace=False))


def nanoseconds(work):
    work()
    return 1e9 * min(timeit.repeat(work, number=1, repeat=5))


def matrix_of(X, name="rbf"):
    kernel = Kernel(name, 1 / X.shape[1])
    rows = lay_out(X, kernel)
    return ComputedMatrix.exact(kernel, rows, rows)


def product(matrix):
    """The model's cost and the measured one."""
    measured = nanoseconds(lambda: matrix.product(np.ones(len(some)), some, everyone, POOL))
    return matrix.product_cost(len(some), ROWS), measured


def at_zero(count, C):
    signs = rng.choice([-1.0, 1.0], count)
    bounds = np.minimum(C * signs, 0), np.maximum(C * signs, 0)
    return lambda: Variables(np.zeros(count), -signs, *bounds, np.zeros(count, np.uint8))


def measurements():
    for width in (10, 100, 1000):
        exact = matrix_of(rng.normal(size=(ROWS, width)))
        yield f"float32 entries, {width} columns", *product(exact.in_low_precision())
        if coarse := exact.in_low_precision().coarsened():
            yield f"rounded entries, {width} columns", *product(coarse)
        yield f"float64 entries, {width} columns", *product(exact)
    pixels = rng.integers(256, size=(ROWS, 784)) / 255
    yield "integer entries, 784 columns", *product(matrix_of(pixels).in_low_precision())
    sparse = sp.random_array((ROWS, 2000), density=0.03, format="csr", rng=rng)
    yield "sparse entries, 60 non-zeros", *product(matrix_of(sparse).in_low_precision())
    yield "a linear product, 784 columns", *product(matrix_of(pixels, "linear"))

    X = rng.normal(size=(ROWS, 10))
    low = matrix_of(X).in_low_precision()
    stored = low.stored(everyone, POOL)
    yield "stored entries", *product(stored)
    copying = nanoseconds(lambda: stored.block(some, some, POOL))
    yield "copied entries", costs.COPIED_ENTRY * len(some) ** 2, copying

    start = at_zero(len(some), 100)

    def steps():
        return SMO(0, 10**9, POOL).minimise(stored, some, start(), 1e-3, np.inf)

    yield "SMO on 1,000 variables", steps(), nanoseconds(steps)
    variables = start()
    SMO(0, 10**9, POOL).minimise(stored, some, variables, 1.0, np.inf)
    free = np.flatnonzero(free_mask(variables))

    def polish():
        newton.polish(stored, some, Variables(*map(np.copy, variables)), free, POOL)

    yield "a Newton step", newton.cost(len(free)), nanoseconds(polish)
    model = SVC().fit(X[:300], X[:300, 0] > 0)
    fitting = nanoseconds(lambda: model.fit(X[:300], X[:300, 0] > 0))
    yield "a small fit", costs.WHOLE_CALL + 2 * matrix_of(X).product_cost(300, 300), fitting


if __name__ == "__main__":
    table = Table("work", "model ms", "measured ms", "ratio", title="The cost model")
    with threadpool_limits(1):
        for name, model, measured in measurements():
            table.add_row(
                name, f"{model / 1e6:.3g}", f"{measured / 1e6:.3g}", f"{measured / model:.2f}"
            )
    Console().print(table)
