"""The solver's outer loop: pick a working set, run SMO on it, and verify the sleepers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmlab.svm import kkt, newton, precision, selection, smo
from svmlab.svm.crew import LONGEST_TASK
from svmlab.svm.gram import WorkingGram
from svmlab.svm.kkt import Variables
from svmlab.svm.ledger import Ledger
from svmlab.svm.matrix import ComputedMatrix
from svmlab.svm.programme import Status

Reporter = Callable[[int, float, float], None]

AIM = 0.9  # Of tol, leaving room for rounding.
# A sample, or a part of the awake variables, is solved to this share of its violation.
LOOSELY = 0.1
STALL_ROUNDS = 30
# Kernel values spent on the awake variables are seldom wasted, even if a sleeper is a violator.
KERNEL_DISCOUNT = 0.3
NEWTON_PATIENCE = 2.0


@dataclass(frozen=True)
class Limits:
    tol: float
    max_steps: int
    memory: float
    shrinking: bool

    def steps_for(self, variables: int) -> int:
        """With no limit given, one far above what a well-posed problem needs."""
        return self.max_steps if self.max_steps >= 0 else 10**7 + 500 * variables


class Descent:
    """Lowers the objective of `ledger`'s programme, on whichever matrix the ledger has.

    Waking the sleepers and Newton steps are dear, and whether they help is not known beforehand.
    Each is done once the plain steps have cost as much, which at worst doubles the work.
    """

    def __init__(self, ledger: Ledger, limits: Limits, report: Reporter | None, steps: int) -> None:
        self.ledger, self.limits, self.steps = ledger, limits, steps
        self._report = report
        beta = ledger.all.beta
        self._max_steps = limits.steps_for(len(beta))
        self._burst, self._crowded = smo.FIRST_BURST, False
        self._since_waking = self._since_newton = 0.0
        self._samples = [np.ones(len(beta), bool)]
        if self._shrinking and not beta.any():
            self._samples = selection.growing_samples(len(beta))
        ledger.wake(self._samples.pop())
        self._objective = -float(beta @ (ledger.all.gradient + ledger.programme.linear)) / 2
        self._loose = LOOSELY * float(np.ptp(ledger.programme.linear))

    @property
    def _shrinking(self) -> bool:
        return self.limits.shrinking and isinstance(self.ledger.matrix, ComputedMatrix)

    def run(self) -> Status:
        """Go on until tol, or as near as the matrix's rounding allows."""
        ledger, tol = self.ledger, self.limits.tol
        gram = WorkingGram(ledger.matrix, self.limits.memory, ledger.crew)
        lowest, futile_rounds = np.inf, 0
        while True:
            ledger.crew.check()
            awake = ledger.awake
            violation = kkt.violation(ledger.select(awake))
            noise = precision.typical_error(ledger.all.beta, ledger.scales, ledger.matrix.dtype)
            goal = max(AIM * tol, noise, self._loose if self._samples else 0)
            if self._report:
                self._report(self.steps, self._objective, violation)
            spent = self.steps >= self._max_steps
            finished = violation <= goal or spent or futile_rounds > STALL_ROUNDS
            sampling = bool(self._samples)
            if self._wake(finished, len(awake)):
                lowest, futile_rounds = np.inf, 0 if sampling else futile_rounds
                continue
            if finished:
                return "converged" if violation <= tol else "max_iter" if spent else "stalled"
            gain = self._advance(gram, awake, violation, goal)
            self._objective += gain
            useful = violation < 0.99 * lowest < np.inf or gain > 1e-11 * abs(self._objective)
            lowest, futile_rounds = min(lowest, violation), 0 if useful else futile_rounds + 1

    def _wake(self, finished: bool, awake: int) -> bool:
        """Take in the next sample, or the sleepers who may be violators. True if there were any."""
        ledger, beta = self.ledger, self.ledger.all.beta
        if not ledger.cohorts:
            return False
        support = int(np.count_nonzero(beta))
        if not finished:
            cost = ledger.matrix.product_cost(support, len(beta) - awake)
            if self._samples or self._since_waking < cost + 2e6:
                return False
        self._since_waking = 0
        if self._samples:
            sample = self._samples.pop()
            support_share = support * selection.GROWTH / int(np.count_nonzero(sample))
            self._crowded = support_share > 0.6 and ledger.matrix.is_dear
            ledger.wake(sample)
            return True
        doubtful = ledger.doubtful()
        ledger.wake(doubtful)
        return bool(doubtful.any())

    def _advance(self, gram: WorkingGram, awake: NDArray, violation: float, goal: float) -> float:
        """One round of steps. Returns how far the objective fell."""
        ledger, rows = self.ledger, self.ledger.programme.rows
        variables = ledger.select(awake)
        if self._shrinking and (idle := selection.idle(variables, violation)) is not None:
            ledger.sleep(awake[idle])
            awake = awake[~idle]
            variables = ledger.select(awake)
        members, cost = awake, 0.0
        if not gram.holds(rows[awake]):
            chosen = selection.working_set(variables, gram.capacity, self._crowded)
            if chosen is not None:
                members, goal = awake[chosen], max(goal, LOOSELY * violation)
                variables = ledger.select(members)
            cost = ledger.matrix.product_cost(len(members), len(members) // 2)
        self._step(*gram.hold(rows[members]), variables, goal)
        moved = int(np.count_nonzero(variables.beta != ledger.all.beta[members]))
        cost += ledger.matrix.product_cost(moved, len(awake) - len(members))
        self._since_waking += KERNEL_DISCOUNT * cost
        return ledger.record(members, variables)

    def _step(self, gram: NDArray, slots: NDArray, variables: Variables, goal: float) -> None:
        until_newton = NEWTON_PATIENCE * newton.cost(variables) - self._since_newton
        allowance = float(np.clip(until_newton, 1e6, 2 * LONGEST_TASK))
        steps, cost, self._burst = smo.minimise(
            gram, slots, variables, goal, self._max_steps - self.steps, allowance, self._burst
        )
        self.steps += steps
        self._since_waking += cost
        crawling = cost >= allowance and self.steps < self._max_steps
        self._since_newton = self._since_newton + cost if crawling else 0
        if self._since_newton >= NEWTON_PATIENCE * newton.cost(variables):
            newton.polish(gram, slots, variables, self.ledger.crew)
            self._since_newton = 0
