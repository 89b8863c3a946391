"""Solving all the machines of one fit."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.crew import Crew
from svmlab.svm.descent import Limits
from svmlab.svm.expansion import Expansion
from svmlab.svm.matrix import Matrices
from svmlab.svm.programme import Programme, Solution, Status
from svmlab.svm.progress import Announcer
from svmlab.svm.small import attempt_together
from svmlab.svm.solver import solve

if TYPE_CHECKING:
    from svmlab.svm.base import KernelMachine

Solve = Callable[[Limits, NDArray | None], Solution]

THREADED_ROWS = 200  # Smaller machines spend their time in Python, where threads only queue.


class Machine(NamedTuple):
    """One solved programme, reduced to its support vectors."""

    rows: NDArray
    coefficients: NDArray
    intercept: float
    objective: float
    gap: float
    violation: float
    steps: int
    status: Status

    @classmethod
    def of(cls, programme: Programme, solution: Solution) -> "Machine":
        rows, beta = programme.rows, solution.beta
        if programme.paired:
            rows, beta = rows[::2], beta[::2] + beta[1::2]
        support = beta.nonzero()
        return cls(rows[support], beta[support], solution.intercept, *solution[2:-1])


class Task(NamedTuple):
    """Rows with positive weight, for one machine."""

    rows: NDArray
    targets: NDArray
    weights: NDArray


def train(
    model: "KernelMachine",
    tasks: list[Callable[[], Task]],
    batches: list[NDArray],
    matrices: Matrices,
    previous: Expansion | None,
    crew: Crew,
) -> list[Machine]:
    announce = Announcer(model.callback, model.verbose) if model.callback or model.verbose else None
    # Many machines take a thread each; a few large ones share the threads in turn.
    rows_each = matrices.count / np.sqrt(len(tasks) / 2)
    apart = len(tasks) >= 2 * crew.size and rows_each > THREADED_ROWS
    outer, inner = (crew, crew.alone()) if apart else (crew.alone(), crew)
    limits = model._limits(outer.size)

    def complete(index: int, programme: Programme, solution: Solution | None = None) -> Machine:
        workers = crew.alone() if solution else inner  # A batch is already on a thread.
        report = partial(announce, index, len(tasks)) if announce else None
        run, guess = partial(solve, programme, matrices, workers, report), None
        if previous:
            by_row = np.bincount(*previous.coefficients_of(index), matrices.count)
            guess = model._start(programme, by_row[programme.rows])
        return Machine.of(programme, model._finish(solution or run(limits, guess), run, limits))

    def one(index: int) -> Machine:
        task = tasks[index]()
        return model._unopposed(task) or complete(index, model._programme(task))

    def together(batch: NDArray) -> dict[int, Machine]:
        made = ((index, tasks[index]()) for index in batch.tolist())
        programmes = {i: model._programme(task) for i, task in made if not model._unopposed(task)}
        if not programmes:
            return {}
        solutions = attempt_together(
            [*programmes.values()], matrices.exact, limits.tol, crew.alone()
        )
        return {
            index: complete(index, programme, solution)
            for (index, programme), solution in zip(programmes.items(), solutions, strict=True)
            if solution
        }

    machines: dict[int, Machine] = {}
    if not (announce or previous or limits.max_steps >= 0):
        for settled in crew.map(together, batches):
            machines |= settled
    left = [index for index in range(len(tasks)) if index not in machines]
    machines.update(zip(left, outer.map(one, left), strict=True))
    return [machines[index] for index in range(len(tasks))]
