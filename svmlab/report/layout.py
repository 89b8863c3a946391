"""What a reader is shown of a record, the same in the terminal, Markdown and HTML."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from rich.cells import cell_len

from svmlab.report.cells import display, identity, key_of, printable
from svmlab.report.published import Claim, as_percent
from svmlab.report.record import Record
from svmlab.tables import Cell, Table

MAX_ROWS_SHOWN = 1000
MARKS = {True: "✓", False: "✗"}
_GAP = 2
_NARROWEST_WRAP = 22


class Entry(NamedTuple):
    """Text to show and, if it is a judgement, whether it holds."""

    text: str
    holds: bool | None = None


class Line(NamedTuple):
    """A paragraph of prose, or a command that must stay on one line to be copied."""

    text: str
    is_command: bool


@dataclass(frozen=True)
class Column:
    heading: str
    entries: list[Entry]
    numeric: bool = False
    key: bool = False
    published: bool = False

    @cached_property
    def full_width(self) -> int:
        """The letters that it takes to wrap nothing."""
        return max(self._widest_entry, cell_len(self.heading), 1)

    @cached_property
    def least_width(self) -> int:
        """The letters that it takes if headings and long text wrap. Numbers never do."""
        heading = max(map(cell_len, heading_pieces(self.heading)), default=1)
        width = min(max(self._widest_entry, heading), _NARROWEST_WRAP)
        return max(width, self._widest_entry) if self.numeric else width

    @property
    def repeated_text(self) -> str:
        """The text that fills a column of several rows, if there is only one."""
        uniform = len(self.entries) > 1 and len(set(self.entries)) == 1 and not self.numeric
        return self.entries[0].text if uniform else ""

    @cached_property
    def _widest_entry(self) -> int:
        return max((cell_len(entry.text) for entry in self.entries), default=0)


@dataclass(frozen=True)
class Sheet:
    """A table as text, with a column of published values after each column that has any."""

    title: str
    columns: list[Column]
    footnote: str

    @property
    def rows(self) -> list[tuple[Entry, ...]]:
        return list(zip(*(column.entries for column in self.columns), strict=True))


def lay_out(table: Table, claims: Sequence[Claim] = ()) -> Sheet:
    rows = table.rows[:MAX_ROWS_SHOWN]
    keys = [key_of(row, table.key) for row in rows]
    judged = {(claim.key, claim.column): claim for claim in claims if claim.table == table.name}
    columns = []
    for name in table.columns:
        spec, is_key = table.formats.get(name), name in table.key
        cells = [row.get(name) for row in rows]
        entries = [
            Entry(_key_text(cell, spec) if is_key else display(cell, spec)) for cell in cells
        ]
        numeric = any(type(cell) in (int, float) for cell in cells)
        columns.append(Column(printable(name), entries, numeric, key=is_key))
        beside = [judged.get((key, name)) for key in keys]
        if any(beside):
            entries = [_published_entry(claim, spec) for claim in beside]
            columns.append(Column("published", entries, numeric=True, published=True))
    file_name, hidden = printable(f"{table.name}.csv"), len(table.rows) - len(rows)
    footnote = f"{hidden:,} more rows are in {file_name}." if hidden else ""
    return Sheet(printable(table.title), columns, footnote)


def split(sheet: Sheet, letters: int) -> list[Sheet]:
    """Cut a sheet that is too wide into several, each of which repeats the key columns.

    To save room, a column that says the same in every row, as `converged` mostly does, becomes
    a footnote to the last.
    """
    if span([column.least_width for column in sheet.columns]) <= letters:
        return [sheet]
    keys = [column for column in sheet.columns if column.key]
    groups: list[list[Column]] = []  # a published column stays beside ours
    for column in sheet.columns[len(keys) :]:
        if column.published:
            groups[-1].append(column)
        else:
            groups.append([column])
    pieces, footnotes = [keys], []
    for group in groups:
        # A sheet that has a footnote hides rows, which may say something else.
        if len(group) == 1 and not sheet.footnote and (text := group[0].repeated_text):
            footnotes.append(f"In every row, {group[0].heading}: {text}.")
            continue
        too_wide = span([column.least_width for column in pieces[-1] + group]) > letters
        if too_wide and len(pieces[-1]) > len(keys):
            pieces.append(keys)
        pieces[-1] = pieces[-1] + group
    return [
        *(replace(sheet, columns=columns, footnote="") for columns in pieces[:-1]),
        replace(sheet, columns=pieces[-1], footnote=sheet.footnote or " ".join(footnotes)),
    ]


def span(widths: Sequence[int]) -> int:
    """The letters that columns of these widths take, with the gaps between them."""
    return sum(widths) + _GAP * (len(widths) - 1)


def heading_pieces(heading: str) -> list[str]:
    """A heading may wrap after an underscore, a dot or a space."""
    return re.findall(r"[^_. ]+[_. ]*|[_. ]+", heading)


def sheets(record: Record) -> list[Sheet]:
    claims = record.claims
    return [lay_out(table, claims) for table in record.tables]


def lines(*texts: str) -> list[Line]:
    """Split prose at its line ends."""
    stripped = (printable(line.strip()) for text in texts for line in text.split("\n"))
    return [Line(line, _is_command(line)) for line in stripped if line]


def remarks(record: Record) -> list[Line]:
    """The run's notes, and what sets it apart from a fresh run of the stock config."""
    extra = []
    if record.overrides:
        unjudged = " Published values do not apply." if record.published else ""
        extra.append(printable(f"Run with {', '.join(record.overrides)}.{unjudged}"))
    return lines(*record.notes, *extra)


def verdicts(record: Record) -> list[Entry]:
    """Each lesson, the count of published values that hold, and each one that does not."""
    entries = [
        Entry(printable(lesson.says) + (f" Not in this run: {why}." if why else ""), why is None)
        for lesson, why in record.lesson_failures
    ]
    if claims := record.claims:
        held = sum(claim.holds for claim in claims)
        entries.append(
            Entry(f"Published values held: {held} of {len(claims)}.", held == len(claims))
        )
        entries += [Entry(f"In {claim.failure}.", False) for claim in claims if claim.failure]
    return entries


def _is_command(line: str) -> bool:
    return line.startswith("svmlab ") and not line.endswith(".")


def _key_text(cell: Cell, spec: str | None) -> str:
    """Keys keep their digits, or two rows could look like one."""
    return identity(cell) if isinstance(cell, float) and spec is None else display(cell, spec)


def _published_entry(claim: Claim | None, spec: str | None) -> Entry:
    if claim is None:
        return Entry("")
    text = as_percent(claim.published) if spec and spec.endswith("%") else claim.published
    return Entry(f"{printable(text)} {MARKS[claim.holds]}", claim.holds)
