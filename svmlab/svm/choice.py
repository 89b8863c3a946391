"""Which cell of a grid wins. Importing this does not load Numba."""

import numpy as np
from numpy.typing import NDArray


def best_cell(scores: NDArray, converged: NDArray, rows: NDArray) -> tuple[int, int]:
    """The cell with the best mean score. One that did not converge wins only if none did.

    A tie goes to the earliest of `rows`, and then to the earliest column.
    """
    # Rounded, so that the order in which folds are added cannot break a tie.
    means = scores.mean(axis=2).astype(np.float32)
    for candidates in (np.where(converged.all(axis=2), means, np.nan), means):
        if not np.isnan(candidates).all():
            row, column = np.unravel_index(np.nanargmax(candidates[rows]), means.shape)
            return int(rows[row]), int(column)
    raise ValueError(
        "Every cell failed, which happens when the kernel overflows. "
        "Scale the features, or lower gamma or degree."
    )
