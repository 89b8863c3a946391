"""Writing a file so that a reader sees its old content or its new content, never a part."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from svmlab.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path beside `path`, which takes its place if the block succeeds."""
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(folder: Path, mend: str) -> None:
    """Find out, without making it, whether the folder could be written to."""
    nearest = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    # On Windows, `tempfile` answers a refusal by trying two billion other names.
    probe = nearest / f".{uuid.uuid4().hex[:12]}"
    try:
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}). {mend}") from None
