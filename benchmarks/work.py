"""What a case times, and how its result is scored, the same way for every engine."""

from itertools import combinations

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import GridSearchCV, ParameterGrid

from svmlab import svm


def prepare(case, model, native, X, y, X_test, y_test):
    """The call to time, and a function from its result to (score, dual objective)."""
    clone(model).set_params(max_iter=50).fit(X[:300], np.arange(X[:300].shape[0]) % 2)

    if case.work == "fit":
        return lambda: model.fit(X, y), lambda _: (
            _score(model, X_test, y_test),
            _dual(model, X, y),
        )
    if case.work in ("predict", "one row"):
        model.fit(X, y)
        rows = X_test if case.work == "predict" else X_test[:1]
        return lambda: model.predict(rows), lambda _: (_score(model, X_test, y_test), None)

    def search():
        if case.work == "grid" and native:
            return svm.cross_validate_grid(model, X, y, **case.grid).scores.mean(axis=2).max()
        if case.work == "grid":
            jobs = None if type(model).__module__.startswith("svmlab") else 2  # Ours has threads.
            return GridSearchCV(model, case.grid, n_jobs=jobs, refit=False).fit(X, y).best_score_
        if native:
            split = np.split(np.arange(len(y) + len(y_test)), [len(y)])
            both = np.vstack([X, X_test]), np.concatenate([y, y_test])
            return svm.cross_validate_grid(model, *both, **case.grid, cv=[split]).scores.max()
        cells = ParameterGrid(case.grid)
        return max(model.set_params(**cell).fit(X, y).score(X_test, y_test) for cell in cells)

    return search, lambda best: (best, None)


def _score(model, X, y):
    """Accuracy, R², or the share of rows inside a one-class boundary."""
    if is_classifier(model) or is_regressor(model):
        return model.score(X[:10_000], y[:10_000])
    return np.mean(model.predict(X) == 1)


def _dense(values):
    return np.asarray(values.toarray() if sp.issparse(values) else values, np.float64)


def _dual(model, X, y):
    """The dual objective, summed over subproblems, recomputed from the coefficients in float64."""
    kind, coefficients = type(model).__name__, _dense(model.dual_coef_)
    support = np.asarray(model.support_)
    if len(support) > 20_000 or model.kernel == "sigmoid":  # Too slow, or with no one optimum.
        return None
    gamma = model.gamma
    if gamma == "scale":
        variance = X.multiply(X).mean() - X.mean() ** 2 if sp.issparse(X) else X.var(dtype=float)
        gamma = 1 / (X.shape[1] * variance)
    settings = {"gamma": gamma, "degree": model.degree, "coef0": model.coef0}

    def half_norm(rows, beta):
        vectors, beta = X[rows[beta != 0]].astype(np.float64), beta[beta != 0]
        blocks = (
            beta[top : top + 1000]
            @ pairwise_kernels(
                vectors[top : top + 1000], vectors, model.kernel, filter_params=True, **settings
            )
            for top in range(0, len(beta), 1000)
        )
        return sum(blocks) @ beta / 2

    if is_classifier(model):
        labels, total = np.searchsorted(model.classes_, y[support]), 0
        if len(model.classes_) > 20:
            return None
        for first, second in combinations(range(len(model.classes_)), 2):
            ours, theirs = labels == first, labels == second
            beta = np.concatenate([coefficients[second - 1, ours], coefficients[first, theirs]])
            if kind == "SVC":
                total += np.abs(beta).sum()
            else:  # On LIBSVM's scale, where Σα = νn.
                count = np.isin(y, model.classes_[[first, second]]).sum()
                beta *= model.nu * count / np.abs(beta).sum()
            total -= half_norm(np.concatenate([support[ours], support[theirs]]), beta)
        return total
    beta = coefficients[0]
    linear = beta @ y[support] if is_regressor(model) else 0
    tube = model.epsilon * np.abs(beta).sum() if kind == "SVR" else 0
    return linear - tube - half_norm(support, beta)
