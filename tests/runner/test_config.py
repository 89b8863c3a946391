from pathlib import Path

import pytest

from svmlab.errors import InputError
from svmlab.runner import catalog, config, document

GOOD = """\
format: 1
study: softc
data:
  centers: [[-1, -1], [1, 1]]
  n_samples: 40
parameters:
  C: [1e-3, 1]
"""
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def load(folder, content):
    path = folder / "mine.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return config.load(str(path))


@pytest.mark.parametrize("name", catalog.names())
def test_stock_configs_are_valid_and_survive_an_override(name):
    experiment = config.load(name)
    assert experiment.config.summary
    assert experiment.changed({}, "").resolved == experiment.resolved


@pytest.mark.parametrize(
    "content",
    [
        GOOD,
        GOOD.replace("\n", "\r\n"),
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.replace("40", "040"),
        GOOD.replace("1e-3", '"0.001"'),
        GOOD.replace("  n_samples: 40", "  <<: {n_samples: 40}"),
    ],
)
def test_spellings_of_one_config(tmp_path, content):
    settings = load(tmp_path, content).settings
    assert (settings.parameters.C, settings.data.n_samples) == ([0.001, 1], 40)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("n_samples", "n_sample", "line 5: data.n_sample: unknown key. Did you mean 'n_samples'?"),
        ("  C:", "  c:", "line 7: parameters.c: unknown key. Did you mean 'C'?"),
        ("parameters", "paramters", "line 6: paramters: unknown key. Did you mean 'parameters'?"),
        ("40", "many", "line 5: data.n_samples: should be a valid integer"),
        ("[1e-3, 1]", "\n  - 1\n  - 0", "line 9: parameters.C: should be greater than 0"),
        ("[1e-3, 1]", "-1", "line 7: parameters.C: should be greater than 0"),
        ("[1e-3, 1]", "true", "line 7: parameters.C: should be a number"),
        ("[1e-3, 1]", ".nan", "line 7: parameters.C: should be a finite number"),
        ("[1e-3, 1]", "[1, 2", "from line 7"),
        ("  C: [1e-3, 1]", "", "parameters.C: this is required"),
        ("  n_samples", "\tn_samples", "line 5: not valid YAML"),
        ("40", "40\n  n_samples: 50", "line 6: not valid YAML: the key 'n_samples' appears twice"),
        ("softc", "softC", "line 2: study: there is no study 'softC'. Did you mean 'softc'?"),
        ("softc", "common", "no study 'common'"),
        ("softc", "..cli", "no study '..cli'"),
        ("softc", "!!python/name:os.getcwd", "line 2: not valid YAML"),
        ("40", "!!int x", "not valid YAML"),
        ("format: 1", "format: 2\nnovelty: 1", "line 1: this config has format 2"),
        ("format: 1", "lessons: [{sais: x}]", "Did you mean 'says'?"),
        ("format: 1", "tolerances: {t: {c: {relativ: 1}}}", "Did you mean 'relative'?"),
        ("format: 1", "1: 2", "Keys should be strings"),
        ("format: 1", "[a]: 2", "a key is not a word"),
        pytest.param("format: 1", BOMB, "limit of 100,000 values", id="aliases"),
        ("format: 1", "a: &a [*a]", "limit of 100,000 values"),
        pytest.param("40", "[" * 500 + "]" * 500, "limit of 30 nested levels", id="depth"),
        pytest.param("format: 1", "#" * 1_000_001, "limit is 1,000,000 bytes", id="size"),
        pytest.param(GOOD, "", "is not a config", id="empty"),
    ],
)
def test_a_wrong_config_gets_its_cause_and_line(tmp_path, old, new, message):
    with pytest.raises(InputError) as raised:
        load(tmp_path, GOOD.replace(old, new))
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


def test_an_old_encoding_is_named(tmp_path):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        load(tmp_path, f"title: Café au lait\n{GOOD}".encode("cp1252"))


def test_text_that_looks_like_something_else_survives_being_saved():
    content = {"words": ["1e3", "no", "010", "1:30", "2024-01-02", "~", "", "="], "small": 1e-9}
    assert document.parse(document.dump(content), "").content == content


@pytest.mark.parametrize("assignment", ["C=5", "parameters.C=5", "C = [5]", "C=5e0", "C=5,"])
def test_spellings_of_one_override(assignment):
    assert config.override(config.load("softc"), [assignment], None).settings.parameters.C == [5]


def test_an_override_takes_a_list_without_brackets():
    assert config.override(config.load("softc"), ["C=1,5"], None).settings.parameters.C == [1, 5]


def test_paths_start_at_the_config_and_overridden_ones_at_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path)
    experiment = load(Path("project"), "study: grid\ndata: {path: train.csv}")
    data = config.override(experiment, ["data.test=test.csv"], None).settings.data
    assert (data.path, data.test) == (tmp_path / "project/train.csv", tmp_path / "test.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("study: hinge\nparameters:\n\tmargins: [1]\n", "not tabs"),
        ("format:\xa01\nstudy: hinge\n", "no-break spaces"),
        ("```yaml\nstudy: hinge\n```\n", "Delete the ```"),
    ],
)
def test_a_slip_that_cannot_be_seen_is_named(cli, tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
    assert cause in cli("run", "mine.yaml", status=2).stderr


def test_blank_words_and_claims_are_as_good_as_none(cli, tmp_path):
    text = 'format: "1"\nstudy: hinge\ntitle:\npublished:\nlessons:\nparameters: {margins: [1]}\n'
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
    assert cli("run", "mine.yaml").stdout.startswith("mine\n")
