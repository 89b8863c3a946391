"""Random tables in random dialects come back as they were written, or are refused."""

import csv
import gzip
import io
import os
import re

import numpy as np
import pytest

from svmlab.data.files import DataFile
from svmlab.data.loading import load
from svmlab.errors import InputError

SEEDS = [*range(int(os.environ.get("SVMLAB_DIALECT_SEEDS", 150)))]
SEEDS += [
    2559,
    3715,
    10155,
    10321,
    10325,
    10790,
    10811,
    20311,
    20688,
]  # rare ties of header or separator
NAMES = ["x", "T", "t", "a,b", "p; q", 'size "in"', "Größe", "2019", "450", "3.5", "two words"]
NAMES += ["#n", "Total", "a|b", "it's", "% fat", "mean"]
WORDS = ["red", "a,b", "c; d", "e|f", 'say "x"', '"open', '15"', "two words", "Total", "#1", "é"]
WORDS += ["# note", "AA", "Aa", "NA", "=1+1", "it's", "none", "line\nbreak", "tab\there", "Average"]


def random_table(rng):
    """Names, and columns of floats or of words. The last holds the labels."""
    n, width = rng.integers(12, 130), rng.integers(2, 7)
    columns = []
    for j in range(width):
        if j == width - 1 or rng.random() < 0.3:
            words = rng.choice([w for w in WORDS if w != "NA" or j < width - 1], 3, replace=False)
            columns.append(
                rng.permutation(np.resize(words[: rng.integers(2, 4)], n)).astype(object)
            )
        else:
            scale = 10.0 ** rng.integers(0, 6)
            column = rng.normal(rng.choice([0, 3]) * scale, scale, n).round(rng.integers(0, 4))
            columns.append(np.where(rng.random(n) < rng.choice([0, 0.1]), np.nan, column))
    return [str(name) for name in rng.choice(NAMES, width, replace=False)], columns


def written(rng, names, columns):
    """The file's bytes, and whether it has the header."""
    separator = rng.choice(list(",;\t| "))
    marks = str.maketrans(",.", ".,") if rng.random() < 0.4 else {}
    spec = rng.choice([".10g", ",.10g", ".2f", ".4f", ".10e"])
    if separator == "," and marks:  # "1.234" would be the very bytes of another table
        spec = spec.lstrip(",")
        numbers = (format(x, spec) for column in columns if column.dtype == float for x in column)
        if all(re.fullmatch(r"[^.]*|-?[1-9]\d{0,2}\.\d{3}", number) for number in numbers):
            marks = {}  # and so would "1,234", with no other number to show the mark
    blank = rng.choice(["NA", "?", "null"] + [""] * 3 * (separator != " "))

    def text(cell):
        if isinstance(cell, str):
            return cell
        return blank if np.isnan(cell) else format(cell, spec).translate(marks)

    for column in (column for column in columns if column.dtype == float):
        column[:] = [float(format(value, spec).replace(",", "")) for value in column]

    def passes_for_a_cell(name, column):
        if column.dtype != float:
            return name in column
        if not name[0].isdigit() or text(float(name)) != name:
            return False
        return abs(float(name) - np.nanmedian(column)) <= 3 * np.ptp(column[~np.isnan(column)])

    # Such names would be the very bytes of a table with no header and one more row.
    has_header = rng.random() < 0.7 and not all(map(passes_for_a_cell, names, columns, strict=True))
    rows = [names] * has_header + [list(map(text, row)) for row in zip(*columns, strict=True)]
    if rng.random() < 0.3:
        rows.insert(rng.integers(2, len(rows)), [])
    if rng.random() < 0.3:
        rows[:0] = [["Survey of 2024"], []][: rng.integers(1, 3)]

    end = rng.choice(["\n", "\r\n"])
    cells = "".join(cell for row in rows for cell in row)
    if separator != " " and not {separator, "\n"} & set(cells) and rng.random() < 0.5:
        content = "".join(separator.join(row) + end for row in rows)  # with no quoting at all
    else:
        quoting = [csv.QUOTE_MINIMAL, csv.QUOTE_ALL][rng.integers(2)]
        stream = io.StringIO()
        csv.writer(stream, delimiter=separator, lineterminator=end, quoting=quoting).writerows(rows)
        content = stream.getvalue()
    content = content.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(content) if rng.random() < 0.1 else content, has_header


def assert_same(loaded, names, columns, has_header):
    schema, train = loaded.schema, loaded.dataset.train
    assert schema.has_header == has_header
    assert [c.name for c in schema.columns] == names or not has_header
    assert [loaded.dataset.labels[code] for code in train.y] == list(columns[-1])
    assert len(schema.features) == len(columns) - 1
    for read, column, values in zip(schema.features, columns, train.X.T, strict=False):
        if column.dtype == float:
            np.testing.assert_allclose(values, column, rtol=1e-12)
        else:
            assert [read.spellings[word] for word in column] == list(values)
            assert len(set(values)) == len(set(column))


def test_a_table_comes_back_the_same_or_is_refused(tmp_path):
    refused, path = 0, tmp_path / "data"
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        names, columns = random_table(rng)
        content, has_header = written(rng, names, columns)
        path.write_bytes(content)
        try:
            loaded = load(DataFile(path=path, target=str(len(columns)), keep="1"))
            assert_same(loaded, names, columns, has_header)
            np.testing.assert_array_equal(loaded.schema.read(path).X, loaded.dataset.train.X)
        except InputError as error:
            if "has no column" in str(error):  # too few columns must not pass with another target
                with pytest.raises(InputError):
                    load(DataFile(path=path, target="1"))
            refused += 1
        except Exception as error:
            raise AssertionError(f"seed {seed}: {content[:300]}") from error
    assert refused < len(SEEDS) / 5
