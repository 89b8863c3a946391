"""Records and tables in a terminal. Everything is printed as `Text`, so nothing is markup."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from svmlab.report.cells import printable
from svmlab.report.layout import (
    MARKS,
    Column,
    Line,
    Sheet,
    lay_out,
    lines,
    remarks,
    sheets,
    verdicts,
)
from svmlab.report.record import Record
from svmlab.tables import Table

_GAP = 2
_PROSE_WIDTH = 100
_NARROWEST_WRAP = 22
_STYLES = {True: "green", False: "bold red", None: ""}


def print_record(record: Record, console: Console) -> None:
    heading = Text.assemble((printable(record.name), "bold cyan"), ": ", printable(record.title))
    console.print(heading, style="bold")
    _print_lines(lines(record.explanation), console)
    for sheet in sheets(record):
        console.print()
        _print_sheet(sheet, console)
    console.print()
    _print_lines(remarks(record), console)
    for text, holds in verdicts(record):
        mark = Text(f"{MARKS[bool(holds)]} ", _STYLES[holds])
        _print_wrapped(text, console, bullet=mark)


def print_table(table: Table, console: Console) -> None:
    _print_sheet(lay_out(table), console)


def _print_lines(prose: Sequence[Line], console: Console) -> None:
    for line in prose:
        if line.is_command:
            console.print(Text(f"  {line.text}", "bold"), soft_wrap=True)
        else:
            _print_wrapped(line.text, console)


def _print_wrapped(text: str, console: Console, bullet: Text | None = None) -> None:
    bullet = bullet or Text()
    width = max(min(console.width, _PROSE_WIDTH) - len(bullet), 1)
    # A word longer than the line, such as a path, is left whole.
    for line in textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False):
        console.print(bullet + line, soft_wrap=True)
        bullet = Text(" " * len(bullet))


@dataclass
class _Fitted:
    """A column and its room: `wanted` shows all on one line, `needed` cuts no number."""

    column: Column
    wanted: int
    needed: int


def _print_sheet(sheet: Sheet, console: Console) -> None:
    console.print(Text(sheet.title, "italic"))
    for index, block in enumerate(_blocks([_fit(c) for c in sheet.columns], console.width)):
        if index:
            console.print()
        console.print(_rich_table(block, console.width), crop=False)
    if sheet.footnote:
        console.print(Text(sheet.footnote))


def _fit(column: Column) -> _Fitted:
    widest = max((cell_len(entry.text) for entry in column.entries), default=0)
    heading = max(map(cell_len, _pieces(column.heading)), default=1)
    needed = widest if column.numeric else min(widest, _NARROWEST_WRAP)
    needed = max(needed, min(heading, _NARROWEST_WRAP))
    return _Fitted(column, max(widest, cell_len(column.heading), needed), needed)


def _blocks(columns: list[_Fitted], width: int) -> list[list[_Fitted]]:
    """Cut a table that is too wide into several, each of which repeats the key columns."""
    keys = [fitted for fitted in columns if fitted.column.key]
    groups: list[list[_Fitted]] = []  # a published column stays beside ours
    for fitted in columns[len(keys) :]:
        if fitted.column.published:
            groups[-1].append(fitted)
        else:
            groups.append([fitted])
    blocks = [keys]
    for group in groups:
        if len(blocks[-1]) > len(keys) and _span([f.needed for f in blocks[-1] + group]) > width:
            blocks.append(keys)
        blocks[-1] = blocks[-1] + group
    return blocks


def _rich_table(block: list[_Fitted], room: int) -> RichTable:
    widths = [fitted.needed for fitted in block]
    # Spare room goes first to keys, then to the columns that lack least.
    for index, fitted in sorted(
        enumerate(block), key=lambda item: (not item[1].column.key, item[1].wanted - item[1].needed)
    ):
        widths[index] += max(0, min(fitted.wanted - fitted.needed, room - _span(widths)))
    table = RichTable(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 1, 0, 0),
        width=_span(widths),
    )
    for fitted, width in zip(block, widths, strict=True):
        table.add_column(
            Text(_fold(fitted.column.heading, width)),
            justify="right" if fitted.column.numeric else "left",
            header_style="dim" if fitted.column.published else "bold",
            overflow="fold",
            width=width,
        )
    for row in zip(*(fitted.column.entries for fitted in block), strict=True):
        table.add_row(*(Text(text, _STYLES[holds]) for text, holds in row))
    return table


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _pieces(heading: str) -> list[str]:
    return re.findall(r"[^_. ]+[_. ]*|[_. ]+", heading)


def _fold(heading: str, width: int) -> str:
    """Break a heading after an underscore, a dot or a space."""
    folded = [""]
    for piece in _pieces(heading):
        if folded[-1] and cell_len(folded[-1] + piece) > width:
            folded.append("")
        folded[-1] += piece
    return "\n".join(folded)
