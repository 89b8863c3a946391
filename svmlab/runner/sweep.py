"""The points that `--sweep` and `--seeds` ask for."""

import itertools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from svmlab.errors import InputError
from svmlab.runner import document
from svmlab.runner.config import Experiment, split_assignment
from svmlab.tables import Cell

MAX_POINTS = 10_000


@dataclass(frozen=True)
class Axis:
    key: str  # as the user typed it
    location: tuple[str, ...]
    values: list[Any]


@dataclass(frozen=True)
class Point:
    experiment: Experiment
    swept: dict[str, Cell]
    seed: int | None = None

    @property
    def label(self) -> str:
        seed = {} if self.seed is None else {"seed": self.seed}
        return ", ".join(f"{key}={value}" for key, value in (self.swept | seed).items())


def points(experiment: Experiment, sweeps: Sequence[str], seeds: int | None) -> list[Point]:
    """The product of the swept values and the seeds, each one validated."""
    axes = [_axis(experiment, sweep) for sweep in sweeps]
    if len({axis.location for axis in axes}) < len(axes):
        raise InputError("--sweep names one setting twice. Give all its values in one --sweep.")
    keys = [split_assignment(text, "--set")[0] for text in experiment.overrides]
    fixed = {experiment.locate(key, "--set") for key in keys}
    if both := [axis.key for axis in axes if axis.location in fixed]:
        raise InputError(f"--sweep varies {both[0]}, and --set gives it one value. Keep one.")
    size = math.prod(len(axis.values) for axis in axes) * (seeds or 1)
    if size > MAX_POINTS:
        raise InputError(f"This sweep has {size:,} points, and the limit is {MAX_POINTS:,}.")
    if seeds and any(axis.location[-1] == "random_state" for axis in axes):
        raise InputError("--seeds varies random_state already. Sweep it or use --seeds, not both.")
    found = []
    for values in itertools.product(*(axis.values for axis in axes)):
        chosen = list(zip(axes, values, strict=True))
        point = experiment.changed({axis.location: value for axis, value in chosen}, "--sweep")
        swept = {axis.key: _cell(value) for axis, value in chosen}
        found += _reseeded(point, swept, seeds) if seeds else [Point(point, swept)]
    return found


def _axis(experiment: Experiment, sweep: str) -> Axis:
    origin = f"--sweep {sweep}"
    key, text = split_assignment(sweep, origin)
    values = document.parse(f"[{text}]", origin).content
    if not isinstance(values, list) or not values:
        raise InputError(f"{origin}: give values with commas between them, as in C=1,10.")
    if len({_cell(value) for value in values}) < len(values):
        raise InputError(f"{origin}: a value appears twice.")
    return Axis(key, experiment.locate(key, origin), values)


def _reseeded(experiment: Experiment, swept: dict[str, Cell], count: int) -> list[Point]:
    """The config's own seeds first, and then each one plus 1, plus 2 and so on."""
    if not (seeds := experiment.seeds):
        raise InputError(f"--seeds: {experiment.name} has no random_state, so no seed to vary.")
    first = next(iter(seeds.values()))
    return [
        Point(
            experiment.changed({at: seed + step for at, seed in seeds.items()}, "--seeds"),
            swept,
            seed=first + step,
        )
        for step in range(count)
    ]


def _cell(value: Any) -> Cell:
    return value if isinstance(value, Cell) else json.dumps(value, ensure_ascii=False, default=str)
