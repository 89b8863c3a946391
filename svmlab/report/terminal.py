"""Records and tables in a terminal. Everything is printed as `Text`, so nothing is markup."""

import textwrap
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from svmlab.report import layout, prose
from svmlab.report.cells import printable
from svmlab.report.layout import MARKS, Column, Entry, Sheet
from svmlab.report.prose import Line
from svmlab.report.record import Record
from svmlab.report.sheets import lay_out, sheets
from svmlab.tables import Table

_PROSE_WIDTH = 100
_STYLES = {True: "green", False: "bold red", None: ""}


def print_record(record: Record, console: Console) -> None:
    title = "" if record.title == record.name else f": {printable(record.title)}"
    heading = Text.assemble((printable(record.name), "bold cyan"), title)
    console.print(heading, style="bold")
    _print_lines(prose.lines(record.explanation, *record.preface), console)
    for sheet in sheets(record):
        console.print()
        _print_sheet(sheet, console)
    console.print()
    _print_lines(prose.remarks(record), console)
    for text, holds, _ in prose.verdicts(record):
        mark = Text(f"{MARKS[bool(holds)]} ", _STYLES[holds])
        _print_wrapped(text, console, bullet=mark)


def print_table(table: Table, console: Console) -> None:
    for sheet in lay_out(table):
        _print_sheet(sheet, console)


def _print_lines(lines: Sequence[Line], console: Console) -> None:
    for line in lines:
        if line.is_command:
            console.print(Text(f"  {line.text}", "bold"), soft_wrap=True)
        else:
            _print_wrapped(line.text, console)


def _print_wrapped(
    text: str, console: Console, bullet: Text | None = None, style: str = ""
) -> None:
    bullet = bullet or Text()
    width = max(min(console.width, _PROSE_WIDTH) - len(bullet), 1)
    # A word longer than the line, such as a path, is left whole.
    for line in textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False):
        console.print(bullet + Text(line, style), soft_wrap=True)
        bullet = Text(" " * len(bullet))


def _print_sheet(sheet: Sheet, console: Console) -> None:
    _print_wrapped(sheet.title, console, style="italic")
    for index, piece in enumerate(layout.fitted(sheet, console.width)):
        if index:
            console.print()
        console.print(_rich_table(piece, console.width), crop=False)
        _print_wrapped(piece.footnote, console, style="dim")


def _rich_table(sheet: Sheet, room: int) -> RichTable:
    # Left to itself, Rich narrows every column alike and cuts numbers short.
    widths = _widths(sheet, room)
    table = RichTable(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 1, 0, 0),
        width=layout.span(widths),
    )
    for column, width in zip(sheet.columns, widths, strict=True):
        table.add_column(
            Text("\n".join(layout.fold(column.heading, width))),
            justify="right" if column.numeric else "left",
            header_style="bold",
            overflow="fold",
            width=width,
        )
    for row in sheet.rows:
        cells = map(_cell, row.entries, sheet.columns, widths, strict=True)
        table.add_row(*cells, style="dim" if row.published else None)
    return table


def _cell(entry: Entry, column: Column, width: int) -> Text:
    if entry.holds is not None:
        return Text.assemble(f"{entry.text} ", (MARKS[entry.holds], _STYLES[entry.holds]))
    if column.numeric and column.has_marks:  # room for a mark, so that the digits line up
        return Text(entry.text.rjust(width - len(" ✓")), justify="left")
    return Text(entry.text)


def _widths(sheet: Sheet, room: int) -> list[int]:
    """Spare room goes first to the keys, then to the columns that lack least."""
    columns, widths = sheet.columns, sheet.widths(wrapped=True)
    lack = [full - least for full, least in zip(sheet.widths(wrapped=False), widths, strict=True)]
    for index in sorted(range(len(columns)), key=lambda i: (not columns[i].key, lack[i])):
        spare = max(0, room - layout.span(widths))
        # Wrapped text gains from any room; a number's heading only from all that it lacks.
        if spare >= lack[index] or not columns[index].numeric:
            widths[index] += min(lack[index], spare)
    return widths
