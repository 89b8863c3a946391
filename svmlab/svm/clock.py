"""A clock for timing fits, which stands still while Numba compiles or loads compiled code."""

import time

_stopped_seconds = 0.0


def solver_clock() -> float:
    """`time.perf_counter()`, less the time this process has spent on compiled code's set-up."""
    return time.perf_counter() - _stopped_seconds


def discount(seconds: float) -> None:
    global _stopped_seconds
    _stopped_seconds += seconds
