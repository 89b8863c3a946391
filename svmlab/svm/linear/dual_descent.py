"""Dual coordinate descent with shrinking (Hsieh, Chang, Lin, Keerthi and Sundararajan, 2008).

Each step maximises the dual in one β, and keeps w = Σβx. A few dozen passes suffice where rows
are nearly orthogonal, as in text.

What all rows have in common (the constant feature, frequent words, an offset) would shorten every
step. So each row is split into x⊥ + c·(μ, bias), where μ is the mean row, and steps are taken as if
the rows were x⊥. The score B of the mean row follows the method of multipliers: within a pass it
moves by only ρcΔβ, for a small ρ, and after the pass it takes a proximal step towards qΣβc, where
q = ‖μ‖² + bias². A free intercept is the limit of an infinite bias, in which c = 1 and Σβ = 0.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.linear.problem import Problem, Solution, Stopping, best_beta, certify, slopes
from svmlab.svm.linear.rows import AHEAD, Rows, add, dot, prefetch, prefetch_row
from svmlab.svm.runtime.costs import LONGEST_TASK
from svmlab.svm.runtime.jit import jit_inline, jit_lean
from svmlab.svm.runtime.threads import ThreadPool

SEED = 0x2545F4914F6CDD1D
MEAN_ROWS = 2000


class Geometry(NamedTuple):
    """Of every row of X, without its constant."""

    norms: NDArray  # ‖x‖²
    mean: NDArray  # μ
    products: NDArray  # x·μ

    @classmethod
    def of(cls, rows: Rows, pool: ThreadPool) -> Geometry:
        every, bare = np.arange(len(rows.starts) - 1), rows._replace(bias=0.0)
        sample = every[:: len(every) // MEAN_ROWS + 1].copy()
        mean = bare.combine(sample, np.full(len(sample), 1 / len(sample)), pool)
        return cls(rows.squared_norms(every, pool), mean, bare.times(every, mean, pool))


class _Split(NamedTuple):
    """c = share + inverse · x·μ, and the constant feature of x⊥ scores share · (‖μ‖² − x·μ)."""

    share: float  # bias² / q
    inverse: float  # 1 / q
    mean_norm: float
    rho: float


class DualDescent:
    """Improves `solution` in place, from its β and its score of the mean row."""

    def __init__(
        self, rows: Rows, geometry: Geometry, problem: Problem, solution: Solution, total: NDArray
    ) -> None:
        """`total` is Σβx, and changes in place."""
        self._rows, self._problem, self._solution, self._total = rows, problem, solution, total
        self._mean, self._products = geometry.mean, geometry.products[problem.rows]
        count, mean_norm = len(problem.rows), float(self._mean @ self._mean)
        self._order, self._random = np.arange(count), np.array([SEED], np.uint64)
        self._active, self._threshold, self._visits = count, np.inf, 0
        self._goal, self._checked = np.inf, np.inf
        self._mean_score = float(self._mean @ solution.w + rows.bias * solution.w[-1])

        q = mean_norm + rows.bias**2
        inverse = 0.0 if problem.free_intercept or q < 1e-100 else 1 / q
        share = 1.0 if problem.free_intercept else rows.bias**2 * inverse
        c, norms = share + inverse * self._products, geometry.norms[problem.rows]
        apart = norms - c * self._products + share * (mean_norm - self._products)  # ‖x⊥‖²
        apart = np.maximum(apart, 1e-14 * norms)
        rho = (apart.mean() + problem.ridge.mean()) * min(1, 4 / count**0.5)
        rho += problem.unit / problem.C.sum()
        self._split = _Split(
            share, inverse, mean_norm, float(min(rho, 1 / inverse) if inverse else rho)
        )
        self._norms = apart + self._split.rho * c**2

    def run(self, passes: int, stopping: Stopping, pool: ThreadPool) -> bool:
        """Visit as many rows as `passes` whole passes would. Says whether the fit is over."""
        problem, solution, count = self._problem, self._solution, len(self._norms)
        budget = min(self._visits + passes * count, stopping.max_iter * count)
        self._goal = min(self._goal, stopping.tol * problem.unit)
        while True:
            pool.check()
            # Rows that were shrunk by mistake are found before the others are solved finely.
            aim = max(self._goal, min(self._checked / 100, problem.unit / 30))
            violation = self.descend(
                aim, min(budget - self._visits, LONGEST_TASK / self._rows.cost)
            )
            solution.iterations = min(math.ceil(self._visits / count), stopping.max_iter)
            spent = self._visits >= budget
            if violation > aim and not spent:
                continue
            if violation > self._goal and self._active > 0.7 * count and not spent:
                self._active, self._checked = count, violation  # A pass costs little more.
                continue
            scores = self._rows.times(problem.rows, solution.w, pool)
            mismatch = problem.penalised(solution.w) - self._total
            mismatch[-1] -= self._rows.bias * solution.beta.sum()
            certificate = certify(problem, solution.w, solution.beta, scores, mismatch @ mismatch)
            is_over = stopping.record(solution, certificate)
            if certificate.meets(stopping.tol):
                return True
            self._checked = self._threshold = certificate.violation * problem.unit
            if self._checked <= 2 * self._goal:
                self._goal = min(self._goal, self._checked) / 2
            self._active = _unshrink(problem, solution.beta, scores, self._threshold, self._order)
            if spent:
                return is_over

    def descend(self, aim: float, visits: float) -> float:
        """Pass over the active rows until their violation, which is returned, is within `aim`."""
        rows, beta, (share, inverse, mean_norm, _) = self._rows, self._solution.beta, self._split
        done, self._active, self._threshold, violation, self._mean_score = _passes(
            rows._replace(bias=0.0), self._norms, self._products, self._problem, self._split,
            self._total, beta, self._order, self._random,
            self._active, self._threshold, aim, math.ceil(visits), self._mean_score,
        )  # fmt: skip
        total, along = beta.sum(), beta @ self._products
        w = self._total + (inverse * (self._mean_score - along) - share * total) * self._mean
        w[-1] = share * (mean_norm * total - along + self._mean_score) / (rows.bias or 1)
        self._solution.w = w
        self._visits += done
        return violation


@jit_inline
def shuffle(order: NDArray, count: int, random: NDArray) -> None:
    """Fisher-Yates on the first `count`, with a 64-bit linear congruential generator."""
    state = random[0]
    for place in range(count - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = ((state >> np.uint64(32)) * np.uint64(place + 1)) >> np.uint64(32)
        order[place], order[other] = order[other], order[place]
    random[0] = state


@jit_lean
def _unshrink(
    problem: Problem, beta: NDArray, scores: NDArray, threshold: float, order: NDArray
) -> int:
    """Put first in `order` the variables that may yet move, and count them."""
    front, back = 0, len(beta) - 1
    for k, own in enumerate(beta):
        rise, fall = slopes(problem, k, own, scores[k])
        if max(rise, fall) >= -threshold:
            order[front], front = k, front + 1
        else:
            order[back], back = k, back - 1
    return front


@jit_lean
def _passes(
    rows: Rows,
    norms: NDArray,
    products: NDArray,
    problem: Problem,
    split: _Split,
    w: NDArray,
    beta: NDArray,
    order: NDArray,
    random: NDArray,
    active: int,
    threshold: float,
    aim: float,
    allowed: int,
    mean_score: float,
) -> tuple[int, int, float, float, float]:
    share, inverse, mean_norm, rho = split
    visits, violation, shift, total, along = 0, np.inf, 0.0, 0.0, 0.0
    for k, own in enumerate(beta):
        total, along = total + own, along + own * products[k]
    while visits < allowed and violation > aim:
        shuffle(order, active, random)
        visits += max(active, 1)
        kept, most_rise, most_fall = 0, 0.0, 0.0
        for place in range(active):
            later = order[min(place + 4 * AHEAD, active - 1)]
            for array in (
                beta,
                norms,
                products,
                problem.targets,
                problem.lower,
                problem.upper,
                problem.ridge,
            ):
                prefetch(array, later)
            prefetch(problem.rows, order[min(place + 8 * AHEAD, active - 1)])
            prefetch(rows.starts, problem.rows[later])
            prefetch_row(rows, problem.rows[order[min(place + AHEAD, active - 1)]])

            k = order[place]
            i, old = problem.rows[k], beta[k]
            c = share + inverse * products[k]
            score = dot(rows, i, w) + c * (mean_score - along)
            score += share * total * (mean_norm - products[k])
            rise, fall = slopes(problem, k, old, score)
            if max(rise, fall) < -threshold:
                continue
            order[place], order[kept], kept = order[kept], k, kept + 1
            most_rise, most_fall = max(most_rise, rise), max(most_fall, fall)
            if max(rise, fall) > 0:
                residual = problem.targets[k] - score + norms[k] * old  # Without its own part.
                beta[k] = best_beta(problem, k, residual, norms[k] + problem.ridge[k])
                step = beta[k] - old
                add(rows, i, step, w)
                mean_score += rho * c * step
                total, along = total + step, along + step * products[k]
        last, shift = shift, rho * (share * total + inverse * (along - mean_score))
        mean_score += shift
        active, violation = kept, max(most_rise + most_fall, abs(shift))
        threshold = max(most_rise, most_fall, abs(shift))
        if shift * last > 0.9 * last**2 and abs(shift) > most_rise + most_fall:
            active = len(order)  # B is drifting, and only shrunk rows can stop it.
    return visits, active, threshold, violation, mean_score
