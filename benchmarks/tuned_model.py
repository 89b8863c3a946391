"""`svmlab grid --model` against the scikit-learn pipeline that a user would write instead.

Both are whole processes that read one CSV file, try the same cells on five folds, refit the best
and save it.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from rich.console import Console
from rich.table import Table

from benchmarks.inputs import film_reviews, real_file
from benchmarks.processes import best_of, time_python
from svmlab.errors import DataUnavailableError

SCORE_SLACK = 0.01  # Our folds keep copies together, and so differ a little from the script's.
SCRIPT = """
import json, pickle, sys
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

X = pd.read_csv(sys.argv[1], na_values=" ")
y = X.pop("label")
if "text" in X:
    X, prepare, svm = X["text"], TfidfVectorizer(sublinear_tf=True), LinearSVC()
else:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    prepare = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    svm = SVC(cache_size=1000)
folds = StratifiedKFold(5, shuffle=True, random_state=0)
pipeline = Pipeline([("prepare", prepare), ("svm", svm)])
search = GridSearchCV(pipeline, json.loads(sys.argv[2]), cv=folds, n_jobs=2).fit(X, y)
with open("model", "wb") as file:
    pickle.dump(search.best_estimator_, file)
print(search.best_score_)
"""


def _telco(path: Path) -> pd.DataFrame:
    return pd.read_csv(path).drop(columns="customerID").rename(columns={"Churn": "label"})


# Each file's reader, and how many times faster we must be.
RACES = {"telco.csv": (_telco, 8.0), "review_polarity.tar.gz": (film_reviews, 1.0)}


def _race(path: Path, floor: float) -> tuple[list[str], bool]:
    command = "-m", "svmlab", "grid", path.name, "--model", "model"
    time_python(*command, folder=path.parent)  # which may have to compile
    ours = best_of(2, *command, folder=path.parent)
    cells = pd.read_csv(next(path.parent.glob("results/*/grid.csv")))
    settings = cells.filter(["C", "gamma"]).add_prefix("svm__").to_dict("records")
    grid = [{name: [value] for name, value in cell.items()} for cell in settings]
    theirs, output = time_python("-c", SCRIPT, str(path), json.dumps(grid))
    our_best, their_best = cells["accuracy"].max(), float(output)
    held = theirs / ours >= floor and abs(our_best - their_best) <= SCORE_SLACK
    times = [f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}x", f"{floor:g}x"]
    return [*times, f"{our_best:.2%} / {their_best:.2%}", "yes" if held else "NO"], held


def main() -> bool:
    try:
        files = {name: real_file(name) for name in RACES}
    except DataUnavailableError as error:
        Console().print(f"Skipped: {error}.")
        return True
    columns = "data", "svmlab", "scikit-learn", "ratio", "floor", "best accuracy", "held"
    table = Table(*columns, title="svmlab grid --model against GridSearchCV(n_jobs=2)")
    all_held = True
    for name, (read, floor) in RACES.items():
        with TemporaryDirectory() as scratch:
            read(files[name]).to_csv(path := Path(scratch, "data.csv"), index=False)
            row, held = _race(path, floor)
        table.add_row(name, *row)
        all_held &= held
    Console().print(table)
    return all_held


if __name__ == "__main__":
    sys.exit(not main())
