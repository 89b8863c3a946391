from functools import partial

import numpy as np
import pytest

from svmlab import textbook
from svmlab.errors import InputError
from svmlab.textbook import Kernel

SOLVERS = [textbook.dual_qp, textbook.simplified_smo, textbook.platt_smo]
KERNEL_METHODS = [*SOLVERS, textbook.perceptron, textbook.kernel_sgd]
METHODS = [textbook.subgradient_sgd, *(partial(m, kernel=Kernel()) for m in KERNEL_METHODS)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.zeros((200_000, 1)), np.tile([1, -1], 100_000), "use svmlab.svm"),
        ([[0], [1]], [0, 1], "both -1 and"),
        ([[0], [1]], [1, 1], "both -1 and"),
        ([[0], [1], [2]], [1, -1], "one row for each"),
        ([[0], [np.nan]], [1, -1], "NaN"),
    ],
)
def test_bad_points_are_refused(method, X, y, message):
    with pytest.raises(InputError, match=message):
        method(X, y)


@pytest.mark.parametrize("method", KERNEL_METHODS)
def test_an_overflowing_kernel_is_named(method):
    with pytest.raises(InputError, match=r"degree=200.*overflows"):
        method([[1e3], [-1e3]], [1, -1], Kernel("poly", degree=200))


@pytest.mark.parametrize("solve", SOLVERS)
@pytest.mark.parametrize("C", [0, -1, np.inf, np.nan])
def test_C_must_be_positive(solve, C):
    with pytest.raises(InputError, match="C must be"):
        solve([[0], [1]], [1, -1], Kernel(), C)
