import gzip
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from svmlab.data import limits
from svmlab.data.files import DataFile
from svmlab.data.idx import read_idx
from svmlab.errors import InputError

FRAME = pd.DataFrame(
    {
        "mass": [1.5, None, 3.0, 4.25, 1.0, 9.0],
        "day": pd.to_datetime(["1970-01-02", "1970-01-11", "1971-01-01"] * 2),
        "member": [True, False] * 3,
        "label": pd.Categorical(["b", "a", "a"] * 2),
    }
)


def idx_bytes(values, code=0x08):
    return (
        bytes([0, 0, code, values.ndim])
        + np.array(values.shape, ">u4").tobytes()
        + values.tobytes()
    )


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_each_table_format_gives_the_same_numbers(tmp_path, suffix):
    path = tmp_path / f"data.{suffix}"
    getattr(FRAME, f"to_{'excel' if suffix == 'xlsx' else suffix}")(path, index=False)
    data = DataFile(path=path).load()
    np.testing.assert_array_equal(data.train.X[:3], [[1.5, 1, 1], [np.nan, 10, 0], [3, 365, 1]])
    assert (data.labels, data.train.y.tolist()) == (("a", "b"), [1, 0, 0] * 2)


def test_a_typo_in_a_workbook_is_named_by_its_row_on_the_largest_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("data")
    for row in [[], ["Title"], ["x", "y"], [1.5, "a"], ["2..5", "b"], [3, "a"], [4, "b"]]:
        sheet.append([None, *row] if row else [])
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(InputError, match="row 5, column 'x'"):
        DataFile(path=tmp_path / "data.xlsx").load()


@pytest.mark.parametrize("seed", range(20))
def test_libsvm_text_round_trips(tmp_path, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(0, 10.0 ** rng.integers(-8, 8), (rng.integers(6, 40), rng.integers(2, 30)))
    X[1:][rng.random(X[1:].shape) < rng.random()] = 0
    y, path = np.arange(len(X)) % 2, tmp_path / "data"
    options = {"zero_based": seed % 2 == 0, "query_id": y if seed % 5 == 0 else None}
    dump_svmlight_file(X, y, str(path), comment="made up" if seed % 3 else None, **options)
    path.write_bytes(path.read_bytes().replace(b"\n", [b"\n", b" \r\n\r\n"][rng.integers(2)]))
    train = DataFile(path=path).load().train
    np.testing.assert_allclose(dense(train.X), X, rtol=1e-14)
    assert train.y.tolist() == y.tolist()
    assert sparse.issparse(train.X) == (np.mean(X != 0) < 0.5)


@pytest.mark.parametrize(
    ("train", "test", "expected"),
    [
        ("1 0:5 2:1\n-1 1:2\n", "+1 1:7\n-1\n", [[0, 7, 0], [0, 0, 0]]),
        ("1 1:5 2:1\n-1 1:2\n", "+1 0:3 2:7\n-1 9:4 1:6\n", [[0, 7], [6, 0]]),
    ],
)
def test_train_and_test_share_one_index_base_and_width(tmp_path, train, test, expected):
    (tmp_path / "a").write_text(train, "utf-8")
    (tmp_path / "b").write_text(test, "utf-8")
    data = DataFile(path=tmp_path / "a", test=tmp_path / "b").load()
    assert (dense(data.test.X).tolist(), data.test.y.tolist()) == (expected, [1, 0])


@pytest.mark.parametrize(
    ("pair", "problem"),
    [("2:x", "is not index:number"), ("1:3", "repeats"), ("99999999999:1", "is past the limit")],
)
def test_a_faulty_libsvm_line_is_named(tmp_path, pair, problem):
    (tmp_path / "a").write_text(f"1 1:1\n\n0 1:2 {pair}\n1 2:1\n", "utf-8")
    with pytest.raises(InputError, match=f"row 3: '{pair}' {problem}"):
        DataFile(path=tmp_path / "a").load()


@pytest.mark.parametrize("seed", range(12))
def test_idx_round_trips(tmp_path, seed):
    rng = np.random.default_rng(seed)
    code, dtype = [(8, "u1"), (9, "i1"), (11, ">i2"), (12, ">i4"), (13, ">f4"), (14, ">f8")][
        seed % 6
    ]
    values = rng.integers(0, 100, rng.integers(1, 6, rng.integers(1, 4))).astype(dtype)
    content = idx_bytes(values, code)
    (tmp_path / "a").write_bytes(gzip.compress(content) if seed > 5 else content)
    np.testing.assert_array_equal(read_idx(tmp_path / "a"), values)
    (tmp_path / "a").write_bytes(content[: rng.integers(len(content))])
    with pytest.raises(InputError, match=r"damaged|not an IDX"):
        read_idx(tmp_path / "a")


def test_an_idx_folder_and_its_npz_are_the_same_data_set(tmp_path):
    X, y = np.arange(32, dtype="u1").reshape(8, 2, 2), np.arange(8, dtype="u1") % 2
    for part, rows in (("train", slice(6)), ("t10k", slice(6, 8))):
        (tmp_path / f"{part}-images-idx3-ubyte").write_bytes(idx_bytes(X[rows]))
        (tmp_path / f"{part}-labels.idx1-ubyte").write_bytes(idx_bytes(y[rows]))
    np.savez(tmp_path / "a.npz", x_train=X[:6], y_train=y[:6], x_test=X[6:], y_test=y[6:])
    for path in (tmp_path, tmp_path / "a.npz"):
        data = DataFile(path=path).load()
        assert data.test.X.tolist() == [[24, 25, 26, 27], [28, 29, 30, 31]]
        assert (len(data.train), data.test.y.tolist(), data.scaling) == (6, [0, 1], "pixels")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": np.eye(2), "y": np.array([{}, {}])}, "not of objects"),
        ({"a": np.eye(2)}, "Call the features X"),
        ({"X": np.eye(2), "y": np.arange(3)}, "2 rows of features, but labels"),
        ({"X": np.diag([1, np.inf]), "y": np.arange(2)}, "row 2, column 2, is infinite"),
    ],
)
def test_a_faulty_npz_is_explained(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        DataFile(path=tmp_path / "a.npz").load()


WRITERS = {
    "csv": FRAME.to_csv,
    "xlsx": FRAME.to_excel,
    "parquet": FRAME.to_parquet,
    "npz": lambda path: np.savez(path, X=np.eye(6), y=np.arange(6) % 2),
    "txt": lambda path: dump_svmlight_file(np.eye(6), np.arange(6) % 2, str(path)),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, suffix):
    rng, path = np.random.default_rng(0), tmp_path / f"a.{suffix}"
    WRITERS[suffix](path)
    whole, read = np.frombuffer(path.read_bytes(), np.uint8), 0
    for attempt in range(80):
        content = whole[: rng.integers(1, len(whole)) if attempt % 4 == 0 else None].copy()
        content[rng.integers(len(content), size=2)] = rng.integers(256, size=2)
        path.write_bytes(content.tobytes())
        with suppress(InputError):
            train = DataFile(path=path).load().train
            assert train.X.shape[0] == len(train.y) > 1
            read += 1
    assert read < 80


@pytest.mark.parametrize("name", ["a.csv.gz", "a.npz", "a.parquet"])
def test_a_small_file_that_unpacks_past_memory_is_refused(tmp_path, monkeypatch, name):
    X, path = pd.DataFrame(np.zeros((100_000, 2), int), columns=["a", "b"]), tmp_path / name
    write = {".gz": X.to_csv, ".parquet": X.to_parquet}.get(path.suffix)
    write(path) if write else np.savez_compressed(path, X=X)
    memory = limits.psutil.virtual_memory()._replace(total=3_000_000)
    monkeypatch.setattr(limits.psutil, "virtual_memory", lambda: memory)
    assert path.stat().st_size * limits.FILE_COPIES < memory.total
    with pytest.raises(InputError, match="would not fit in memory"):
        DataFile(path=path).load()
