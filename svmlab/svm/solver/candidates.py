"""Which variables are near the margin, to be worked on, and which are far enough to be shrunk."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.problem.kkt import Variables, extremes, free_mask, worst_violators

NEAR = 0.1  # Of the violation: a variable this near the margin stays active.
FEWEST_SHRUNK = 0.2  # A smaller share is not worth shrinking.
FEWEST = 1200  # Candidates.
HEADROOM = 1.5  # They grow to this multiple of the free variables.


def clearances(variables: Variables) -> NDArray | None:
    """How far each variable is on its own side of the margin; negative for a violator.

    None while too few variables are free to say where the margin is.
    """
    beta, gradient, lower, _, group = variables
    free, levels = free_mask(variables), np.zeros(int(group.max()) + 1)
    for side in range(len(levels)):
        known = gradient[free & (group == side)]
        if len(known) < 2:
            return None
        levels[side] = np.partition(known, len(known) // 2)[len(known) // 2]
    slope = gradient - levels[group]
    return np.where(beta > lower, -slope, slope) * ~free


def shrinkable(clearances: NDArray, violation: float) -> NDArray | None:
    """A mask of those held at a bound and far from the margin, if there are enough to matter."""
    far = clearances > NEAR * violation
    return far if np.count_nonzero(far) > FEWEST_SHRUNK * len(far) else None


def support_share(variables: Variables, copies: int) -> float:
    """Of the rows, once a loose solution is refined. About half of its violators will join."""
    is_support, margins = variables.beta != 0, clearances(variables)
    may_join = is_support if margins is None else is_support | (margins < 0)
    return float(np.reshape([is_support, may_join], (-1, copies)).any(axis=1).mean())


def fewest(count: Any) -> Any:
    """Of `count` variables. With fewer candidates, a round's bookkeeping would outweigh them."""
    return np.clip(count // 3, FEWEST // 2, FEWEST)


def choose(variables: Variables, clearances: NDArray | None, expected: int) -> NDArray | None:
    """Those on or near the margin and the worst violators, or None if that is about all.

    They are at least as many as `expected`.
    """
    chosen = free_mask(variables)
    free = int(np.count_nonzero(chosen))
    size = max(int(HEADROOM * free), expected)
    if len(chosen) <= HEADROOM * size:
        return None
    if free < size // 2 and clearances is not None:
        # The worst violators are often mislabelled, and alone they would drag the margin away.
        chosen[np.argpartition(np.abs(clearances), size // 2)[: size // 2]] = True
    others = np.flatnonzero(~chosen)
    room = size - (len(chosen) - len(others))
    chosen[others[worst_violators(variables.take(others), *extremes(variables), room)]] = True
    return np.flatnonzero(chosen)
