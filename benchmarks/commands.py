"""Commands as whole processes, each beside the script that a user would otherwise run."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from rich.console import Console
from rich.table import Table

from benchmarks import inputs
from benchmarks.processes import best_of

INSTANT_SECONDS = 0.3
SLOWEST_RATIO = 1.2
CSCALE_RATIO = 1.3
SIZES = {"small": (300, 300), "large": (20_000, 1_000_000)}  # Rows to fit, and to predict.

COMPLETE = """
import os
os.environ.update(_SVMLAB_COMPLETE="complete_bash", COMP_WORDS="svmlab run cs", COMP_CWORD="2")
from svmlab.cli import main
main()
"""
FIRST_FIT = """
import numpy as np
from {package}.svm import SVC
X = np.random.default_rng(0).normal(size=(200, 5))
SVC().fit(X, X[:, 0] > 0).predict(X)
"""
CSCALE = """
import numpy as np
from sklearn.datasets import make_classification
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC
from svmlab.textbook import subgradient_sgd
X, y = make_classification(1000, 10, n_informative=6, n_redundant=0, class_sep=1.2, random_state=1)
X, _, y, _ = train_test_split(scale(X), 2 * y - 1, test_size=0.3, random_state=0)
hinge = lambda C, X, y: LinearSVC(C=C, loss="hinge", max_iter=50000, random_state=0).fit(X, y)
for C in (0.01, 1, 100):
    subgradient_sgd(X, y, C), hinge(C / len(y), X, y), hinge(C, X, y)
    SGDClassifier(alpha=1 / C, max_iter=2000, tol=1e-6, random_state=0).fit(X, y)
for copies in (1, 2, 4):
    hinge(0.01, np.tile(X, (copies, 1)), np.tile(y, copies))
"""
READ = """
import joblib, pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
X = pd.read_csv("train.csv")
y = X.pop("label")
scaled = lambda model: make_pipeline(StandardScaler(), model)
"""
FIT = READ + 'joblib.dump(scaled(SVC()).fit(X, y), "model.joblib")'
PREDICT = """
import joblib, pandas as pd
predictions = joblib.load("model.joblib").predict(pd.read_csv("new.csv"))
pd.DataFrame({"prediction": predictions}).to_csv("theirs.csv", index=False)
"""
COMPARE = f"""{READ}
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
import matplotlib.pyplot as plt
models = [DummyClassifier(), LogisticRegression(), LinearSVC(), KNeighborsClassifier(),
          SVC(kernel="poly", degree=2, coef0=1), SVC()]
predictions = [cross_val_predict(scaled(model), X, y) for model in models]
plt.barh(range(6), [(each != y).mean() for each in predictions])
plt.savefig("errors.png")
ConfusionMatrixDisplay.from_predictions(y, predictions[-1]).figure_.savefig("confusion.png")
"""
CURVE = f"""{READ}
from sklearn.model_selection import learning_curve
import matplotlib.pyplot as plt
shares = [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0]
sizes, _, scores, seconds, _ = learning_curve(
    scaled(SVC()), X, y, train_sizes=shares, shuffle=True, return_times=True
)
for axes, values in zip(plt.subplots(1, 2)[1], (1 - scores, seconds)):
    axes.loglog(sizes, values.mean(axis=1))
plt.savefig("curve.png")
"""
ON_DATA = {
    "fit train.csv --model model.svmlab": FIT,
    "predict model.svmlab new.csv --out ours.csv": PREDICT,
    "compare train.csv": COMPARE,
    "curve train.csv": CURVE,
}


def svmlab(words):
    return "-m", "svmlab", *words.split()


def write_data(folder, rows, new_rows):
    X, y, X_new, _ = inputs.classes(rows, 12, new_rows, flip_y=0.05, random_state=7)
    pd.DataFrame(X.round(4)).add_prefix("x").assign(label=y).to_csv(
        folder / "train.csv", index=False
    )
    pd.DataFrame(X_new.round(4)).add_prefix("x").to_csv(folder / "new.csv", index=False)


def measurements():
    """Name, our seconds, the script's, and the most ours may take."""
    for words in ("--help", "list"):
        yield words, best_of(5, *svmlab(words)), None, INSTANT_SECONDS
    yield "completion", best_of(5, "-c", COMPLETE), None, INSTANT_SECONDS
    bare = best_of(3, "-c", CSCALE)
    yield "run cscale", best_of(3, *svmlab("run cscale")), bare, CSCALE_RATIO * bare
    ours, bare = (best_of(5, "-c", FIRST_FIT.format(package=p)) for p in ("svmlab", "sklearn"))
    yield "Python: import, first fit", ours, bare, SLOWEST_RATIO * bare
    for size, counts in SIZES.items():
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_data(folder, *counts)
            for words, script in ON_DATA.items():
                ours = best_of(3 if size == "small" else 2, *svmlab(words), folder=folder)
                # A script that takes five times as long has lost, and need not finish.
                bare = best_of(
                    3 if size == "small" else 1, "-c", script, folder=folder, limit=5 * ours
                )
                yield f"{words.split()[0]}, {size}", ours, bare, SLOWEST_RATIO * bare


def main() -> bool:
    table = Table("command", "svmlab s", "script s", "ratio", "at most s", "held")
    table.title, table.caption = "Whole processes", "A script is stopped at five times our time."
    all_held = True
    for name, ours, bare, most in measurements():
        against = (f"{bare:.2f}", f"{ours / bare:.2f}") if bare else ("", "")
        table.add_row(name, f"{ours:.2f}", *against, f"{most:.2f}", "yes" if ours <= most else "NO")
        all_held &= ours <= most
    Console().print(table)
    return all_held


if __name__ == "__main__":
    sys.exit(not main())
