import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.svm
from sklearn.datasets import make_classification
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, ShuffleSplit

from svmlab import svm

X, y = make_classification(900, n_features=8, n_informative=5, n_classes=3, random_state=0)
GRID = {"C": [30, 0.1, 2], "gamma": [0.01, "scale", 0.5]}


def fold_scores(estimator, rows, targets, cv, **options):
    search = GridSearchCV(estimator, GRID, cv=cv, refit=False, **options).fit(rows, targets)
    folds = [search.cv_results_[f"split{fold}_test_score"] for fold in range(search.n_splits_)]
    return np.stack(folds, axis=1).reshape(3, 3, -1), search.best_params_


@pytest.mark.parametrize(
    "kind, settings, rows, cache_size",
    [
        ("SVC", {}, X, 2000),
        ("SVC", {"class_weight": {0: 4}, "break_ties": True}, sp.csr_array(X), 2000),
        ("SVC", {}, np.tile(X, 12) / 3, 2000),
        ("SVC", {}, X, 1),
        ("SVR", {}, X[:400], 2000),
        ("NuSVR", {"nu": 0.3}, X[:400], 2000),
    ],
    ids=["plain", "weighted sparse", "shared distances", "too large to share", "SVR", "NuSVR"],
)
def test_scores_equal_grid_search_on_libsvm(kind, settings, rows, cache_size):
    targets = y if kind == "SVC" else np.sin(X[:400, 0]) + X[:400, 1]
    ours, theirs = (getattr(home, kind)(tol=1e-5, **settings) for home in (svm, sklearn.svm))
    grid = svm.cross_validate_grid(ours, rows, targets, **GRID, cv=3, cache_size=cache_size)
    expected, best = fold_scores(theirs, rows, targets, 3)
    np.testing.assert_allclose(grid.scores, expected, atol=1e-4)
    assert grid.best == (best["C"], best["gamma"])
    assert grid.converged.all()


def test_any_split_scoring_and_labels():
    labels, cv = (
        np.array(["a", "b", "c"])[y],
        ShuffleSplit(2, train_size=0.4, test_size=0.2, random_state=0),
    )
    grid = svm.cross_validate_grid(
        svm.SVC(), X, labels, **GRID, cv=cv, scoring=balanced_accuracy_score
    )
    expected, _ = fold_scores(sklearn.svm.SVC(), X, labels, cv, scoring="balanced_accuracy")
    np.testing.assert_allclose(grid.scores, expected, atol=0.007)  # One row of the 180.
    train, _ = next(cv.split(X))
    reference = sklearn.svm.SVC(C=30, gamma=0.01).fit(X[train], labels[train])
    assert grid.n_support[0, 0, 0] == pytest.approx(len(reference.support_), abs=2)


def test_bad_cells_are_marked_and_the_rest_go_on():
    model = svm.SVC(kernel="poly", degree=12, coef0=1, max_iter=150)
    with pytest.warns(FitFailedWarning, match="overflows"):
        grid = svm.cross_validate_grid(
            model, X[:200], y[:200], C=[1], gamma=[1e30, 1e4, 1e-3], cv=2
        )
    assert np.isnan(grid.scores[0, 0]).all()
    assert grid.converged.all(axis=2).tolist() == [[False, False, True]]
    assert grid.best[1] != 1e30


@pytest.mark.parametrize(
    "model, C, message",
    [
        (svm.NuSVC(), [1], "needs svmlab's SVC"),
        (svm.SVC(), [], "at least one"),
        (svm.SVC(), [-1], "'C'"),
    ],
)
def test_wrong_calls(model, C, message):
    with pytest.raises(ValueError, match=message):
        svm.cross_validate_grid(model, X, y, C=C, gamma=[1])


def test_a_grid_with_no_score_has_no_best():
    with pytest.warns(FitFailedWarning):
        grid = svm.cross_validate_grid(svm.SVC(kernel="poly", degree=300), X, y, C=[1], gamma=[1e3])
    with pytest.raises(ValueError, match="Every cell failed"):
        _ = grid.best
