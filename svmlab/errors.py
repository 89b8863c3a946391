"""Failures that the command line reports as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A wrong call, config or file. The message names the cause and the mend. Exit status 2."""


class DataUnavailableError(RuntimeError):
    """A public data set cannot be had. The message says how to supply it. Exit status 1."""


class RunError(RuntimeError):
    """Work that started could not be finished. Exit status 1."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a mistyped word, or else all of them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(str(word).lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Choose from: {', '.join(by_lower_case.values())}." if by_lower_case else ""
