"""The threads of one fit or prediction."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Costs throughout the solver are rough nanoseconds of one core. They are counted, never timed,
# so that the same input always takes the same path.
WORTH_SHARING = 1e6
LONGEST_TASK = 5e7  # Ctrl-C waits for the tasks in hand.

_claim = threading.Lock()


class Crew:
    """Runs tasks on `size` threads, and stops them all when one fails or on Ctrl-C."""

    def __init__(
        self,
        size: int = 1,
        pool: ThreadPoolExecutor | None = None,
        stopped: threading.Event | None = None,
    ) -> None:
        self.size = size
        self._pool = pool
        self._stopped = stopped or threading.Event()

    def alone(self) -> "Crew":
        """The crew for work inside one of this crew's tasks."""
        return Crew(stopped=self._stopped)

    def check(self) -> None:
        if self._stopped.is_set():
            raise CancelledError

    def map(self, task: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        def checked(item: Item) -> Outcome:
            self.check()
            return task(item)

        shared = self._pool is not None and len(items) > 1
        return list((self._pool.map if self._pool and shared else map)(checked, items))

    def split(self, length: int, cost: float, longest: int | None = None) -> list[slice]:
        """Cut `length` rows, which cost `cost` in all, into even tasks of whole panels."""
        tasks = max(cost / LONGEST_TASK, length / (longest or length or 1), 1)
        if cost > WORTH_SHARING:
            tasks = -(-tasks // self.size) * self.size
        step = 64 * max(1, int(-(-length // (64 * tasks))))
        return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def spans(length: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, length, step)]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def hire() -> Iterator[Crew]:
    """Take over BLAS's thread allowance, which is what threadpoolctl and joblib limit.

    BLAS runs on one thread meanwhile, so a second fit in this process gets a crew of one.
    """
    with ExitStack() as stack:
        with _claim:
            size = min((pool.num_threads for pool in _blas().lib_controllers), default=0)
            if size > 1:
                stack.enter_context(_blas().limit(limits=1))
        size = size or cpu_count()  # Apple's Accelerate does not tell.
        stopped = threading.Event()
        pool = stack.enter_context(ThreadPoolExecutor(size)) if size > 1 else None
        stack.callback(stopped.set)
        yield Crew(size, pool, stopped)
