"""The native solver and its estimators."""
