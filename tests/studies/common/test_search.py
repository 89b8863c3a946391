import numpy as np
import pytest

from svmlab.errors import InputError
from svmlab.studies.common.search import Cells


def cells(losses, converged=True):
    losses = np.array(losses, dtype=float)
    return Cells(losses, np.ones_like(losses), np.broadcast_to(converged, losses.shape))


def test_a_tie_goes_to_the_smaller_C_whatever_the_order_of_folds():
    tied = cells([[[0.5, 0.5, 0.5], [0.1, 0.2, 0.3]], [[0.3, 0.2, 0.1], [0.5, 0.5, 0.5]]])
    assert tied.loss[0, 1].mean() > tied.loss[1, 0].mean()
    assert tied.best() == (0, 1)


def test_a_cell_that_did_not_converge_wins_only_if_none_did():
    losses = [[[0.3], [0.1], [np.nan]]]
    assert cells(losses, [[True], [False], [False]]).best() == (0, 0)
    assert cells(losses, False).best() == (0, 1)


def test_a_grid_of_failures_is_explained():
    with pytest.raises(InputError, match="Every cell"):
        cells([[[np.nan]]], False).best()
