"""Pictures made of cells: heat maps, confusion matrices and galleries."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from svmlab.figures import style
from svmlab.figures.canvas import Panel
from svmlab.figures.style import FAINT, GREY, INK, NORMAL, SMALL, floats, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.image import AxesImage

# Past these counts of rows or columns, cells lose their numbers and then some of their names.
_MOST_ANNOTATED = 20
_MOST_NAMED = 50
_LONGEST_NAME = 22


@dataclass(frozen=True)
class HeatMap(Panel):
    """A value for each row and column; the better is brighter, and NaN is grey.

    `best` is the (row, column) to outline, and `marks` adds a sign to some cells' values.
    """

    values: ArrayLike
    rows: Sequence[Any]
    columns: Sequence[Any]
    xlabel: str
    ylabel: str
    _: KW_ONLY
    label: str = ""
    format: str = ".3g"
    best: tuple[int, int] | None = None
    marks: Mapping[tuple[int, int], str] = field(default_factory=dict)
    higher_is_better: bool = False

    def size(self, alone: bool) -> tuple[float, float]:
        columns, rows = (min(len(names), _MOST_ANNOTATED) for names in (self.columns, self.rows))
        return max(4.6, 2.2 + 0.68 * columns), max(3.0, 1.3 + 0.45 * rows)

    def plot(self, axes: Axes) -> None:
        from matplotlib import colormaps
        from matplotlib.colors import PowerNorm
        from matplotlib.patches import Rectangle

        values = np.ma.masked_invalid(floats(self.values))
        colours = colormaps["cividis" if self.higher_is_better else "cividis_r"]
        # Most of the colours go to the good cells, or one bad cell would make them all alike.
        norm = PowerNorm(2 if self.higher_is_better else 0.5)
        image = axes.imshow(values, colours.with_extremes(bad=FAINT), norm, aspect="auto")
        _name_cells(axes, self.rows, self.columns, self.xlabel, self.ylabel, cell_letters=8)
        _add_scale(axes, image, self.label, percent=self.format.endswith("%"))
        texts = {
            (i, j): "–" if values[i, j] is np.ma.masked else format(values[i, j], self.format)
            for i, j in np.ndindex(values.shape)
        }
        _annotate(axes, image, {at: text + self.marks.get(at, "") for at, text in texts.items()})
        if self.best is not None:
            corner = (self.best[1] - 0.5, self.best[0] - 0.5)
            outline = Rectangle(corner, 1, 1, fill=False, ec=style.colour(3), lw=2.5, zorder=3)
            outline.set(clip_on=False, label="best")
            axes.add_patch(outline)


@dataclass(frozen=True)
class Confusion(Panel):
    """Counts by true class (rows) and predicted class. Colour shows the share of each row, so
    that a rare class is as visible as a common one."""

    counts: ArrayLike
    labels: Sequence[Any]

    def size(self, alone: bool) -> tuple[float, float]:
        names = 0.07 * min(_LONGEST_NAME, max(len(str(label)) for label in self.labels))
        side = min(max(2.4, 0.42 * len(self.labels)), 8.4) + names
        return side + 1.8, side + 0.8

    def plot(self, axes: Axes) -> None:
        counts = floats(self.counts)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        _name_cells(axes, self.labels, self.labels, "predicted class", "true class", cell_letters=4)
        _add_scale(axes, image, "share of the true class", percent=True)
        _annotate(axes, image, {(i, j): f"{counts[i, j]:.0f}" for i, j in np.argwhere(counts)})


@dataclass(frozen=True)
class Gallery(Panel):
    """Small grey images, dark where their values are high, each above its caption."""

    images: ArrayLike
    captions: Sequence[str]
    _: KW_ONLY
    columns: int = 8

    @property
    def _shape(self) -> tuple[int, int]:
        count = max(1, len(self.captions))
        return math.ceil(count / self.columns), min(self.columns, count)

    def size(self, alone: bool) -> tuple[float, float]:
        rows, columns = self._shape
        return max(3.0, 0.9 * columns), 1.1 * rows + 0.3

    def plot(self, axes: Axes) -> None:
        rows, columns = self._shape
        for index, (image, caption) in enumerate(
            zip(floats(self.images), self.captions, strict=True)
        ):
            row, left = divmod(index, columns)
            top = 1.2 * row
            box = (left + 0.06, left + 0.94, top + 0.88, top)
            axes.imshow(image, cmap="gray_r", extent=box, interpolation="nearest")
            x, y = np.take(box, [[0, 1, 1, 0, 0], [2, 2, 3, 3, 2]])
            axes.plot(x, y, color=FAINT, lw=0.8)
            axes.text(
                left + 0.5, top + 0.93, literal(caption, 13), ha="center", va="top", size=SMALL
            )
        axes.set(xlim=(0, columns), ylim=(1.2 * rows - 0.05, -0.02))
        axes.set_axis_off()


def _name_cells(
    axes: Axes,
    rows: Sequence[Any],
    columns: Sequence[Any],
    xlabel: str,
    ylabel: str,
    cell_letters: int,
) -> None:
    """Names of columns are slanted if they are longer than a cell is wide."""
    style.frame(axes, xlabel, ylabel)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    for axis, names in ((axes.yaxis, rows), (axes.xaxis, columns)):
        step = math.ceil(len(names) / _MOST_NAMED)
        texts = [
            literal(f"{name:.6g}" if isinstance(name, float) else name, _LONGEST_NAME)
            for name in names[::step]
        ]
        room = max(28, cell_letters * min(len(texts), _MOST_ANNOTATED))
        crowded = axis is axes.xaxis and max(map(len, texts)) * len(texts) > room
        slant = {"rotation": 90 if len(texts) > _MOST_ANNOTATED else 40, "rotation_mode": "anchor"}
        look: dict[str, Any] = {**slant, "ha": "right", "va": "center"} if crowded else {}
        axis.set_ticks(range(0, len(names), step), texts, **look)


def _add_scale(axes: Axes, image: AxesImage, label: str, percent: bool) -> None:
    from matplotlib.ticker import PercentFormatter

    bar = axes.figure.colorbar(image, ax=axes, format=PercentFormatter(1) if percent else None)
    bar.set_label(literal(label), fontsize=NORMAL, color=INK)
    bar.ax.tick_params(labelsize=SMALL, color=GREY)
    bar.ax.spines[:].set_visible(False)


def _annotate(axes: Axes, image: AxesImage, texts: Mapping[tuple[int, int], str]) -> None:
    """Write in the cells, in black or white, whichever reads better on each."""
    values: np.ndarray = np.ma.asarray(image.get_array())
    if max(values.shape) > _MOST_ANNOTATED:
        return
    brightness = image.to_rgba(values)[..., :3] @ [0.299, 0.587, 0.114]
    for (i, j), text in texts.items():
        ink = "black" if brightness[i, j] > 0.5 else "white"
        axes.text(
            j, i, literal(text), ha="center", va="center", size=SMALL, color=ink, in_layout=False
        )
