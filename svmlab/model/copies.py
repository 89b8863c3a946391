"""Rows that copy one another. Split across folds, they reward a model that only remembers."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from svmlab.data.cells import quoted
from svmlab.data.dataset import Dataset, Features, Part
from svmlab.model.words import WordCounts

BLOCK_SHARE = 0.1  # of all rows: half of one fold in five
SMALLEST_BLOCK = 20
WIDEST_FEW_VALUED = 64
NEARLY_ALL = 0.75


@dataclass(frozen=True)
class Copies:
    """`originals` holds, for each row, the first row whose fold it must share.

    `recurring` counts the repeats that are split like other rows, as new data will have them too.
    """

    originals: NDArray
    recurring: int = 0

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.originals != np.arange(len(self.originals))))

    def within(self, groups: NDArray) -> Copies:
        """With the copies whose original is in another group counted as recurring."""
        apart = groups[self.originals] != groups
        originals = np.where(apart, np.arange(len(groups)), self.originals)
        return Copies(originals, self.recurring + int(apart.sum()))


def find_copies(part: Part) -> Copies:
    """Rows with the same features are copies, whatever their labels."""
    matrices = [part.X, *(() if part.texts is None else WordCounts.of(part.texts).counts)]
    firsts, own = _firsts(matrices), np.arange(len(part))
    repeats, sizes = firsts != own, np.bincount(firsts)
    if part.texts is None and _repeat_by_chance(part.X, sizes[sizes > 0]):
        return Copies(own, int(repeats.sum()))
    # A row that makes up much of the data, such as all zeros, is a common value and no accident.
    in_block = sizes[firsts] > max(BLOCK_SHARE * len(part), SMALLEST_BLOCK)
    return Copies(np.where(in_block, own, firsts), int(np.sum(repeats & in_block)))


def with_seen_rows_marked(dataset: Dataset) -> Dataset:
    """Mark and count the test rows that folds would have kept apart from the training rows."""
    train, test = dataset.train, dataset.test
    if test is None or dataset.task == "anomaly":
        return dataset
    matrices = [train.X, test.X]
    X = sparse.vstack(matrices, "csr") if sparse.issparse(train.X) else np.vstack(matrices)
    texts = None if train.texts is None or test.texts is None else np.r_[train.texts, test.texts]
    originals = find_copies(Part(X, np.zeros(X.shape[0]), texts)).originals
    is_seen, how = originals[len(train) :] < len(train), "copy a training row"
    if test.is_seen is not None and test.is_seen.any():
        is_seen, how = is_seen | test.is_seen, f"{how} or share its {quoted(dataset.group or '')}"
    if not is_seen.any():
        return replace(dataset, test=replace(test, is_seen=None))
    count = f"{is_seen.sum():,} of {len(test):,}"
    note = f"Test rows that {how}, and so may flatter the score: {count}."
    return replace(dataset, test=replace(test, is_seen=is_seen), notes=(*dataset.notes, note))


def _repeat_by_chance(X: Features, sizes: NDArray) -> bool:
    """Whether the columns take so few values that nearly every new row will equal an old one."""
    are_common = np.median(sizes) >= SMALLEST_BLOCK
    if not are_common and (len(sizes) > X.shape[0] / 4 or X.shape[1] > WIDEST_FEW_VALUED):
        return False
    # Shuffling each column apart undoes copying, and leaves the repeats that chance makes. It also
    # unties columns that depend on one another, as a category's 0/1 columns do, so common repeats
    # are copies only if shuffling sets nearly all rows apart.
    distinct = len(np.unique(_firsts([_with_columns_shuffled(X)])))
    return distinct <= (NEARLY_ALL * X.shape[0] if are_common else 1.5 * len(sizes))


def _with_columns_shuffled(X: Features) -> Features:
    rng = np.random.default_rng(0)
    if not sparse.issparse(X):
        return rng.permuted(X, axis=0)
    X = X.tocsc(copy=True)
    for start, stop in zip(X.indptr[:-1], X.indptr[1:], strict=True):
        if stop > start:
            X.indices[start:stop] = rng.choice(X.shape[0], stop - start, replace=False)
    return X.tocsr()


def _firsts(matrices: list) -> NDArray:
    """For each row, the first that equals it in every matrix."""
    seen: dict[tuple[int, ...], int] = {}
    keys = zip(*map(_row_hashes, matrices), strict=True)
    return np.array([seen.setdefault(key, place) for place, key in enumerate(keys)])


def _row_hashes(X: NDArray | sparse.csr_matrix) -> list[int]:
    if isinstance(X, np.ndarray):
        return [hash((row + 0.0).tobytes()) for row in X]  # adding 0 turns -0.0 into 0.0
    X = X.sorted_indices()
    X.eliminate_zeros()
    spans = map(slice, X.indptr[:-1], X.indptr[1:], strict=True)
    return [hash((X.indices[span].tobytes(), X.data[span].tobytes())) for span in spans]
