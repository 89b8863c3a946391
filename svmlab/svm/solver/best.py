"""The best model so far, for a fit that stops early.

SMO improves the dual. But the model, which the primal judges, may have been far better before.
"""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.problem import kkt
from svmlab.svm.problem.kkt import Variables
from svmlab.svm.problem.qp import CERTIFICATE, QP


class BestModel:
    def __init__(self, qp: QP) -> None:
        self._qp, self._beta, self._primal = qp, qp.start, np.inf

    def offer(self, variables: Variables, objective: float) -> None:
        """Only while every violator's gradient is current."""
        if (primal := self._primal_at(variables, objective)) < self._primal:
            self._beta, self._primal = variables.beta.copy(), primal

    def better_than(self, variables: Variables, objective: float) -> NDArray | None:
        """The β of a better model, if there has been one."""
        # Regression starts from a constant, which is a fair answer. A classifier's is none.
        if self._qp.copies == 2:
            self.offer(self._qp.at(self._qp.start), 0.0)
        return self._beta if self._primal_at(variables, objective) > self._primal else None

    def _primal_at(self, variables: Variables, objective: float) -> float:
        found = np.zeros(1, CERTIFICATE)
        kkt.certify(variables, self._qp.linear, found)
        return objective + found["gap"].item()
