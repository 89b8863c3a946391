"""Decomposition, the outer loop: shrink, run SMO on the variables near the margin, and unshrink."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.matrix import KernelMatrix, Precisions
from svmlab.svm.problem import kkt
from svmlab.svm.problem.kkt import Variables
from svmlab.svm.problem.qp import CONVERGED, OverBudgetError, Solution
from svmlab.svm.runtime import costs
from svmlab.svm.solver import candidates, precision, rescaling, working_set
from svmlab.svm.solver.best import BestModel
from svmlab.svm.solver.momentum import Momentum
from svmlab.svm.solver.samples import GROWTH, Samples
from svmlab.svm.solver.shrinking import ActiveSet
from svmlab.svm.solver.smo import LARGEST_SIZE, SMO

Reporter = Callable[[int, float, float], None]

AIM = 0.9  # Of tol, leaving room for rounding.
# A part of the active variables is solved to this share of its violation.
LOOSELY = 0.1
# Or to this share of the goal, since the next part's steps will disturb it.
BEYOND = 0.5
STALL_ROUNDS = 30
UNBOUNDED = 1e300
CORRECTABLE = 30  # Times tol: the largest typical error that a correction or two can mend.
OBJECTIVE_ERROR = 0.01  # Times tol: a relative bound, and some ten times the error to expect.
BUDGET_STEPS = 100  # For each variable, in a QP with a budget.
CROWDED = 0.45  # A share of support vectors above which one whole matrix is the least work.
# Kernel values spent on the active variables are seldom wasted, even if a shrunk one is a violator.
KERNEL_DISCOUNT = 0.3
UNSHRINKING_PATIENCE, MOST_PATIENCE = 0.5, 2.0  # Times what unshrinking would cost.


@dataclass(frozen=True)
class Limits:
    tol: float
    max_steps: int  # Or -1.
    memory: float
    shrinking: bool
    try_small: bool = True


class Decomposition:
    """Lowers the objective of `active_set`'s QP, on whichever matrix that has.

    Unshrinking is expensive, and whether it helps is not known beforehand. It is done once the
    steps have cost about as much, which at worst doubles the work.
    """

    def __init__(
        self,
        solution: Solution,
        active_set: ActiveSet,
        matrices: Precisions,
        limits: Limits,
        report: Reporter | None,
    ) -> None:
        self.solution, self.matrices, self.limits, self._report = solution, matrices, limits, report
        self.active_set = active_set
        (certificate,) = solution.certificates
        beta = active_set.all.beta
        self.smo = SMO(int(certificate["steps"]), int(certificate["max_steps"]), active_set.pool)
        self._random = np.random.default_rng(0)
        self._expected = int(candidates.fewest(len(beta)))  # Or more, to judge by the last sample.
        self._since_unshrinking = 0.0
        self._patience, self._momentum = UNSHRINKING_PATIENCE, Momentum()
        self._samples = Samples(active_set, self._shrinking)
        self._renew_objective()
        self._best = BestModel(active_set.qp)
        self._cache = active_set.matrix.gram_cache(limits.memory, active_set.pool)

    @property
    def _shrinking(self) -> bool:
        return self.limits.shrinking and not self.active_set.matrix.is_stored

    @property
    def _is_expensive(self) -> bool:
        return self.active_set.matrix.product_cost(1, 1) > costs.COPIED_ENTRY

    @property
    def tol(self) -> float:
        return float(self.solution.certificates["tol"][0])

    @property
    def is_coarse(self) -> bool:
        """Whether the gradients come from the coarse matrix alone."""
        return self.active_set.reference is self.matrices.coarse

    def error_bounds(self) -> NDArray:
        if self.is_coarse:
            return precision.coarse_bounds(self.active_set, self._objective)
        return precision.error_bounds(self.active_set, self.matrices.exact)

    def correct(self, reference: KernelMatrix, errors: NDArray, *, renew: bool = False) -> None:
        """Iterative refinement. Every gradient is in doubt by up to `errors`, so compute on
        `reference` those that might be a violator's. The steps keep their matrix and its cache.

        The objective is renewed if those errors could matter to it, or on request.
        """
        active_set, beta = self.active_set, self.active_set.all.beta
        active_set.distrust(reference, errors)
        self._momentum = Momentum()
        with np.errstate(over="ignore"):
            error = np.linalg.norm(beta * errors)
        renew |= not error < OBJECTIVE_ERROR * self.limits.tol * abs(self._objective)
        support = beta != 0 if renew else kkt.free_mask(active_set.all)
        active_set.unshrink((active_set.doubtful() | support) & self._samples.current)
        if renew:
            self._renew_objective()

    def refine(self, matrix: KernelMatrix, errors: NDArray) -> None:
        """As `correct`, but the steps go on with `matrix` too."""
        self.active_set.matrix = matrix
        self._cache = matrix.gram_cache(self.limits.memory, self.active_set.pool)
        self.correct(matrix, errors)

    def restart(self, beta: NDArray) -> None:
        """Move to `beta`, with every gradient computed afresh."""
        self.active_set.all.beta[:] = beta
        self.correct(self.active_set.matrix, np.full(len(beta), UNBOUNDED), renew=True)

    def _renew_objective(self) -> None:
        """Only while every support vector is active. From then on, the steps' gains are added."""
        beta, gradient, *_ = self.active_set.all
        self._objective = -float(beta @ (gradient + self.active_set.qp.linear)) / 2

    def descend(self) -> float:
        """`run` to tol, which for two of the formulations depends on what is found."""
        solution = self.solution
        while True:
            violation = self.run(AIM * self.tol)
            if not solution.qp.relative_to or violation > self.tol:
                return violation
            self.certify()
            solution.certificates["status"] = CONVERGED
            rescaling.tighten(solution, self.limits.tol)
            if not solution.pending[0]:
                return violation
            self.smo.max_steps = int(solution.certificates["max_steps"][0])

    def run(self, target: float, *, despite_rounding: bool = False) -> float:
        """Go on until the violation, which is returned, is within `target`; or until the steps
        are spent, or the matrix's typical rounding allows no more."""
        active_set = self.active_set
        lowest, futile_rounds = np.inf, 0
        while True:
            active_set.pool.check()
            self._check_budget()
            rounding = 0 if despite_rounding else precision.typical_error(active_set)
            if self.is_coarse and rounding >= CORRECTABLE * self.tol and (low := self.matrices.low):
                self.refine(low, self.error_bounds())
                continue
            active = active_set.active
            variables = active_set.select(active)
            violation = kkt.violation(variables)
            goal = max(target, rounding, self._samples.goal)
            if self._report:
                self._report(self.smo.steps, self._objective, violation)
            finished = violation <= goal or self.smo.is_spent or futile_rounds > STALL_ROUNDS
            sampling = self._samples.remaining > 0
            if self._unshrink(finished, violation):
                lowest, futile_rounds = np.inf, 0 if sampling else futile_rounds
                if not sampling:
                    self._keep_if_best()
                continue
            if not active_set.shrunk:
                self._keep_if_best()
            if finished:
                return violation
            # Momentum may leave a brief peak of violation, which is no reason to aim less far.
            partial_goal = max(BEYOND * goal, LOOSELY * min(violation, lowest))
            gain = self._advance(active, variables, violation, goal, partial_goal)
            if not sampling:
                gain += self._momentum.extrapolate(active_set, self.smo.moves)
            self._objective += gain
            useful = violation < 0.99 * lowest < np.inf or gain > 1e-11 * abs(self._objective)
            lowest, futile_rounds = min(lowest, violation), 0 if useful else futile_rounds + 1

    def certify(self) -> None:
        """Shrunk variables are no violators, so their stale gradients would matter only to the
        objective."""
        certificates = self.solution.certificates
        kkt.certify(self.active_set.all, self.active_set.qp.linear, certificates)
        certificates["objective"], certificates["steps"] = self._objective, self.smo.steps

    def restore_best(self) -> None:
        """For a run that stopped early."""
        self.active_set.unshrink(self.active_set.doubtful())
        if (beta := self._best.better_than(self.active_set.all, self._objective)) is not None:
            self.restart(beta)

    def _check_budget(self) -> None:
        """A sample gets its share. A crawl may be on its way to passing it."""
        qp, beta = self.active_set.qp, self.active_set.all.beta
        if qp.budget == np.inf:
            return
        is_over = np.abs(qp.by_row(beta)).sum() > qp.budget * self._samples.current.mean()
        if is_over or self.smo.steps > BUDGET_STEPS * len(beta):
            self.certify()
            raise OverBudgetError(is_start=self.smo.is_spent or not self._samples.remaining)

    def _keep_if_best(self) -> None:
        if self.smo.steps:
            self._best.offer(self.active_set.all, self._objective)

    def _unshrink(self, finished: bool, violation: float) -> bool:
        """Take in the next sample, or the shrunk variables that may be violators, if any."""
        active_set = self.active_set
        if not active_set.shrunk:
            return False
        if not finished and self._until_full_check() > 0:
            return False
        self._since_unshrinking = 0
        if self._samples.remaining:
            self._grow()
            return True
        doubtful = active_set.doubtful()
        active_set.unshrink(doubtful)
        was_needed = kkt.violation(active_set.select(active_set.active)) > 1.5 * violation
        self._patience = (
            UNSHRINKING_PATIENCE if was_needed else min(2 * self._patience, MOST_PATIENCE)
        )
        return bool(doubtful.any())

    def _until_full_check(self) -> float:
        """What the steps may still cost before every variable is checked. Each time that this
        finds nothing, the wait is longer."""
        active_set = self.active_set
        if self._samples.remaining:
            return np.inf
        if not active_set.shrunk:  # Then rounds double in length, and each may offer a best model.
            return self._since_unshrinking
        support = int(np.count_nonzero(active_set.qp.by_row(active_set.all.beta)))
        shrunk = int(np.count_nonzero(active_set.qp.by_row(active_set.is_active) == 0))
        cost = active_set.matrix.product_cost(support, shrunk) + costs.DECOMPOSITION_CALL
        return self._patience * cost - self._since_unshrinking

    def _grow(self) -> None:
        """Go on to a larger sample, with what the last one's solution foretells."""
        active_set, qp, capacity = self.active_set, self.active_set.qp, self._cache.capacity
        free = int(np.count_nonzero(kkt.free_mask(active_set.all)))
        self._expected = max(self._expected, min(GROWTH * free, capacity))
        rows, is_last = qp.rows[:: qp.copies], self._samples.remaining == 1
        sample = active_set.select(np.flatnonzero(self._samples.current))
        is_crowded = is_last and candidates.support_share(sample, qp.copies) > CROWDED
        # Never with a linear kernel, whose products go through w.
        count = len(rows)
        saves = active_set.matrix.product_cost(count, count) > costs.COPIED_ENTRY * count**2
        if is_crowded and saves and count <= capacity:
            if self.is_coarse and (low := self.matrices.low):  # A correction would redo most of it.
                whole = low.gram_cache(self.limits.memory, active_set.pool).hold(rows)
                self.refine(whole, self.error_bounds())
            else:
                active_set.matrix = self._cache.hold(rows)
        self._objective += self._samples.grow()

    def _advance(
        self,
        active: NDArray,
        variables: Variables,
        violation: float,
        goal: float,
        partial_goal: float,
    ) -> float:
        """One round of steps, to `partial_goal` if it leaves some `active` variables out. Returns
        how far the objective fell."""
        active_set, rows = self.active_set, self.active_set.qp.rows
        clearances = None if active_set.matrix.is_stored else candidates.clearances(variables)
        if self._shrinking and clearances is not None:
            far = candidates.shrinkable(clearances, violation)
            if far is not None:
                active_set.shrink(active[far])
                active, clearances = active[~far], clearances[~far]
                variables = active_set.select(active)
        members, matrix, cost = self._narrow(active, variables, clearances)
        if len(members) < len(active):
            variables, goal = active_set.select(members), partial_goal
        # The round's set-up, and its closing product for the other active ones, must not dominate.
        closing = active_set.matrix.product_cost(len(members), len(active) - len(members))
        discount = 1 if matrix.is_stored else KERNEL_DISCOUNT
        due = max(self._until_full_check() / discount, costs.DECOMPOSITION_CALL, cost)
        limits = min(due, 2 * (costs.LONGEST_TASK + closing)), self._momentum.pause_at
        spent = self.smo.minimise(matrix, rows[members], variables, goal, *limits)
        moved = int(np.count_nonzero(variables.beta != active_set.all.beta[members]))
        cost += active_set.matrix.product_cost(moved, len(active) - len(members))
        self._since_unshrinking += discount * spent + KERNEL_DISCOUNT * cost
        return active_set.record(members, variables)

    def _narrow(
        self, active: NDArray, variables: Variables, clearances: NDArray | None
    ) -> tuple[NDArray, KernelMatrix, float]:
        """The variables to work on, the matrix to do it with, and what that cost."""
        active_set, cache, pool = self.active_set, self._cache, self.active_set.pool
        matrix, rows, members = active_set.matrix, active_set.qp.rows, active
        if cache.holds(rows[active]).all():
            return active, cache.hold(rows[active]), 0.0
        if (chosen := candidates.choose(variables, clearances, self._expected)) is not None:
            members = active[chosen]
        rows = rows[members]
        if np.count_nonzero(np.diff(rows)) >= cache.capacity:
            if not self._is_expensive or cache.capacity < 2 * LARGEST_SIZE:
                return members, matrix, 0.0  # Each working set computes its own values.
            own, size, diagonal = active_set.select(members), cache.capacity, matrix.diagonal(rows)
            kept = working_set.select(own, size, matrix, rows, diagonal, self._random, pool)
            kept = working_set.fill_up(own, rows, kept, cache.holds(rows), size)
            members, rows = members[kept], rows[kept]
        return members, cache.hold(rows), matrix.product_cost(len(rows), len(rows) // 2)
