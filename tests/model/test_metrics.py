import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB

from svmlab.data.dataset import Dataset, Part
from svmlab.errors import InputError
from svmlab.model.calibration import Interval
from svmlab.model.goal import Goal
from svmlab.model.metrics import Metric
from svmlab.model.predictions import Predictions, respond
from svmlab.model.scorecard import confidence_interval


@pytest.mark.filterwarnings("ignore:'k' ")
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_every_accepted_scorer_gives_scikit_learns_score(n_classes):
    if n_classes:
        X, y = make_classification(90, n_classes=n_classes, n_informative=3, random_state=0)
        model = (LogisticRegression(alpha=100) if n_classes == 2 else GaussianNB()).fit(X, y)
    else:
        X, y = make_regression(90, 3, bias=900, noise=30, random_state=0)
        model = Ridge().fit(X, y)
    probabilities = model.predict_proba(X) if n_classes else None
    found = Predictions(y, *respond(model, X, n_classes), probabilities)
    accepted = []
    for name in metrics.get_scorer_names():
        try:
            metric = Metric.named(name, n_classes)
        except InputError:
            continue
        accepted.append(name)
        assert metric.sign * metric(found) == pytest.approx(metrics.get_scorer(name)(model, X, y))
    usual = {0: {"r2", "neg_max_error"}, 2: {"roc_auc", "f1"}, 3: {"f1_macro", "neg_log_loss"}}
    assert set(accepted) & set().union(*usual.values()) >= usual[n_classes]
    assert ("r2" in accepted, "roc_auc" in accepted) == (n_classes == 0, n_classes == 2)


@pytest.mark.parametrize(
    ("positive", "recall", "precision"), [(1, 1 / 2, 1 / 3), (0, 1 / 3, 1 / 2)]
)
def test_precision_and_recall_are_about_the_positive_class(positive, recall, precision):
    decisions = np.array([[3.0], [-1], [-2], [-3], [1]])
    found = Predictions(np.array([0, 0, 0, 1, 1]), np.array([0, 1, 1, 1, 0]), decisions)
    assert Metric("recall", 2, positive)(found) == pytest.approx(recall)
    assert Metric("precision", 2, positive)(found) == pytest.approx(precision)
    assert Metric("roc_auc", 2, positive)(found) == pytest.approx(4 / 6)


def test_a_small_fold_weighs_little_and_auc_ignores_each_folds_offset():
    small = Predictions(np.array([0, 1]), np.array([1, 0]), np.array([[9.0], [8]]))
    y = np.arange(8) % 2
    pooled = Predictions.pooled([small, Predictions(y, y, -y[:, None])])
    assert (Metric("error", 2)(pooled), Metric("roc_auc", 2)(pooled)) == (0.2, 1)


def test_the_interval_of_an_error_is_wilsons():
    found = Predictions(np.zeros(100, int), (np.arange(100) < 10).astype(int))
    assert confidence_interval(Metric("error", 2), found) == pytest.approx(
        (0.0552, 0.1744), abs=1e-4
    )


@pytest.mark.parametrize("count", [400, 20_000])
def test_the_bootstrap_interval_has_the_width_that_theory_gives(count):
    errors = np.random.default_rng(0).exponential(size=count)
    low, high = confidence_interval(Metric("mae", 0), Predictions(errors, 0 * errors))
    assert low < errors.mean() < high
    assert high - low == pytest.approx(2 * 1.96 * errors.std() / count**0.5, rel=0.2)


def test_a_conformal_interval_takes_the_rank_that_guarantees_its_level():
    found = Predictions(np.arange(19.0, 0, -1), np.zeros(19))
    assert [Interval.fit(found, level).half_width for level in (0.5, 0.9, 0.95)] == [10, 18, 19]
    with pytest.raises(InputError, match="at least 99 held-out rows"):
        Interval.fit(found, 0.99)


@pytest.mark.parametrize(
    ("labels", "counts", "positive"),
    [("0 1", (10, 30), "1"), ("-1 +1", (10, 30), "+1"), ("No Yes", (10, 30), "Yes"),
     ("fraud ok", (10, 30), "fraud"), ("ham spam", (30, 10), "spam")],
)  # fmt: skip
def test_the_positive_class_is_the_affirmative_or_else_the_rarer(labels, counts, positive):
    labels, y = tuple(labels.split()), np.repeat([0, 1], counts)
    assert labels[Goal.of(Dataset(Part(None, y), None, "classify", labels)).positive] == positive
