"""A text file's bytes as UTF-8."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from svmlab.data.cells import quoted
from svmlab.data.limits import Content, read_bytes
from svmlab.errors import InputError

FORMATS = "CSV, TSV, xlsx, Parquet, LIBSVM text, npz, or a folder of IDX files"
WESTERN = "cp1252"
ENCODINGS = ["utf-8", "utf-16", "cp874", "cp932", "gb18030", "cp949", "big5hkscs"] + [
    f"cp{page}" for page in range(1250, 1258)
]
_WORD = re.compile(rb"[@-\xff]{2,}")


def read_text(path: Path) -> tuple[Content, tuple[str, ...]]:
    """The content, and a note if it had to be converted."""
    content = read_bytes(path)
    notes: tuple[str, ...] = ()
    if not _is_utf8(content):
        words = _telling_words(content)
        encoding = _likeliest_encoding(b" ".join(words))
        try:
            content = str(content, encoding).encode()
        except UnicodeError:
            raise _unreadable(path) from None
        if encoding != "utf-16":
            sample = quoted(b" ".join(words[:3]).decode(encoding, "replace"))
            shown = f", which gives {sample}" if words else ""
            notes = (f"Read {path} as {encoding}{shown}. If that is wrong, save it as UTF-8.",)
    if b"\0" in content[:200]:
        raise _unreadable(path)
    return content, notes


def _is_utf8(content: Content) -> bool:
    """Checked in place, because decoding a large file takes as long as parsing it."""
    offsets = pa.py_buffer(np.array([0, len(content)], np.int64))
    try:
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(content)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _telling_words(content: Content) -> list[bytes]:
    """A sample of the words that are not ASCII. The numbers around them would drown them."""
    start = max(0, int(np.argmax(np.frombuffer(content, np.int8) < 0)) - 100)
    words = dict.fromkeys(_WORD.findall(content[start : start + 2**20]))
    return [word for word in words if not word.isascii()]


def _likeliest_encoding(words: bytes) -> str:
    """A table has few words to judge by, so the commonest code page gets a head start."""
    import chardet

    guesses = chardet.detect_all(
        words, ignore_threshold=True, compat_names=False, include_encodings=ENCODINGS
    )
    scores = {guess["encoding"]: guess["confidence"] for guess in guesses if words}
    scores[WESTERN] = 2 * scores.get(WESTERN, 0) + 0.01
    return max(scores, key=scores.__getitem__) or WESTERN


def _unreadable(path: Path) -> InputError:
    return InputError(
        f"{path} is not in a format that svmlab reads: {FORMATS}. If it is text, save it as UTF-8."
    )
