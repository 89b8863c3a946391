"""A record's tables as LaTeX floats, which need only the booktabs package."""

import re
import unicodedata
from collections.abc import Iterable

from svmlab.report.cells import printable
from svmlab.report.layout import Column, Entry, Sheet, fitted, fold, span
from svmlab.report.prose import source
from svmlab.report.record import Record
from svmlab.report.sheets import sheets

_LETTERS = 72  # what an article's line holds in \small
_PREAMBLE = [
    r"% Needs \usepackage{booktabs}.",
    r"\providecommand{\checkmark}{\ensuremath{\surd}}",
]
_TEXT = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*`"},  # each means something after \\, or a ! or ?
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    '"': r"\texttt{\char34}",
    "✓": r"\checkmark{}",
}
_MATHS = {
    **{sign: sign for sign in "<>|"},
    **{sign: f"{{}}_{digit}" for digit, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{sign: f"{{}}^{power}" for power, sign in zip("23np", "²³ⁿᵖ", strict=True)},
    "✗": r"\times",
    "±": r"\pm",
    "−": "-",
    "·": r"\cdot",
    "′": "{}'",
    "‖": r"\|",
    "≤": r"\le",
    "≥": r"\ge",
    "≈": r"\approx",
    "→": r"\to",
    "ε": r"\varepsilon",
    "λ": r"\lambda",
    "Λ": r"\Lambda",
    # Unicode's names for the other Greek letters that TeX has are TeX's too.
    **{sign: f"\\{unicodedata.name(sign).split()[-1].lower()}" for sign in "αβγδζηθικμνξπρστυφχψω"},
    **{sign: f"\\{unicodedata.name(sign).split()[-1].title()}" for sign in "ΓΔΘΞΠΣΦΨΩ"},
}
_ESCAPES = str.maketrans(_TEXT | {sign: f"${{{maths}}}$" for sign, maths in _MATHS.items()})


def escape(text: str) -> str:
    """Make text read as itself. Other letters stay as they are, for the document's fonts."""
    escaped = printable(text).translate(_ESCAPES)
    escaped = re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)  # no ligatures, such as -- for a dash


def tables(record: Record) -> str:
    floats = [
        _float(piece, source(record)) for one in sheets(record) for piece in fitted(one, _LETTERS)
    ]
    return "\n\n".join(["\n".join(_PREAMBLE), *floats]) + "\n"


def _float(sheet: Sheet, cited: str) -> str:
    columns = sheet.columns
    widths = sheet.widths(wrapped=span(sheet.widths(wrapped=False)) > _LETTERS)
    body = []
    for row in sheet.rows:
        cells = [_cell(entry, column) for entry, column in zip(row.entries, columns, strict=True)]
        body.append(_row(rf"\textit{{{c}}}" if row.published else c for c in cells))
    has_published = any(e.holds is not None or e.published for c in columns for e in c.entries)
    footnote = f"{sheet.footnote} {cited if has_published else ''}".strip()
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{escape(sheet.title)}}}\smallskip",
        rf"\begin{{tabular}}{{{''.join(map(_alignment, columns, widths, strict=True))}}}",
        r"\toprule",
        _row(map(_heading, columns, widths, strict=True)),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        rf"\par\smallskip{{\footnotesize {escape(footnote)}\par}}" if footnote else "",
        r"\end{table}",
    ]
    return "\n".join(filter(None, lines))


def _alignment(column: Column, width: int) -> str:
    if column.numeric:
        return "r"
    wraps = any(len(entry.marked) > width for entry in column.entries)
    return f"p{{{width / 2:g}em}}" if wraps else "l"


def _heading(column: Column, width: int) -> str:
    lines = list(map(escape, fold(column.heading, width)))
    if len(lines) == 1:
        return lines[0]
    stack, side = r"\\".join(lines), "r" if column.numeric else "l"
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stack}\end{{tabular}}"


def _cell(entry: Entry, column: Column) -> str:
    """A number with no mark leaves room for one, so that the digits of a column line up."""
    unmarked = column.numeric and column.has_marks and entry.holds is None and entry.text
    return escape(entry.marked) + (r"~\phantom{\checkmark}" if unmarked else "")


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
