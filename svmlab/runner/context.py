"""The runner's side of a study's `Context`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from svmlab.errors import InputError, RunError
from svmlab.runner.plan import Plan, identity
from svmlab.runner.unit_store import digest
from svmlab.runner.units import Outcome, Pool, Unit
from svmlab.studies.common.protocol import Context, Json, Loadable


class Progress(Protocol):
    def track[Item](
        self, items: Iterable[Item], label: str, total: int | None = None
    ) -> Iterable[Item]:
        """Yield `items`, showing progress."""


@dataclass(kw_only=True)
class UnitContext(Context):
    """For a study that is itself a unit, and may be far from the files: their data came with it."""

    loaded: dict[str, Any]

    def load[Data](self, source: Loadable[Data]) -> Data:
        return self.loaded[key] if (key := identity(source)) in self.loaded else source.load()


@dataclass(kw_only=True)
class RunContext(Context):
    """For a study that runs in this process, and may divide its work into units."""

    plan: Plan
    pool: Pool
    progress: Progress
    loaded: dict[str, Any] = field(default_factory=dict)
    reused: list[bool] = field(default_factory=list)  # for each unit so far

    def track[Item](self, items: Sequence[Item], label: str) -> Iterable[Item]:
        return self.progress.track(items, label)

    def load[Data](self, source: Loadable[Data]) -> Data:
        if identity(source) not in self.loaded:
            self.loaded[identity(source)] = self.plan.load(source)
        return self.loaded[identity(source)]

    def map(
        self,
        work: Callable[[Any, Json], Json],
        prepare: Callable[[], Any],
        units: Sequence[Json],
        label: str,
    ) -> list[Json]:
        run = self.plan.key(self.plan.experiment), work.__module__, work.__qualname__
        labelled = [
            Unit(_settings(unit) or label, work, prepare, unit, key=digest(run, unit))
            for unit in units
        ]
        outcomes = self.run(labelled, label)
        if failures := describe_failures(labelled, outcomes):
            raise RunError("\n".join(failures))
        return [one.result | {"reused": True} if one.reused else one.result for one in outcomes]

    def run(self, units: Sequence[Unit], label: str) -> list[Outcome]:
        """The units' outcomes, in order."""
        experiment = self.plan.experiment
        unordered = self.pool.run(units, experiment.name, experiment.timed)
        outcomes = sorted(self.progress.track(unordered, label, len(units)), key=lambda o: o.index)
        self.reused += [outcome.reused for outcome in outcomes]
        failures = {outcome.failure for outcome in outcomes}
        if len(failures) == 1 and (failure := failures.pop()) and failure.bad_input:
            raise InputError(failure.message)  # the fault is the input's, not any one unit's
        return outcomes


def describe_failures(units: Sequence[Unit], outcomes: Sequence[Outcome]) -> list[str]:
    return [
        f"Failed at {units[outcome.index].label}: {outcome.failure.message}"
        for outcome in outcomes
        if outcome.failure
    ]


def _settings(unit: Json) -> str:
    return ", ".join(f"{key}={value}" for key, value in unit.items())
