"""`fit` and `predict`: a data file to a model file, and a model file to predictions.

Both call the solver beneath the estimators: importing scikit-learn takes longer than most fits.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from svmlab.atomic import replacing
from svmlab.data.cells import Cells, counted, listed, quoted
from svmlab.data.dataset import Features, Part
from svmlab.data.files import DataFile
from svmlab.data.loading import labelled_rows, load, read_held_out
from svmlab.data.preprocessing import make_preprocessor, target_scaling
from svmlab.data.surprises import surprises
from svmlab.data.target import Target
from svmlab.errors import InputError
from svmlab.report.csvfile import guard, write_csv
from svmlab.runner.model_file import Description, Model, is_model, load_model, save_model
from svmlab.runner.outputs import check_output
from svmlab.runner.validation import validate
from svmlab.studies.common.models import timed
from svmlab.studies.common.scoring import FORMATS, OneSvm, scores
from svmlab.svm.features import canonical
from svmlab.svm.settings import Settings
from svmlab.svm.storage import Stored
from svmlab.svm.tasks import Tasks
from svmlab.svm.training import Fit, train
from svmlab.tables import Result, Row, Table

Track = Callable[[range, str], Iterable[int]]  # yields the items, showing progress

BLOCK_ROWS = 2**16
BLOCK_CELLS = 2**23


def fit(data: dict[str, Any], svm: dict[str, Any], out: Path, force: bool, track: Track) -> Result:
    """`data` is a config's `data:` section, and `svm` holds the fields of `OneSvm`."""
    source = validate(DataFile, data, Path(), lambda _: "")
    parameters = validate(OneSvm, svm, Path(), lambda _: "")
    check_output(out, filter(None, [source.path, source.test]), is_model, force)
    loaded = load(source)
    dataset, y = loaded.dataset, loaded.dataset.train.y
    preprocessor = make_preprocessor(dataset)
    centre, spread = target_scaling(dataset, y)
    y = y if dataset.task == "classify" else (y - centre) / spread
    rows = Part(preprocessor.fit_transform(dataset.train.X), y)
    (stored, fitted), seconds = timed(_train, parameters, loaded.target, rows)
    converged, kernel = fitted.status == "converged", stored.expansion.kernel
    assert kernel
    description = Description(
        features=loaded.schema,
        target=loaded.target,
        scaling=dataset.scaling,
        target_centre=centre,
        target_spread=spread,
    )
    model = Model(description, preprocessor, stored)
    save_model(model, out)

    row: Row = {
        "kernel": parameters.kernel,
        "C": parameters.C,
        **({} if parameters.kernel == "linear" else {"gamma": kernel.gamma}),
        "support_vectors": len(stored.expansion.support),
        "converged": converged,
        "fit_seconds": seconds,
    }
    result = Result(
        [Table("model", "The model", ("kernel",), [row], FORMATS)], [], [*dataset.notes]
    )
    if not converged:
        result.notes.append("The fit did not converge. Scale the features, or lower C or gamma.")
    if dataset.test:
        predicted = _predict(model, dataset.test.X, track)
        result.tables.append(_scores(loaded.target, dataset.test.y, predicted))
    return result


def _train(svm: OneSvm, target: Target, rows: Part) -> tuple[Stored, Fit]:
    formulation, parameters = svm.recipe(target.task, C=svm.C, gamma=svm.gamma)
    classes = len(target.labels)
    tasks = Tasks(rows.y, np.ones(len(rows)), classes or 1)
    try:
        fitted = train(Settings.of(formulation, parameters), canonical(rows.X), tasks)
    except ValueError as error:  # such as a kernel that overflows
        raise InputError(str(error)) from None
    attributes = {"status_": fitted.status} | ({"classes_": np.arange(classes)} if classes else {})
    return Stored(formulation, parameters, rows.X.shape, fitted.expansion, attributes), fitted


def predict(model_path: Path, data: Path, out: Path, force: bool, track: Track) -> Result:
    if out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".npz", ".gz"):
        raise InputError(f"Predictions are written as CSV. Name the file {out.stem}.csv.")
    check_output(out, [model_path, data], _is_predictions, force)
    model = load_model(model_path)
    X, labels, notes = _read(model, data)
    target = model.description.target
    predicted = _predict(model, X, track)

    spelled = np.array(target.labels, object)[predicted] if target.labels else predicted
    with replacing(out) as draft:
        write_csv(draft, ["prediction"], zip(spelled.tolist()))
    if guarded := [quoted(label) for label in target.labels if guard(label) != label]:
        notes.append(f"An apostrophe keeps a spreadsheet from running {listed(guarded, 12)}.")
    tables = [] if labels is None else _score_against(labels, target, predicted, notes)
    return Result(tables, notes=[*notes, f"Predicted {counted(len(predicted), 'row')}."])


def _is_predictions(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(100).rstrip() == b"prediction"


def _read(model: Model, data: Path) -> tuple[Features, Cells | None, list[str]]:
    """A function of its own, so that the file's text is freed before predicting."""
    table = read_held_out(data)
    X, labels, notes = model.description.features.encode(table)
    notes += surprises(model.description.features, model.preprocessor, X)
    return X, labels, [*table.notes, *notes]


def _predict(model: Model, X: Features, track: Track) -> NDArray:
    """Block by block, because encoding may make a row a hundred times as wide."""
    width = 1 if sparse.issparse(X) else model.preprocessor.width
    step = int(np.clip(BLOCK_CELLS // width, 256, BLOCK_ROWS))
    starts = track(range(0, X.shape[0], step), "Predicting")
    try:
        return np.concatenate([model.predict(X[start : start + step]) for start in starts])
    except ValueError as error:
        raise InputError(str(error)) from None


def _score_against(
    labels: Cells, target: Target, predicted: NDArray, notes: list[str]
) -> list[Table]:
    """The predictions do not depend on the labels, so a fault in those costs only the score."""
    try:
        actual = labelled_rows(labels, target, notes)
    except InputError as error:
        notes.append(f"Nothing is scored. {error}")
        return []
    return [_scores(target, actual.y, predicted[actual.rows])] if len(actual.y) else []


def _scores(target: Target, actual: NDArray, predicted: NDArray) -> Table:
    correct = {"correct": np.sum(actual == predicted)} if target.task == "classify" else {}
    row = {"rows": len(actual), **correct, **scores(target.task, actual, predicted)}
    return Table("scores", "Scores on the labelled rows", ("rows",), [row], FORMATS)
