import io
import random
import re

import pytest
from rich.console import Console

from svmlab.report.terminal import print_record, print_table
from svmlab.tables import Table


def printed(function, subject, width=80):
    console = Console(file=io.StringIO(), width=width, force_terminal=False)
    function(subject, console)
    return console.file.getvalue()


def test_published_values_stand_beside_ours_with_their_verdict(record):
    output = printed(print_record, record)
    assert re.search(r"0\.01 +82 +82 ✓ +1\.83 +yes", output)
    assert re.search(r"1 +39 +40 ✗ +0\.59", output)
    assert "✓ It narrows." in output
    assert "✗ Published values held: 1 of 2." in output
    assert "\x1b" not in output


def test_an_overridden_run_says_so(record):
    record.overrides = ["C=5"]
    output = printed(print_record, record)
    assert "Run with C=5. Published values do not apply." in output
    assert "✗" not in output


@pytest.mark.parametrize("width", [10, 40, 80, 200])
@pytest.mark.parametrize("seed", range(5))
def test_no_number_is_cut_however_wide_the_table(seed, width):
    rng = random.Random(seed)
    columns = [f"{'long_' * rng.randrange(5)}name{i}" for i in range(rng.randrange(3, 25))]
    rows = [
        {"n": 1000 + n, "note": "some words " * rng.randrange(9)}
        | {column: rng.randrange(10 ** rng.randrange(1, 15)) for column in columns}
        for n in range(4)
    ]
    lines = printed(print_table, Table("t", "T", ("n",), rows), width).splitlines()
    for row in rows:
        words = [word for line in lines if line.startswith(str(row["n"])) for word in line.split()]
        assert {str(row[column]) for column in columns} <= set(words)
    assert width < 40 or max(map(len, lines)) <= width


def test_prose_wraps_and_a_command_does_not(record):
    command = "svmlab fit data.csv" + " --drop column" * 10
    record.notes = ["word " * 60 + f"\n{command}"]
    too_long = [line for line in printed(print_record, record).splitlines() if len(line) > 80]
    assert too_long == [f"  {command}"]


def test_users_text_stays_text(awkward_record, awkward):
    output = printed(print_record, awkward_record, width=1000)
    assert all(output.count(text) >= 6 for text in awkward)
    assert "\x1b" not in output
    assert "\\x1b[2J\\x07" in output


def test_a_very_long_table_points_to_its_file():
    table = Table("long", "T", ("n",), [{"n": n} for n in range(1005)])
    assert "5 more rows are in long.csv." in printed(print_table, table)


def test_a_wide_table_says_once_what_every_row_says(table):
    assert "In every row" not in printed(print_table, table, width=40)
    table.rows[2]["converged"] = True
    assert "In every row, converged: yes." in printed(print_table, table, width=40)
    assert "In every row" not in printed(print_table, table, width=80)
