"""One fit, from checked arrays to an expansion. Nothing here or below imports scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm import pairs, quick
from svmlab.svm.crew import Crew, hire
from svmlab.svm.expansion import Expansion
from svmlab.svm.features import Features
from svmlab.svm.kernels import Kernel
from svmlab.svm.matrix import ComputedMatrix, Matrices, Matrix, StoredMatrix, lay_out
from svmlab.svm.programme import (
    CERTIFICATE,
    CONVERGED,
    PENDING,
    STATUSES,
    Programme,
    Solution,
    Status,
    Support,
    intercepts,
)
from svmlab.svm.progress import Announcer
from svmlab.svm.settings import Settings
from svmlab.svm.solver import finish, solve
from svmlab.svm.tasks import BATCH_ROWS, Tasks

Solved = tuple[NDArray, Support]  # Some machines, and their support vectors.

PROBES = 3
THREADED_ROWS = 200  # Smaller machines spend their time in Python, where threads only queue.
MOST_SHARED_ROWS = 12_000  # Past this, machines skip so many entries that sharing does not pay.


class Fit(NamedTuple):
    expansion: Expansion
    certificates: NDArray

    @property
    def status(self) -> Status:
        """That of the first machine which did not converge."""
        statuses = self.certificates["status"]
        return STATUSES[statuses[np.argmax(statuses != CONVERGED)]]


def train(
    settings: Settings,
    X: Features,
    tasks: Tasks,
    previous: Expansion | None = None,
    announce: Announcer | None = None,
) -> Fit:
    """All machines get a quick attempt, in batches. Those left pending are then solved singly."""
    kernel = settings.kernel_for(X)
    certificates = np.zeros(len(tasks), CERTIFICATE)
    certificates["status"][tasks.contested] = PENDING
    training = _Training(settings, tasks, certificates, previous, announce)
    exact = _exact_matrix(X, kernel)
    rows = X.shape[0]
    is_tiny = rows <= quick.SMALL and tasks.sizes.sum() <= 4 * rows
    with hire(exact.product_cost(rows, rows) if is_tiny else np.inf) as crew:
        solved = training.attempt_all(exact, crew)
        solved += training.finish_pending(exact, crew)
    expansion = _assemble(solved, intercepts(certificates) + tasks.walkovers, tasks, kernel, X)
    if not (np.isfinite(expansion.coefficients).all() and np.isfinite(expansion.intercepts).all()):
        raise ValueError(f"The solution is too large for float64. {settings.advice}")
    return Fit(expansion, certificates)


@dataclass(frozen=True)
class _Training:
    settings: Settings
    tasks: Tasks
    certificates: NDArray
    previous: Expansion | None
    announce: Announcer | None

    def attempt_all(self, exact: Matrix, crew: Crew) -> list[Solved]:
        machines, solved = self.tasks.contested, []
        limits = self.settings.limits(crew.size)
        work = partial(self._work, method=partial(quick.attempt, matrix=exact, limits=limits))
        terms = exact.basis.terms if isinstance(exact, ComputedMatrix) else 0
        divide = partial(
            self.tasks.batches, threads=crew.size, rows=int(BATCH_ROWS / (1 + terms / 100)) + 1
        )
        if len(machines) > 3 * PROBES and self.tasks.sizes.mean() > quick.SMALL:
            # A few go first. If none of them is easy, the rest are spared the attempt.
            places = (2 * np.arange(PROBES) + 1) * len(machines) // (2 * PROBES)
            solved = crew.map(work, divide(machines[places]))
            if (self.certificates["status"][machines[places]] == PENDING).all():
                return solved
            machines = np.delete(machines, places)
        return solved + crew.map(work, divide(machines))

    def finish_pending(self, exact: Matrix, crew: Crew) -> list[Solved]:
        pending = np.flatnonzero(self.certificates["status"] == PENDING)
        if not len(pending):
            return []
        sizes = self.tasks.sizes[pending]
        matrices = Matrices(exact, self._rough_matrix(exact, sizes, crew))
        # Many machines take a thread each; a few large ones share the threads in turn.
        apart = len(pending) >= 2 * crew.size and sizes.mean() > THREADED_ROWS
        outer, inner = (crew, crew.alone()) if apart else (crew.alone(), crew)
        method = partial(
            finish, matrices=matrices, limits=self.settings.limits(outer.size), crew=inner
        )

        def singly(machine: int) -> Solved:
            report = self.announce and partial(self.announce, machine, len(self.tasks))
            return self._work(np.array([machine]), partial(method, report=report))

        return outer.map(singly, pending.tolist())

    def _rough_matrix(self, exact: Matrix, sizes: NDArray, crew: Crew) -> Matrix | None:
        """Where pairs would each compute most of their own matrix, one matrix serves them all."""
        count, large = len(self.tasks.targets), sizes[sizes > quick.SMALL].astype(float)
        rough = exact.in_single() if len(large) and isinstance(exact, ComputedMatrix) else None
        fits = count <= MOST_SHARED_ROWS and 4 * count**2 <= self.settings.memory
        if rough and fits and len(large) > 3 and large @ large > 0.8 * count**2:
            return rough.stored(np.argsort(self.tasks.targets, kind="stable"), crew)
        return rough

    def _work(self, machines: NDArray, method: Callable[[Solution], None]) -> Solved:
        programme = self.settings.pose(self.tasks.take(machines))
        solution = solve(
            programme, method, float(self.settings.tol), self._start(programme, machines)
        )
        self.certificates[machines] = solution.certificates
        if self.announce:
            for machine in machines[~solution.pending].tolist():
                figures = self.certificates[machine][["steps", "objective", "violation"]]
                self.announce(machine, len(self.tasks), *figures.item())
        return machines, solution.support()

    def _start(self, programme: Programme, machines: NDArray) -> NDArray | None:
        if not self.previous:
            return None
        starts = []
        for place, machine in enumerate(machines):
            own = programme.one(place)
            by_row = np.bincount(*self.previous.coefficients_of(machine), len(self.tasks.targets))
            starts.append(own.feasible_near(by_row[own.rows]))
        return np.concatenate(starts)


def _exact_matrix(X: Features, kernel: Kernel | None) -> Matrix:
    if kernel is None:
        values = np.require(X, requirements=["C", "W"])
        return StoredMatrix(values, np.arange(len(X)), np.zeros(len(X)))
    rows = lay_out(X, kernel)
    return ComputedMatrix(kernel, rows, rows)


def _assemble(
    solved: list[Solved],
    intercepts: NDArray,
    tasks: Tasks,
    kernel: Kernel | None,
    X: Features,
) -> Expansion:
    """Gather the machines' support vectors into LIBSVM's layout."""
    classes = tasks.classes
    labels = tasks.targets if classes > 1 else np.zeros(X.shape[0], np.intp)
    used = np.zeros(len(labels), bool)
    for _, support in solved:
        used[support.rows] = True
    rows = np.flatnonzero(used)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    column_of = np.empty(len(labels), np.intp)
    column_of[rows] = np.arange(len(rows))

    coefficients = np.zeros((max(1, classes - 1), len(rows)), order="F")  # Read a class at a time.
    for machines, (own, values, ends) in solved:
        opponent: NDArray | int = 0
        if classes > 2:
            first, second = (side[machines].repeat(np.diff(ends)) for side in pairs.pairs(classes))
            opponent = np.where(labels[own] == first, second - 1, first)
        coefficients[opponent, column_of[own]] = values
    vectors = np.empty((0, 0)) if kernel is None else X[rows].astype(np.float64, copy=False)
    counts = np.bincount(labels[rows], minlength=classes).astype(np.int32)
    return Expansion(kernel, rows.astype(np.int32), vectors, counts, coefficients, intercepts)
