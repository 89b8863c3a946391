"""Computing units on a Dask cluster, whose workers share no disk with this process."""

import logging
import pickle
import queue
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from svmlab.errors import InputError, RunError
from svmlab.runner.provenance import software
from svmlab.runner.units import Failure, Outcome, Task

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 5
NO_WORKER_SECONDS = 60


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    """Connect, and make sure before any work that the workers would compute what we would."""
    if not address.strip():  # Dask would take this as leave to pick or start a cluster
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786.")
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install svmlab with its [dask] extra.") from None
    for name in ("distributed", "distributed.client"):  # they log what is also raised
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). "
            "Check the address, or start one with `dask scheduler`."
        ) from None
    with client:
        _check_workers(client, address)
        yield Cluster(client)


def _check_workers(client: "Client", address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The scheduler has no workers. Start one with `dask worker {address}`."
        ) from None

    def worker_software() -> dict[str, str]:  # nested, so that it is sent whole, not by its name
        from svmlab.runner.provenance import software

        return software()

    for worker, theirs in client.run(worker_software, on_error="return").items():
        if problem := _mismatch(software(), theirs):
            raise InputError(f"Worker {worker} {problem}")


def _mismatch(ours: dict[str, str], theirs: dict[str, str] | Exception) -> str | None:
    mend = "Install the same svmlab and libraries on every worker, and restart it."
    if isinstance(theirs, Exception):
        return f"cannot import svmlab ({theirs}). {mend}"
    for name, version in ours.items():
        if theirs.get(name) != version:
            return f"has {name} {theirs.get(name)!s:.16}, but the client has {version:.16}. {mend}"
    return None


class Cluster:
    def __init__(self, client: "Client") -> None:
        self._client = client
        self._sent: dict[int, tuple[Any, Future]] = {}  # holding the data keeps its id unique

    def compute(self, tasks: Iterable[tuple[Task, Any]], alone: bool) -> Iterator[Outcome]:
        running: dict[Future, Task] = {}
        finished: queue.SimpleQueue[Future] = queue.SimpleQueue()
        for task, data in tasks:
            work = partial(_compute_on_worker, software(), task)
            future = self._client.submit(work, self._send(data), pure=False)
            running[future] = task
            future.add_done_callback(finished.put)
            while running and (alone or not finished.empty()):
                yield self._next_outcome(running, finished)
        while running:
            yield self._next_outcome(running, finished)

    def _send(self, data: Any) -> "Future":
        """Send a data set once. Unlike scattered data, a task's result outlives its worker."""
        if id(data) not in self._sent:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                future = self._client.submit(pickle.loads, pickle.dumps(data), pure=False)
            self._sent[id(data)] = data, future
        return self._sent[id(data)][1]

    def _next_outcome(
        self, running: dict["Future", Task], finished: "queue.SimpleQueue[Future]"
    ) -> Outcome:
        future = self._wait(finished)
        task = running.pop(future)
        try:
            return future.result()
        except Exception as error:  # such as a unit that killed every worker it was given to
            return Outcome(task.index, failure=Failure.of(error))

    def _wait(self, finished: "queue.SimpleQueue[Future]") -> "Future":
        """Dask itself would wait for ever for a worker to join."""
        last_seen = time.monotonic()
        while time.monotonic() - last_seen < NO_WORKER_SECONDS:
            try:
                return finished.get(timeout=1)
            except queue.Empty:
                if self._client.status == "closed":
                    raise RunError(
                        "The scheduler has gone. Finished units are stored: start it, and run "
                        "the command again."
                    ) from None
                if self._client.status == "running" and self._client.nthreads():
                    last_seen = time.monotonic()
        raise RunError(
            f"The cluster has had no worker for {NO_WORKER_SECONDS} s. Finished units are stored: "
            "start a worker and run the command again."
        )


def _compute_on_worker(expected: dict[str, str], task: Task, data: Any) -> Outcome:
    # A worker may have joined since the check at connection.
    if problem := _mismatch(expected, software()):
        return Outcome(task.index, failure=Failure(f"A worker {problem}"))
    return task(data)
