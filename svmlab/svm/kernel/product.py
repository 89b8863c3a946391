"""weights @ K[members, rows] for the optimiser, with no kernel value computed twice."""

import numpy as np
from numpy.typing import NDArray

from svmlab.svm.kernel.matrix import KernelMatrix
from svmlab.svm.runtime import costs
from svmlab.svm.runtime.threads import ThreadPool, spans

FEWEST_COMMON = 1024  # Rows on both sides, for symmetry to be worth its bookkeeping.
SIDES = 256, 1024  # Of a block: enough to repay packing it, and few enough for the cache.


def shared_product(
    matrix: KernelMatrix, weights: NDArray, members: NDArray, rows: NDArray, pool: ThreadPool
) -> NDArray:
    """`matrix.product`, where a row that comes twice running, as in SVR, is computed once."""
    starts, fresh = np.ones(len(members), bool), np.ones(len(rows), bool)
    np.not_equal(members[1:], members[:-1], out=starts[1:])
    if not starts.all():
        weights = np.add.reduceat(weights, starts.nonzero()[0])
        weights, members = weights[weights != 0], members[starts][weights != 0]
    if matrix.is_stored:
        return matrix.product(weights, members, rows, pool)
    np.not_equal(rows[1:], rows[:-1], out=fresh[1:])
    if fresh.all():
        return _by_symmetry(matrix, weights, members, rows, pool)
    return _by_symmetry(matrix, weights, members, rows[fresh], pool)[fresh.cumsum() - 1]


def _by_symmetry(
    matrix: KernelMatrix, weights: NDArray, members: NDArray, rows: NDArray, pool: ThreadPool
) -> NDArray:
    """Among the rows that are members too, K(x, z) is also K(z, x)."""
    count = len(members)
    if count < FEWEST_COMMON or matrix.product_cost(count, count) < costs.COPIED_ENTRY * count**2:
        return matrix.product(weights, members, rows, pool)
    is_common = np.isin(members, rows)
    if np.count_nonzero(is_common) < FEWEST_COMMON:
        return matrix.product(weights, members, rows, pool)
    common, totals = members[is_common], np.zeros(members.max() + 1)
    totals[common] = _square_product(matrix, weights[is_common], common, pool)
    totals[common] += matrix.product(weights[~is_common], members[~is_common], common, pool)
    is_member, sums = np.isin(rows, common), np.empty(len(rows))
    sums[is_member] = totals[rows[is_member]]
    sums[~is_member] = matrix.product(weights, members, rows[~is_member], pool)
    return sums


def _square_product(
    matrix: KernelMatrix, weights: NDArray, rows: NDArray, pool: ThreadPool
) -> NDArray:
    """weights @ K[rows, rows], from the blocks on and below the diagonal."""
    parts, alone = spans(len(rows), 64 * (int(np.clip(len(rows) / 8, *SIDES)) // 64)), pool.serial()
    blocks = [(top, left) for place, top in enumerate(parts) for left in parts[: place + 1]]

    def total(thread: int) -> NDArray:
        sums = np.zeros(len(rows))
        for top, left in blocks[thread :: pool.size]:
            pool.check()
            block = matrix.block(rows[top], rows[left], alone).astype(np.float64, copy=False)
            sums[left] += weights[top] @ block
            if top != left:
                sums[top] += block @ weights[left]
        return sums

    return np.sum(pool.map(total, range(pool.size)), axis=0)
