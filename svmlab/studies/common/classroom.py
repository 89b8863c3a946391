"""What the studies on small synthetic data share."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC

from svmlab.data.generators import Points
from svmlab.errors import InputError
from svmlab.figures import Boundary, Lines
from svmlab.studies.common.models import Fit, fit, make_svm
from svmlab.studies.common.parameters import Share
from svmlab.studies.common.protocol import Solver, StudySettings
from svmlab.tables import Row, Table
from svmlab.textbook import DualSolution, Kernel, KernelModel, LinearModel
from svmlab.textbook.dual import Gram

# So high a price for a violation that separable data of ordinary scale has none.
HARD_MARGIN_C = 1e6


class HeldOut(StudySettings):
    """Parameters of a study that keeps some rows for testing."""

    test_size: float = Field(0.3, ge=0.05, le=0.9)

    def split(self, points: Points) -> tuple[Points, Points]:
        """Training and test points. The data's own seed has already shuffled them."""
        X, X_test, y, y_test = train_test_split(*points, test_size=self.test_size, random_state=0)
        require_both_classes(y)
        return (X, y), (X_test, y_test)


class SgdParameters(HeldOut):
    learning_rate: Share = 0.001
    epochs: int = Field(100, ge=1, le=10_000)

    @property
    def schedule(self) -> dict[str, Any]:
        return {"learning_rate": self.learning_rate, "epochs": self.epochs}


def require_both_classes(y: NDArray, at_least: int = 1) -> None:
    if (fewest := min((y > 0).sum(), (y < 0).sum())) < at_least:
        raise InputError(
            f"One class has {fewest} of the {len(y)} training rows and needs {at_least}. "
            "Raise n_samples, or train on more of them."
        )


def make_kernel_svm(solver: Solver, kernel: Kernel, **parameters: Any) -> Any:
    """A library SVC with the same kernel as a classroom solver."""
    shape = {"gamma": kernel.gamma, "degree": kernel.degree, "coef0": kernel.coef0}
    return make_svm(solver, "SVC", kernel=kernel.name, **shape, **parameters)


def fit_hinge(X: NDArray, y: NDArray, C: float, max_iter: int = 50_000) -> Fit:
    """LinearSVC on the plain hinge loss. Its default is the squared hinge."""
    return fit(LinearSVC(C=C, loss="hinge", max_iter=max_iter, random_state=0), X, y)


def line_of(estimator: Any) -> LinearModel:
    """The w and b of a fitted linear two-class estimator."""
    return LinearModel(estimator.coef_[0], float(estimator.intercept_[0]))


def dual_of(fitted: Fit, X: NDArray, y: NDArray, kernel: Kernel) -> DualSolution:
    """A fitted SVC in the classroom's form, with its objective and KKT violation recomputed."""
    svm, alpha = fitted.model, np.zeros(len(y))
    alpha[svm.support_] = abs(svm.dual_coef_[0])
    solution = DualSolution.of(X, y, kernel, svm.C, alpha, Gram(kernel(X, X)), [], fitted.converged)
    return replace(solution, b=float(svm.intercept_[0]))


def non_zero(alpha: NDArray) -> NDArray:
    """Which of kernel SGD's multipliers count. Each step shrinks them all, but never to 0."""
    return alpha > 1e-12 * alpha.max()


def min_eigenvalue(matrix: NDArray) -> float:
    """Of the symmetric part. Mercer's condition is that no Gram matrix has a negative one."""
    return float(spectrum(matrix)[0])


def spectrum(matrix: NDArray) -> NDArray:
    """The eigenvalues of the symmetric part, smallest first."""
    return np.linalg.eigvalsh((matrix + matrix.T) / 2)


def quantities(name: str, title: str, values: dict[str, Any]) -> Table:
    """A table of single named values."""
    rows: list[Row] = [{"quantity": quantity, "value": value} for quantity, value in values.items()]
    return Table(name, title, ("quantity",), rows)


def svm_panel(model: Any, X: NDArray, y: NDArray, title: str) -> Boundary:
    """An SVM's boundary and band, with its support vectors ringed."""
    support = model.support if isinstance(model, KernelModel) else model.support_
    return Boundary(
        X, y, decision=model.decision_function, margins=True, ringed=support, title=title
    )


def shares_by_nu(table: Table, columns: dict[str, str]) -> Lines:
    """Columns of shares, by their names in the legend, against the diagonal share = ν."""
    nus = [row["nu"] for row in table.rows]
    curves: dict[str, Any] = {
        name: (nus, [row[column] for row in table.rows]) for name, column in columns.items()
    }
    return Lines(curves, "ν", "share of points", guides={"share = ν": ([0, 1], [0, 1])})
