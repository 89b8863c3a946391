"""Refusing data that would not fit in memory, before it is unpacked."""

import gzip
import io
import zipfile
import zlib
from pathlib import Path

import psutil

from svmlab.errors import InputError

# Reading holds the bytes, the cells and the numbers at once, and fitting copies the numbers.
FILE_COPIES = 8
ARRAY_COPIES = 3
LARGEST_VALUE = 1e150  # so that squares are finite


def require_memory(n_bytes: float, what: str, copies: int = ARRAY_COPIES) -> None:
    needed, total = n_bytes * copies, psutil.virtual_memory().total
    if needed > total:
        raise InputError(
            f"{what} would not fit in memory: it needs at least {needed / 1e9:,.1f} GB, and this "
            f"computer has {total / 1e9:,.1f} GB. Use fewer rows or columns."
        )


def require_memory_to_unzip(archive: zipfile.ZipFile, what: str, copies: int) -> None:
    require_memory(sum(member.file_size for member in archive.infolist()), what, copies)


def read_bytes(path: Path) -> bytes:
    """The content of a file, unpacked if it is gzipped."""
    require_memory(path.stat().st_size, str(path), FILE_COPIES)
    content = path.read_bytes()
    if not content.startswith(b"\x1f\x8b"):
        return content
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(content)) as file:
            while block := file.read(2**24):
                unpacked.write(block)
                require_memory(unpacked.tell(), str(path), FILE_COPIES)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy it again.") from None
    return unpacked.getvalue()
