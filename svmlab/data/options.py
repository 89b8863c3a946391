"""What a user may say about a file: the keys of a config's `data:` section."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from svmlab.data.dataset import Task
from svmlab.data.source import Source

Scale = Literal["auto", "standard", "minmax", "none"]
DateOrder = Literal["dmy", "mdy", "ymd"]


def _as_text(name: Any) -> Any:
    """YAML reads a column's position, a name such as 2024, or a code such as -200, as a number."""
    return str(name) if type(name) in (int, float) else name


def _as_list(items: Any) -> list[Any]:
    return list(items) if isinstance(items, list | tuple) else [items]


def _as_row(row: Any) -> int | str:
    if str(row).lower() == "none":
        return "none"
    if not str(row).strip().isdecimal() or not int(row):
        raise ValueError("must be a row's number, counted from 1, or none")
    return int(row)


Name = Annotated[str, BeforeValidator(_as_text)]
Names = Annotated[list[Name], BeforeValidator(_as_list)]
RowOrNone = Annotated[int | Literal["none"], BeforeValidator(_as_row)]


class ReadOptions(Source):
    """How a file's bytes become cells, and its cells values. Each option settles one doubt."""

    encoding: Name | None = None
    separator: str | None = None
    quotes: Literal["double", "none"] | None = None
    sheet: Name | None = None
    header: RowOrNone | None = None
    total: Annotated[list[RowOrNone], BeforeValidator(_as_list)] = Field([])
    missing: Names = Field([])
    decimal: Literal["point", "comma"] | None = None
    dates: DateOrder | None = None
    first_year: int | None = Field(None, ge=1000, le=2900)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError, ValueError:
            raise ValueError("is no known encoding. Try utf-8, cp1252, gbk or cp932") from None
        return name

    @field_validator("separator")
    @classmethod
    def _one_character(cls, name: str | None) -> str | None:
        if name not in (None, "tab", "space") and not (
            len(name) == 1 and name.isascii() and name not in '"\r\n\0'
        ):
            raise ValueError("must be tab, space, or one character such as ;")
        return name


class FileOptions(ReadOptions):
    """`random_state` seeds the folds and subsets that a study draws; reading ignores it."""

    path: Path
    test: Path | None = None
    target: Name | None = None
    task: Task | None = None
    drop: Names = Field([])
    keep: Names = Field([])
    categorical: Names = Field([])
    exact: Names = Field([])
    text: Names = Field([])
    group: Name | None = None
    time: Name | None = None
    weight: Name | None = None
    scale: Scale = "auto"
    random_state: int = Field(0, ge=0, lt=2**32)

    @field_validator("path", "test")
    @classmethod
    def _relative_to_config(cls, path: Path | None, info: ValidationInfo) -> Path | None:
        base = (info.context or {}).get("base", Path())
        return path and _joined(base, path.expanduser())

    def as_words(self) -> tuple[str, ...]:
        """The command-line options that read the training file in the same way."""
        given = self.model_dump(exclude_defaults=True, exclude={"path", "test", "random_state"})
        keys = sorted(given, key=lambda key: key != "target")
        pairs = ((key, value) for key in keys for value in _as_list(given[key]))
        return tuple(w for key, value in pairs for w in (f"--{key.replace('_', '-')}", str(value)))


def _joined(base: Path, path: Path) -> Path:
    """`base` holds no links, so leading steps up from it can be taken at once."""
    while base.is_absolute() and path.parts[:1] == ("..",):
        base, path = base.parent, Path(*path.parts[1:])
    return base / path
