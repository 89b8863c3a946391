"""A matrix of features, dense or sparse. Importing this does not load Numba."""

from typing import Any

Features = Any  # A 2-D float array, or a CSR matrix with no duplicate entries.

CHUNK = 2**20  # Entries converted at a time, to keep temporaries small.


def chunks(X: Features) -> list[Features]:
    step = max(1, CHUNK * X.shape[0] // max(1, X.size))
    if step >= X.shape[0]:
        return [X]
    return [X[start : start + step] for start in range(0, X.shape[0], step)]
