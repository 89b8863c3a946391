import doctest

import pytest
from sklearn.datasets import make_blobs, make_circles
from sklearn.svm import SVC

import svmlab.textbook
from svmlab.textbook import Kernel, LinearModel, kernel_sgd, perceptron, subgradient_sgd
from svmlab.textbook.geometry import geometric_margin, is_separable
from svmlab.textbook.losses import primal_objective


def blobs(seed, spread):
    X, y = make_blobs(50, centers=[[-2, 0], [2, 1]], cluster_std=spread, random_state=seed)
    return X, 2 * y - 1


def test_the_example_in_the_package_docstring():
    assert doctest.testmod(svmlab.textbook) == (0, 2)


@pytest.mark.parametrize("seed", range(5))
def test_perceptron_separates_within_novikoffs_bound(seed):
    X, y = blobs(seed, 0.5)
    model = perceptron(X, y, seed=seed)
    assert model.converged and geometric_margin(X, y, model.w, model.b) > 0
    svm = SVC(kernel="linear", C=1e6).fit(X, y)
    squared_norm = (svm.coef_**2).sum() + svm.intercept_[0] ** 2
    assert model.alpha.sum() <= ((X**2).sum(1).max() + 1) * squared_norm


@pytest.mark.parametrize(
    "kernel", [Kernel("rbf"), Kernel("poly", degree=2), Kernel("sigmoid", 2, coef0=-2)]
)
def test_circles_need_a_kernel(kernel):
    X, y = make_circles(60, factor=0.3, noise=0.03, random_state=0)
    y = 2 * y - 1
    assert not is_separable(X, y)
    assert not perceptron(X, y, max_epochs=20).converged
    assert perceptron(X, y, kernel).score(X, y) == 1
    assert kernel_sgd(X, y, kernel, 100).score(X, y) == 1


@pytest.mark.parametrize("seed", range(3))
def test_sgd_nears_libsvms_optimum_and_kernel_sgd_takes_the_same_walk(seed):
    X, y = blobs(seed, 1.5)
    C = 2 / len(y)
    svm = SVC(kernel="linear", C=C, tol=1e-8).fit(X, y)
    best = primal_objective(LinearModel(svm.coef_[0], svm.intercept_[0]), X, y, C)
    model = subgradient_sgd(X, y, 2, epochs=300)
    assert best - 1e-6 <= primal_objective(model, X, y, C) <= 1.01 * best
    twin = kernel_sgd(X, y, Kernel("linear"), 2, epochs=300)
    assert [*twin.w, twin.b] == pytest.approx([*model.w, model.b], abs=1e-12)
