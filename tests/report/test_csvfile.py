import csv

import pytest

from svmlab.report.csvfile import guard, write_csv


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx", "\r=1", "-1\n=2"]
)
def test_a_formula_is_made_text(text):
    assert guard(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1", "+1", "-2.5e-3", "-1,5", "+5%", "+", "-", "a=b", "<b>", ""])
def test_labels_and_numbers_keep_their_spelling(text):
    assert guard(text) == text


def test_a_reader_gets_every_cell_back_at_full_precision(tmp_path):
    path = tmp_path / "t.csv"
    write_csv(path, ["=a", "b"], [[0.1 + 0.2, -1], ["x\r=1", None], ['é,"\n', "=1+1"]])
    with path.open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["'=a", "b"],
            ["0.30000000000000004", "-1"],
            ["x\r=1", ""],
            ['é,"\n', "'=1+1"],
        ]
    assert b"\r\n" not in path.read_bytes()
