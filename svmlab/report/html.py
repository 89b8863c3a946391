"""Every result in a folder as one HTML file, with no script and nothing to fetch."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import yaml

import svmlab
from svmlab.atomic import replacing
from svmlab.errors import InputError
from svmlab.report import layout, prose
from svmlab.report.cells import printable
from svmlab.report.panels import panel_rows
from svmlab.report.privacy import without_folders
from svmlab.report.record import Record, is_record, read_record
from svmlab.report.sheets import sheets

REPORT_FILE = "report.html"
# Paper cannot scroll, so a table of more letters than this is turned or shown in pieces.
_TABLE_LETTERS = 96

_OTHER_PART, _VARIED_PART = "Other experiments", "Variations and sweeps"
_CONTENTS = "contents"  # the one anchor that is not an experiment's


class Article(NamedTuple):
    anchor: str
    record: Record


class Score(NamedTuple):
    held: int
    total: int

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> Score:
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
        panel_rows=panel_rows,
        published_score=_published_score,
        lesson_score=_lesson_score,
    )
    return environment.get_template("report.html").render(
        parts=_parts(records),
        records=records,
        layout=layout,
        prose=prose,
        sheets=sheets,
        table_letters=_TABLE_LETTERS,
        version=svmlab.__version__,
    )


def _parts(records: Sequence[Record]) -> dict[str, list[Article]]:
    """Topics in a learner's order, then the rest. The first to bear a name has it as its anchor."""

    def position(record: Record) -> tuple[bool, bool, int, str]:
        return bool(record.overrides), not record.topic, record.order, record.name

    parts: dict[str, list[Article]] = {}
    taken = {_CONTENTS}
    for record in sorted(records, key=position):
        name = re.sub(r"[^\w.-]+", "-", record.name)
        anchors = chain([name], (f"{name}-{number}" for number in count(2)))
        anchor = next(anchor for anchor in anchors if anchor not in taken)
        taken.add(anchor)
        title = _VARIED_PART if record.overrides else printable(record.topic) or _OTHER_PART
        parts.setdefault(title, []).append(Article(anchor, record))
    return parts


def _published_score(records: Iterable[Record]) -> Score:
    return Score.of(claim.holds for record in records for claim in record.claims)


def _lesson_score(records: Iterable[Record]) -> Score:
    """Lessons, like published values, are claimed only for the unchanged config."""
    stock = (record for record in records if not record.overrides)
    return Score.of(why is None for record in stock for why in record.lesson_failures.values())


def _as_yaml(mapping: dict[str, Any], flow: bool | None = None) -> str:
    text = yaml.safe_dump(
        mapping, allow_unicode=True, sort_keys=False, default_flow_style=flow, width=math.inf
    )
    return "\n".join(map(printable, text.rstrip("\n").split("\n")))
