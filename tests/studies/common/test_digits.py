import numpy as np
import pytest
from scipy import ndimage

from svmlab.studies.common.digits import deskew, unit_rows, with_shifts


def test_deskew_stands_a_stroke_upright_in_the_centre():
    image = np.zeros((15, 15))
    rows = np.arange(2, 7)
    image[rows, rows + 5] = 1
    expected = np.zeros((15, 15))
    expected[5:10, 7] = 1
    np.testing.assert_allclose(deskew(image[None])[0], expected, atol=1e-9)


def test_deskew_copes_with_blank_and_flat_images():
    images = np.zeros((2, 9, 9))
    images[1, 2, 1:4] = 1
    blank, flat = deskew(images)
    assert not blank.any()
    assert ndimage.center_of_mass(flat) == pytest.approx((4, 4))


def test_shifts_come_in_nine_blocks_and_do_not_wrap():
    images = np.zeros((2, 5, 5))
    images[0, 2, 2] = images[1, 0, 0] = 1
    shifted = with_shifts(images)
    np.testing.assert_array_equal(shifted[::2].sum(0), np.pad(np.ones((3, 3)), 1))
    np.testing.assert_array_equal(shifted[1::2].sum(0), np.pad(np.ones((2, 2)), (0, 3)))


def test_unit_rows():
    images = np.array([[[3.0, 0], [0, 4]], [[0, 0], [0, 0]]])
    np.testing.assert_allclose(unit_rows(images), [[0.6, 0, 0, 0.8], [0, 0, 0, 0]])
