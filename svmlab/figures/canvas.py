"""Setting panels side by side, with their titles and legends."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from svmlab.figures.style import INK, LARGE, SMALL, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TITLE_LETTERS_PER_INCH = 10.5
_LEGEND_LETTERS_PER_INCH = 14
_TEXT_ROW_INCHES = 0.2
_WIDEST_LEGEND_INCHES = 5.0  # so that it can be read when it is shrunk to a phone
_SUBTITLE_LINE_POINTS = 1.25 * SMALL


@dataclass(frozen=True)
class Panel(ABC):
    """One set of axes. Artists that are given a label appear in the legend."""

    title: str = field(default="", kw_only=True)
    subtitle: str = field(default="", kw_only=True)
    projection: ClassVar[str | None] = None

    def size(self, alone: bool) -> tuple[float, float]:
        """Width and height, in inches."""
        return (6.2, 4.0) if alone else (4.0, 3.5)

    @abstractmethod
    def plot(self, axes: Axes) -> None: ...


def draw(*panels: Panel, columns: int | None = None) -> Figure:
    """A figure that belongs to no window and to no global state."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    columns = min(columns or (2 if len(panels) == 4 else 3), len(panels))
    rows = math.ceil(len(panels) / columns)
    width, height = map(max, zip(*(panel.size(len(panels) == 1) for panel in panels), strict=True))
    figure = Figure(layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08))
    FigureCanvasAgg(figure)
    grid = figure.add_gridspec(rows, columns)
    all_axes = []
    for index, panel in enumerate(panels):
        axes = figure.add_subplot(grid[index], projection=panel.projection)
        panel.plot(axes)
        _add_titles(axes, panel, width)
        all_axes.append(axes)
    legend_rows = _add_legends(figure, all_axes, width, columns)
    text_rows = legend_rows + rows * max(len(panel.subtitle.splitlines()) for panel in panels)
    figure.set_size_inches(width * columns, height * rows + text_rows * _TEXT_ROW_INCHES)
    return figure


def _add_titles(axes: Axes, panel: Panel, width: float) -> None:
    subtitle = wrapped(panel.subtitle, int(width * _LEGEND_LETTERS_PER_INCH))
    if subtitle:
        place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
        axes.annotate(
            subtitle, (0.5, 1), (0, 4), ha="center", va="bottom", size=SMALL, color=INK, **place
        )
    title = wrapped(panel.title, int(width * _TITLE_LETTERS_PER_INCH))
    above = 6 + len(subtitle.splitlines()) * _SUBTITLE_LINE_POINTS + 3 * bool(subtitle)
    axes.set_title(title, fontsize=LARGE, color=INK, pad=above, y=1).set_y(1)  # 3-D axes lower it


def _add_legends(figure: Figure, all_axes: list[Axes], width: float, columns: int) -> int:
    """Put legends below the axes, where they hide no data. Return how many rows they take.

    One legend serves the whole figure, unless its entries would be ambiguous.
    """
    legends = [dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True)) for axes in all_axes]
    merged = {name: handle for legend in legends for name, handle in legend.items()}
    if not merged:
        return 0
    looks = {(name, _look(handle)) for legend in legends for name, handle in legend.items()}
    if len(looks) == len(merged) == len({look for _, look in looks}) or all(
        list(legend) == list(merged) for legend in legends
    ):
        inches = min(width * columns, _WIDEST_LEGEND_INCHES)
        return _legend(figure, merged, inches, loc="outside lower center")
    from matplotlib.transforms import offset_copy

    counts = []
    for axes, legend in zip(all_axes, legends, strict=True):
        below = offset_copy(axes.transAxes, figure, y=-0.45)
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
        counts.append(_legend(axes, legend, 0.85 * width, **place) if legend else 0)
    return max(counts) * math.ceil(len(all_axes) / columns)


def _look(handle: Any) -> str:
    """What tells one legend entry from another."""
    if hasattr(handle, "get_marker"):
        return str((handle.get_color(), handle.get_linestyle(), handle.get_marker()))
    fill = handle.get_facecolor() if hasattr(handle, "get_facecolor") else ()
    return str(np.ravel(fill)[:4])


def _legend(owner: Figure | Axes, entries: dict[str, Any], inches: float, **place: Any) -> int:
    entry_letters = max(map(len, entries)) + 8
    fitting = max(1, int(inches * _LEGEND_LETTERS_PER_INCH / entry_letters))
    rows = math.ceil(len(entries) / fitting)
    columns = math.ceil(len(entries) / rows)
    handles, names = list(entries.values()), list(entries)
    owner.legend(handles, names, ncols=columns, frameon=False, fontsize=SMALL, **place)
    return rows
