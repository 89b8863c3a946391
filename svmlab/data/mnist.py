"""The MNIST digits of LeCun, Cortes and Burges."""

from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from svmlab.data import archives
from svmlab.data.dataset import Dataset, Part
from svmlab.data.idx import read_idx
from svmlab.data.source import Source

N_TRAIN, N_TEST = 60_000, 10_000
IMAGE_SHAPE = (28, 28)


class Mnist(Source):
    """The first `n_train` and `n_test` images. Studies draw their subsets with `random_state`."""

    name: Literal["mnist"]
    n_train: int = Field(N_TRAIN, ge=100, le=N_TRAIN)
    n_test: int = Field(N_TEST, ge=1, le=N_TEST)
    random_state: int = Field(0, ge=0, lt=2**32)

    def checksums(self) -> dict[str, str]:
        archives.verified_folder()
        return dict(archives.SHA256)

    def load(self) -> Dataset:
        folder = archives.verified_folder()
        train, test = _read(folder, "train", self.n_train), _read(folder, "t10k", self.n_test)
        return Dataset(train, test, "classify", labels=tuple("0123456789"))


def _read(folder: Path, prefix: str, n: int) -> Part:
    pixels = read_idx(folder / f"{prefix}-images-idx3-ubyte.gz")[:n].reshape(n, -1)
    digits = read_idx(folder / f"{prefix}-labels-idx1-ubyte.gz")[:n]
    return Part(np.divide(pixels, 255, dtype=np.float32), digits.astype(np.int64))


def as_images(X: NDArray) -> NDArray:
    return X.reshape(-1, *IMAGE_SHAPE)
