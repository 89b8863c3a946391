"""What the runner and a study know of each other."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import BaseModel, ConfigDict

Solver = Literal["native", "sklearn"]
Json = dict[str, Any]


class StudySettings(BaseModel):
    """A config's `data:` (a `svmlab.data.source.Source`, if it has any) and `parameters:`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Loadable[Data](Protocol):
    def load(self) -> Data: ...


@dataclass
class Context:
    """Services for a running study. These plain ones are silent and serial; the runner's add
    progress bars, a store of finished units, and parallel workers."""

    solver: Solver = "native"

    def track[Item](self, items: Sequence[Item], label: str) -> Iterable[Item]:
        """Yield `items`, showing progress."""
        return items

    def load[Data](self, source: Loadable[Data]) -> Data:
        """Return `source.load()`, which must not be changed: the points of a sweep share it.

        A study reads files only this way, because a worker on a cluster does not have them.
        """
        return source.load()

    def map(
        self,
        work: Callable[[Any, Json], Json],
        prepare: Callable[[], Any],
        units: Sequence[Json],
        label: str,
    ) -> list[Json]:
        """Return `work(prepare(), unit)` for each unit, in order.

        Units may be stored, or run in other processes. So `work` is a module-level function,
        what `prepare` returns can be pickled, and units and their results are JSON objects.
        `prepare` is called once, or never if every unit is stored. A result that comes from the
        store has `"reused": True`.
        """
        data = prepare()
        return [work(data, unit) for unit in self.track(units, label)]
