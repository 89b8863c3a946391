"""What is done to images of digits before an SVM sees them. Images are shaped (n, side, side)."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage


def deskew(images: NDArray) -> NDArray:
    """Shear each image upright and centre its mass, with bilinear interpolation.

    The slant is cov(row, column) / var(row), with ink as the weight.
    """
    rows, columns = np.indices(images.shape[1:]).reshape(2, -1)
    powers = np.stack([np.ones_like(rows), rows, columns, rows**2, rows * columns], axis=1)
    centre = (np.array(images.shape[1:]) - 1) / 2
    upright = np.zeros_like(images)
    for image, output in zip(images, upright, strict=True):
        mass, *sums = image.ravel() @ powers
        if mass == 0:
            continue
        row, column, row_squared, row_column = (total / mass for total in sums)
        variance = row_squared - row**2
        slant = (row_column - row * column) / variance if variance > 1e-9 else 0.0
        shear = np.array([[1, 0], [slant, 1]])
        offset = (row, column) - shear @ centre
        ndimage.affine_transform(image, shear, offset, output=output, order=1)
    return upright


def with_shifts(images: NDArray) -> NDArray:
    """Each image, and its eight shifts by one pixel: nine blocks, each as long as `images`."""
    _, height, width = images.shape
    padded = np.pad(images, ((0, 0), (1, 1), (1, 1)))
    corners = np.ndindex(3, 3)
    return np.concatenate([padded[:, r : r + height, c : c + width] for r, c in corners])


def unit_rows(images: NDArray) -> NDArray:
    """Each image as a row of length 1. A blank image stays blank."""
    rows = images.reshape(len(images), -1)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return rows / np.where(lengths > 0, lengths, 1)[:, None]
