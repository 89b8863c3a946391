"""Columns that can be read in two ways. Each check stops, and names the option that settles it."""

import re
import shlex
from collections import Counter, defaultdict

import numpy as np
from numpy.typing import NDArray

from svmlab.data.cells import Cells, quoted
from svmlab.data.numerals import Parsed, is_factor, numeral

_NINES = re.compile(r"-9+(\.9+)?|99+(\.9+)?")
_ANSWERS = {"y", "n", "no", "m", "f", "t", "ok", "ja", "si", "sí", "on", "up"}


def refuse_missing_code(cells: Cells, values: NDArray) -> None:
    """A value such as -200 or 9999 that recurs, far from all the others, often means a blank."""
    for sign, extreme in ((-1, np.fmin), (1, np.fmax)):
        code = float(extreme.reduce(values))
        is_nines = bool(_NINES.fullmatch(text := f"{code:.15g}"))
        if not (is_nines or (sign < 0 and code < 0 and code.is_integer())):
            continue
        is_code = values == code
        others = np.unique(values[~is_code & ~np.isnan(values)])
        if len(others) < 2 or is_code.sum() < (1 if is_nines and abs(code) >= 999 else 2):
            continue
        gap, extent = np.abs(others - code).min(), np.ptp(others)
        is_only_negative = code < 0 <= others[0] and len(others) > 20
        if gap > extent * (0.1 if is_only_negative else 1 if code < 0 and is_nines else 2) and (
            is_nines or len(others) > 4
        ):
            raise cells.error(
                is_code.argmax(),
                f"is in {is_code.sum():,} of {len(values):,} rows, and the others lie between "
                f"{others[0]:g} and {others[-1]:g}. If it means a blank, add --missing {text}. "
                f"If it is a real value, add --keep {shlex.quote(cells.name)}.",
            )


def refuse_mixed_factors(cells: Cells, parsed: Parsed) -> None:
    """In 1.2K beside 950 or 3M, the letter may be a factor, or a unit such as kelvins or metres."""
    texts, positions = cells.distinct()
    units = {i: number.unit for i, number in enumerate(map(numeral, texts)) if number}
    factors = [i for i, unit in units.items() if is_factor(unit)]
    others = sum(bool(unit.lstrip("$€£¥₹")) for unit in units.values()) - len(factors)
    if factors and not others and len(set(units.values())) > 1 and len(units) > 0.9 * len(texts):
        rival = next(i for i, unit in units.items() if unit != units[factors[0]])
        raise cells.error(
            np.argmax(positions == factors[0]),
            f"stands beside {quoted(texts[rival])}, and its letter could be a factor or a unit. "
            "Write the numbers in full, or name the column in --drop.",
        )


def refuse_rival_spellings(cells: Cells, keys: list[str]) -> None:
    """`Male` and `MALE` are one word. `AA` and `Aa`, or `NA` and a blank, may be two codes."""
    texts, positions = cells.distinct()
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for key, text, count in zip(keys, texts, np.bincount(positions).tolist(), strict=True):
        if key or text in ("", "NA", "Na"):
            spellings[key][" ".join(text.split()).rstrip(".")] += count
    for key, counts in spellings.items():
        if len(counts) < 2 or not (key == "" or any(map(str.isalpha, key))) or key in _ANSWERS:
            continue
        (first, most), (second, next_most) = counts.most_common(2)
        is_mixed = any(t not in (t.lower(), t.upper(), t.title(), t.capitalize()) for t in counts)
        is_code = len(key) <= 2 or (is_mixed and len(key) <= 6 and " " not in key)
        if is_code and next_most >= max(3, most / 10) and not numeral(key):
            name, shown = shlex.quote(cells.name), second or first
            raise cells.error(
                np.argmax([text.startswith(shown) for text in np.array(texts, object)[positions]]),
                f"and {quoted(first) if first and second else 'an empty cell'} are both common. "
                f"If they differ, add --exact {name}. If they are one, add --categorical {name}.",
            )
