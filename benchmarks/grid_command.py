"""`svmlab grid` against the GridSearchCV script that a user would write, both as whole processes.

The script reads the same file and searches the same cells on the same folds.
"""

import csv
import json
import sys
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.table import Table

from benchmarks.inputs import real_file
from benchmarks.processes import best_of, time_python
from svmlab.data.files import DataFile
from svmlab.errors import DataUnavailableError

FLOOR = 5.0
SCORE_SLACK = 0.002
ROWS = {"satimage.scale": None, "a9a": 10_000}
PEERS = {"scikit-learn-intelex": "sklearnex", "scikit-learn": "sklearn"}
SCALERS = {"standard": "StandardScaler", "maxabs": "MaxAbsScaler"}

# The peers are given dense rows, on which they are quicker.
SCRIPT = """
import json, sys
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import {scaler}
from {package}.svm import SVC

X, y = load_svmlight_file(sys.argv[1])
pipeline = make_pipeline({scaler}(), SVC(cache_size=1000))
folds = StratifiedKFold(5, shuffle=True, random_state=0)
search = GridSearchCV(pipeline, json.loads(sys.argv[2]), cv=folds, n_jobs=2, refit=False)
print(search.fit(X.toarray(), y).best_score_)
"""


def _race(path: Path) -> tuple[list[str], bool]:
    """The table's row for one file, and whether the floor and the scores held."""
    # Twice, since the first run may have to compile.
    ours = best_of(2, "-m", "svmlab", "grid", path.name, "--out", "out", folder=path.parent)
    [table] = path.parent.glob("out/*/grid.csv")
    cells = list(csv.DictReader(table.read_text(encoding="utf-8").splitlines()))
    grid = {f"svc__{axis}": sorted({float(c[axis]) for c in cells}) for axis in ("C", "gamma")}
    our_best = max(float(cell["accuracy"]) for cell in cells)

    scaler = SCALERS[DataFile(path=path).load().scaling]
    fastest, seconds, peer_best = "", None, 0.0
    for peer, package in PEERS.items():
        if find_spec(package):
            script = SCRIPT.format(package=package, scaler=scaler)
            # A peer that has outlasted another cannot be the faster, so it need not finish.
            taken, output = time_python("-c", script, str(path), json.dumps(grid), limit=seconds)
            if output is not None:
                fastest, seconds, peer_best = peer, taken, float(output)
    assert seconds
    ratio = seconds / ours
    held = ratio >= FLOOR and abs(our_best - peer_best) <= SCORE_SLACK
    times = [f"{ours:.1f} s", f"{fastest} {seconds:.1f} s", f"{ratio:.1f}x"]
    return [*times, f"{our_best:.2%} / {peer_best:.2%}", "yes" if held else "NO"], held


def main() -> bool:
    try:
        files = {name: real_file(name) for name in ROWS}
    except DataUnavailableError as error:
        Console().print(f"Skipped: {error}.")
        return True
    columns = "data", "svmlab", "faster peer", "ratio", "best score", "held"
    table = Table(*columns, title=f"svmlab grid against GridSearchCV(n_jobs=2); floor {FLOOR:g}x")
    all_held = True
    for name, n_rows in ROWS.items():
        with TemporaryDirectory() as scratch, files[name].open("rb") as source:
            path = Path(scratch, name)
            path.write_bytes(b"".join(islice(source, n_rows)))
            row, held = _race(path)
        table.add_row(f"{name}, {n_rows:,} rows" if n_rows else name, *row)
        all_held &= held
    Console().print(table)
    return all_held


if __name__ == "__main__":
    sys.exit(not main())
