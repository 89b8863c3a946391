"""Pydantic's validation, with its findings put in the user's terms."""

import reprlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from svmlab.errors import InputError, suggest

Location = Sequence[str | int]
MAX_PROBLEMS_SHOWN = 5


def validate[Model: BaseModel](
    schema: type[Model], content: dict[str, Any], base: Path, place: Callable[[Location], str]
) -> Model:
    """Validate `content`, in which a lone value may stand for a list of one.

    Paths are relative to `base`. `place` says where the user wrote the entry at a location.
    """
    try:
        model = _validate_wrapping_scalars(schema, content, base)
    except ValidationError as error:
        # A mistyped key is also a missing one, and the first finding is the one that helps.
        unknown = [found for found in error.errors() if found["type"] == "extra_forbidden"]
        problems: dict[Location, str] = {}
        for found in unknown or error.errors():
            at = _written(found, content)
            problems.setdefault(at, _explain(found, schema) + _sweep_hint(found, at))
    else:
        problems = dict.fromkeys(
            _booleans_read_as_numbers(content, model.model_dump()),
            "should be a number, not true or false.",
        )
        if not problems:
            return model
    lines = [
        ": ".join(filter(None, [place(location), _dotted(location), problem]))
        for location, problem in problems.items()
    ]
    raise InputError("\n".join(lines[:MAX_PROBLEMS_SHOWN]))


def keys_at(schema: type[BaseModel], location: Location) -> list[str]:
    """The keys that the section at `location` may hold."""
    models = [schema]
    for step in location:
        inner = [
            model
            for outer in models
            for name, field in outer.model_fields.items()
            if step == (field.alias or name)
            for model in _models_in(field.annotation)
        ]
        models = inner or models  # other steps are list indices, names or union members
    fields = (item for model in models for item in model.model_fields.items())
    return list(dict.fromkeys(field.alias or name for name, field in fields))


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _models_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation


def _validate_wrapping_scalars[Model: BaseModel](
    schema: type[Model], content: dict[str, Any], base: Path
) -> Model:
    try:
        return schema.model_validate(content, context={"base": base})
    except ValidationError as error:
        for found in error.errors():
            *path, key = _written(found, content) or [0]
            lone = isinstance(found["input"], str | int | float) and isinstance(key, str)
            if lone and found["type"] in ("list_type", "tuple_type"):
                section: Any = content
                for step in path:
                    section = section[step]
                section[key] = [found["input"]]
    return schema.model_validate(content, context={"base": base})


def _written(found: ErrorDetails, content: Any) -> Location:
    """The finding's location, without the steps that pydantic adds for members of a union."""
    steps = []
    for step in found["loc"]:
        in_list = isinstance(content, list) and isinstance(step, int) and step < len(content)
        if in_list or (isinstance(content, dict) and step in content):
            steps.append(step)
            content = content[step]
    return (*steps, found["loc"][-1]) if found["type"] == "missing" else tuple(steps)


def _explain(found: ErrorDetails, schema: type[BaseModel]) -> str:
    if found["type"] == "extra_forbidden":
        *section, key = found["loc"]
        return f"unknown key. {suggest(key, keys_at(schema, section))}".strip()
    if found["type"] == "missing":
        return "this is required."
    if found["type"] == "value_error":
        sentence = found["msg"].removeprefix("Value error, ")
        return sentence if sentence.endswith((".", "?")) else f"{sentence}."
    wanted = found["msg"].removeprefix("Input ")
    if found["type"] in ("model_type", "dict_type"):
        wanted = "should be a section of 'key: value' lines"
    return f"{wanted} (got {reprlib.repr(found['input'])})."


def _sweep_hint(found: ErrorDetails, location: Location) -> str:
    """What to do with a list of values for a setting that takes one."""
    values, key = found["input"], _dotted(location)
    takes_one = found["type"] in ("float_type", "int_type", "string_type", "literal_error")
    is_setting = key.startswith(("parameters.", "data.", "solver")) and key.endswith(
        str(location[-1])
    )
    if not (takes_one and is_setting and isinstance(values, list) and values):
        return ""
    option = f"{key.removeprefix('parameters.')}={','.join(map(str, values))}"
    return f" To run at each value, use --sweep {option}."


def _booleans_read_as_numbers(given: Any, read: Any, at: Location = ()) -> Iterator[Location]:
    if isinstance(given, bool) and not isinstance(read, bool):
        yield at
    elif isinstance(given, dict) and isinstance(read, dict):
        for key in given.keys() & read.keys():
            yield from _booleans_read_as_numbers(given[key], read[key], (*at, key))
    elif isinstance(given, list) and isinstance(read, list | tuple):
        for index, pair in enumerate(zip(given, read, strict=False)):
            yield from _booleans_read_as_numbers(*pair, at=(*at, index))


def _dotted(location: Location) -> str:
    return ".".join(step for step in location if isinstance(step, str))
