"""Some subproblems at a rising series of C, each started from the solution for the C below."""

from collections.abc import Sequence
from dataclasses import replace

from numpy.typing import NDArray

from svmlab.svm.kernel.matrix import Precisions
from svmlab.svm.params import Params
from svmlab.svm.problem.qp import Support
from svmlab.svm.problem.subproblems import Batch
from svmlab.svm.runtime.threads import ThreadPool
from svmlab.svm.solver.shrinking import Known
from svmlab.svm.solver.solve import solve
from svmlab.svm.solver.warm_start import warm_start

Path = dict[float, tuple[Support, NDArray]]  # By C: the support vectors and the certificates.


def follow(
    params: Params, batch: Batch, C: Sequence[float], matrices: Precisions, pool: ThreadPool
) -> Path:
    path: Path = {}
    last, last_C, known = None, 1.0, None
    for value in sorted(set(C)):
        params = replace(params, C=value)
        qp = params.pose(batch)
        start = qp.start if last is None else warm_start(qp, last, params.finite_C / last_C)
        known = known or Known.nothing(len(start))
        solution = solve(qp, start, matrices, params.limits(1), pool, None, known)
        path[value] = solution.support(), solution.certificates
        last, last_C = solution.beta, params.finite_C
    return path
