"""Quantities against each other: lines, bars, dots and residuals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from svmlab.figures import style
from svmlab.figures.canvas import Panel
from svmlab.figures.style import FAINT, GREY, INK, SMALL, colour, floats, legend_name, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

Curve = tuple[Any, Any]  # x and y: arrays, or lists that may hold None

_MOST_MARKED_POINTS = 24
_MOST_RESIDUALS = 5000


@dataclass(frozen=True)
class Lines(Panel):
    """Named curves. `guides` are grey curves to read them against;
    `points` are data beneath them; each of `bands` is (x, low, high). `spreads` gives some of the
    curves a (low, high) of their own."""

    series: Mapping[str, Curve]
    xlabel: str
    ylabel: str
    _: KW_ONLY
    log: Literal["", "x", "y", "xy"] = ""
    yformat: str | None = None
    ylim: tuple[float, float] | None = None
    guides: Mapping[str, Curve] = field(default_factory=dict)
    points: Curve | None = None
    ringed: ArrayLike = ()
    bands: Mapping[str, tuple[Any, Any, Any]] = field(default_factory=dict)
    spreads: Mapping[str, Curve] = field(default_factory=dict)

    def plot(self, axes: Axes) -> None:
        marked = all(len(x) <= _MOST_MARKED_POINTS for x, _ in self.series.values())
        # A lone curve is named by its axis.
        named = len(self.series) > 1 or self.guides or self.points or self.bands
        for index, (name, (x, y)) in enumerate(self.series.items()):
            mark = style.marker(index) if marked or len(x) == 1 else ""
            look = {"color": colour(index), "ls": style.dashes(index), "marker": mark, "ms": 4.5}
            label = legend_name(name) if named else None
            axes.plot(floats(x), floats(y), lw=1.7, zorder=3, label=label, **look)
            if name in self.spreads:
                low, high = map(floats, self.spreads[name])
                axes.fill_between(floats(x), low, high, color=colour(index), alpha=0.16, lw=0)
        self._plot_context(axes)
        style.frame(axes, self.xlabel, self.ylabel)
        axes.grid(color=FAINT, lw=0.6)
        if self.ylim:
            axes.set_ylim(self.ylim)
        if "x" in self.log:
            _use_log_scale(axes, "x")
        elif all(floats(x).size and not (floats(x) % 1).any() for x, _ in self.series.values()):
            axes.locator_params(axis="x", integer=True, nbins=6)
        if "y" in self.log:
            _use_log_scale(axes, "y")
        if self.yformat:
            _format_ticks(axes.yaxis, self.yformat)

    def _plot_context(self, axes: Axes) -> None:
        for index, (name, band) in enumerate(self.bands.items()):
            x, low, high = map(floats, band)
            label = legend_name(name)
            axes.fill_between(x, low, high, color=colour(index), alpha=0.16, lw=0, label=label)
        for index, (name, guide) in enumerate(self.guides.items()):
            dashes = ("--", ":", "-.", "-")[index % 4]
            axes.plot(*map(floats, guide), color=GREY, lw=1.1, ls=dashes, label=legend_name(name))
        if self.points is not None:
            x, y = (floats(values).ravel() for values in self.points)
            axes.scatter(x, y, s=12, color=GREY, lw=0, zorder=2, label="data")
            style.ring(axes, np.column_stack([x, y]), self.ringed)


@dataclass(frozen=True)
class Bars(Panel):
    """Horizontal bars with their values, then `references` from elsewhere in grey."""

    values: Mapping[str, float | None]
    xlabel: str
    _: KW_ONLY
    format: str = ".3g"
    errors: Mapping[str, float | None] = field(default_factory=dict)
    references: Mapping[str, float] = field(default_factory=dict)

    def size(self, alone: bool) -> tuple[float, float]:
        bars = len(self.values) + len(self.references)
        return (6.6 if alone else 4.8), max(2.2, 1.1 + 0.32 * bars)

    def plot(self, axes: Axes) -> None:
        names, ours = [*self.values, *self.references], len(self.values)
        lengths = floats([*self.values.values(), *self.references.values()])
        lengths[~np.isfinite(lengths)] = np.nan
        spreads = np.zeros(len(names))
        spreads[:ours] = np.nan_to_num([self.errors.get(name) or 0.0 for name in self.values])
        rows = np.arange(len(names))
        label = "ours" if self.references else None
        axes.barh(rows[:ours], lengths[:ours], 0.66, color=colour(0), label=label)
        if self.references:
            axes.barh(
                rows[ours:], lengths[ours:], 0.66, fc=FAINT, ec=GREY, hatch="///", label="published"
            )
        if (whiskered := spreads > 0).any():
            x, y, reach = lengths[whiskered], rows[whiskered], spreads[whiskered]
            axes.errorbar(x, y, xerr=reach, fmt="none", ecolor=INK, elinewidth=1, capsize=3)
        for row, length, spread in zip(rows, lengths, spreads, strict=True):
            if not np.isnan(length):
                axes.annotate(
                    format(length, self.format),
                    (max(length + spread, 0), row),
                    xytext=(4, 0),
                    textcoords="offset points",
                    va="center",
                    fontsize=SMALL,
                )
        style.frame(axes, self.xlabel, "")
        axes.set_yticks(rows, [literal(name, 34) for name in names])
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x", color=FAINT, lw=0.6)
        axes.margins(x=0.16)
        axes.locator_params(axis="x", nbins=5)
        if self.format.endswith("%"):
            _format_ticks(axes.xaxis, self.format)


@dataclass(frozen=True)
class Dots(Panel):
    """A row of dots for each group of values, with a bar at their mean."""

    groups: Mapping[str, Sequence[float]]
    xlabel: str

    def size(self, alone: bool) -> tuple[float, float]:
        return (6.2 if alone else 4.0), 1.1 + 0.36 * len(self.groups)

    def plot(self, axes: Axes) -> None:
        for row, group in enumerate(self.groups.values()):
            values = floats(group)
            # Each dot has a height of its own, so that equal values can be counted.
            heights = row + np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]
            axes.scatter(values, heights, s=18, color=colour(0), alpha=0.7, lw=0, zorder=3)
            if len(values) > 1:
                axes.vlines(values.mean(), row - 0.35, row + 0.35, color=INK, lw=1.5)
        style.frame(axes, self.xlabel, "")
        axes.set_yticks(range(len(self.groups)), [literal(name, 30) for name in self.groups])
        axes.set_ylim(len(self.groups) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x", color=FAINT, lw=0.6)
        axes.locator_params(axis="x", nbins=4)


@dataclass(frozen=True)
class Residuals(Panel):
    """Each prediction's error against the prediction, for a sample if there are many."""

    actual: ArrayLike
    predicted: ArrayLike

    def plot(self, axes: Axes) -> None:
        actual, predicted = floats(self.actual), floats(self.predicted)
        shown = np.random.default_rng(0).permutation(len(actual))[:_MOST_RESIDUALS]
        opacity = 0.7 if len(shown) < 500 else 0.3
        residuals = (actual - predicted)[shown]
        axes.scatter(predicted[shown], residuals, s=12, color=colour(0), alpha=opacity, lw=0)
        axes.axhline(0, color=INK, lw=1)
        sample = f" ({len(shown):,} of {len(actual):,} rows)" if len(shown) < len(actual) else ""
        style.frame(axes, f"predicted{sample}", "actual − predicted")
        axes.grid(color=FAINT, lw=0.6)


def _use_log_scale(axes: Axes, name: str) -> None:
    """Plain numbers on a log axis, with ticks between the powers of ten if it spans few."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

    axis = getattr(axes, f"{name}axis")
    if not 0 < axis.get_data_interval()[1] < np.inf:
        return  # nothing that a log axis could show
    getattr(axes, f"set_{name}scale")("log", nonpositive="mask")
    low, high = getattr(axes, f"get_{name}lim")()
    if high < 4 * low:
        axis.set_major_locator(MaxNLocator(5))
    elif high < 300 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 40 * low else (1, 3)))
    axis.set_minor_formatter(NullFormatter())
    _format_ticks(axis, ",g")


def _format_ticks(axis: Axis, spec: str) -> None:
    # Ticks are round numbers, which a fixed count of decimals would pad or, worse, merge.
    if spec.endswith("%"):
        axis.set_major_formatter(lambda value, _: f"{round(100 * value, 10):g}%")
    else:
        axis.set_major_formatter(lambda value, _: format(value, spec))
