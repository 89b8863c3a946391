"""The types from which studies build their `parameters:`."""

from typing import Annotated, TypeVar

from pydantic import AfterValidator, Field

Item = TypeVar("Item")


def _distinct(values: list) -> list:
    """Each value names a row of a table, so none may come twice."""
    for position, value in enumerate(values):
        if value in values[:position]:
            raise ValueError(f"{value} is listed twice; give each value once")
    return values


Positive = Annotated[float, Field(gt=0, le=1e12)]
Share = Annotated[float, Field(gt=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Several = Annotated[list[Item], Field(min_length=1, max_length=24), AfterValidator(_distinct)]
