"""Run one piece of work on svmlab and on its peers, each in a fresh process, and tabulate."""

import multiprocessing
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec

from rich.console import Console
from rich.table import Table
from threadpoolctl import threadpool_info

from benchmarks.processes import peak_megabytes, stop_tree
from svmlab.errors import DataUnavailableError
from svmlab.svm.runtime import cpu
from svmlab.svm.runtime.clock import solver_clock

ENGINES = {"intelex": "sklearnex.svm", "sklearn": "sklearn.svm", "one by one": "svmlab.svm"}
OUR_CACHES, PEERS_CACHE = (200, 2000), 2000
SLACK_SECONDS = 0.001
REPEAT_SECONDS, REPEATS, LONG_REPEAT_SECONDS = 1, 3, 4
LONG_WAIT = 30  # Seconds.
SHORTFALL = 0.01


@dataclass(frozen=True)
class Case:
    """`work` is "fit", "predict", "one row", "grid" or "holdout".

    With no floor above 1, ours may also be 1 ms slower. With a `predict_floor`, a fit's
    predictions are timed too. A peer is stopped at `enough` times our time, or after a long wait
    once the floor is safe.
    """

    name: str
    floor: float | None
    data: Callable
    estimator: str = "SVC"
    settings: dict = field(default_factory=dict)
    work: str = "fit"
    grid: dict = field(default_factory=dict)
    max_megabytes: float = float("inf")
    peers: tuple[str, ...] = ("intelex", "sklearn")
    predict_floor: float | None = None
    enough: float | None = None


@dataclass(frozen=True)
class Outcome:
    """With no score, the work was stopped at `seconds`."""

    seconds: float
    megabytes: float = 0
    score: float | None = None
    objective: float | None = None
    predict_seconds: float | None = None

    def __str__(self):
        return f"{'>' * (self.score is None)}{self.seconds:.3g}"


def best_time(work, lap=lambda: None):
    """The best of as many runs as fit in a second, or of three in four; and the last result."""
    lap()
    times = []
    while (
        sum(times) < (REPEAT_SECONDS if len(times) >= REPEATS else LONG_REPEAT_SECONDS)
        and len(times) < 200
    ):
        start = solver_clock()
        result = work()
        times.append(solver_clock() - start)
        if len(times) == 1:
            lap()
    return min(times), result


def _perform(case, engine, cache_size, pipe):
    from benchmarks import work

    warnings.simplefilter("ignore")
    try:
        data = case.data()
    except DataUnavailableError as error:
        return pipe.send(error)
    kind = getattr(import_module(ENGINES.get(engine, "svmlab.svm")), case.estimator, None)
    if kind is None:
        return pipe.send(None)
    model = kind(**{"cache_size": cache_size} | case.settings)
    timed, judge = work.prepare(case, model, engine == "svmlab", *data)
    seconds, result = best_time(timed, lambda: pipe.send("lap"))
    predicting = case.predict_floor and best_time(lambda: model.predict(data[2]))[0]
    return pipe.send(Outcome(seconds, peak_megabytes(), *judge(result), predicting))


def _run(case, engine, cache_size, limit=None):
    """The outcome, or None if the engine lacks the estimator."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_perform, args=(case, engine, cache_size, theirs))
    process.start()
    theirs.close()
    try:
        message = ours.recv()
        if isinstance(message, Exception):
            raise message
        if message is None:
            return None
        if not ours.poll(limit):
            return Outcome(limit)
        ours.recv()
        return ours.recv()
    finally:
        stop_tree(process.pid)
        process.join()


@dataclass(frozen=True)
class Result:
    """Ours at each cache size, and each peer's."""

    case: Case
    ours: list[Outcome]
    peers: dict[str, Outcome]

    @property
    def slower(self):
        return max(self.ours, key=lambda outcome: outcome.seconds)

    @property
    def best(self):
        return min(self.peers.values(), key=lambda outcome: outcome.seconds, default=None)

    @property
    def ratio(self):
        return self.best.seconds / self.slower.seconds

    @property
    def lead(self):
        """Of our dual objective over the peer's, relative to it."""
        if not self.best or None in (self.slower.objective, self.best.objective):
            return None
        return (self.slower.objective - self.best.objective) / abs(self.best.objective)

    @property
    def peer_fell_short(self):
        """Whether it stopped so far from the optimum that its time is not that of a solution."""
        return (self.lead or 0) > SHORTFALL

    @property
    def held(self):
        ours, best, floor = self.slower, self.best, self.case.floor or 1
        is_small = max(each.megabytes for each in self.ours) <= self.case.max_megabytes
        if best is None:
            return is_small
        fast = self.ratio >= floor or (floor <= 1 and ours.seconds <= best.seconds + SLACK_SECONDS)
        # The sigmoid has many optima, and LIBSVM's own score moves with the order of the rows.
        comparable = best.score is not None and self.case.settings.get("kernel") != "sigmoid"
        scores_well = not comparable or ours.score >= best.score - 0.003
        return fast and scores_well and (self.lead or 0) > -1e-4 and is_small

    def predictions(self):
        """The same result for `predict`, against the peers that finished their fit."""
        case = replace(self.case, name="  predict", floor=self.case.predict_floor)

        def timed(outcome):
            return replace(outcome, seconds=outcome.predict_seconds, objective=None)

        peers = {name: timed(each) for name, each in self.peers.items() if each.predict_seconds}
        return Result(case, [min(map(timed, self.ours), key=lambda each: each.seconds)], peers)

    def row(self):
        ours, best, floor = self.slower, self.best, self.case.floor
        return [
            self.case.name,
            " / ".join(map(str, self.ours)),
            ", ".join(f"{name} {outcome}" for name, outcome in self.peers.items()),
            f"{'>' * (best.score is None)}{self.ratio:.1f}x" if best else "",
            f"{floor:.2g}x" if floor else "+1 ms" if best else "",
            f"{ours.score:.4f}" + (f" / {best.score:.4f}" if best and best.score else ""),
            "" if self.lead is None else f"{self.lead:+.0e}",
            f"{max(each.megabytes for each in self.ours):.0f}"
            + (f" / {best.megabytes:.0f}" if best and best.megabytes else ""),
            "yes" if self.held else "NO",
        ]


def _measure(case, patient):
    # A grid has a cache of its own, and the other work has none.
    sizes = (
        OUR_CACHES if case.work == "fit" and "cache_size" not in case.settings else [PEERS_CACHE]
    )
    result = Result(case, [_run(case, "svmlab", size) for size in sizes], {})
    for peer in case.peers:
        if find_spec(ENGINES[peer].partition(".")[0]):
            ours = result.slower.seconds
            limit = case.enough and max(
                min(case.enough * ours, LONG_WAIT), 1.1 * case.floor * ours, 1
            )
            if result.best:  # A peer that has outlasted another cannot be the faster.
                limit = result.best.seconds + 0.1
            if outcome := _run(case, peer, PEERS_CACHE, None if patient else limit):
                result.peers[peer] = outcome
    return result


def kernels_in_use():
    import numpy as np

    tile = "int8" if cpu.HAS_INT8_DOT else "int16" if cpu.HAS_INT16_DOT else "no"
    blas = {each.get("architecture") for each in threadpool_info() if each["user_api"] == "blas"}
    return (
        f"{8 * cpu.REGISTER_BYTES}-bit tiles, {tile} dot products; "
        f"NumPy {np.__version__} on BLAS kernels for {', '.join(map(str, blas))}."
    )


def race(title, cases):
    """Print the table, and return its results. Arguments pick cases by name; --patient lets slow
    peers finish."""
    words = [word for word in sys.argv[1:] if not word.startswith("--")]
    columns = "work", "svmlab s", "peers s", "ratio", "floor", "score", "objective lead", "peak MB"
    table, results = Table(*columns, "held", title=title), []
    table.caption = f"Ours are with {OUR_CACHES} MB of cache, and the slower counts. "
    table.caption += f"Other pairs are svmlab / the faster peer. {kernels_in_use()}"
    for case in cases:
        if words and not any(word in case.name for word in words):
            continue
        try:
            result = _measure(case, "--patient" in sys.argv)
        except DataUnavailableError as error:
            print(f"{case.name}: skipped. {error}", file=sys.stderr)
            continue
        for each in [result, result.predictions()] if case.predict_floor else [result]:
            print(*filter(None, each.row()), sep="  ", file=sys.stderr)
            table.add_row(*each.row())
            results.append(each)
    Console(width=170).print(table)
    return results
