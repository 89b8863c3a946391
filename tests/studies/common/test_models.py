import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from svmlab.studies.common.models import fit, growth_exponent, make_svm

X, y = make_classification(200, n_informative=4, n_classes=3, random_state=0)

MODELS = {
    "svc": lambda limit: make_svm("sklearn", max_iter=limit),
    "linear": lambda limit: LinearSVC(max_iter=limit),
    "pipeline": lambda limit: make_pipeline(StandardScaler(), LogisticRegression(max_iter=limit)),
    "one-vs-rest": lambda limit: OneVsRestClassifier(make_svm("sklearn", max_iter=limit)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", MODELS)
def test_running_out_of_iterations_is_recorded_and_not_warned_of(name):
    assert not fit(MODELS[name](2), X, y).converged
    assert fit(MODELS[name](10_000), X, y).converged


def test_a_model_without_iterations_has_converged():
    assert fit(KNeighborsClassifier(), X, y).converged


def test_growth_exponent_recovers_a_power_law():
    sizes = [10, 40, 160]
    assert growth_exponent(sizes, 3 * np.power(sizes, 1.7)) == pytest.approx(1.7)
    assert growth_exponent([10], [1.0]) is None
    assert growth_exponent([10, 20], [0.0, 1.0]) is None
