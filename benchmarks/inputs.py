"""The data that the benchmarks run on. Each function gives (X, y, X_test, y_test)."""

import os
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from sklearn import datasets
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import StandardScaler

from svmlab.data.mnist import Mnist
from svmlab.errors import DataUnavailableError

TEST_ROWS = 2000


def hold_out(X, y, rows=TEST_ROWS):
    return X[rows:], y[rows:], X[:rows], y[:rows]


def mnist(rows=None, test_rows=None):
    data = Mnist(name="mnist").load()
    chosen = np.random.default_rng(0).choice(60_000, rows, replace=False) if rows else slice(None)
    return (
        data.train.X[chosen],
        data.train.y[chosen],
        data.test.X[:test_rows],
        data.test.y[:test_rows],
    )


def libsvm(name, sparse=False):
    path = Path(os.environ.get("SVMLAB_DATA", ""), "real", name)
    if not path.is_file():
        raise DataUnavailableError(f"SVMLAB_DATA/real lacks {name} (LIBSVM Data)")
    test = path.with_name(f"{name}.t")
    X, y, X_test, y_test = datasets.load_svmlight_files([path, test if test.is_file() else path])
    form = _narrow_indices if sparse else sp.csr_matrix.toarray
    return form(X), y, form(X_test), y_test


def _narrow_indices(X):
    """The peers refuse 64-bit indices."""
    return sp.csr_matrix((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)


def classes(rows, columns=20, test_rows=TEST_ROWS, **options):
    options = {"n_informative": 8, "random_state": 0} | options
    X, y = datasets.make_classification(rows + test_rows, columns, **options)
    return hold_out(StandardScaler().fit_transform(X), y, test_rows)


def blobs(rows, columns, centers):
    """Classes far apart, for which LIBSVM computes only a few kernel rows."""
    return hold_out(
        *datasets.make_blobs(rows + TEST_ROWS, columns, centers=centers, random_state=4)
    )


def scale():
    """The `scale` experiment's largest set, scored on its own first rows."""
    _, _, X, y = classes(0, test_rows=64_000)
    return X, y, X[:TEST_ROWS], y[:TEST_ROWS]


def friedman(rows):
    return hold_out(*datasets.make_friedman1(rows + TEST_ROWS, noise=1, random_state=0))


def documents(rows, words=50_000, length=120):
    """Tf-idf of Zipf-distributed words, a few of which lean towards one class."""
    rng, count = np.random.default_rng(0), rows + TEST_ROWS
    y, frequency = rng.integers(2, size=count), 1 / np.arange(1, words + 1)
    drawn = rng.choice(words, (count, length), p=frequency / frequency.sum())
    drawn[:, :4] = rng.integers(1000, 1600, (count, 4)) + 300 * y[:, None]
    counts = sp.csr_matrix(
        (np.ones(drawn.size), drawn.ravel(), np.arange(count + 1) * length), (count, words)
    )
    counts.sum_duplicates()
    return hold_out(_narrow_indices(TfidfTransformer().fit_transform(counts)), y)


def rings(rows):
    """Five noisy spherical shells in ten dimensions."""
    return hold_out(
        *datasets.make_gaussian_quantiles(
            n_samples=rows + TEST_ROWS, n_features=10, n_classes=5, random_state=1
        )
    )


def embeddings(rows, columns=384, topics=12):
    """Dense float32 unit vectors near a curved low-dimensional surface, as a text encoder gives."""
    rng = np.random.default_rng(2)
    latent, y = datasets.make_blobs(
        rows + TEST_ROWS, 24, centers=topics, cluster_std=9, random_state=2
    )
    X = np.tanh(latent @ rng.normal(size=(24, columns)) / 50) + 0.2 * rng.normal(
        size=(len(y), columns)
    )
    return hold_out((X / np.linalg.norm(X, axis=1, keepdims=True)).astype(np.float32), y)
