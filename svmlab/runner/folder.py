"""Replacing the files that svmlab wrote in a folder, and no others."""

import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from filelock import FileLock

from svmlab.atomic import replacing
from svmlab.errors import InputError

MANIFEST = ".svmlab-files"
Writer = Callable[[Path], object]


def check_writable(folder: Path, mend: str) -> None:
    """Find out, without making it, whether the folder could be written to."""
    nearest = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}). {mend}") from None


def check_can_save(folder: Path, names: Iterable[str]) -> None:
    """Find out before any work whether a result with these files could be saved."""
    check_writable(folder, mend="Choose another folder with --out.")
    _refuse_to_overwrite(folder, names, ours=_listed(folder))


def save(folder: Path, write: Writer, inputs: Collection[Path]) -> None:
    """Replace an earlier result, whose files a manifest lists, with what `write` makes."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        kept = {path.name for path in inputs if path.resolve().parent == folder.resolve()}
        earlier = _listed(folder)

        def write_and_list(draft: Path) -> None:
            write(draft)
            names = {path.name for path in draft.iterdir()}
            _refuse_to_overwrite(folder, names, ours=earlier - kept)
            _list(folder, earlier | names)  # first, so that no kill leaves a file of ours unlisted

        names = replace_files(folder, write_and_list, stale=earlier - kept)
        _list(folder, names | (earlier & kept))


def replace_files(folder: Path, write: Writer, stale: set[str]) -> set[str]:
    """Have `write` fill a draft, then move its files in and delete what is left of `stale`.

    The folder itself stays, so other files in it are never at risk. Returns the new names.
    """
    draft = folder / ".draft"
    shutil.rmtree(draft, ignore_errors=True)  # a killed run's
    draft.mkdir(parents=True)
    try:
        write(draft)
        names = {path.name for path in draft.iterdir()}
        try:
            _move_in(draft, stale - names)
        except KeyboardInterrupt:  # too late to keep the old result, so complete the new one
            _move_in(draft, stale - names)
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return names


def _move_in(draft: Path, stale: set[str]) -> None:
    for path in list(draft.iterdir()):
        path.replace(draft.parent / path.name)
    for name in stale:
        (draft.parent / name).unlink(missing_ok=True)


def _refuse_to_overwrite(folder: Path, names: Iterable[str], ours: set[str]) -> None:
    for name in names:
        if name not in ours and (folder / name).exists():
            raise InputError(
                f"The result would overwrite {folder / name}, which is an input or a file of "
                "your own. Move it, or choose another folder with --out."
            )


def _listed(folder: Path) -> set[str]:
    if not (folder / MANIFEST).is_file():
        return set()
    listed = (folder / MANIFEST).read_text(encoding="utf-8", errors="replace").splitlines()
    # Whatever a manifest says, it can name only files in its own folder.
    return {path.name for path in folder.iterdir() if path.is_file()} & set(listed)


def _list(folder: Path, names: set[str]) -> None:
    with replacing(folder / MANIFEST) as draft:
        draft.write_text("".join(f"{name}\n" for name in sorted(names)), encoding="utf-8")
