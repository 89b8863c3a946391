"""The two MNIST-only studies, on scikit-learn's small digits enlarged to MNIST's shape."""

import numpy as np
import pytest
from scipy import ndimage
from sklearn.datasets import load_digits
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from svmlab.data.dataset import Dataset, Part
from svmlab.studies import mnist_1998, mnist_errata
from svmlab.studies.common.digits import deskew, unit_rows, with_shifts
from svmlab.studies.common.protocol import Context

DATA = {"name": "mnist", "n_train": 300}


@pytest.fixture(scope="module")
def parts():
    digits = load_digits()
    images = ndimage.zoom(digits.images[:500] / 16, (1, 2.5, 2.5), order=1)
    X = np.pad(images, ((0, 0), (4, 4), (4, 4))).reshape(500, -1).astype(np.float32)
    return Part(X[:300], digits.target[:300]), Part(X[300:], digits.target[300:500])


def run(study, train, test, **parameters):
    context = Context()
    context.load = lambda _: Dataset(train, test, "classify", tuple("0123456789"))
    return study.run(study.Settings(data=DATA, parameters=parameters), context)


def test_the_1998_recipes_equal_libsvm(parts):
    train, test = parts
    plain = {"degree": 4, "C": 10}
    models = {
        "plain": plain,
        "rest": plain | {"multiclass": "one-vs-rest"},
        "virtual": plain | {"virtual": True},
    }
    rows = run(mnist_1998, train, test, models=models).tables[0].rows

    images, test_images = (deskew(part.X.reshape(-1, 28, 28)) for part in parts)
    svm = SVC(kernel="poly", gamma=0.5, coef0=0.5, **plain)
    rest = OneVsRestClassifier(svm).fit(unit_rows(images), train.y)
    support = svm.fit(unit_rows(images), train.y).support_
    virtual = SVC(**svm.get_params())
    virtual.fit(unit_rows(with_shifts(images[support])), np.tile(train.y[support], 9))
    for row, model in zip(rows, [svm, rest, virtual], strict=True):
        assert row["error"] == pytest.approx(1 - model.score(unit_rows(test_images), test.y))
    assert rows[2]["n_support"] == pytest.approx(len(virtual.support_), rel=0.02)


def test_validation_neither_trains_on_its_images_nor_sees_the_test_images(parts):
    train, _ = parts
    models = {"plain": {"degree": 2, "C": 1}}
    validated = run(mnist_1998, train, None, models=models, validation=100)
    by_hand = run(mnist_1998, train.take(slice(200)), train.take(slice(200, None)), models=models)
    for column in ("error", "n_support"):
        assert validated.tables[0].rows[0][column] == by_hand.tables[0].rows[0][column]


def test_the_held_out_choice_ignores_the_test_labels(parts):
    train, test = parts
    grid = {"subset": 200, "n_scored": 100, "C": [0.1, 10], "gamma": [0.01, 5], "linear_C": 0.01}
    honest = run(mnist_errata, train, test, **grid)
    misled = run(mnist_errata, train, Part(test.X, np.full(len(test), -1)), **grid)
    assert "does not change: it is C=10, gamma=0.01" in honest.notes[0]
    assert "changes from C=0.1, gamma=0.01: it is C=10, gamma=0.01" in misled.notes[0]
    squared, hinge = honest.tables[1].rows
    assert squared["is_default"] and squared["norm"] != hinge["norm"]
