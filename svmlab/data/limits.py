"""Unpacking files, and refusing those that would not fit in memory."""

import gzip
import io
import zipfile
import zlib
from mmap import ACCESS_READ, mmap
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import NDArray

from svmlab.errors import InputError

Content = bytes | mmap

# Reading holds the bytes, the cells and the numbers at once, and fitting copies the numbers.
FILE_COPIES = 8
ARRAY_COPIES = 3
LARGEST_VALUE = 1e150  # so that squares are finite
MAX_FEATURES = 20_000_000


def require_memory(n_bytes: float, what: str, copies: int = ARRAY_COPIES) -> None:
    needed, total = n_bytes * copies, psutil.virtual_memory().total
    if needed > total:
        raise InputError(
            f"{what} would not fit in memory: it needs at least {needed / 1e9:,.1f} GB, and this "
            f"computer has {total / 1e9:,.1f} GB. Use fewer rows or columns."
        )


def require_memory_to_unzip(archive: zipfile.ZipFile, what: str, copies: int) -> None:
    require_memory(sum(member.file_size for member in archive.infolist()), what, copies)


def has_too_large(values: NDArray) -> bool:
    extremes = (float(extreme.reduce(values, None, initial=0)) for extreme in (np.fmin, np.fmax))
    return max(map(abs, extremes)) > LARGEST_VALUE


def read_bytes(path: Path) -> Content:
    """The content of a file, unpacked if it is gzipped."""
    size = path.stat().st_size
    require_memory(size, str(path), FILE_COPIES)
    with path.open("rb") as stream:  # mapping a large file saves a copy of it
        content = mmap(stream.fileno(), 0, access=ACCESS_READ) if size > 2**24 else stream.read()
    if content[:2] != b"\x1f\x8b":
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


def read_arrays(path: Path) -> dict[str, NDArray]:
    """The arrays of an npz file, none of them pickled. ValueError if it is anything else."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                require_memory_to_unzip(archive, str(path), ARRAY_COPIES)
                return {
                    name.removesuffix(".npy"): np.lib.format.read_array(
                        archive.open(name), allow_pickle=False
                    )
                    for name in archive.namelist()
                }
        except InputError:
            raise
        except Exception as error:  # zipfile, zlib and NumPy report damage in a dozen ways
            raise ValueError(error) from None
