"""From a config and its overrides to a validated experiment."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from svmlab.errors import InputError, suggest
from svmlab.report.golden import Tolerances
from svmlab.report.lessons import Lesson
from svmlab.report.published import Published
from svmlab.report.record import is_record
from svmlab.runner import catalog, document, study_modules
from svmlab.runner.validation import Location, keys_at, validate
from svmlab.studies.common.protocol import Json, Solver, StudySettings

FORMAT = 1
SECTIONS = ("parameters", "data")
_WORDS = ("group", "topic", "title", "summary", "explanation", "published_in")
_MAY_BE_BLANK = (*_WORDS, "published", "tolerances", "lessons")


class Config(BaseModel):
    """A config file. Its study's `Settings` validates `data` and `parameters`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: int = Field(FORMAT, ge=1, le=FORMAT)
    group: Literal["article", "textbook", ""] = ""
    topic: str = ""
    order: int = 0
    slow: bool = False  # run only when named
    title: str = ""
    summary: str = ""
    explanation: str = ""
    study: str
    solver: Solver = "native"
    data: dict[str, Any] | None = None
    parameters: dict[str, Any] | None = None
    published_in: str = ""
    published: Published = {}
    tolerances: Tolerances = {}
    lessons: list[Lesson] = []

    @field_validator(*_MAY_BE_BLANK, mode="before")
    @classmethod
    def _blank_is_absent(cls, value: Any, info: ValidationInfo) -> Any:
        return cls.model_fields[str(info.field_name)].get_default() if value is None else value

    @field_validator("study")
    @classmethod
    def _is_a_study(cls, study: str) -> str:
        study_modules.find(study)
        return study

    @property
    def module(self) -> ModuleType:
        return study_modules.find(self.study)


@dataclass(frozen=True)
class Experiment:
    name: str
    config: Config
    settings: StudySettings
    path: Path | None = None
    overrides: tuple[str, ...] = ()
    vector_formats: tuple[str, ...] = ()  # of its figures, besides PNG

    @property
    def timed(self) -> bool:
        return getattr(self.config.module, "TIMED", False)

    @cached_property
    def resolved(self) -> Json:
        """All that the study computes from, with defaults filled in."""
        settings = self.settings.model_dump(mode="json", by_alias=True)
        return {"study": self.config.study, "solver": self.config.solver, **settings}

    @property
    def seeds(self) -> dict[tuple[str, ...], int]:
        """Each `random_state`, by its location."""
        found = _walk(self.resolved)
        return {at: seed for at, seed in found if at[-1:] == ("random_state",) and seed is not None}

    def find[Kind](self, kind: type[Kind]) -> list[Kind]:
        """Every value of a type in the settings, such as each Source or Path."""
        return [value for _, value in _walk(self.settings) if isinstance(value, kind)]

    def locate(self, key: str, origin: str) -> tuple[str, ...]:
        """The full location of a dotted key, which may leave out its section."""
        steps = tuple(key.split("."))
        if steps[0] in (*SECTIONS, "solver"):
            return steps
        schema = type(self.settings)
        keys = {name: keys_at(schema, [name]) for name in SECTIONS if name in schema.model_fields}
        sections = [name for name in keys if steps[0] in keys[name]]
        if len(sections) > 1:
            raise InputError(f"{origin}: say which is meant, data.{key} or parameters.{key}.")
        if not sections:
            choices = [f"{name}.{k}" if "." in key else k for name in keys for k in keys[name]]
            raise InputError(
                f"{origin}: {self.name} has no setting '{key}'. {suggest(key, choices)}"
            )
        return (sections[0], *steps)

    def changed(self, values: Mapping[tuple[str, ...], Any], origin: str) -> Experiment:
        """A copy with these values set. Paths among them start at the working folder."""
        content = self.settings.model_dump(mode="json", by_alias=True, exclude_unset=True)
        content["solver"] = self.config.solver
        for location, value in values.items():
            self._put(content, location, copy.deepcopy(value), origin)
        head = {"study": self.config.study, **content}
        config, settings = _validate(head, Path.cwd(), lambda _: origin)
        config = self.config.model_copy(update={"solver": config.solver})
        return replace(self, config=config, settings=settings)

    def _put(self, content: Json, location: tuple[str, ...], value: Any, origin: str) -> None:
        section, defaults = content, self.resolved
        for step in location[:-1]:
            defaults = defaults.get(step) or {}
            section[step] = section.get(step) or copy.deepcopy(defaults)
            section = section[step]
            if not isinstance(section, dict):
                raise InputError(f"{origin}: '{step}' has no keys inside it. Set it as a whole.")
        section[location[-1]] = value


def load(reference: str) -> Experiment:
    """The experiment that a NAME or FILE.yaml stands for."""
    path = catalog.find(reference)
    parsed = document.read(path)

    def place(location: Location) -> str:
        line = parsed.line(location)
        return f"{path}, line {line}" if line else str(path)

    if not isinstance(parsed.content, dict):
        raise InputError(f"{path} is not a config. `svmlab config softc` prints one to copy.")
    base = path.parent.resolve()
    # The config that a run saved repeats that run, under that run's name.
    name = base.name if path.name == catalog.SAVED_CONFIG and is_record(base) else path.stem
    if name.startswith("."):
        raise InputError(f"{path} would name a hidden folder of results. Rename it.")
    return Experiment(name, *_validate(parsed.content, base, place), path=path)


def from_mapping(name: str, content: Json) -> Experiment:
    """An experiment whose config a command has put together from its options."""
    return Experiment(name, *_validate(content, Path.cwd(), lambda _: ""))


def override(experiment: Experiment, assignments: Sequence[str], solver: str | None) -> Experiment:
    """Apply `--set` and `--solver`. Only the first makes it another experiment."""
    values: dict[tuple[str, ...], Any] = {}
    for assignment in assignments:
        origin = f"--set {assignment}"
        key, text = split_assignment(assignment, origin)
        if "," in text and not text.startswith(("[", "{", "'", '"')):
            text = f"[{text}]"
        value = document.parse(text, origin).content
        values[experiment.locate(key, origin)] = value
    if solver:
        values["solver",] = str(solver)
    if not values:
        return experiment
    return replace(experiment.changed(values, "--set"), overrides=tuple(assignments))


def split_assignment(assignment: str, origin: str) -> tuple[str, str]:
    key, _, text = (part.strip() for part in assignment.partition("="))
    if not key or not text:
        raise InputError(f"{origin}: write a key, an equals sign and a value, as in C=5.")
    return key, text


def _walk(value: Any, at: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Everything nested in settings, with its location."""
    yield at, value
    if isinstance(value, BaseModel | dict):
        for key, inner in dict(value).items():
            yield from _walk(inner, (*at, key))
    elif isinstance(value, list | tuple):
        for index, inner in enumerate(value):
            yield from _walk(inner, (*at, str(index)))


def _validate(
    content: Json, base: Path, place: Callable[[Location], str]
) -> tuple[Config, StudySettings]:
    version = content.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{place(['format'])}: this config has format {version}, and this svmlab reads "
            f"format {FORMAT}. Upgrade svmlab."
        )
    config = validate(Config, content, base, place)
    schema = config.module.Settings
    sections = {name: getattr(config, name) for name in SECTIONS if getattr(config, name)}
    for name, field in schema.model_fields.items():
        if field.is_required():
            sections.setdefault(name, {})
    return config, validate(schema, sections, base, place)
