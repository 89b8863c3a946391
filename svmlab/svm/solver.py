"""Solve the programme: choose working sets, run SMO on them, and verify the rest."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmlab.svm import newton, smo
from svmlab.svm.crew import LONGEST_TASK, Crew
from svmlab.svm.gram import WorkingGram
from svmlab.svm.ledger import Ledger
from svmlab.svm.matrix import ComputedMatrix, Matrices, StoredMatrix
from svmlab.svm.programme import Programme, Solution, Status
from svmlab.svm.smo import Variables


class T:
    small = 400
    first = 800
    growth = 4
    loose = 0.1
    keep = 0.1
    ws = 2048
    red = 0.1
    burst = 512
    bred = 0.1
    per = 2.0
    patience = 3
    newton = 3
    debug = 0
    droppable = 0.2
    wsmul = 1.5


for kv in os.environ.get("T", "").split():
    k, v = kv.split("=")
    setattr(T, k, type(getattr(T, k))(v))

AIM = 0.9  # Of tol, so that the last digits of a recomputation cannot cross it.
STALL_ROUNDS = 30


@dataclass(frozen=True)
class Limits:
    tol: float = 1e-3
    max_steps: int = -1
    memory: float = 200 * 2**20
    shrinking: bool = True


Reporter = Callable[[int, float, float], None]


def solve(
    programme: Programme,
    matrices: Matrices,
    crew: Crew,
    report: Reporter | None,
    limits: Limits,
    guess: NDArray | None,
) -> Solution:
    """Solve to `limits.tol` on the exact matrix, doing as much as possible on the rough one."""
    beta = programme.start.copy() if guess is None else programme.feasible_near(guess)
    matrix, rough = matrices.exact, matrices.rough
    if len(beta) <= T.small and not isinstance(rough, StoredMatrix):
        rough = None
    descent = _Descent(Ledger(programme, beta, rough or matrix, crew), limits, report)
    descent.begin()
    status = descent.run(final=rough is None)
    if rough is not None:
        assert isinstance(matrix, ComputedMatrix)
        if not matrices.trust_rough or status != "converged" or descent.noise() > limits.tol:
            descent.sharpen(matrix)
            status = descent.run(final=True)
    return Solution(
        beta,
        *smo.certificate(descent.ledger.all, programme.linear),
        descent.steps,
        status,
        descent.ledger.matrix is not matrix,
    )


class _Descent:
    def __init__(self, ledger: Ledger, limits: Limits, report: Reporter | None) -> None:
        self.ledger, self.limits, self.report = ledger, limits, report
        count = len(ledger.all.beta)
        self.max_steps = limits.max_steps if limits.max_steps >= 0 else 10**7 + 500 * count
        self.steps = 0
        self.objective = 0.0
        self.arrivals: list[NDArray] = []
        self.gram = WorkingGram(ledger.matrix, limits.memory, ledger.crew)
        self.since_newton = self.since_waking = 0.0
        self.scales = ledger.matrix.scales[ledger.programme.rows]

    @property
    def shrinking(self) -> bool:
        return (
            self.limits.shrinking
            and isinstance(self.ledger.matrix, ComputedMatrix)
            and len(self.scales) > T.small
        )

    def begin(self) -> None:
        ledger = self.ledger
        beta, count = ledger.all.beta, len(ledger.all.beta)
        self.arrivals = [np.ones(count, bool)]
        if self.shrinking and not beta.any() and count > 2 * T.first:
            turn = np.random.default_rng(0).random(count)
            share = 1 / T.growth
            while share * count > T.first / 2:
                self.arrivals.append(turn < share)
                share /= T.growth
        ledger.wake(self.arrivals.pop())
        self.objective = -beta @ (ledger.all.gradient + ledger.programme.linear) / 2
        top, bottom = smo.extremes(ledger.all)
        self.first_violation = max(top - bottom)

    def noise(self) -> float:
        """The typical error in a gradient, from the rounding of the kernel's entries."""
        beta = self.ledger.all.beta
        weighted, total = np.linalg.norm(beta * self.scales), np.abs(beta).sum()
        typical = np.abs(beta) @ self.scales / total if total else 0.0
        return float(np.finfo(self.ledger.matrix.dtype).eps / 2 * weighted * typical)

    def sharpen(self, matrix: ComputedMatrix) -> None:
        ledger = self.ledger
        worst = np.finfo(np.float32).eps * (1 + np.sqrt(matrix.basis.terms) / 4)
        ledger.sharpen(matrix, worst * self.scales * (np.abs(ledger.all.beta) @ self.scales))
        self.gram = WorkingGram(matrix, self.limits.memory, ledger.crew)
        ledger.wake(ledger.doubtful() | (ledger.all.beta != 0))

    def run(self, final: bool) -> Status:
        ledger, tol = self.ledger, self.limits.tol
        lowest, stale_rounds = np.inf, 0
        while True:
            ledger.crew.check()
            members = ledger.awake
            awake = ledger.select(members)
            top, bottom = smo.extremes(awake)
            violation = max(top - bottom)
            goal = max(AIM * tol, self.noise())
            if self.arrivals:
                goal = max(goal, T.loose * self.first_violation)
            if self.report:
                self.report(self.steps, self.objective, max(violation, 0))
            if T.debug:
                import time

                print(
                    f"{time.perf_counter() % 100:.3f} {ledger.matrix.dtype} steps {self.steps} awake {len(members)} sv {np.count_nonzero(ledger.all.beta)} free {len(newton.free_variables(awake))} viol {violation:.2g} goal {goal:.2g} gram {len(self.gram._rows)} obj {self.objective:.8g}"
                )
            exhausted = self.steps >= self.max_steps or stale_rounds > STALL_ROUNDS
            finished = violation <= goal or exhausted
            if finished and self.arrivals:
                ledger.wake(self.arrivals.pop())
                self.since_waking = 0
                continue
            if ledger.cohorts and not self.arrivals and (finished or self._overdue(len(members))):
                wanted = ledger.doubtful()
                if final and finished:
                    wanted |= (ledger.all.beta != 0) & ~ledger.is_awake
                self.since_waking = 0
                if wanted.any():
                    ledger.wake(wanted)
                    lowest = np.inf
                    continue
            if finished:
                if violation <= (tol if final else goal):
                    return "converged"
                return "max_iter" if self.steps >= self.max_steps else "stalled"
            if self.shrinking:
                members, awake = self._shrink(members, awake, top, bottom)
            gain = self._advance(members, awake, top, bottom, goal)
            self.objective += gain
            progress = violation < 0.99 * lowest or gain > 1e-11 * abs(self.objective)
            lowest, stale_rounds = min(lowest, violation), 0 if progress else stale_rounds + 1

    def _overdue(self, awake: int) -> bool:
        beta = self.ledger.all.beta
        cost = self.ledger.matrix.product_cost(np.count_nonzero(beta), len(beta) - awake)
        return self.since_waking > T.patience * (cost + 1e6)

    def _shrink(self, members, awake, top, bottom):
        beta, gradient, lower, upper, group = awake
        free = (beta > lower) & (beta < upper)
        violation = max(top - bottom)
        level = np.zeros(2)
        for side in range(2):
            known = gradient[free & (group == side)]
            if len(known) < 2 and np.any(group == side):
                return members, awake
            level[side] = np.median(known) if len(known) else 0
        slope = gradient - level[group]
        slack = np.where(beta > lower, -slope, slope)
        idle = ~free & (slack > T.keep * violation)
        if np.count_nonzero(idle) < T.droppable * len(members) + 32:
            return members, awake
        self.ledger.sleep(members[idle])
        members = members[~idle]
        return members, self.ledger.select(members)

    def _advance(self, members, awake, top, bottom, goal) -> float:
        ledger, matrix = self.ledger, self.ledger.matrix
        rows, working, total = ledger.programme.rows, awake, len(members)
        held = self.gram.holds(rows[members])
        if not held:
            free = newton.free_variables(awake)
            size = min(self.gram.capacity, max(T.ws, int(T.wsmul * len(free))))
            if len(members) > min(self.gram.capacity, 1.5 * size):
                kept = free if len(free) < 0.8 * size else free[:0]
                if len(kept):
                    masked = awake.gradient.copy()
                chosen = np.union1d(kept, smo.choose(awake, top, bottom, size - len(kept)))
                members = members[chosen]
                working = ledger.select(members)
                goal = max(goal, T.red * max(top - bottom))
        gram, slots = self.gram.hold(rows[members])
        newton_cost = T.newton * newton.cost(working)
        allowance = min(2 * LONGEST_TASK, max(newton_cost - self.since_newton, 1e6))
        steps, cost = smo.minimise(
            gram,
            slots,
            working,
            goal,
            self.max_steps - self.steps,
            allowance,
            T.burst,
            T.bred,
            T.per,
        )
        self.steps += steps
        self.since_newton += cost
        self.since_waking += cost
        if (
            cost >= allowance
            and self.since_newton >= T.newton * newton.cost(working)
            and self.steps < self.max_steps
        ):
            newton.polish(gram, slots, working)
            self.since_newton = 0
            if T.debug:
                print("newton")
        if isinstance(matrix, ComputedMatrix):
            moved = np.count_nonzero(working.beta != ledger.all.beta[members])
            self.since_waking += matrix.product_cost(moved, total - len(members)) + (
                0 if held else matrix.entry_cost * gram.size
            )
        return ledger.record(members, working)
