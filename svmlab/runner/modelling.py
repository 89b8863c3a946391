"""`fit` and `predict`: a data file to a model file, and a model file to predictions."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from svmlab.atomic import replacing
from svmlab.data.cells import Cells, counted
from svmlab.data.dataset import Features
from svmlab.data.files import DataFile, files_of
from svmlab.data.loading import labelled_rows, load, read_held_out
from svmlab.data.preprocessing import make_preprocessor, target_scaling
from svmlab.data.target import Target
from svmlab.errors import InputError
from svmlab.report.csvfile import write_csv
from svmlab.runner.model_file import Description, Model, load_model, save_model
from svmlab.runner.validation import validate
from svmlab.studies.common.models import fit as fit_quietly
from svmlab.studies.common.scoring import FORMATS, OneSvm, scores
from svmlab.tables import Result, Table

Track = Callable[[range, str], Iterable[int]]  # yields the items, showing progress

BLOCK_ROWS = 2**16
BLOCK_CELLS = 2**23


def fit(data: dict[str, Any], svm: dict[str, Any], out: Path, track: Track) -> Result:
    """`data` is a config's `data:` section, and `svm` holds the fields of `OneSvm`."""
    source = validate(DataFile, data, Path(), lambda _: "")
    parameters = validate(OneSvm, svm, Path(), lambda _: "")
    check_output(out, filter(None, [source.path, source.test]))
    loaded = load(source)
    dataset, train = loaded.dataset, loaded.dataset.train

    preprocessor = make_preprocessor(dataset).fit(train.X)
    X = preprocessor.transform(train.X)
    centre, spread = target_scaling(dataset, train.y)
    y = train.y if dataset.task == "classify" else (train.y - centre) / spread
    estimator = parameters.make_svm("native", dataset.task, C=parameters.C, gamma=parameters.gamma)
    try:
        fitted = fit_quietly(estimator, X, y)
    except ValueError as error:  # such as a kernel that overflows
        raise InputError(str(error)) from None

    description = Description(
        features=loaded.schema,
        target=loaded.target,
        scaling=dataset.scaling,
        target_centre=centre,
        target_spread=spread,
    )
    model = Model(description, preprocessor, estimator)
    save_model(model, out)

    row = {
        "kernel": parameters.kernel,
        "C": parameters.C,
        **({} if parameters.kernel == "linear" else {"gamma": estimator.gamma_}),
        "support_vectors": len(estimator.support_),
        "converged": fitted.converged,
        "fit_seconds": fitted.seconds,
    }
    result = Result(
        [Table("model", "The model", ("kernel",), [row], FORMATS)], [], [*dataset.notes]
    )
    if not fitted.converged:
        result.notes.append("The fit did not converge. Scale the features, or lower C or gamma.")
    if dataset.test:
        predicted = _predict(model, dataset.test.X, track)
        result.tables.append(_scores(loaded.target, dataset.test.y, predicted))
    return result


def predict(model_path: Path, data: Path, out: Path, track: Track) -> Result:
    check_output(out, [model_path, data])
    model = load_model(model_path)
    X, labels, notes = _read(model, data)
    target = model.description.target
    predicted = _predict(model, X, track)

    spelled = np.array(target.labels, object)[predicted] if target.labels else predicted
    with replacing(out) as draft:
        write_csv(draft, ["prediction"], zip(spelled.tolist()))
    tables = [] if labels is None else _score_against(labels, target, predicted, notes)
    return Result(tables, notes=[*notes, f"Predicted {counted(len(predicted), 'row')}."])


def check_output(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work, a file that cannot be written or that is one of the inputs."""
    for file in (file for path in inputs for file in files_of(path)):
        if out.exists() and out.samefile(file):
            raise InputError(
                f"Writing {out} would overwrite the input {file}. Choose another name."
            )
    if out.exists() and not out.is_file():
        raise InputError(f"{out} is a folder or a device. Give the name of a file to write.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another folder.") from None


def _read(model: Model, data: Path) -> tuple[Features, Cells | None, list[str]]:
    """A function of its own, so that the file's text is freed before predicting."""
    table = read_held_out(data)
    X, labels, notes = model.description.features.encode(table)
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
