from pathlib import Path

import pytest

TABLE = Path("golden/softc/softc.csv")


@pytest.fixture
def check(cli):
    cli("check", "softc", "--golden", "golden", "--update")
    return lambda *words, status=0: cli("check", *words, "--golden", "golden", status=status).stdout


def edit(path, change):
    text = path.read_text(encoding="utf-8")
    assert change(text) != text
    path.write_text(change(text), encoding="utf-8")


def test_an_untouched_golden_folder_passes_and_no_result_is_written(check):
    assert "1 of 1 passed" in check("softc")
    assert not Path("results").exists()


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda text: text.replace(",82,", ",83,"), ["0.01", "n_support", "golden is 83"]),
        (lambda text: text.rsplit("\n", 2)[0] + "\n", ["100", "only in the run"]),
        (lambda text: text + "7" + text.splitlines()[-1], ["7100", "only in the golden file"]),
        (each_line(lambda line: line.rpartition(",")[0]), ["converged", "only in the run"]),
        (each_line(lambda line: line + ",more"), ["more", "only in the golden file"]),
    ],
    ids=["changed value", "missing row", "extra row", "missing column", "extra column"],
)
def test_tampering_with_a_golden_table_fails_and_names_the_cell(check, change, named):
    edit(TABLE, change)
    output = check("softc", status=1)
    assert all(words in output for words in named), output


def test_a_missing_and_an_extra_table_fail_until_an_update(check):
    TABLE.rename(TABLE.with_name("other.csv"))
    output = check("softc", status=1)
    assert "softc.csv: it is missing" in output
    assert "table other" in output
    check("softc", "--update")
    check("softc")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"82"', '"81"', "published: "), ("is: falling", "is: rising", "lesson: ")],
)
def test_a_claim_that_does_not_hold_fails_and_blocks_an_update(cli, check, old, new, message):
    Path("softc.yaml").write_bytes(cli("config", "softc").stdout_bytes)
    edit(Path("softc.yaml"), lambda text: text.replace(old, new))
    assert message in check("softc.yaml", status=1)
    TABLE.unlink()
    check("softc.yaml", "--update", status=1)
    assert not TABLE.exists()


def test_a_copy_of_a_config_cannot_update_the_stock_golden_files(cli):
    Path("softc.yaml").write_bytes(cli("config", "softc").stdout_bytes)
    assert "Add --golden DIR" in cli("check", "softc.yaml", "--update", status=2).stderr


def test_an_update_refuses_a_folder_of_other_tables(cli):
    Path("softc").mkdir()
    Path("softc/mine.csv").touch()
    assert "not golden" in cli("check", "softc", "--golden", ".", "--update", status=2).stderr
    assert Path("softc/mine.csv").exists()


def test_one_failure_does_not_stop_the_other_checks(check):
    output = check("hinge", "softc", status=1)
    assert "ok    softc" in output
    assert "1 of 2 failed: hinge" in output
