"""Reading users' files. A file's content says which format it has; its name does not."""

import zipfile
from codecs import BOM_UTF8
from dataclasses import replace
from pathlib import Path

import charset_normalizer
import numpy as np
import pyarrow as pa

from svmlab.data.cells import Matrix, Sheet
from svmlab.data.files import files_of
from svmlab.data.limits import Content, read_bytes
from svmlab.data.readers.arrays import read_idx_folder, read_npz
from svmlab.data.readers.delimited import read_delimited
from svmlab.data.readers.libsvm import is_libsvm, read_libsvm
from svmlab.data.readers.typed import read_parquet, read_workbook
from svmlab.errors import InputError

OTHER_ENCODINGS = ["utf_16", "cp1252"]
FORMATS = "CSV, TSV, xlsx, Parquet, LIBSVM text, npz, or a folder of IDX files"


def read(path: Path) -> Sheet | Matrix:
    files_of(path)
    table = _read(path)
    if not len(table):
        raise InputError(f"{path} has no rows of data.")
    return table


def _read(path: Path) -> Sheet | Matrix:
    if path.is_dir():
        return read_idx_folder(path)
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return read_parquet(path)
    if magic == b"PK\x03\x04":
        try:
            with zipfile.ZipFile(path) as archive:
                is_npz = all(name.endswith(".npy") for name in archive.namelist())
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error}). Save or copy it again.") from None
        return read_npz(path) if is_npz else read_workbook(path)
    content, encoding = _utf8(path)
    if is_libsvm(content[: 2**17].removeprefix(BOM_UTF8)):
        return read_libsvm(str(path), bytes(content).removeprefix(BOM_UTF8))
    sheet = read_delimited(path, content)
    if encoding != "cp1252":
        return sheet
    note = f"Read {path} as Windows-1252. If its letters look wrong, save it as UTF-8."
    return replace(sheet, notes=(note, *sheet.notes))


def _utf8(path: Path) -> tuple[Content, str]:
    """The file as UTF-8, and the encoding that it had."""
    content, encoding = read_bytes(path), "utf_8"
    try:
        # Checked in place, because decoding a large file takes as long as parsing it.
        offsets = pa.py_buffer(np.array([0, len(content)], np.int64))
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(content)).validate(full=True)
    except pa.ArrowInvalid:
        # Numbers look like noise to a judge of prose, so no text is too messy.
        text = charset_normalizer.from_bytes(
            bytes(content), cp_isolation=OTHER_ENCODINGS, threshold=10
        ).best()
        content, encoding = (b"\0", "") if text is None else (text.output(), text.encoding)
    if b"\0" in content[:200]:
        raise InputError(
            f"{path} is not in a format that svmlab reads: {FORMATS}. If it is text, "
            "save it as UTF-8."
        )
    return content, encoding
