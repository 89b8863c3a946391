"""YAML as plain values with line numbers, within limits, and without YAML 1.1's surprises."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import yaml

from svmlab.errors import InputError

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000  # with every alias expanded
MAX_DEPTH = 30


# YAML 1.2's reading: 1e-3 is a number, 010 is ten, and no, 1:30 and 2024-01-02 are text.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?\d+(_\d+)*",
    "float": r"[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "merge": r"<<",
}
_RESOLVERS: dict[str | None, list[tuple[str, re.Pattern[str]]]] = {
    None: [
        (f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$", re.ASCII))
        for tag, pattern in _SCALARS.items()
    ]
}
_MENDS = {
    "\t": "Indent with spaces, not tabs.",
    "\xa0": "Retype the spaces here: some are no-break spaces, as from a web page.",
    "```": "Delete the ``` lines around the config.",
}


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    yaml_implicit_resolvers: ClassVar = _RESOLVERS


class _Dumper(yaml.SafeDumper):
    yaml_implicit_resolvers = _RESOLVERS


_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))


@dataclass(frozen=True)
class Document:
    content: Any
    root: yaml.Node | None = None

    def line(self, location: Sequence[str | int]) -> int | None:
        """The line of the entry at `location`, or of the nearest one that encloses it."""
        node, line = self.root, None
        for step in location:
            entries: dict[Any, tuple[yaml.Node, yaml.Node]] = {}
            if isinstance(node, yaml.MappingNode):
                entries = {key.value: (key, value) for key, value in node.value}
            elif isinstance(node, yaml.SequenceNode):
                entries = {index: (item, item) for index, item in enumerate(node.value)}
            if step in entries:
                start, node = entries[step]
                line = start.start_mark.line + 1
        return line


def read(path: Path) -> Document:
    with path.open("rb") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise InputError(f"{path} is too large for a config: the limit is {MAX_BYTES:,} bytes.")
    return parse(text, str(path))


def parse(text: str | bytes, origin: str) -> Document:
    try:
        _check_size(text)
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return Document(None)
        _check_keys(root)
        return Document(loader.construct_document(root), root)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        several_lines = isinstance(text, bytes) or "\n" in text
        place = f"{origin}, line {mark.line + 1}" if mark and several_lines else origin
        problem = error.problem
        if mark and error.context_mark and error.context_mark.line != mark.line:
            problem = f"{problem} ({error.context} from line {error.context_mark.line + 1})"
        mend = _mend(text, mark.line) if mark else ""
        raise InputError(f"{place}: not valid YAML: {problem}.{mend}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(
            f"{origin} is not plain text ({error.reason}). Save it as UTF-8."
        ) from None
    except (ValueError, KeyError, AttributeError) as error:  # a false tag, as in "!!int x"
        raise InputError(f"{origin}: not valid YAML: cannot read {error}.") from None


def dump(content: Any) -> str:
    return yaml.dump(
        content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None
    )


def _mend(text: str | bytes, line: int) -> str:
    """Name a cause that the parser does not, on this line or the one before."""
    lines = (text.decode(errors="replace") if isinstance(text, bytes) else text).splitlines()
    nearby = "\n".join(lines[max(line - 1, 0) : line + 1])
    return next((f" {mend}" for sign, mend in _MENDS.items() if sign in nearby), "")


def _check_size(text: str | bytes) -> None:
    """Count values from the parser's events, before any recursion or expansion can run away."""
    total = 0
    sizes: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            inside_itself = any(anchor == event.anchor for anchor, _ in unclosed)
            total += MAX_VALUES + 1 if inside_itself else sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = unclosed.pop()
            sizes[anchor] = total - start
        elif isinstance(event, yaml.NodeEvent):
            if isinstance(event, yaml.CollectionStartEvent):
                unclosed.append((event.anchor, total))
            total += 1
        if total > MAX_VALUES:
            problem = f"with aliases expanded, it passes the limit of {MAX_VALUES:,} values"
            raise _error_at(event, problem)
        if len(unclosed) > MAX_DEPTH:
            problem = f"it passes the limit of {MAX_DEPTH} nested levels"
            raise _error_at(event, problem)


def _check_keys(node: yaml.Node) -> None:
    """Refuse a repeated key, of which PyYAML would silently keep the last."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check_keys(item)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _error_at(key, "a key is not a word")
            if key.value in seen:
                problem = f"the key '{key.value}' appears twice; keep one"
                raise _error_at(key, problem)
            seen.add(key.value)
            _check_keys(value)


def _error_at(item: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=item.start_mark)
