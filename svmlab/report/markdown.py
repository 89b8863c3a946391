"""A record as a Markdown page."""

import re
from collections.abc import Iterable

from svmlab.report.cells import printable
from svmlab.report.layout import MARKS, Line, Sheet, lines, remarks, sheets, verdicts
from svmlab.report.record import Record

PAGE_FILE = "README.md"

# An underscore between letters, as in n_support, is not emphasis.
_MARKUP = re.compile(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LIST_OR_RULE = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+]))")


def escape(text: str) -> str:
    """Make text read as itself, within a line or a table's cell."""
    return _MARKUP.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)


def page(record: Record) -> str:
    blocks = [f"# {escape(record.title)}", *map(_paragraph, lines(record.explanation))]
    for sheet in sheets(record):
        blocks += [f"## {escape(sheet.title)}", "\n".join(table_lines(sheet)), sheet.footnote]
    if notes := remarks(record):
        blocks += ["## Notes", *map(_paragraph, notes)]
    if checks := verdicts(record):
        items = (f"- {MARKS[bool(holds)]} {escape(text)}" for text, holds in checks)
        blocks += ["## Checks", "\n".join(items)]
    if record.pictures:
        blocks.append("## Figures")
    for picture in record.pictures:
        blocks.append(f"![{escape(picture.name)}]({picture.file_name})")
        blocks += map(_paragraph, lines(picture.caption))
    return "\n\n".join(filter(None, blocks)) + "\n"


def table_lines(sheet: Sheet) -> list[str]:
    return [
        _row(escape(column.heading) for column in sheet.columns),
        _row("---:" if column.numeric else "---" for column in sheet.columns),
        *(_row(escape(entry.text) for entry in row) for row in sheet.rows),
    ]


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _paragraph(line: Line) -> str:
    if line.is_command:
        return f"    {line.text}"
    return _LIST_OR_RULE.sub(r"\1\\", escape(line.text))
