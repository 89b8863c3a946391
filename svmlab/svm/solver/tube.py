"""ν-SVR whose tube has no width.

ν-SVR gives Σ|β| a budget of Cνn, and the tube's width ε is its price. With a large C the budget is
often not spent, and ε = 0. The two groups then only slow SMO down: a move between rows of opposite
sign takes four variables, and steps in pairs zigzag. So it is first solved as an SVR with ε = 0.
"""

from collections.abc import Callable

import numpy as np

from svmlab.svm.problem.qp import OverBudgetError, Solution
from svmlab.svm.solver.warm_start import SPENT, warm_start


def solve_nu_regression(solution: Solution, solve: Callable[[Solution], None]) -> None:
    qp, beta, certificates = solution
    net, budget = qp.netted(beta), np.abs(qp.start).sum()
    if np.abs(net).sum() < SPENT * budget:
        svr = qp._replace(group=np.zeros_like(qp.group), start=np.zeros(len(net)), budget=budget)
        try:
            solve(Solution(svr, net, certificates))
        except OverBudgetError as stop:
            if stop.is_start:  # After only a sample, a cold start does better.
                beta[:] = warm_start(qp, net, budget / max(np.abs(qp.netted(net)).sum(), budget))
        else:
            beta[:] = net
            return
    solve(solution)
