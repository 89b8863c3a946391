"""Reproducible support vector machine experiments, on a fast and exact solver."""

__version__ = "1.0.0"
