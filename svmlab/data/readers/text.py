"""A text file's bytes as UTF-8."""

import re
from pathlib import Path

import numpy as np

from svmlab.data.cells import quoted
from svmlab.data.limits import Content, read_bytes
from svmlab.errors import InputError

FORMATS = "CSV, TSV, xlsx, Parquet, LIBSVM text, npz, or a folder of IDX files"
# A table has too few words to tell Windows' code pages apart, so only the Western one is offered.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
# What another code page looks like when read as Western: whole words of accented letters, or
# a sign in the middle of a word. Such labels would be written back misspelled.
_GARBLED = re.compile(r"[^\x00-\x7f]{4,}|(?<![a-zA-Z])[À-ÿ]{3}(?![a-zA-Z])|[a-z][¿³¹¥£][a-z]")


def read_text(path: Path) -> tuple[Content, tuple[str, ...]]:
    """The content, and a note if it was in a code page."""
    content = read_bytes(path)
    notes: tuple[str, ...] = ()
    if np.frombuffer(content, np.int8).min(initial=0) < 0:  # ASCII is UTF-8 as it stands.
        import chardet

        found = chardet.detect(
            content[:], max_bytes=len(content), include_encodings=ENCODINGS, compat_names=False
        )
        try:
            text = str(content, found["encoding"] or "utf-8")
        except UnicodeError:
            raise _unreadable(path) from None
        if found["encoding"] == "cp1252":
            if word := _GARBLED.search(text, 0, 2**20):
                raise InputError(
                    f"{path} is in a code page other than Windows-1252, in which it has "
                    f"{quoted(word[0])}. Save it as UTF-8."
                )
            notes = (f"Read {path} as Windows-1252.",)
        content = text.encode()
    if b"\0" in content[:200]:
        raise _unreadable(path)
    return content, notes


def _unreadable(path: Path) -> InputError:
    return InputError(
        f"{path} is not in a format that svmlab reads: {FORMATS}. If it is text, save it as UTF-8."
    )
