"""Finished units of work, kept so that an interrupted command does only what is left."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from svmlab.atomic import check_writable, clear_abandoned_drafts, replacing

FORMAT = 2  # format 1 had no checksum
_ENTRY = "[0-9a-f]" * 64 + ".json"


def digest(*parts: Any) -> str:
    """The SHA-256 of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Store:
    """A folder with one JSON file for each unit, named by its key.

    A key covers svmlab's source, so no version of svmlab looks up another's entries.
    """

    def __init__(self) -> None:
        self.folder = Path(os.environ.get("SVMLAB_STORE") or user_cache_path("svmlab") / "store")

    def make_ready(self) -> None:
        check_writable(self.folder, mend="Name another folder for the store in SVMLAB_STORE.")
        # Results may quote private data, such as its labels.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        clear_abandoned_drafts(self.folder)

    def get(self, key: str) -> dict[str, Any] | None:
        entry = _read(self.folder / f"{key}.json")
        result = entry.get("result")
        intact = entry.get("format") == FORMAT and entry.get("checksum") == digest(key, result)
        return result if intact else None

    def put(self, key: str, experiment: str, result: dict[str, Any]) -> None:
        entry = {"format": FORMAT, "experiment": experiment, "checksum": digest(key, result)}
        # Looking for drafts at every unit would take time quadratic in the size of the store.
        with replacing(self.folder / f"{key}.json", clear_drafts=False) as draft:
            draft.write_text(json.dumps(entry | {"result": result}), encoding="utf-8")

    def entries(self) -> Iterator[tuple[str, Path]]:
        """The experiment and file of every entry, and of every draft that a killed process left."""
        for path in [*self.folder.glob(_ENTRY), *self.folder.glob(f".*.{_ENTRY}")]:
            yield str(_read(path).get("experiment", "(damaged)")), path


def _read(path: Path) -> dict[str, Any]:
    """A missing or damaged entry reads as empty, and so is computed again."""
    try:
        entry = json.loads(path.read_bytes())
    except OSError, ValueError:
        return {}
    return entry if isinstance(entry, dict) else {}
