"""Records and tables in a terminal. Everything is printed as `Text`, so nothing is markup."""

import textwrap
from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from svmlab.report import layout
from svmlab.report.cells import printable
from svmlab.report.layout import MARKS, Column, Line, Sheet
from svmlab.report.record import Record
from svmlab.tables import Table

_PROSE_WIDTH = 100
_STYLES = {True: "green", False: "bold red", None: ""}


def print_record(record: Record, console: Console) -> None:
    title = "" if record.title == record.name else f": {printable(record.title)}"
    heading = Text.assemble((printable(record.name), "bold cyan"), title)
    console.print(heading, style="bold")
    _print_lines(layout.lines(record.explanation), console)
    for sheet in layout.sheets(record):
        console.print()
        _print_sheet(sheet, console)
    console.print()
    _print_lines(layout.remarks(record), console)
    for text, holds in layout.verdicts(record):
        mark = Text(f"{MARKS[bool(holds)]} ", _STYLES[holds])
        _print_wrapped(text, console, bullet=mark)


def print_table(table: Table, console: Console) -> None:
    _print_sheet(layout.lay_out(table), console)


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


def _print_sheet(sheet: Sheet, console: Console) -> None:
    console.print(Text(sheet.title, "italic"))
    for index, piece in enumerate(layout.split(sheet, console.width)):
        if index:
            console.print()
        console.print(_rich_table(piece, console.width), crop=False)
        _print_wrapped(piece.footnote, console)


def _rich_table(sheet: Sheet, room: int) -> RichTable:
    # Left to itself, Rich narrows every column alike and cuts numbers short.
    widths = _widths(sheet.columns, room)
    table = RichTable(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 1, 0, 0),
        width=layout.span(widths),
    )
    for column, width in zip(sheet.columns, widths, strict=True):
        table.add_column(
            Text(_fold(column.heading, width)),
            justify="right" if column.numeric else "left",
            header_style="dim" if column.published else "bold",
            overflow="fold",
            width=width,
        )
    for row in sheet.rows:
        table.add_row(*(Text(text, _STYLES[holds]) for text, holds in row))
    return table


def _widths(columns: Sequence[Column], room: int) -> list[int]:
    """Spare room goes first to the keys, then to the columns that lack least."""
    widths = [column.least_width for column in columns]
    lack = [column.full_width - column.least_width for column in columns]
    for index in sorted(range(len(columns)), key=lambda i: (not columns[i].key, lack[i])):
        spare = max(0, room - layout.span(widths))
        # Wrapped text gains from any room; a number's heading only from all that it lacks.
        if spare >= lack[index] or not columns[index].numeric:
            widths[index] += min(lack[index], spare)
    return widths


def _fold(heading: str, width: int) -> str:
    folded = [""]
    for piece in layout.heading_pieces(heading):
        if folded[-1] and cell_len(folded[-1] + piece) > width:
            folded.append("")
        folded[-1] += piece
    return "\n".join(folded)
