"""A figure as files: a PNG that fills a slide, and SVG or PDF on request."""

from __future__ import annotations

import io
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from svmlab.figures.fonts import USUAL, family_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.transforms import Bbox

Box = tuple[int, int, int, int]  # left, top, right and bottom, in the PNG's pixels

SLIDE_PIXELS = 1920, 1080
LEAST_DOTS_PER_INCH = 200
_BORDER_INCHES = 0.06
_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


class Exported(NamedTuple):
    """`panels` says where the PNG can be cut apart: each row of panels, and then any legend."""

    files: dict[str, bytes]
    panels: list[list[Box]]


def export(figure: Figure, formats: Sequence[str] = ("png",)) -> Exported:
    """Lay a figure from `draw` out once, and write it in each format."""
    from matplotlib.transforms import Bbox

    _choose_fonts(figure)
    figure.set_dpi(LEAST_DOTS_PER_INCH)
    figure.draw_without_rendering()
    figure.set_layout_engine(None)
    for legend in figure.legends:  # or it would move to the middle of the cropped page
        legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
    rows = _panel_rows(figure)
    whole = Bbox.union([box for row in rows for box in row])
    filling = min(SLIDE_PIXELS[0] / whole.width, SLIDE_PIXELS[1] / whole.height)
    dpi = max(LEAST_DOTS_PER_INCH, math.ceil(filling))

    def in_pixels(box: Bbox) -> Box:
        inches = box.x0 - whole.x0, whole.y1 - box.y1, box.x1 - whole.x0, whole.y1 - box.y0
        left, top, right, bottom = (int(length * dpi) for length in inches)
        return left, top, right, bottom

    files = {}
    for name in formats:
        buffer = io.BytesIO()
        figure.savefig(buffer, format=name, dpi=dpi, bbox_inches=whole, **_OPTIONS[name])
        files[name] = buffer.getvalue()
    return Exported(files, [list(map(in_pixels, row)) for row in rows])


def to_png(figure: Figure) -> bytes:
    return export(figure).files["png"]


def _choose_fonts(figure: Figure) -> None:
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        if others := {family_for(letter) or USUAL for letter in text.get_text()} - {USUAL}:
            text.set_fontfamily([USUAL, *sorted(others)])


def _panel_rows(figure: Figure) -> list[list[Bbox]]:
    """In inches. The panels of a row share their top and bottom, and each has its colour bar."""
    from matplotlib.transforms import Bbox

    def extent(*artists: Any) -> Bbox:
        pixels = Bbox.union([artist.get_tightbbox() for artist in artists])
        return pixels.transformed(figure.dpi_scale_trans.inverted()).padded(_BORDER_INCHES)

    by_row = defaultdict(list)
    for axes in figure.axes:
        if cell := axes.get_subplotspec():
            bars = [one.colorbar.ax for one in (*axes.images, *axes.collections) if one.colorbar]
            by_row[cell.rowspan.start].append(extent(axes, *bars))
    rows = []
    for boxes in by_row.values():
        row = Bbox.union(boxes)
        rows.append([Bbox.from_extents(box.x0, row.y0, box.x1, row.y1) for box in boxes])
    return rows + [[extent(legend)] for legend in figure.legends]
