"""Every result in a folder as one HTML file, with no script and nothing to fetch."""

import base64
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import yaml

import svmlab
from svmlab.atomic import replacing
from svmlab.errors import InputError
from svmlab.report import layout
from svmlab.report.cells import printable
from svmlab.report.privacy import without_folders
from svmlab.report.record import Picture, Record, is_record, read_record

REPORT_FILE = "report.html"
# Paper cannot scroll, so a table of more letters than this is shown in pieces.
_TABLE_LETTERS = 96

_STOCK_PARTS = {"article": "The article’s experiments", "textbook": "Textbook experiments"}
_OWN_PART, _VARIED_PART = "Your own experiments", "Variations and sweeps"


class Score(NamedTuple):
    held: int
    total: int

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> "Score":
        listed = list(outcomes)
        return cls(sum(listed), len(listed))


def write_report(directory: Path) -> Path:
    """Write `directory`/report.html from the results in it, or from the one that it is."""
    folders = [path for path in sorted(directory.glob("[!.]*")) if is_record(path)]
    if not folders and not is_record(directory):
        raise InputError(
            f"There are no results in {directory}. Make some with `svmlab run`, "
            "or name the folder that was given to --out."
        )
    page = render([read_record(folder) for folder in folders or [directory]])
    path = directory / REPORT_FILE
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")
    return path


def render(records: Sequence[Record]) -> str:
    records = [without_folders(record) for record in records]
    parts: dict[str, list[Record]] = {
        title: [] for title in (*_STOCK_PARTS.values(), _OWN_PART, _VARIED_PART)
    }
    for record in sorted(records, key=lambda record: (record.order, record.name)):
        title = _VARIED_PART if record.overrides else _STOCK_PARTS.get(record.group, _OWN_PART)
        parts[title].append(record)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("svmlab.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        printable=printable,
        as_yaml=_as_yaml,
        data_url=_data_url,
        pixel_width=_pixel_width,
        published_score=_published_score,
        lesson_score=_lesson_score,
    )
    return environment.get_template("report.html").render(
        parts={title: members for title, members in parts.items() if members},
        records=records,
        layout=layout,
        table_letters=_TABLE_LETTERS,
        version=svmlab.__version__,
    )


def _published_score(records: Iterable[Record]) -> Score:
    return Score.of(claim.holds for record in records for claim in record.claims)


def _lesson_score(records: Iterable[Record]) -> Score:
    """Lessons, like published values, are claimed only for the unchanged config."""
    stock = (record for record in records if not record.overrides)
    return Score.of(why is None for record in stock for _, why in record.lesson_failures)


def _as_yaml(mapping: dict[str, Any], flow: bool | None = None) -> str:
    text = yaml.safe_dump(
        mapping, allow_unicode=True, sort_keys=False, default_flow_style=flow, width=math.inf
    )
    return "\n".join(map(printable, text.rstrip("\n").split("\n")))


def _data_url(picture: Picture) -> str:
    return f"data:image/png;base64,{base64.b64encode(picture.png).decode('ascii')}"


def _pixel_width(picture: Picture) -> int:
    """The first field of a PNG's header."""
    return int.from_bytes(picture.png[16:20], "big")
