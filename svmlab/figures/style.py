"""Colours, marks and text, shared by every panel."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from svmlab.figures.fonts import family_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette. Marks and dashes vary with the colours, for print in grey.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
DASHES: tuple[Any, ...] = ("-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)), (0, (1.2, 1.2)), (0, (8, 2)))
INK, GREY, FAINT = "#222222", "#777777", "#E4E4E4"
SMALL, NORMAL, LARGE = 8.5, 10, 11


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def dashes(index: int) -> Any:
    return DASHES[index % len(DASHES)]


def literal(text: object, limit: int = 60) -> str:
    """Text that matplotlib draws as it is: on one line, cut to `limit`, and never as a formula.
    A letter that no font has is spelled out, so that different labels never look alike."""
    shown = "".join(c if c.isprintable() and family_for(c) else ascii(c)[1:-1] for c in str(text))
    if len(shown) > limit:
        # Long labels often share a beginning, so the end is kept too.
        shown = f"{shown[: limit // 2]}…{shown[limit // 2 + 1 - limit :]}"
    return shown.replace("$", r"\$")


def wrapped(text: str, width: int) -> str:
    parts = (part for line in text.split("\n") for part in textwrap.wrap(line, width))
    return "\n".join(literal(part, 4 * width) for part in parts)


def floats(values: ArrayLike | Sequence[float | None]) -> np.ndarray:
    """None becomes NaN, which leaves a gap."""
    return np.asarray(values, dtype=float)


def frame(axes: Axes, xlabel: str, ylabel: str) -> None:
    axes.set_xlabel(literal(xlabel), fontsize=NORMAL, color=INK)
    axes.set_ylabel(literal(ylabel), fontsize=NORMAL, color=INK)
    axes.tick_params(which="both", labelsize=SMALL, color=GREY, labelcolor=INK)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.set_axisbelow(True)


def ring(axes: Any, points: np.ndarray, chosen: ArrayLike, **extra: Any) -> None:
    """Circle the points that `chosen`, indices or a mask, picks. A crowd gets finer rings."""
    picks = np.asarray(chosen)
    if picks.size:
        look = {"s": 70, "lw": 0.7} if len(points[picks]) <= 50 else {"s": 46, "lw": 0.45}
        axes.scatter(
            *points[picks].T, fc="none", ec=INK, zorder=4, label="support vector", **look, **extra
        )


def legend_name(text: object) -> str:
    # matplotlib leaves a name that starts with an underscore out of the legend.
    name = literal(text)
    return f" {name}" if name.startswith("_") else name
