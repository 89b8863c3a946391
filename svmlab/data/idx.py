"""IDX, the format of MNIST and its relatives."""

import math
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from svmlab.data.limits import read_bytes
from svmlab.errors import InputError

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_NAME = re.compile(r"(?!\.).*?(images|labels)[-._]idx\d.*", re.IGNORECASE)
_TEST = re.compile(r"t10k|test", re.IGNORECASE)


def read_idx(path: Path) -> NDArray:
    """Two zero bytes, a type, a rank, a big-endian size for each dimension, and the values."""
    content = bytes(read_bytes(path))
    zeros, code, rank = content[:2], content[2:3], int.from_bytes(content[3:4])
    if zeros != b"\0\0" or not 1 <= rank <= 4 or code[0] not in _TYPES:
        raise InputError(f"{path} is not an IDX file.")
    dtype, start = np.dtype(_TYPES[code[0]]), 4 + 4 * rank
    shape = [int.from_bytes(content[at : at + 4]) for at in range(4, start, 4)]
    expected = start + math.prod(shape) * dtype.itemsize
    if len(content) != expected or 0 in shape[1:]:
        raise InputError(
            f"{path} is damaged: it has {len(content):,} bytes, and its header promises "
            f"{expected:,}, shaped {shape}. Copy it again."
        )
    values = np.frombuffer(content, dtype, offset=start).reshape(shape)
    return values.astype(dtype.newbyteorder("="), copy=False)


def find_idx(folder: Path) -> dict[str, Path]:
    """A folder's IDX files, under the names X_train, y_train, X_test and y_test."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.is_file() and (match := _NAME.fullmatch(path.name)):
            part = "test" if _TEST.search(path.name) else "train"
            first = found.setdefault(f"{'X' if match[1].lower() == 'images' else 'y'}_{part}", path)
            if path.name not in (first.name, f"{first.name}.gz"):
                raise InputError(
                    f"{folder} holds both {first.name} and {path.name}. "
                    "Give each data set a folder of its own."
                )
    if not found.keys() & {"X_train", "X_test"}:
        raise InputError(
            f"{folder} is a folder with no IDX images, such as train-images-idx3-ubyte.gz. "
            "Name a data file, or a folder laid out like MNIST."
        )
    return found
