"""An RBF SVM from too smooth to memorising."""

from svmlab.data.generators import Moons
from svmlab.figures import Boundary, draw
from svmlab.studies.common.classroom import HeldOut
from svmlab.studies.common.models import fit, make_svm
from svmlab.studies.common.parameters import Positive, Several
from svmlab.studies.common.protocol import Context, StudySettings
from svmlab.tables import Figure, Result, Row, Table


class Parameters(HeldOut):
    gamma: Several[Positive]
    C: Positive = 1.0


class Settings(StudySettings):
    data: Moons
    parameters: Parameters


def run(settings: Settings, context: Context) -> Result:
    parameters = settings.parameters
    train, test = parameters.split(settings.data.load())
    rows: list[Row] = []
    panels = []
    for gamma in parameters.gamma:
        svm = make_svm(context.solver, C=parameters.C, gamma=gamma)
        converged = fit(svm, *train).converged
        rows.append(
            {
                "gamma": gamma,
                "train_accuracy": svm.score(*train),
                "test_accuracy": svm.score(*test),
                "n_support": len(svm.support_),
                "converged": converged,
            }
        )
        panels.append(Boundary(*train, decision=svm.decision_function, title=f"γ = {gamma:g}"))
    formats = {"train_accuracy": ".3f", "test_accuracy": ".3f"}
    caption = "A small γ draws nearly a line. A large one draws an island round each point."
    return Result(
        [Table("rbf", "An RBF SVM at each gamma", ("gamma",), rows, formats)],
        [Figure("rbf", caption, lambda: draw(*panels))],
    )
