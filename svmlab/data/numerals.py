"""Numbers and dates, as people write them."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from svmlab.data.cells import NUMBER_BLANKS, Cells, Mark, is_blank, trimmed
from svmlab.data.limits import has_too_large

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
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?=$|[ T,])")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?(?=$|[ T])|{_DAY_AND_MONTH.pattern}"
    rf"|\d\d?\.?[- ]{_MONTH}[-, ]+\d\d|{_MONTH} \d\d?,? \d{{4}}",
    re.IGNORECASE,
)


class Style(BaseModel):
    """How a column was written. It settles what a later, shorter file leaves in doubt."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    decimal: Mark | None = None
    unit: str | None = None
    day_first: bool | None = None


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
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text).replace("−", "-").strip())
    if not match:
        return None
    unit = (match["currency"] or "") + (match["unit"] or "").lower()
    negative = match["bracket"] or "-" in match.group("sign", "inner_sign", "last_sign")
    values = {}
    for mark, pattern in _DIGITS.items():
        if pattern.fullmatch(match["digits"]):
            digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
            value = float(digits + (match["exponent"] or "")) / (100 if unit == "%" else 1)
            values[mark] = -value if negative else value
    return Numeral(values, unit) if values else None


def is_date(text: str) -> bool:
    return bool(_DATE.match(text))


def evident_mark(numerals: list[Numeral | None]) -> Mark | None:
    """The decimal mark of most of the numbers that can be read in one way only."""
    votes = Counter(next(iter(n.values)) for n in numerals if n and len(n.values) == 1)
    return votes.most_common(1)[0][0] if votes else None


def parse_numbers(cells: Cells, known: Style | None = None) -> Parsed:
    plain = _plain_numbers(cells)
    if plain is None:
        parsed = _written_numbers(cells, known)
    else:
        parsed = Parsed(plain, np.empty(0, int), Style(decimal=cells.decimal, unit=""))
    if known and known.unit == "%" and plain is not None and (np.abs(plain) > 1).any():
        raise cells.error(
            np.argmax(np.abs(plain) > 1),
            "has no % sign, and the training file had one. Add it to this column's values.",
        )
    if has_too_large(parsed.values):
        position = np.nanargmax(np.abs(parsed.values))
        raise cells.error(position, "is infinite or too large. Correct it or empty it.")
    return parsed


def _plain_numbers(cells: Cells) -> NDArray | None:
    """Arrow's fast conversion, if it can read every cell and no cell is in doubt."""
    if pa.types.is_integer(cells.values.type) or pa.types.is_floating(cells.values.type):
        return np.asarray(cells.values.cast(pa.float64(), safe=False))
    texts = cells.values
    if cells.decimal != ".":
        chunks = [_translated(chunk, _TO_POINT[cells.decimal]) for chunk in texts.chunks]
        texts = pa.chunked_array(chunks, texts.type)
    for tidy in (lambda texts: texts, _without_usual_blanks, _without_blanks):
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


def _without_blanks(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = trimmed(texts)
    return pc.if_else(is_blank(texts, NUMBER_BLANKS), None, texts)


def _written_numbers(cells: Cells, known: Style | None) -> Parsed:
    texts, codes = cells.distinct()
    numerals = [numeral(text) for text in texts]
    units = Counter[str]()
    for number, count in zip(numerals, np.bincount(codes), strict=True):
        if number:
            units[number.unit] += count
    unit = max(units, key=units.__getitem__, default="")
    if known and known.unit not in (None, ""):
        unit = known.unit
    mark = evident_mark(numerals) or cells.decimal or (known and known.decimal)
    if not mark:
        doubtful = [i for i, n in enumerate(numerals) if n and len(set(n.values.values())) > 1]
        is_mixed = 0 < len(doubtful) < sum(map(bool, numerals))
        if is_mixed or any("," in texts[i] for i in doubtful):
            raise cells.error(
                np.argmax(codes == doubtful[0]),
                "could hold a decimal mark or a thousands separator. Save the file with no "
                "thousands separators, or with other than three decimals.",
            )
    # A bare 0 or 12 among "12 kg" is clear; "12 lb" is not, nor is 12 among percentages.
    allowed = (unit,) if unit == "%" and not known else (unit, "")
    values = np.array(
        [n.values.get(mark or ".", np.nan) if n and n.unit in allowed else np.nan for n in numerals]
    )
    return _spread(values, texts, codes, Style(decimal=mark or None, unit=unit))


def parse_dates(cells: Cells, known: Style | None = None) -> Parsed:
    """Dates and times as days since 1970, in UTC."""
    import pandas as pd

    texts, codes = cells.distinct()
    pairs = {i: match for i, text in enumerate(texts) if (match := _DAY_AND_MONTH.match(text))}
    day_votes = sum(int(m[1]) > 12 or m[2] == "." for m in pairs.values())
    month_votes = sum(int(m[3]) > 12 for m in pairs.values())
    day_first = day_votes > month_votes if day_votes or month_votes else known and known.day_first
    dates = [text if is_date(text) else "" for text in texts]
    for i, match in pairs.items():
        if day_first is None and int(match[1]) != int(match[3]):
            raise cells.error(
                np.argmax(codes == i),
                "could have its day or its month first. Write dates as 2024-12-31, "
                "or leave the column out with --drop.",
            )
        day, month = match.group(1, 3) if day_first else match.group(3, 1)
        # pandas would choose the century by today's date. This is POSIX's rule.
        year = match[4] if match[4][2:] else f"{19 if int(match[4]) > 68 else 20}{match[4]}"
        dates[i] = f"{month}/{day}/{year}{texts[i][match.end() :]}" if int(month) <= 12 else ""
    times = pd.to_datetime(dates, format="mixed", errors="coerce", utc=True)
    days = np.asarray((times - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1))
    return _spread(days, texts, codes, Style(day_first=day_first))


def _spread(values: NDArray, texts: list[str], codes: NDArray, style: Style) -> Parsed:
    """From one value for each distinct text to one for each cell."""
    filled = np.array([text.lower() not in NUMBER_BLANKS for text in texts], dtype=bool)
    is_stray = np.isnan(values) & filled
    return Parsed(values[codes], np.flatnonzero(is_stray[codes] if is_stray.any() else []), style)
