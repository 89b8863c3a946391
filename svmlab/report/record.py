"""A finished experiment, and its stored form: run.json, with the figures beside it."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from svmlab.errors import InputError
from svmlab.report.cells import display
from svmlab.report.lessons import Lesson, failures
from svmlab.report.published import Claim, Published, check_published
from svmlab.tables import Table

FORMAT = 2  # adds fields to format 1, whose records are read with the defaults
RECORD_FILE = "run.json"

# JSON has no spelling for these numbers, so they are stored as text.
_NON_FINITE = ("NaN", "Infinity", "-Infinity")


class Picture(BaseModel):
    """A drawn figure. Its name is also its file's, so it cannot point outside the folder.

    `panels` are the rows of (left, top, right, bottom) pixels at which the PNG can be cut apart.
    `vectors` are the same figure in other formats, by their file extensions.
    """

    name: str = Field(pattern=r"^\w[\w.-]*$")
    caption: str
    panels: list[list[tuple[int, int, int, int]]] = []
    png: bytes = Field(default=b"", exclude=True, repr=False)
    vectors: dict[str, bytes] = Field(default={}, exclude=True, repr=False)

    @property
    def file_name(self) -> str:
        return f"{self.name}.png"


class Record(BaseModel):
    """All that is needed to show an experiment again without running it.

    `overrides` holds the settings changed from the config's. The published values belong to the
    unchanged config, so a run with any is not judged against them. `topic` and `order` place
    the experiment in the HTML report. `data_files` are the paths that it read.
    """

    model_config = ConfigDict(ser_json_inf_nan="strings")

    format: int = FORMAT
    name: str
    title: str
    explanation: str = ""
    group: str = ""
    topic: str = ""
    order: int = 0
    overrides: list[str] = []
    reused: bool = False
    config: dict[str, Any] = {}
    data_files: list[str] = []
    provenance: dict[str, Any] = {}
    preface: list[str] = []
    notes: list[str] = []
    pictures: list[Picture] = []
    published: Published = {}
    published_in: str = ""
    lessons: list[Lesson] = []
    tables: list[Table]

    @property
    def published_values(self) -> list[Claim]:
        return [] if self.overrides else check_published(self.published, self.tables)

    @property
    def claims(self) -> list[Claim]:
        return [value for value in self.published_values if value.judged]

    @property
    def lesson_failures(self) -> dict[str, str | None]:
        """Each lesson's words, with the reason that it fails or None. One that overrides have left
        without its rows neither holds nor fails."""
        asked = [one for one in self.lessons if not self.overrides or one.is_testable(self.tables)]
        return failures(asked, self.tables)

    def only(self, name: str) -> Record:
        """One table, with what was published of it."""
        kept = {
            "tables": [table for table in self.tables if table.name == name],
            "published": {name: self.published.get(name, [])},
            "lessons": [],
        }
        return self.model_copy(update=kept)

    def to_json(self) -> str:
        return self.model_dump_json(indent=2, by_alias=True) + "\n"


def is_record(folder: Path) -> bool:
    return (folder / RECORD_FILE).is_file()


def read_record(folder: Path) -> Record:
    """Load a stored result. A figure whose file has been deleted is left out."""
    if not is_record(folder):
        raise InputError(f"There is no stored result in {folder}. Run the experiment first.")
    record = _parse(folder / RECORD_FILE)
    record.pictures = [
        picture.model_copy(update={"png": path.read_bytes()})
        for picture in record.pictures
        if (path := folder / picture.file_name).is_file()
    ]
    return record


def _parse(path: Path) -> Record:
    try:
        stored = json.loads(path.read_bytes())
        version = stored["format"]
        record = None if version > FORMAT else _restore(stored)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged or is not a result of svmlab ({_cause(error)}). "
            "Run the experiment again."
        ) from error
    if record is None:
        raise InputError(
            f"{path} has format {version}, and this svmlab reads up to format {FORMAT}. "
            "Upgrade svmlab, or run the experiment again."
        )
    return record


def _restore(stored: dict[str, Any]) -> Record:
    record = Record.model_validate(stored)
    for table in record.tables:
        for row in table.rows:
            for column, cell in row.items():
                if cell in _NON_FINITE:
                    row[column] = float(cell)
        # A damaged format is found now, and not halfway through printing.
        for spec in table.formats.values():
            display(1, spec)
    return record


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return "it states no format" if isinstance(error, KeyError | TypeError) else str(error)
