"""A Newton step on the free variables, for problems so ill-conditioned that SMO crawls."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dtrtri

from svmlab.svm.kernel.matrix import KernelMatrix
from svmlab.svm.kernel.product import shared_product
from svmlab.svm.problem.kkt import Variables
from svmlab.svm.runtime import costs
from svmlab.svm.runtime.threads import ThreadPool

MOST_VARIABLES = 2000  # The factorisation cannot be interrupted, and this many take a moment.


def cost(count: int) -> float:
    return costs.newton_step(count) if count <= MOST_VARIABLES else np.inf


def polish(
    matrix: KernelMatrix, rows: NDArray, variables: Variables, free: NDArray, pool: ThreadPool
) -> None:
    """Minimise over some `free` variables, in place. Those that meet a bound stay there."""
    if len(free) < 3:
        return
    local = variables.take(free)
    hessian = matrix.block(rows[free], rows[free], pool).astype(np.float64)
    root = _inverse_root(hessian, max(1e-14, 2 * float(np.finfo(matrix.dtype).eps)))
    if root is None:
        return
    sides = [members for members in (local.group == 0, local.group == 1) if members.any()]
    for members in sides:  # Moves sum to zero, so a constant in the gradient is only noise.
        local.gradient[members] -= local.gradient[members].mean()
    with np.errstate(all="ignore"):
        moved = _walk(root, local, sides, pool)
        move = moved - local.beta
        downhill = move @ (local.gradient + hessian @ move / 2) < 0  # Rounding could spoil it.
    if downhill:
        variables.beta[free] = moved
        variables.gradient[:] += shared_product(matrix, move, rows[free], rows, pool)


def _inverse_root(hessian: NDArray, rounding: float) -> NDArray | None:
    """R with RRᵀ = (H + ridge)⁻¹, or None if H is indefinite.

    The ridge covers the entries' rounding, and makes a flat direction a very long step.
    """
    ridge = rounding * np.sqrt(len(hessian)) * np.abs(hessian.diagonal())
    for strength in (1, 1e3):
        try:
            factor = np.linalg.cholesky(hessian + np.diag(strength * (ridge + 1e-6 * ridge.max())))
        except np.linalg.LinAlgError:
            continue
        return np.ascontiguousarray(dtrtri(factor.T)[0])
    return None


def _walk(root: NDArray, variables: Variables, sides: list[NDArray], pool: ThreadPool) -> NDArray:
    """Follow the Newton step δ = Rz, with z = −Rᵀg, and bend it at each bound.

    A constraint aᵀδ = 0 says that z is orthogonal to Rᵀa, so imposing one is a projection.
    """
    beta, gradient, lower, upper, _ = variables
    z = -gradient @ root
    basis = np.empty((len(beta), len(beta)))
    moving = np.ones(len(beta), bool)
    for count in range(len(beta)):
        pool.check()
        if count < len(sides):
            normal = root[sides[count]].sum(axis=0)
        else:
            step = (root @ z) * moving
            for members in sides:  # Keep each group's sum exact, whatever the rounding.
                left = members & moving
                step[left] -= step[left].sum() / max(1, np.count_nonzero(left))
            bounds = np.where(step > 0, upper, lower)
            fractions = np.where(step != 0, (bounds - beta) / step, np.inf)
            first = fractions.argmin()
            fraction = min(fractions[first], 1)
            beta = np.clip(beta + fraction * step, lower, upper)
            if not fraction < 1:
                break
            beta[first], moving[first] = bounds[first], False
            z, normal = z * (1 - fraction), root[first]
        for _ in range(2):  # Gram-Schmidt is accurate only the second time.
            normal = normal - (basis[:count] @ normal) @ basis[:count]
        basis[count] = normal / np.sqrt(normal @ normal)
        z = z - basis[count] * (basis[count] @ z)
    return beta
