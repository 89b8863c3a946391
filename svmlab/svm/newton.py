"""A Newton step on the free variables, for problems so ill-conditioned that SMO crawls."""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm import smo
from svmlab.svm.selection import free_mask
from svmlab.svm.smo import Variables

MOST_VARIABLES = 1500  # The inverse cannot be interrupted, and this many take a moment.


def cost(variables: Variables) -> float:
    count = np.count_nonzero(free_mask(variables))
    if count > MOST_VARIABLES:
        return np.inf
    return 3e5 + 1e4 * count + 30.0 * count**2 + 0.08 * count**3


def polish(gram: NDArray, slots: NDArray, variables: Variables) -> None:
    """Minimise over the free variables, in place. Those that meet a bound on the way stay there."""
    free = np.flatnonzero(free_mask(variables))
    if not 2 < len(free) <= MOST_VARIABLES:
        return
    beta, gradient, lower, upper, group = (array[free] for array in variables)
    hessian = gram[np.ix_(slots[free], slots[free])].astype(np.float64)
    # The ridge covers the entries' rounding, and makes a flat direction a very long step.
    ridge = max(1e-13, 2 * np.finfo(gram.dtype).eps) * np.sqrt(len(free)) * np.abs(hessian).max()
    if not ridge > 0:
        return
    sides = [members for members in (group == 0, group == 1) if members.any()]
    for members in sides:  # Moves sum to zero, so a constant in the gradient is only noise.
        gradient[members] -= gradient[members].mean()
    with np.errstate(all="ignore"):
        try:
            inverse = np.linalg.inv(hessian / ridge + np.eye(len(free)))
        except np.linalg.LinAlgError:
            return
        moved = _walk(inverse, -inverse @ gradient / ridge, beta, lower, upper, sides)
        move = moved - beta
        # An indefinite kernel, or rounding, can send the step uphill.
        downhill = move @ (gradient + hessian @ move / 2) < 0
    if downhill:
        variables.beta[free] = moved
        smo.add_rows(gram, slots[free], move, slots, variables.gradient)


def _walk(
    inverse: NDArray,
    step: NDArray,
    beta: NDArray,
    lower: NDArray,
    upper: NDArray,
    sides: list[NDArray],
) -> NDArray:
    """Follow `step`, bending it at each bound. Imposing aᵀδ = 0 on a Newton step δ = −Pg turns

    P into P − uuᵀ and δ into δ − u·aᵀδ/√(aᵀPa), where u = Pa/√(aᵀPa).
    """
    factors = np.empty((len(beta) + len(sides), len(beta)))
    moving = np.ones(len(beta), bool)
    held: NDArray | slice
    for count in range(len(beta)):
        if count < len(sides):
            held = sides[count]
        else:
            for members in sides:  # Keep each group's sum exact, whatever the rounding.
                left = members & moving
                step[left] -= step[left].sum() / max(1, np.count_nonzero(left))
            bounds = np.where(step > 0, upper, lower)
            fractions = np.where(step != 0, (bounds - beta) / step, np.inf)
            first = int(fractions.argmin())
            fraction = min(fractions[first], 1)
            beta = np.clip(beta + fraction * step, lower, upper)
            if not fraction < 1:
                break
            beta[first], moving[first], held = bounds[first], False, slice(first, first + 1)
            step *= 1 - fraction
        column = inverse[held].sum(axis=0) - factors[:count, held].sum(axis=1) @ factors[:count]
        pivot = column[held].sum()
        if not pivot > 0:
            break
        factors[count] = column / np.sqrt(pivot)
        step = (step - column * (step[held].sum() / pivot)) * moving
    return beta
