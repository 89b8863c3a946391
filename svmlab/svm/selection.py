"""Which variables to attend to. These choices change the solver's speed, never its answer."""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm import smo
from svmlab.svm.smo import Variables

FIRST_SAMPLE = 300
GROWTH = 4
NEAR = 0.1  # Of the violation: a variable this near the margin stays awake.
FEWEST_SLEEPERS = 0.2
WORKING_SET = 1200
HEADROOM = 1.5


def growing_samples(count: int) -> list[NDArray]:
    """Masks of nested random samples, from everyone down to a few hundred.

    The solution on one sample shows which rows of the next can be left asleep.
    """
    turn = np.random.default_rng(0).random(count)
    samples, share = [np.ones(count, bool)], 1 / GROWTH
    while share * count >= FIRST_SAMPLE:
        samples.append(turn < share)
        share /= GROWTH
    return samples


def free_mask(variables: Variables) -> NDArray:
    return (variables.beta > variables.lower) & (variables.beta < variables.upper)


def idle(variables: Variables, violation: float) -> NDArray | None:
    """A mask of those held at a bound and far from the margin, if there are enough to matter."""
    beta, gradient, lower, _, group = variables
    free = free_mask(variables)
    levels = np.zeros(int(group.max()) + 1)
    for side in range(len(levels)):
        known = gradient[free & (group == side)]
        if len(known) < 2:
            return None
        levels[side] = np.partition(known, len(known) // 2)[len(known) // 2]
    slope = gradient - levels[group]
    far = ~free & (np.where(beta > lower, -slope, slope) > NEAR * violation)
    return far if np.count_nonzero(far) > FEWEST_SLEEPERS * len(beta) else None


def working_set(variables: Variables, capacity: int, crowded: bool) -> NDArray | None:
    """The free variables and the worst violators, or None if all can be taken at once.

    `crowded` says that most variables will move, so that one whole matrix is the least work.
    """
    free = np.flatnonzero(free_mask(variables))
    size = min(capacity, max(WORKING_SET, int(HEADROOM * len(free))))
    if len(variables.beta) <= (capacity if crowded else min(capacity, HEADROOM * size)):
        return None
    if len(free) > 0.8 * size:
        free = free[:0]
    chosen = np.zeros(len(variables.beta), bool)
    chosen[free] = True
    chosen[smo.choose(variables, *smo.extremes(variables), size - len(free))] = True
    return np.flatnonzero(chosen)
