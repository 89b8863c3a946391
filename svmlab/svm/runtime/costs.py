"""The cost model, by which the solver chooses among ways that give the same answer.

The unit is a nanosecond of one x86 core with AVX-512. Costs are counted and never timed, so the
same input always takes the same path. Only their ratios matter, and a factor of two seldom does.
`python -m benchmarks.costs` measures the main ones beside their values here.
"""

from typing import Any

WORTH_SHARING = 4e5  # Below this, waking a thread takes longer than it saves.
LONGEST_TASK = 5e7  # Ctrl-C waits for the tasks in hand.

STORED_ENTRY = 0.3  # Streaming an entry of a stored matrix from memory into a sum.
PICKED_ENTRY = 1.5  # Picking one out of it.
COPIED_ENTRY = 0.75  # Moving one to another matrix. An entry that costs less is computed again.

# The Python around the decomposition of one subproblem, which the small solver may spend instead.
# A small subproblem is one round, and a large one has many.
WHOLE_CALL, DECOMPOSITION_CALL = 4e5, 2.5e6


def dense_entry(words: float, itemsize: int) -> float:
    """One entry of a block: the kernel function, and a multiply-add for each word of a row."""
    return (0.25 + 0.01 * words) * itemsize / 4


def sparse_entry(terms: float, itemsize: int) -> float:
    """As `dense_entry`, where each multiply-add also loads its operand."""
    return dense_entry(3 * terms, itemsize)


def lone_entry(terms: float, sparse: bool) -> float:
    """One float64 entry of a row computed alone, which reads the data afresh."""
    return 4 + terms if sparse else 1 + 0.07 * terms


def linear_product(rows: int, terms: float) -> float:
    """Summing some rows into w, and taking others' products with it."""
    return rows * (10 + 2 * terms)


def batched_step(variables: Any) -> Any:
    """A step of LIBSVM's own SMO: three float64 passes over the variables."""
    return 50 + 1.5 * variables


def least_decomposition(variables: Any, candidates: Any, entry: float, lone_row: Any) -> Any:
    """Passes over the variables, some hundred kernel rows, the candidates' matrix, and a
    conversion of the data that costs as much as a few lone rows."""
    entries = 200 * variables + 2 * candidates**2
    return DECOMPOSITION_CALL + 200 * variables + entry * entries + 8 * lone_row


def newton_step(free: int) -> float:
    """A Cholesky factor and its inverse, and a projection at each bound that is met."""
    return 3e5 + 1e4 * free + 30 * free**2 + 0.08 * free**3


def smo_round(variables: int, size: int, steps: int, moved: int) -> float:
    """Choosing a working set, loading its moved rows, and two float32 passes over it a step."""
    return 1e5 + 20 * variables + moved * size + steps * (60 + 0.25 * size)
