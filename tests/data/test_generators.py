import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.datasets import make_moons

from svmlab.data import generators

TWO_CLASS = {
    generators.Blobs: {"centers": [[0, 0], [3, 3]]},
    generators.Circles: {"noise": 0.1},
    generators.Moons: {"noise": 0.1},
    generators.Xor: {},
    generators.Rings: {},
    generators.HalfPlanes: {},
    generators.Classification: {},
}


@pytest.mark.parametrize("source", TWO_CLASS)
def test_the_seed_alone_decides_the_points(source):
    first, again, other = (
        source(n_samples=41, random_state=seed, **TWO_CLASS[source]).load() for seed in (1, 1, 2)
    )
    assert len(first[0]) == len(first[1]) == 41
    assert set(first[1]) == {-1, 1}
    assert np.array_equal(first[0], again[0])
    assert not np.array_equal(first[0], other[0])


def test_arguments_mean_what_they_do_in_scikit_learn():
    arguments = {"n_samples": 30, "noise": 0.3, "random_state": 4}
    (X, y), (expected, labels) = generators.Moons(**arguments).load(), make_moons(**arguments)
    assert np.array_equal(X, expected)
    assert np.array_equal(y, 2 * labels - 1)


def test_shapes_carry_the_labels_they_promise():
    X, y = generators.Xor(cluster_std=0.1).load()
    assert np.array_equal(y, np.sign(X[:, 0] * X[:, 1]))
    X, y = generators.Rings().load()
    radius = np.hypot(*X.T)
    assert radius[y < 0].max() <= 1 and radius[y > 0].min() >= 1.5


def test_more_informative_features_than_features_is_refused():
    with pytest.raises(ValidationError, match="n_features must be at least"):
        generators.Classification(n_features=5, n_informative=4, n_redundant=2)
