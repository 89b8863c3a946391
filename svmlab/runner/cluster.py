"""Computing units on a Dask cluster, whose workers share no disk with this process."""

import asyncio
import logging
import pickle
import platform
import queue
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from svmlab.errors import InputError, RunError
from svmlab.runner import study_modules
from svmlab.runner.provenance import software
from svmlab.runner.units import Failure, Outcome, Task

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 5
NO_WORKER_SECONDS = 60
SCHEDULER_GONE = (
    "The scheduler has gone. Finished units are stored: start it, and run the command again."
)


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Connect, and make sure before any work that the workers would compute what we would."""
    if not address.strip():  # Dask would take this as leave to pick or start a cluster
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786.")
    try:
        from distributed import Client
        from distributed.versions import VersionMismatchWarning
    except ImportError:
        raise InputError("--scheduler needs Dask: install svmlab with its [dask] extra.") from None
    for name in ("distributed", "distributed.client"):  # they log what is also raised
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        asyncio.run(_shake_hands(address))
        # We name the differences that matter ourselves.
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # another kind of server can cause any error
        silent = isinstance(error, TimeoutError)
        cause = f"no answer from one in {CONNECT_SECONDS} s" if silent else error
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({cause}). Check that this is its "
            "address, and not its dashboard's, or start one with `dask scheduler`."
        ) from None
    with client:
        _check_workers(client, address)
        yield Cluster(client)


async def _shake_hands(address: str) -> None:
    """Dask's own timeout ends once a socket is open, and a web server never answers its hello."""
    from distributed import Security, comm

    options = Security().get_connection_args("client")
    connection = await asyncio.wait_for(comm.connect(address, **options), CONNECT_SECONDS)
    await connection.close()


def _check_workers(client: Client, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The scheduler has no workers. Start one with `dask worker {address}`."
        ) from None

    # Another Python may crash on what we pickle, so it is asked first, in Dask's plain messages.
    versions: Any = client.get_versions()
    workers = {f"Worker {worker}": theirs for worker, theirs in versions["workers"].items()}
    for name, theirs in {"The scheduler": versions["scheduler"], **workers}.items():
        if problem := _mismatch(_python(), _python(theirs["host"]["python"])):
            raise InputError(f"{name} {problem}")
    studies = study_modules.installed_in_use()
    for worker, theirs in client.run(_installation, studies, on_error="return").items():
        if problem := _mismatch(_installation(studies), theirs):
            raise InputError(f"Worker {worker} {problem}")


def _installation(studies: list[str]) -> dict[str, str]:
    """All that must be the same on the client and on every worker."""
    found = _python() | software()
    for study in studies:
        with suppress(InputError):  # it is named as missing when the two are compared
            found |= study_modules.checksum(study)
    return found


def _python(version: str = platform.python_version()) -> dict[str, str]:
    return {"Python": ".".join(version.split(".")[:2])}


def _mismatch(ours: dict[str, str], theirs: dict[str, str] | Exception) -> str | None:
    mend = "Install the same Python, svmlab and libraries throughout the cluster, and restart it."
    if isinstance(theirs, Exception):
        return f"cannot import svmlab ({theirs}). {mend}"
    for name, version in ours.items():
        if theirs.get(name) != version:
            return f"has {name} {theirs.get(name)!s:.16}, but the client has {version:.16}. {mend}"
    return None


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._sent: dict[int, tuple[Any, Future]] = {}  # holding the data keeps its id unique

    def compute(self, tasks: Iterable[tuple[Task, Any]], alone: bool) -> Iterator[Outcome]:
        running: dict[Future, Task] = {}
        finished: queue.SimpleQueue[Future] = queue.SimpleQueue()
        studies = study_modules.installed_in_use()
        for task, data in tasks:
            work = partial(_compute_on_worker, studies, _installation(studies), task)
            future = self._submit(work, self._send(data))
            running[future] = task
            future.add_done_callback(finished.put)
            while running and (alone or not finished.empty()):
                yield self._next_outcome(running, finished)
        while running:
            yield self._next_outcome(running, finished)

    def _submit(self, work: Callable[[Any], Any], argument: Any) -> Future:
        try:
            return self._client.submit(work, argument, pure=False)
        except Exception:
            self._check_scheduler()
            raise

    def _check_scheduler(self) -> None:
        if self._client.status != "running":
            raise RunError(SCHEDULER_GONE) from None

    def _send(self, data: Any) -> Future:
        """Send a data set once. Unlike scattered data, a task's result outlives its worker."""
        if id(data) not in self._sent:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                future = self._submit(_unpickle_data, pickle.dumps((study_modules.files(), data)))
            self._sent[id(data)] = data, future
        return self._sent[id(data)][1]

    def _next_outcome(
        self, running: dict[Future, Task], finished: queue.SimpleQueue[Future]
    ) -> Outcome:
        future = self._wait(finished)
        task = running.pop(future)
        try:
            return future.result()
        except CancelledError:  # Dask cancels every unit when it loses the scheduler
            raise RunError(SCHEDULER_GONE) from None
        except Exception as error:  # such as a unit that killed every worker it was given to
            self._check_scheduler()
            return Outcome(task.index, failure=Failure.of(error))

    def _wait(self, finished: queue.SimpleQueue[Future]) -> Future:
        """Dask itself would wait for ever for a worker to join."""
        last_seen = time.monotonic()
        while time.monotonic() - last_seen < NO_WORKER_SECONDS:
            try:
                return finished.get(timeout=1)
            except queue.Empty:
                self._check_scheduler()
                with suppress(OSError):  # the scheduler is going just now
                    if self._client.nthreads():
                        last_seen = time.monotonic()
        raise RunError(
            f"The cluster has had no worker for {NO_WORKER_SECONDS} s. Finished units are stored: "
            "start a worker and run the command again."
        )


def _unpickle_data(pickled: bytes) -> Any:
    """The study files go first, because the data may be of a class that one of them defines."""
    _, data = pickle.loads(pickled)
    return data


def _compute_on_worker(
    studies: list[str], expected: dict[str, str], task: Task, data: Any
) -> Outcome:
    # A worker may have joined since the check at connection.
    if problem := _mismatch(expected, _installation(studies)):
        return Outcome(task.index, failure=Failure(f"A worker {problem}"))
    return task(data)
