"""What the runner and a study know of each other."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

Solver = Literal["native", "sklearn"]
Item = TypeVar("Item")
Json = dict[str, Any]


class StudySettings(BaseModel):
    """A config's `data:` (a `svmlab.data.source.Source`, if it has any) and `parameters:`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass
class Context:
    """Services for a running study. These plain ones are silent and serial; the runner's add
    progress bars, a store of finished units, and parallel workers."""

    solver: Solver = "native"

    def track(self, items: Sequence[Item], label: str) -> Iterable[Item]:
        """Yield `items`, showing progress."""
        return items

    def map(
        self, work: Callable[[Any, Json], Json], data: Any, units: Sequence[Json], label: str
    ) -> list[Json]:
        """Return `work(data, unit)` for each unit, in order.

        Units may be stored, or run in other processes. So `work` is a module-level function,
        `data` can be pickled, and units and their results are JSON values.
        """
        return [work(data, unit) for unit in self.track(units, label)]
