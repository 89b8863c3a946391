import numpy as np
import pytest
from scipy.special import softmax

from svmlab.errors import InputError
from svmlab.textbook import Kernel, attention, kernel_regression


def test_kernel_regression_worked_by_hand():
    far = np.exp(-1)
    estimate = kernel_regression([0], [0, 1], [10, 20], Kernel("rbf"))
    assert estimate == pytest.approx([(10 + 20 * far) / (1 + far)])


@pytest.mark.parametrize("name", ["linear", "poly", "rbf", "sigmoid"])
def test_a_constant_is_its_own_average(name):
    assert kernel_regression([1, 2], [1, 3, 4], [7, 7, 7], Kernel(name)) == pytest.approx([7, 7])


@pytest.mark.parametrize("size", [1, 1000])
def test_attention_is_a_softmax_average_even_for_huge_scores(size):
    Q, K, V = size * np.random.default_rng(0).normal(size=(3, 6, 4))
    assert attention(Q, K, V) == pytest.approx(softmax(Q @ K.T / 2, axis=1) @ V)


def test_a_query_out_of_every_keys_reach_is_refused():
    with pytest.raises(InputError, match="Lower gamma"):
        kernel_regression([100], [0, 1], [1, 2], Kernel("rbf"))
