"""Points in their own space, and the surfaces that separate them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from svmlab.figures import style
from svmlab.figures.canvas import Panel
from svmlab.figures.style import GREY, INK, SMALL, colour, floats, legend_name, literal, marker

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MESH_STEPS = 160
_SHADE = 0.12


@dataclass(frozen=True)
class _Square(Panel):
    def size(self, alone: bool) -> tuple[float, float]:
        return (5.0, 5.0) if alone else (3.7, 3.85)


@dataclass(frozen=True)
class Boundary(_Square):
    """Points in the plane by class, over the regions that `decision` gives to each class.

    `decision` maps rows to one signed value each. `lines` maps a
    name to further lines w·x + b = 0, each given as (w, b). `classes` renames labels.
    """

    X: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    decision: Callable[[np.ndarray], ArrayLike] | None = None
    margins: bool = False
    ringed: ArrayLike = ()
    lines: Mapping[str, Sequence[tuple[ArrayLike, float]]] = field(default_factory=dict)
    classes: Mapping[Any, str] = field(default_factory=dict)

    def plot(self, axes: Axes) -> None:
        X = floats(self.X)
        # A square view on equal scales, so that distances and right angles look true.
        centre, reach = (X.min(0) + X.max(0)) / 2, 0.56 * np.ptp(X, axis=0).max() or 1.0
        low, high = centre - reach, centre + reach
        _scatter_classes(axes, X, self.y, self.classes)
        style.ring(axes, X, self.ringed)
        if self.decision is not None:
            x1, x2 = np.meshgrid(*np.linspace(low, high, _MESH_STEPS).T)
            values = floats(self.decision(np.column_stack([x1.ravel(), x2.ravel()])))
            self._shade_sides(axes, x1, x2, values.reshape(x1.shape))
        self._plot_lines(axes, centre)
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        style.frame(axes, "x₁", "x₂")

    def _shade_sides(self, axes: Axes, x1: np.ndarray, x2: np.ndarray, f: np.ndarray) -> None:
        top = np.abs(f).max() + 1
        sides = [colour(0), colour(1)]
        axes.contourf(x1, x2, f, levels=[-top, 0, top], colors=sides, alpha=_SHADE)
        contours = [("boundary", [0], "-", 1.5), ("margin", [-1, 1], "--", 0.9)]
        for name, levels, dash, width in contours[: 1 + self.margins]:
            if crossed := [level for level in levels if f.min() < level < f.max()]:
                axes.contour(x1, x2, f, crossed, colors=INK, linestyles=dash, linewidths=width)
                axes.plot([], [], color=INK, ls=dash, lw=width, label=name)

    def _plot_lines(self, axes: Axes, centre: np.ndarray) -> None:
        for index, (name, lines) in enumerate(self.lines.items()):
            look = {"color": colour(index + 2), "ls": style.dashes(index), "zorder": 2}
            look |= {"lw": 1.6} if len(lines) == 1 else {"lw": 0.9, "alpha": 0.75}
            axes.plot([], [], label=legend_name(name), **look)
            for normal, b in lines:
                w = floats(normal).ravel()
                if w.any():
                    nearest = centre - w * (w @ centre + b) / (w @ w)
                    along = np.array([-w[1], w[0]]) / np.linalg.norm(w)
                    axes.axline(tuple(nearest), tuple(nearest + along), **look)


@dataclass(frozen=True)
class Plane(_Square):
    """Points in three dimensions by class, and the plane w·x + b = 0."""

    X: ArrayLike
    y: ArrayLike
    w: ArrayLike
    b: float
    _: KW_ONLY
    ringed: ArrayLike = ()
    labels: tuple[str, str, str] = ("x₁", "x₂", "x₁² + x₂²")
    projection = "3d"

    def plot(self, axes: Any) -> None:
        X, w = floats(self.X), floats(self.w).ravel()
        _scatter_classes(axes, X, self.y, {}, depthshade=False)
        style.ring(axes, X, self.ringed, depthshade=False)
        if w.any():
            # Solve for the coordinate that the plane depends on most: it may stand upright.
            solved = int(np.abs(w * np.ptp(X, axis=0)).argmax())
            i, j = (axis for axis in range(3) if axis != solved)
            u, v = np.meshgrid(*np.linspace(X.min(0), X.max(0), 2).T[[i, j]])
            sheet = {i: u, j: v, solved: -(w[i] * u + w[j] * v + self.b) / w[solved]}
            axes.plot_surface(sheet[0], sheet[1], sheet[2], color=GREY, alpha=0.3, ec=INK, lw=0.6)
        for axis, label in zip((axes.xaxis, axes.yaxis, axes.zaxis), self.labels, strict=True):
            axis.set_label_text(literal(label), color=INK)
            axis.labelpad = -3
            axis.set_pane_color("#F6F6F6")
        axes.locator_params(nbins=4)
        axes.grid(False)
        axes.tick_params(labelsize=SMALL, pad=-1)
        axes.view_init(elev=12, azim=-55)
        axes.set_box_aspect((1, 1, 0.95), zoom=0.88)


def _scatter_classes(
    axes: Axes, X: np.ndarray, y: ArrayLike, names: Mapping[Any, str], **extra: Any
) -> None:
    look = {"s": 18 if len(X) <= 500 else 7, "ec": "white", "lw": 0.3, "zorder": 3, **extra}
    labels = np.asarray(y)
    # A named class keeps its colour, which is also its region's, even if it has no point.
    for index, label in enumerate(sorted({*names, *labels.tolist()})):
        spelled = f"{label:g}" if isinstance(label, float) else label
        name = legend_name(names.get(label, f"class {spelled}"))
        points = X[labels == label]
        axes.scatter(*points.T, color=colour(index), marker=marker(index), label=name, **look)
