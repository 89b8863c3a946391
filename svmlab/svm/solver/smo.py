"""Sequential minimal optimisation, on one working set after another.

A working set's kernel matrix is small enough for the processor's cache, whatever memory is on
offer. After its steps the moves reach every gradient in float64, so their rounding never builds up.
"""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.matrix import KernelMatrix
from svmlab.svm.kernel.product import shared_product
from svmlab.svm.problem import kkt
from svmlab.svm.problem.kkt import Variables
from svmlab.svm.runtime import costs
from svmlab.svm.runtime.threads import ThreadPool, thread_pool
from svmlab.svm.solver import newton, smo_steps, working_set

FIRST_SIZE, MANY_FREE_SIZE, LARGEST_SIZE = 512, 1024, 1536
REDUCTION = 0.15  # A working set is left once its violation is this share of the whole's.
CRAWL = 15  # Steps for each variable that they move.
NEWTON_PATIENCE = 2.0
TRUSTED = 0.9  # Of the gain that the steps expect. If less comes, they go on in float64.


class SMO:
    """Keeps the count of steps, and the size of working set that has served so far."""

    def __init__(self, steps: int, max_steps: int, pool: ThreadPool) -> None:
        self.steps, self.max_steps, self._pool = steps, max_steps, pool
        self.moves = 0  # Variables moved, counted once for each working set.
        self._size, self._random = FIRST_SIZE, np.random.default_rng(0)
        self._dtype: np.dtype = np.dtype(np.float32)
        self._room, self._since_newton = 0, 0.0
        self._workspace = smo_steps.workspace(self._room, self._dtype)

    @property
    def is_spent(self) -> bool:
        return self.steps >= self.max_steps

    def minimise(
        self,
        matrix: KernelMatrix,
        rows: NDArray,
        variables: Variables,
        tol: float,
        allowance: float,
        most_moves: float = np.inf,
    ) -> float:
        """Step until the violation is within `tol` or the cost, which is returned, reaches
        `allowance`, or `moves` reach `most_moves`. Variable k has kernel row rows[k].

        β and the gradient change in place.
        """
        cost, diagonal = 0.0, matrix.diagonal(rows)
        if np.count_nonzero(kkt.free_mask(variables)) > LARGEST_SIZE:
            self._size = max(self._size, MANY_FREE_SIZE)
        while cost < allowance and not self.is_spent and (gap := kkt.violation(variables)) > tol:
            if cost and self.moves >= most_moves:
                break
            self._pool.check()
            chosen = working_set.select(
                variables, self._size, matrix, rows, diagonal, self._random, self._pool
            )
            steps, moved = self._optimise(matrix, rows, variables, chosen, gap, tol)
            if not len(moved):
                break
            self.steps, self.moves = self.steps + steps, self.moves + len(moved)
            spent = costs.smo_round(len(rows), len(chosen), steps, len(moved))
            spent += matrix.product_cost(len(moved), len(rows))
            cost += spent
            self._since_newton += spent * (steps > 2 * len(moved))  # Or they are not crawling.
            # Steps that keep returning to the same variables need their neighbours as well.
            if steps > 1.5 * len(moved) and len(chosen) > 0.7 * self._size:
                self._size = min(2 * self._size, LARGEST_SIZE)
            free = kkt.free_mask(variables)
            if self._polish(matrix, rows, variables, free.nonzero()[0]):
                return cost
            # Of very many free variables, it may be only a few that crawl.
            if steps > CRAWL * len(moved) and np.count_nonzero(free) > 2 * len(moved):
                self._polish(matrix, rows, variables, moved[free[moved]])
        if cost < allowance:
            self._since_newton = 0.0
        return cost

    def _polish(
        self, matrix: KernelMatrix, rows: NDArray, variables: Variables, free: NDArray
    ) -> bool:
        """Take a Newton step on `free`, if the plain steps have by now cost more than it would."""
        wait = max(NEWTON_PATIENCE * newton.cost(len(free)), costs.DECOMPOSITION_CALL)
        if self._since_newton < wait or self.is_spent:
            return False
        with thread_pool():  # On more threads, BLAS might round otherwise.
            newton.polish(matrix, rows, variables, free, self._pool)
        self._since_newton = 0.0
        return True

    def _optimise(
        self,
        matrix: KernelMatrix,
        rows: NDArray,
        variables: Variables,
        chosen: NDArray,
        gap: float,
        tol: float,
    ) -> tuple[int, NDArray]:
        """Returns the steps, and the variables that they moved."""
        beta, gradient, *_ = variables
        before, slopes = beta[chosen], gradient[chosen]
        if len(chosen) > self._room:
            self._room = min(self._size, 2 * len(chosen))
            self._workspace = smo_steps.workspace(self._room, self._dtype)
        limit = self.max_steps - self.steps
        goal = max(0.95 * tol, REDUCTION * gap)
        gram, slots = matrix.gram(rows[chosen], self._pool)
        steps, expected = smo_steps.take_steps(
            gram, slots, variables, chosen, gap, goal, limit, *self._workspace
        )
        moves = beta[chosen] - before
        (moved,) = moves.nonzero()
        change = shared_product(matrix, moves[moved], rows[chosen[moved]], rows, self._pool)
        # Where distances differ a millionfold, as between far clusters, float32 may lead uphill.
        gain = -moves @ (slopes + change[chosen] / 2)
        if gain < TRUSTED * expected and self._dtype.itemsize < matrix.dtype.itemsize:
            beta[chosen], self._dtype, self._room = before, matrix.dtype, 0
            return self._optimise(matrix, rows, variables, chosen, gap, tol)
        gradient += change
        return steps, chosen[moved]
