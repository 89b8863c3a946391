"""Numbers, as people write them."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from svmlab.data.cells import NUMBER_BLANKS, ZERO_OR_BLANK, Cells, Mark, is_blank, trimmed
from svmlab.data.limits import has_too_large
from svmlab.errors import InputError

_NUMBER = re.compile(
    r"(?P<bracket>\()?(?P<sign>[-+])?(?P<currency>[$€£¥₹])? ?(?P<inner_sign>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,]|['’ ]\d)*)(?P<exponent>[eE][-+]?\d+)?(?P<last_sign>-)?"
    r" ?(?P<unit>[%$€£¥₹]|°?[^\W\d_]{1,6}(?:/[^\W\d_]{1,3})?[23]?|°)?(?(bracket)\))"
)
_GROUPED = r"(\d*|[1-9]\d{{0,2}}([{0}'’ ]\d\d)*([{0}'’ ]\d{{3}})+)([{1}]\d*)?"
_DIGITS: dict[Mark, re.Pattern[str]] = {
    ".": re.compile(_GROUPED.format(",", ".")),
    ",": re.compile(_GROUPED.format(".", ",")),
}
# Where a point may separate thousands, it is made unreadable, so that the careful path decides.
_TO_POINT = {",": bytes.maketrans(b",.", b".!"), None: bytes.maketrans(b".", b"!")}
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_SAMPLE = 1000
CLOCK_UNITS = ("h:mm", "h:mm:ss")
# Each may be a unit or a factor, so a bare number beside it cannot be compared with it.
FACTORS = frozenset({"k", "m", "b", "t", "mn", "bn", "mil", "mio", "mrd", "tsd", "cr", "lakh"})
FACTORS |= {"万", "亿", "億"}
_MARKS: dict[str | None, Mark] = {"point": ".", "comma": ","}
_OTHER: dict[Mark, str] = {".": "comma", ",": "point"}


class Style(BaseModel):
    """How a column was written in training, and so how it is read in every later file.

    `is_grouped` numbers had thousands separators. Two-digit years count from `first_year`.
    A file that contradicts a `strict` style is refused. Models of format 1 stored what was
    merely presumed, so there a later file's own evidence comes first.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    decimal: Mark | None = None
    unit: str | None = None
    is_grouped: bool = False
    is_under_one_percent: bool = False
    day_first: bool | None = None
    year_first: bool = False
    first_year: int | None = None
    strict: bool = False


@dataclass(frozen=True)
class Parsed:
    """`values` has NaN for a blank, and for the `strays`: positions that could not be read."""

    values: NDArray
    strays: NDArray
    style: Style


class Numeral(NamedTuple):
    """A number's value under each decimal mark that can read it. "1,234" has two values."""

    values: dict[Mark, float]
    unit: str


def numeral(text: str) -> Numeral | None:
    if clock := _CLOCK.fullmatch(text):
        seconds = 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3] or 0)
        return Numeral({".": seconds, ",": seconds}, CLOCK_UNITS[bool(clock[3])])
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text).replace("−", "-").strip())
    if not match or (match["digits"][-1] in ".," and (match["unit"] or "").isalpha()):
        return None  # "1. Male" is a numbered category, and "1939, May" no decimal comma
    unit = (match["currency"] or "") + (match["unit"] or "").lower()
    negative = match["bracket"] or "-" in match.group("sign", "inner_sign", "last_sign")
    values = {}
    for mark, pattern in _DIGITS.items():
        if pattern.fullmatch(match["digits"]):
            digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
            value = float(digits + (match["exponent"] or "")) / (100 if unit == "%" else 1)
            values[mark] = -value if negative else value
    return Numeral(values, unit) if values else None


def evident_mark(numerals: list[Numeral | None]) -> Mark | None:
    """The decimal mark of most of the numbers that can be read in one way only."""
    votes = Counter(next(iter(n.values)) for n in numerals if n and len(n.values) == 1)
    return votes.most_common(1)[0][0] if votes else None


def is_factor(unit: str) -> bool:
    return unit.lstrip("$€£¥₹") in FACTORS


def parse_numbers(cells: Cells, known: Style | None = None) -> Parsed:
    """`known` is the style of training, when a later file is read."""
    given = _MARKS.get(cells.options.decimal)
    if not given and known and known.strict and not cells.is_typed:
        given = known.decimal
    mark = "." if cells.is_typed else given or cells.decimal
    values = _plain_numbers(cells, mark)
    is_presumed = not (given or known or cells.is_typed or cells.shows_decimal or cells.declared)
    if values is None or (is_presumed and _could_be_thousands(values)):
        parsed = _uniform_numbers(cells, given, known) or _written_numbers(cells, given, known)
    else:
        if (
            known
            and known.unit
            and _needs_unit(known.unit)
            and not _are_as_stored(cells, values, known)
        ):
            _refuse_bare(cells, np.abs(values) > 0, known.unit)
        shown = given or (mark if cells.shows_decimal else None)
        parsed = Parsed(values, np.empty(0, int), Style(decimal=shown, unit="", strict=True))
    if codes := [next(iter(n.values.values())) for n in map(numeral, cells.missing) if n]:
        parsed = replace(
            parsed, values=np.where(np.isin(parsed.values, codes), np.nan, parsed.values)
        )
    if {code.lower().lstrip("+-") for code in cells.missing} & {"inf", "infinity"}:
        parsed = replace(parsed, values=np.where(np.isinf(parsed.values), np.nan, parsed.values))
    if has_too_large(parsed.values):
        position = np.nanargmax(np.abs(parsed.values))
        raise cells.error(
            position, "is infinite or too large. Correct it, or name it in --missing."
        )
    return parsed


def _could_be_thousands(values: NDArray) -> bool:
    """As in 831 beside 1.784."""
    fractional = np.abs(values[np.floor(values) < values])
    return len(fractional) > 0 and fractional.min() > 1 and fractional.max() < 1000


def _needs_unit(unit: str) -> bool:
    """A bare 12 among "12 kg" is clear. Among "12%", "12K" or "12:00" it is not."""
    return unit == "%" or is_factor(unit) or unit in CLOCK_UNITS


def _are_as_stored(cells: Cells, values: NDArray, known: Style) -> bool:
    """A spreadsheet stores 12% as 0.12, and a time as a number.
    In a text file, 0.12 could be 0.12% if training had such values."""
    if cells.is_typed and known.unit in CLOCK_UNITS:
        return True
    sizes = np.abs(values[~np.isnan(values)])
    is_clear = cells.is_typed or not (known.is_under_one_percent or np.isin(sizes, (0, 1)).all())
    return known.unit == "%" and is_clear and not (sizes > 1).any()


def _refuse_bare(cells: Cells, is_bare: NDArray, unit: str) -> None:
    if is_bare.any():
        raise cells.error(
            is_bare.argmax(),
            f"has no {unit} sign, and the training file had one. Add it to this column's values.",
        )


def _plain_numbers(cells: Cells, mark: Mark | None) -> NDArray | None:
    """Arrow's fast conversion, if it can read every cell and no cell is in doubt."""
    if pa.types.is_integer(cells.values.type) or pa.types.is_floating(cells.values.type):
        return np.asarray(cells.values.cast(pa.float64(), safe=False))
    texts = cells.values
    if mark != ".":
        chunks = [_translated(chunk, _TO_POINT[mark]) for chunk in texts.chunks]
        texts = pa.chunked_array(chunks, texts.type)
    blanks = NUMBER_BLANKS | {code.lower() for code in cells.missing}
    for tidy in (lambda texts: texts, _without_usual_blanks, partial(_without, blanks)):
        with suppress(pa.ArrowInvalid):
            if len(texts) > 1000:  # a cast that fails is slow, so fail early
                tidy(texts[:100]).cast(pa.float64())
            return np.asarray(tidy(texts).cast(pa.float64()))
    return None


def _translated(texts: pa.Array, table: bytes) -> pa.Array:
    valid, offsets, characters = texts.buffers()
    buffers = [valid, offsets, pa.py_buffer(bytes(characters or b"").translate(table))]
    return pa.Array.from_buffers(texts.type, len(texts), buffers, offset=texts.offset)


def _without_usual_blanks(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(texts, pa.array(["NA", "N/A", "?"], texts.type)), None, texts)


def _without(blanks: frozenset[str], texts: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = trimmed(texts)
    return pc.if_else(is_blank(texts, blanks), None, texts)


def _uniform_numbers(cells: Cells, given: Mark | None, known: Style | None) -> Parsed | None:
    """A long column whose every cell is written as the first ones are, such as $1,234.50."""
    if len(cells.rows) < 20 * _SAMPLE or cells.missing:
        return None
    with suppress(InputError):  # later cells may settle what the first leave in doubt
        style = _written_numbers(cells.first(_SAMPLE), given, known).style
        mark, unit = style.decimal, re.escape(style.unit or "")
        if not mark or style.unit in (*CLOCK_UNITS, "%"):
            return None
        other = "," if mark == "." else "."
        groups = rf"|[1-9]\d{{0,2}}([{other}]\d{{3}})+" * style.is_grouped
        digits = rf"([0-9]+{groups})([{mark}][0-9]+)?"
        texts = trimmed(cells.values)
        form = rf"^(|-?{unit}{digits}|-?{digits} ?{unit})$"
        if (given or cells.shows_decimal) and pc.all(pc.match_substring_regex(texts, form)).as_py():
            for extra in filter(None, (style.unit, other, " ")):
                texts = pc.replace_substring(texts, extra, "")
            values = _plain_numbers(replace(cells, values=texts), mark)
            return None if values is None else Parsed(values, np.empty(0, int), style)
    return None


def _written_numbers(cells: Cells, given: Mark | None, known: Style | None) -> Parsed:
    texts, codes = cells.distinct()
    numerals = [numeral(text) for text in texts]
    units = Counter[str]()
    for number, count in zip(numerals, np.bincount(codes).tolist(), strict=True):
        if number:
            units[number.unit] += count
    unit = max(units, key=units.__getitem__, default="")
    if known and (known.unit or known.strict or _needs_unit(unit)):
        unit = known.unit or ""

    shown = evident_mark(numerals) or (cells.decimal if cells.shows_decimal else None)
    mark = given or shown or (known and known.decimal) or cells.decimal
    doubtful = [i for i, n in enumerate(numerals) if n and len(set(n.values.values())) > 1]
    grouped = [i for i in doubtful if (mark or ".") not in texts[i]]
    if not (given or shown or (known and known.decimal)):
        # Where commas separate cells, 1,234 is a thousand, and so 1.234 among its like is not.
        is_mixed = len(doubtful) < sum(map(bool, numerals))
        is_unsure = bool(doubtful) and (not mark or (is_mixed and not grouped))
    else:  # nothing in training, or here, says that this file separates thousands
        is_news = known and known.strict and not (known.is_grouped or cells.options.decimal)
        is_unsure = bool(grouped and is_news and shown != mark)
    is_mostly_text = numerals.count(None) > max(len(NUMBER_BLANKS), len(texts) / 4)
    if is_unsure and not is_mostly_text:
        raise cells.error(
            np.argmax(codes == (grouped or doubtful)[0]),
            "could hold a decimal mark or a thousands separator. "
            "Add --decimal point or --decimal comma.",
        )
    mark = mark or "."
    if given and (other := [i for i, n in enumerate(numerals) if n and mark not in n.values]):
        source = "--decimal says" if cells.options.decimal else "training had"
        raise cells.error(
            np.argmax(codes == other[0]),
            f"has a decimal {_OTHER[mark]}, and {source} the other mark. Correct it, or add "
            f"--decimal {_OTHER[mark]} if the whole file is written so.",
        )

    def value(number: Numeral | None) -> float:
        if not number or mark not in number.values:
            return np.nan
        is_bare = not number.unit and not (_needs_unit(unit) and number.values[mark])
        return number.values[mark] if number.unit == unit or is_bare else np.nan

    values = np.array(list(map(value, numerals)))
    style = Style(
        is_under_one_percent=unit == "%" and bool(((values != 0) & (abs(values) < 0.01)).any()),
        decimal=mark if given or shown or doubtful else None,
        unit=unit,
        is_grouped=bool(grouped) or any("." in text and "," in text for text in texts),
        strict=True,
    )
    blanks = NUMBER_BLANKS | (ZERO_OR_BLANK if known and not known.strict else set())
    return spread(values, texts, codes, style, blanks)


def spread(
    values: NDArray, texts: list[str], codes: NDArray, style: Style, blanks: frozenset[str]
) -> Parsed:
    """From one value for each distinct text to one for each cell."""
    filled = np.array([text.lower() not in blanks for text in texts], dtype=bool)
    is_stray = np.isnan(values) & filled
    return Parsed(values[codes], np.flatnonzero(is_stray[codes] if is_stray.any() else []), style)
