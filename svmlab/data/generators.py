"""Seeded synthetic data. Arguments have scikit-learn's names, and two-class labels are ±1."""

from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from svmlab.data.source import Source

Points = tuple[NDArray, NDArray]
Coordinate = Annotated[float, Field(ge=-1e3, le=1e3)]
Noise = Annotated[float, Field(ge=0, le=1e3)]
SampleCount = Annotated[int, Field(ge=20, le=20_000)]
LargeSampleCount = Annotated[int, Field(ge=20, le=256_000)]


class Seeded(Source):
    random_state: int = Field(0, ge=0, lt=2**32)


def _signed(X: NDArray, y: NDArray) -> Points:
    return X, np.where(y > 0, 1, -1)


class Blobs(Seeded):
    """Two Gaussian clouds in the plane."""

    n_samples: SampleCount = 100
    centers: tuple[tuple[Coordinate, Coordinate], tuple[Coordinate, Coordinate]]
    cluster_std: float = Field(1.0, gt=0, le=1e3)

    def load(self) -> Points:
        return _signed(*datasets.make_blobs(**self.model_dump()))


class Circles(Seeded):
    """A small circle inside a large one."""

    n_samples: SampleCount = 100
    factor: float = Field(0.8, ge=0, lt=1)
    noise: Noise = 0.0

    def load(self) -> Points:
        return _signed(*datasets.make_circles(**self.model_dump()))


class Moons(Seeded):
    """Two interleaved half circles."""

    n_samples: SampleCount = 100
    noise: Noise = 0.0

    def load(self) -> Points:
        return _signed(*datasets.make_moons(**self.model_dump()))


class Xor(Seeded):
    """Four clouds at (±1, ±1), labelled by the sign of their centre's x₁x₂."""

    n_samples: SampleCount = 100
    cluster_std: Noise = 0.5

    def load(self) -> Points:
        corners = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
        X, corner = datasets.make_blobs(centers=corners, **self.model_dump())
        return X, corners.prod(axis=1)[corner]


class Rings(Seeded):
    """A disc of radius 1 (label −1) inside a ring between radii 1.5 and 2.5."""

    n_samples: SampleCount = 200

    def load(self) -> Points:
        rng = np.random.RandomState(self.random_state)
        counts = [self.n_samples // 2, self.n_samples - self.n_samples // 2]
        parts = []
        for count, (near, far) in zip(counts, [(0, 1), (1.5, 2.5)], strict=True):
            radius, angle = rng.uniform(near, far, count), rng.uniform(0, 2 * np.pi, count)
            parts.append(np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]))
        return np.vstack(parts), np.repeat([-1, 1], counts)


class HalfPlanes(Seeded):
    """One Gaussian cloud, cut in two by the line x₁ + x₂ = 0."""

    n_samples: SampleCount = 100

    def load(self) -> Points:
        X = np.random.RandomState(self.random_state).randn(self.n_samples, 2)
        return _signed(X, X.sum(axis=1))


class ClassificationOfAnySize(Seeded):
    """scikit-learn's `make_classification`, standardised as a whole."""

    n_features: int = Field(20, ge=2, le=200)
    n_informative: int = Field(2, ge=2, le=200)
    n_redundant: int = Field(2, ge=0)
    class_sep: float = Field(1.0, gt=0, le=1e3)
    flip_y: float = Field(0.01, ge=0, le=1)

    @model_validator(mode="after")
    def _enough_features(self) -> Self:
        if (needed := self.n_informative + self.n_redundant) > self.n_features:
            raise ValueError(f"n_features must be at least n_informative + n_redundant, {needed}")
        return self

    def sample(self, n_samples: int) -> Points:
        X, y = datasets.make_classification(**self.model_dump() | {"n_samples": n_samples})
        return _signed(StandardScaler().fit_transform(X), y)


class Classification(ClassificationOfAnySize):
    n_samples: LargeSampleCount = 100

    def load(self) -> Points:
        return self.sample(self.n_samples)


class Sine(Seeded):
    """Sorted positions x, uniform on [0, 6], and values sin x with Gaussian noise."""

    n_samples: int = Field(30, ge=2, le=3_000)
    noise: Noise = 0.15

    def load(self) -> Points:
        rng = np.random.default_rng(self.random_state)
        x = np.sort(rng.uniform(0, 6, self.n_samples))
        return x, np.sin(x) + rng.normal(0, self.noise, self.n_samples)

    @staticmethod
    def truth(count: int) -> Points:
        """Evenly spaced positions, and their values without noise."""
        x = np.linspace(0, 6, count)
        return x, np.sin(x)


class Tokens(Seeded):
    """Gaussian rows X, with untrained query and key projections W_Q and W_K."""

    n_samples: int = Field(40, ge=2, le=2_000)
    n_features: int = Field(8, ge=1, le=1_024)

    def load(self) -> tuple[NDArray, NDArray, NDArray]:
        rng, d = np.random.default_rng(self.random_state), self.n_features
        X = rng.normal(size=(self.n_samples, d))
        W_Q, W_K = rng.normal(size=(2, d, d)) / np.sqrt(d)
        return X, W_Q, W_K


class Digits(Seeded):
    """The 1,797 8×8 digits that ship with scikit-learn, with pixels in [0, 1], split by the seed.

    They are Alpaydin and Kaynak's Optical Recognition of Handwritten Digits, from the UCI archive.
    """

    test_size: float = Field(0.25, ge=0.05, le=0.9)

    def load(self) -> tuple[Points, Points]:
        X, y = datasets.load_digits(return_X_y=True)
        X, X_test, y, y_test = train_test_split(X / 16, y, stratify=y, **self.model_dump())
        return (X, y), (X_test, y_test)
