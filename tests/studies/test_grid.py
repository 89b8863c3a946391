import shlex

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import dump_svmlight_file, make_classification, make_friedman1
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from typer.testing import CliRunner

from svmlab.cli import app
from svmlab.figures import to_png
from svmlab.studies import grid
from svmlab.studies.common.protocol import Context

SOLVERS = pytest.mark.parametrize("solver", ["native", "sklearn"])
SMALL = {"C": [0.5, 8], "gamma": [0.05, 0.4]}
STRATIFIED = StratifiedKFold(5, shuffle=True, random_state=0)


def search(data, context=None, **parameters):
    data = data if isinstance(data, dict) else {"path": data}
    settings = grid.Settings.model_validate({"data": data, "parameters": parameters})
    result = grid.run(settings, context or Context())
    return {table.name: table.rows for table in result.tables}, result


def save(path, X, y):
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(path, index=False)
    return path


@pytest.fixture
def blobs(tmp_path):
    return save(tmp_path / "my blobs.csv", *make_classification(120, 5, random_state=0))


@SOLVERS
def test_scores_equal_a_pipeline_on_the_same_folds(tmp_path, solver):
    # Heavy tails, blanks and text: scaling, imputing or encoding all rows at once would show.
    rng = np.random.default_rng(0)
    X, y = make_classification(150, 4, n_informative=3, n_redundant=0, n_classes=3, random_state=1)
    X = np.where(rng.random(X.shape) < 0.15, np.nan, np.exp(2 * X))
    frame = pd.DataFrame(X, columns=list("abcd")).assign(colour=rng.choice(["r", "g", "b"], 150))
    frame.assign(label=y).to_csv(tmp_path / "data.csv", index=False)
    tables, _ = search(tmp_path / "data.csv", Context(solver), **SMALL)

    preprocess = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), list("abcd")),
        (OneHotEncoder(handle_unknown="ignore"), ["colour"]),
    )
    leaked, leak_shows = preprocess.fit_transform(frame), False
    for row in tables["grid"]:
        svm = SVC(C=row["C"], gamma=row["gamma"])
        expected = cross_val_score(make_pipeline(preprocess, svm), frame, y, cv=STRATIFIED)
        assert row["accuracy"] == pytest.approx(expected.mean())
        assert row["error_std"] == pytest.approx(expected.std())
        leak_shows |= cross_val_score(svm, leaked, y, cv=STRATIFIED).mean() != expected.mean()
    assert leak_shows


@SOLVERS
def test_regression_equals_a_pipeline_that_scales_the_target(tmp_path, solver):
    X, y = make_friedman1(100, 5, noise=1, random_state=0)
    y = 1e4 * y + 1e6
    tables, _ = search(save(tmp_path / "data.csv", X, y), Context(solver), **SMALL)
    for row in tables["grid"]:
        svr = make_pipeline(StandardScaler(), SVR(C=row["C"], gamma=row["gamma"]))
        model = TransformedTargetRegressor(svr, transformer=StandardScaler())
        folds = KFold(5, shuffle=True, random_state=0)
        expected = cross_val_score(model, X, y, cv=folds, scoring="neg_root_mean_squared_error")
        assert row["rmse"] == pytest.approx(-expected.mean(), rel=1e-3)


@SOLVERS
def test_wide_sparse_data_equals_a_pipeline(tmp_path, solver):
    X, y = make_classification(100, 60, n_informative=30, random_state=0)
    X[np.abs(X) < 2] = 0
    dump_svmlight_file(X, y, str(tmp_path / "data.svm"), zero_based=False)
    tables, _ = search(tmp_path / "data.svm", Context(solver), **SMALL)
    for row in tables["grid"]:
        model = make_pipeline(MaxAbsScaler(), SVC(C=row["C"], gamma=row["gamma"]))
        assert row["accuracy"] == pytest.approx(cross_val_score(model, X, y, cv=STRATIFIED).mean())


@pytest.mark.parametrize(("columns", "n_units"), [(5, 10), (grid.WIDE, 5)])
def test_a_unit_holds_every_gamma_only_on_wide_data(tmp_path, columns, n_units):
    sizes = []

    class Counting(Context):
        def map(self, work, prepare, units, label):
            sizes.append(len(units))
            return super().map(work, prepare, units, label)

    path = save(tmp_path / "data.csv", *make_classification(60, columns, random_state=0))
    search(path, Counting(), **SMALL)
    assert max(sizes) == n_units


def test_the_test_file_is_scored_and_chooses_nothing(tmp_path):
    X, y = make_classification(200, 5, class_sep=2, random_state=0)
    train = save(tmp_path / "train.csv", X[:120], y[:120])
    honest, _ = search({"path": train, "test": save(tmp_path / "a.csv", X[120:], y[120:])})
    wild, _ = search({"path": train, "test": save(tmp_path / "b.csv", 50 * X[120:], 1 - y[120:])})
    assert (honest["grid"], honest["best"]) == (wild["grid"], wild["best"])
    assert honest["test"][0]["accuracy"] > 0.9 > wild["test"][0]["accuracy"]
    with pytest.raises(ValidationError, match="must not help to choose"):
        search({"path": train, "test": tmp_path / "a.csv"}, score_on="test")


def test_the_default_range_follows_the_units_of_the_data(tmp_path):
    X, y = make_classification(80, 5, random_state=0)
    plain, large = (
        search({"path": save(tmp_path / f"{unit}.csv", unit * X, y), "scale": "none"})[0]["grid"]
        for unit in (1, 1000)
    )
    assert [row["gamma"] * 1e6 for row in large] == pytest.approx([row["gamma"] for row in plain])


def test_a_best_cell_on_the_edge_is_pointed_out(blobs):
    _, result = search(blobs, C=[0.001, 1], gamma=[1e-6, 0.1, 100])
    [notice] = [note for note in result.notes if "on the edge" in note]
    assert "C above 1" in notice


@SOLVERS
def test_a_failed_cell_is_marked_and_the_rest_go_on(tmp_path, solver):
    X, y = make_classification(60, 5, random_state=0)
    data = {"path": save(tmp_path / "data.csv", 1e6 * X, y), "scale": "none"}
    poly = {"kernel": "poly", "degree": 20, "C": [1], "gamma": [1e-13, 1e12]}
    tables, result = search(data, Context(solver), **poly)
    sound, failed = tables["grid"]
    assert "note" not in sound and failed["note"] == "failed" and "error" not in failed
    assert {"quantity": "gamma", "value": 1e-13} in tables["best"]
    assert to_png(result.figures[0].draw())


def test_a_cell_that_did_not_converge_is_marked(blobs, monkeypatch):
    monkeypatch.setattr("svmlab.studies.common.models.LIBSVM_MAX_ITER", 300)
    tables, result = search(blobs, Context("sklearn"), kernel="linear", C=[0.01, 1e4])
    assert [row.get("note") for row in tables["grid"]] == [None, "did not converge"]
    assert any("did not converge: 1" in note for note in result.notes)


def test_too_many_cells_are_refused(blobs):
    with pytest.raises(ValidationError, match="441 cells, and the limit is 400"):
        search(blobs, C=list(range(1, 22)), gamma=list(range(1, 22)))


def test_the_printed_fit_command_makes_the_tested_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = make_friedman1(150, 5, noise=1, random_state=0)
    data = {
        "path": save(tmp_path / "my data.csv", X[:100], y[:100]),
        "test": save(tmp_path / "test.csv", X[100:], y[100:]),
        "scale": "minmax",
        "drop": ["x2"],
    }
    tables, result = search(data, kernel="poly", degree=2, coef0=1, epsilon=0.3, **SMALL)
    command = shlex.split(result.notes[-1].partition("svmlab ")[2])
    for arguments in (command, ["predict", "my data.svmlab", "test.csv", "--out", "out.csv"]):
        outcome = CliRunner().invoke(app, arguments)
        assert outcome.exit_code == 0, outcome.output
    rmse = np.sqrt(np.mean((pd.read_csv("out.csv")["prediction"] - y[100:]) ** 2))
    assert rmse == pytest.approx(tables["test"][0]["rmse"])


def test_a_stored_grid_loads_no_data(blobs, tmp_path, monkeypatch):
    arguments = ["grid", str(blobs), "--out", str(tmp_path / "out")]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    [table] = (tmp_path / "out").glob("*/grid.csv")
    first = table.read_bytes()
    monkeypatch.delattr("svmlab.data.files.DataFile.load")
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert table.read_bytes() == first


def test_the_default_grid_finds_a_good_cell_on_svmguide1(real_data):
    tables, _ = search({"path": real_data / "svmguide1", "test": real_data / "svmguide1.t"})
    assert tables["test"][0]["accuracy"] >= 0.965
