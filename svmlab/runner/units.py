"""Units of work: the points of a sweep, the parts of a grid, or whole experiments.

All take one path. A unit is looked up in the store, or else computed here, in worker processes
or on a cluster, and stored as soon as it is finished.
"""

import json
import os
import signal
import threading
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from svmlab.errors import DataUnavailableError, InputError, RunError
from svmlab.runner import study_modules
from svmlab.runner.unit_store import Store


@dataclass(frozen=True)
class Unit:
    """The work `work(prepare(), argument)`.

    `prepare` runs in this process, once for all the units that share it. A unit with a `key`
    returns a JSON object, which may be stored.
    """

    label: str
    work: Callable[[Any, Any], Any]
    prepare: Callable[[], Any]
    argument: Any
    key: str | None = None


@dataclass(frozen=True)
class Failure:
    message: str
    bad_input: bool = False

    @classmethod
    def of(cls, error: BaseException) -> Failure:
        explained = isinstance(error, InputError | DataUnavailableError | RunError)
        message = str(error) if explained else f"{type(error).__name__}: {error}"
        if os.environ.get("SVMLAB_TRACEBACK"):
            message = "".join(traceback.format_exception(error))
        return cls(message, bad_input=isinstance(error, InputError))


@dataclass(frozen=True)
class Outcome:
    """What became of the unit at position `index`."""

    index: int
    result: Any = None
    failure: Failure | None = None
    reused: bool = False


@dataclass(frozen=True)
class Task:
    """A unit without its data, in a form that can be sent to another process."""

    study_files: tuple[study_modules.StudyFile, ...]  # first, since unpickling the rest needs them
    index: int
    work: Callable[[Any, Any], Any]
    argument: Any
    as_json: bool

    def __call__(self, data: Any) -> Outcome:
        if isinstance(data, Failure):
            return Outcome(self.index, failure=data)
        try:
            result = self.work(data, self.argument)
            if self.as_json:  # so that a fresh result and a stored one cannot differ
                result = json.loads(json.dumps(result, default=lambda array: array.tolist()))
        except Exception as error:
            return Outcome(self.index, failure=Failure.of(error))
        return Outcome(self.index, result)


class Workers(Protocol):
    def compute(self, tasks: Iterable[tuple[Task, Any]], alone: bool) -> Iterator[Outcome]:
        """Call each task on its data, one at a time if `alone`, and yield outcomes as they come."""


@dataclass(frozen=True)
class Processes:
    """Up to `jobs` processes on this machine, which divide its cores among them."""

    jobs: int = 1

    def compute(self, tasks: Iterable[tuple[Task, Any]], alone: bool) -> Iterator[Outcome]:
        if alone or self.jobs == 1:
            yield from (task(data) for task, data in tasks)
            return
        from concurrent.futures import BrokenExecutor

        from joblib import Parallel, cpu_count, delayed, parallel_config

        jobs = min(self.jobs, cpu_count())
        serve = {"initializer": _serve, "initargs": (os.getpid(),)}
        with parallel_config("loky", inner_max_num_threads=cpu_count() // jobs, **serve):
            # Copy-on-write arrays are writable, as they are in a serial run.
            parallel = Parallel(jobs, return_as="generator_unordered", mmap_mode="c")
        try:
            yield from parallel(delayed(task)(data) for task, data in tasks)
        except BrokenExecutor:
            raise RunError(
                "A worker process died, perhaps for want of memory. Finished units are stored: "
                "run the command again, with fewer --jobs."
            ) from None


def _serve(parent: int) -> None:
    """Tie a new worker to the command that started it."""
    import psutil

    def exit_with_parent() -> None:  # after kill -9, joblib would leave it for five minutes
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    # Ctrl-C reaches every process of the terminal. The parent stops the workers, without a trace.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@dataclass(frozen=True)
class Pool:
    """Where units are computed and kept. With `force`, the store is written but not read."""

    workers: Workers = Processes()
    store: Store | None = None
    force: bool = False
    overlap_timed: bool = False

    def run(self, units: Sequence[Unit], experiment: str, timed: bool = False) -> Iterator[Outcome]:
        """Yield each unit's outcome, in no set order. A failure does not stop the rest."""
        missing = []
        for index, unit in enumerate(units):
            stored = (
                self.store.get(unit.key) if self.store and unit.key and not self.force else None
            )
            if stored is None:
                missing.append(index)
            else:
                yield Outcome(index, stored, reused=True)
        if not missing:
            return
        if self.store and any(units[index].key for index in missing):
            self.store.make_ready()
        alone = len(missing) == 1 or (timed and not self.overlap_timed)
        for outcome in self.workers.compute(_with_data(units, missing), alone):
            key = units[outcome.index].key
            if self.store and key and not outcome.failure:
                self.store.put(key, experiment, outcome.result)
            yield outcome


def _with_data(units: Sequence[Unit], indices: list[int]) -> Iterator[tuple[Task, Any]]:
    """Take the units a data set at a time, so that each is loaded once and then let go."""
    sharing = defaultdict(list)
    for index in indices:
        sharing[units[index].prepare].append(index)
    for prepare, group in sharing.items():
        try:
            data = prepare()
        except Exception as error:
            data = Failure.of(error)
        for index in group:
            unit = units[index]
            as_json = unit.key is not None
            yield Task(study_modules.files(), index, unit.work, unit.argument, as_json), data
