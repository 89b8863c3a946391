"""Reproducible support vector machine experiments, on a fast and exact solver."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from svmlab.model.pipeline import Model

__version__ = "1.0.0"


def load(path: str | PathLike[str]) -> "Model":  # noqa: UP037 (or inspect.signature fails)
    """Open a model file, with its preprocessing. This runs no code from the file.

    Parameters
    ----------
    path : str or path
        A file from ``svmlab fit`` or ``svmlab grid --model``.

    Returns
    -------
    Model
        Has `predict`, `decision_function`, `predict_proba` and `predict_interval`, which take a
        DataFrame with the training file's columns.

    Raises
    ------
    ValueError
        If the file is missing, damaged, not a model, or in a newer format.
    """
    from pathlib import Path

    from svmlab.model.file import load_model

    return load_model(Path(path))
