"""The options that say how a file is read, which every command on users' data shares."""

import functools
import re
from collections.abc import Callable
from enum import StrEnum
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

import typer

Command = Callable[..., None]

TaskName = StrEnum("TaskName", ["classify", "regress", "anomaly"])
ScaleName = StrEnum("ScaleName", ["auto", "standard", "minmax", "none"])
QuotesName = StrEnum("QuotesName", ["double", "none"])
DecimalName = StrEnum("DecimalName", ["point", "comma"])
OrderName = StrEnum("OrderName", ["dmy", "mdy", "ymd"])


def option(panel: str) -> Callable[..., Any]:
    """Options are None unless typed, so that each default is written once, in its schema.
    `names` may give several, as in "-C -c"."""

    def declare(names: str, metavar: str | None, text: str, default: str | bool = False) -> Any:
        return typer.Option(
            *names.split(), metavar=metavar, help=text, show_default=default, rich_help_panel=panel
        )

    return declare


_DATA = Annotated[
    Path,
    typer.Argument(
        metavar="DATA", help="CSV, TSV, xlsx, Parquet, ARFF, LIBSVM text, npz or IDX; even zipped."
    ),
]
# Each key under `data:`, with its option's type, placeholder and help.
_COLUMNS: dict[str, tuple[Any, str | None, str]] = {
    "target": (str, "COL", "The column to predict."),
    "test": (Path, "FILE", "Rows to score on, and never to learn from."),
    "task": (TaskName, None, "The kind of target. Anomalies need none."),
    "scale": (ScaleName, None, "How numbers are scaled."),
    "drop": (list[str], "COL", "Leave a column out. Repeatable."),
    "keep": (list[str], "COL", "Use a column as it is, though it looks like ids or holds a code."),
    "categorical": (list[str], "COL", "Treat a column's values as categories."),
    "exact": (list[str], "COL", "Tell apart all spellings, as in Aa, aa and NA."),
    "text": (list[str], "COL", "Use the words of a column of text."),
    "group": (str, "COL|none", "Rows with one value here, such as a patient's, share a fold."),
    "time": (str, "COL|none", "Score on rows that are later, by this column."),
    "weight": (str, "COL", "A column of weights for the rows."),
}
_READING: dict[str, tuple[Any, str | None, str]] = {
    "encoding": (str, "NAME", "A text file's encoding, such as cp1252 or gbk."),
    "separator": (str, "CHAR", "What separates cells: a character, tab or space."),
    "quotes": (QuotesName, None, "Whether quotation marks enclose cells."),
    "sheet": (str, "NAME", "The sheet of a workbook, or the file in an archive."),
    "header": (str, "ROW|none", "The row that names the columns, counted from 1."),
    "total": (list[str], "ROW|none", "A row to leave out, such as totals. Repeatable."),
    "missing": (list[str], "[COL=]VALUE", "A value that means a blank, such as -200. Repeatable."),
    "decimal": (DecimalName, None, "The decimal mark."),
    "dates": (OrderName, None, "The order of day, month and year in 01/02/03."),
    "first_year": (int, "YEAR", "The earliest year that two digits can mean."),
}


def reads_data(command: Command) -> Command:
    """Replace a command's parameter `source` by DATA and the options for a training file.
    The command gets those that were typed, as a config's `data:` section."""
    return _with_options(command, {"Data": _COLUMNS, "Reading the file": _READING})


def rereads_data(command: Command) -> Command:
    """As `reads_data`, for a file that a model reads: `source` suits its schema's `read`."""
    return _with_options(command, {"Reading the file": _READING})


def plots_data(command: Command) -> Command:
    """As `reads_data`, for `play`: DATA may be left out, and only columns of numbers are used."""
    columns = {key: row for key, row in _COLUMNS.items() if key not in ("scale", "text", "weight")}
    data = Annotated[Path | None, typer.Argument(metavar="DATA", help="A file, or a stock set.")]
    panels = {"Data": columns, "Reading the file": _READING}
    return _with_options(command, panels, annotation=data, default=None)


def _with_options(command: Command, panels: dict[str, dict[str, Any]], **path: Any) -> Command:
    added = [Parameter("path", Parameter.KEYWORD_ONLY, **{"annotation": _DATA, **path})]
    for panel, options in panels.items():
        for key, (kind, metavar, text) in options.items():
            declared = option(panel)(f"--{key.replace('_', '-')}", metavar, text)
            annotation: Any = Annotated[kind | None, declared]
            added += [Parameter(key, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)]

    @functools.wraps(command)
    def call(**given: Any) -> None:
        source = typed(**{parameter.name: given.pop(parameter.name) for parameter in added})
        command(source=source, **given)

    own = [p.replace(kind=p.KEYWORD_ONLY) for p in signature(command).parameters.values()]
    at = [parameter.name for parameter in own].index("source")
    parameters = [*own[:at], *added[: len(added) - len(_READING)], *own[at + 1 :]]
    parameters += added[-len(_READING) :]  # seldom needed, so last in the help
    call.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call


def typed(**options: Any) -> dict[str, Any]:
    """The options that the user typed, as a config would hold them."""
    return {
        name: str(value) if isinstance(value, Path | StrEnum) else value
        for name, value in options.items()
        if value not in (None, [])
    }


def numbers(texts: list[str] | None) -> list[float | str | None]:
    return [number(part.strip()) for text in texts or [] for part in text.split(",")]


def number(text: str | None) -> float | str | None:
    """A number, or a power such as 2^-5. Other text is left for the schema to accept ("scale")
    or to explain."""
    try:
        if power := re.fullmatch(r"([\d.]+)(?:\^|\*\*)[({]?([-+]?[\d.]+)[)}]?", text or ""):
            return float(power[1]) ** float(power[2])
        return text and float(text)
    except ValueError, ArithmeticError:
        return text


def stem(path: Path | str) -> str:
    """A data file's name without the endings of its format and its packing."""
    endings = r"(\.(csv|tsv|txt|xlsx?|ods|parquet|arff|npz))?(\.tar)?(\.(t?gz|bz2|xz|zip))?$"
    return re.sub(endings, "", Path(path).absolute().name, count=1, flags=re.IGNORECASE)


@reads_data
def inspect(
    source: dict[str, Any],
    # Accepted so that any command's options can be tried here. They do not affect the reading.
    class_weight: Annotated[str | None, typer.Option(hidden=True)] = None,
    metric: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Show how a file is read, column by column. Nothing is fitted."""
    from svmlab.cli.terminal import say, stdout
    from svmlab.data.files import DataFile
    from svmlab.data.inspection import inspect_file
    from svmlab.report.terminal import print_table
    from svmlab.runner.validation import validate
    from svmlab.tables import Table

    found = inspect_file(validate(DataFile, source, Path(), lambda _: ""))
    for fact, text in found.facts.items():
        say(f"{fact.capitalize() + ':':<11}{text}")
    say()
    print_table(Table("columns", "Columns", ("column",), found.columns), stdout())
    say()
    for note in found.notes:
        say(note)


COMMANDS = (inspect,)
