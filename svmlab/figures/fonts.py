"""Letters that matplotlib's own font lacks, such as Chinese ones."""

from contextlib import suppress
from functools import cache

USUAL = "DejaVu Sans"


@cache
def family_for(letter: str) -> str | None:
    """A font on this computer that has the letter: the usual one, if it does."""
    if letter.isascii():
        return USUAL
    from matplotlib.font_manager import fontManager

    # "Last Resort" has a box for every letter, and a colour font cannot be scaled.
    plain = [entry for entry in fontManager.ttflist if entry.style == "normal"]
    for entry in sorted(plain, key=lambda entry: (entry.name != USUAL, entry.name)):
        if "Last Resort" not in entry.name and ord(letter) in _letters(entry.fname):
            return entry.name
    return None


@cache
def _letters(file: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    with suppress(OSError, RuntimeError):
        font = FT2Font(file)
        return frozenset(font.get_charmap() if font.scalable else ())
    return frozenset()
