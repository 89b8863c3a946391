"""The thread pool of one fit or prediction."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

from threadpoolctl import ThreadpoolController

from svmlab.svm.runtime.costs import LONGEST_TASK, WORTH_SHARING


class ThreadPool:
    """Runs tasks on `size` threads, and stops them all when one fails or on Ctrl-C."""

    def __init__(
        self,
        size: int = 1,
        helpers: tuple[ThreadPoolExecutor, threading.Semaphore] | None = None,
        stopped: threading.Event | None = None,
    ) -> None:
        self.size = size
        self._helpers = helpers  # With the count of threads that no pool is using.
        self._stopped = stopped or threading.Event()

    def serial(self) -> ThreadPool:
        """The pool for work inside one of this pool's tasks."""
        return ThreadPool(stopped=self._stopped)

    def check(self) -> None:
        if self._stopped.is_set():
            raise CancelledError

    def map[Item, Outcome](
        self, task: Callable[[Item], Outcome], items: Sequence[Item]
    ) -> list[Outcome]:
        """The caller's thread works too, so short tasks never wait for another to wake."""
        if len(items) == 1:
            self.check()
            return [task(items[0])]
        waiting, outcomes, helpers = deque(enumerate(items)), {}, []

        def work() -> None:
            try:
                while job := _next(waiting):
                    self.check()
                    outcomes[job[0]] = task(job[1])
            finally:
                waiting.clear()  # After a failure, the others start nothing more.

        def help_if(spare: threading.Semaphore) -> None:
            if spare.acquire(blocking=False):
                try:
                    work()
                finally:
                    spare.release()

        if self._helpers:
            executor, spare = self._helpers
            with suppress(RuntimeError):  # Once the main thread has ended, no other may start.
                for _ in range(min(self.size, len(items)) - 1):
                    helpers.append(executor.submit(help_if, spare))
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [outcomes[place] for place in range(len(items))]

    def split(self, length: int, cost: float, longest: int | None = None) -> list[slice]:
        """Cut `length` rows, which cost `cost` in all, into even tasks of whole panels."""
        tasks = max(cost / LONGEST_TASK, length / (longest or length or 1), 1)
        if cost > WORTH_SHARING:
            tasks = -(-tasks // self.size) * self.size
        step = 64 * max(1, int(-(-length // (64 * tasks))))
        return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def _next[Item](waiting: deque[tuple[int, Item]]) -> tuple[int, Item] | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def spans(length: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, length, step)]


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _blas() -> ThreadpoolController:
    return _libraries().select(user_api="blas")


def _blas_threads() -> int:
    return min((library.num_threads for library in _blas().lib_controllers), default=0)


def _size_without_blas() -> int:
    """threadpoolctl cannot see Apple's Accelerate. It and joblib still limit OpenMP."""
    from joblib import cpu_count

    limits = [pool.num_threads for pool in _libraries().select(user_api="openmp").lib_controllers]
    if (asked := os.environ.get("VECLIB_MAXIMUM_THREADS", "")).isdecimal():
        limits.append(int(asked))
    return max(1, min([cpu_count(), *limits]))


class _Allowance:
    """BLAS's thread allowance, which is what threadpoolctl and joblib limit.

    All the pools that are open share it, and BLAS runs on one thread until the last has closed.
    So threads never multiply, and a pool's size does not depend on what else is running.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._held = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> tuple[int, threading.Semaphore]:
        with self._lock:
            if not self._users:
                self._size = _blas_threads() or _size_without_blas()
                self._spare = threading.Semaphore(self._size - 1)
                if self._size > 1:
                    with suppress(RuntimeError):
                        self._hold_blas()
            self._users += 1
            return self._size, self._spare

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._held.close()

    def _hold_blas(self) -> None:
        """Only the thread that set a limit can lift it, so one is kept for that."""
        is_set, is_over = threading.Event(), threading.Event()

        def keep() -> None:
            with _blas().limit(limits=1):
                is_set.set()
                is_over.wait()

        keeper = threading.Thread(target=keep, daemon=True)
        keeper.start()
        self._held.callback(keeper.join)
        self._held.callback(is_over.set)
        is_set.wait()


_allowance = _Allowance()


@contextmanager
def thread_pool(cost: float = math.inf) -> Iterator[ThreadPool]:
    """Work whose `cost` is not worth sharing gets a pool of one, and leaves BLAS alone."""
    if cost <= WORTH_SHARING:
        yield ThreadPool()
        return
    with ExitStack() as stack:
        size, spare = stack.enter_context(_allowance)
        if _blas_threads() > 1:  # Some libraries, such as MKL, have a limit for each thread.
            stack.enter_context(_blas().limit(limits=1))
        executor, stopped = (
            stack.enter_context(ThreadPoolExecutor(max(1, size - 1))),
            threading.Event(),
        )
        stack.callback(stopped.set)
        yield ThreadPool(size, (executor, spare), stopped)
