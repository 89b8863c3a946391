import numpy as np
import pytest

from svmlab.data.mnist import Mnist
from svmlab.errors import DataUnavailableError


def test_the_real_digits(mnist_data):
    source = Mnist(name="mnist", n_train=100)
    dataset = source.load()
    assert dataset.train.y[:5].tolist() == [5, 0, 4, 1, 9]
    assert np.bincount(dataset.test.y)[:3].tolist() == [980, 1135, 1032]
    assert dataset.train.X.shape == (100, 784)
    assert (dataset.train.X.dtype, dataset.train.X.max()) == (np.float32, 1)
    assert set(source.checksums()) == {path.name for path in mnist_data.glob("*.gz")}


@pytest.mark.parametrize("call", [Mnist.checksums, Mnist.load])
def test_without_the_files_nothing_stands_in(call):
    with pytest.raises(DataUnavailableError, match="SVMLAB_DATA"):
        call(Mnist(name="mnist"))
