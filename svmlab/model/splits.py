"""Dividing rows into folds whose scores hold on new data."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
)

from svmlab.data.cells import listed, quoted
from svmlab.data.dataset import Dataset
from svmlab.errors import InputError
from svmlab.model.copies import Copies, find_copies

Split = tuple[NDArray, NDArray]
MIN_ROWS = 4
ENOUGH_ROWS, ENOUGH_OF_A_CLASS = 20_000, 200  # An error then has a standard error under 0.4 points.
# StratifiedGroupKFold takes a third of a millisecond a group, and so many even out by themselves.
MANY_GROUPS = 5000


@dataclass(frozen=True)
class Folds:
    """The rows to fit on and to score on in each fold, and sentences on how they were chosen."""

    splits: list[Split]
    notes: list[str]

    def enough(self, dataset: Dataset) -> list[int]:
        """The last few folds, if they hold out enough rows to score or calibrate one model."""
        y = dataset.train.y if dataset.labels else np.zeros(len(dataset.train), int)
        counts = np.zeros(y.max() + 1, int)
        for first in reversed(range(len(self.splits))):
            counts += np.bincount(y[self.splits[first][1]], minlength=len(counts))
            if counts.sum() >= ENOUGH_ROWS and counts.min() >= ENOUGH_OF_A_CLASS:
                break
        return list(range(first, len(self.splits)))


def make_folds(dataset: Dataset, n_folds: int, seed: int) -> Folds:
    """Folds of the training rows; fewer than `n_folds` if the data allows no more.

    No copy of a scored row, and no other row of its group, is among the rows fitted on.
    """
    part = dataset.train
    _require_rows(dataset)
    copies = find_copies(part)
    if part.times is not None:
        splits = list(_forward(dataset, copies, n_folds, seed))
    else:
        leaders = _joined(copies.originals, part.groups)
        splits = _grouped(dataset, leaders, n_folds, seed)
        copies = copies.within(leaders)
    splits = [split for split in splits if _is_usable(dataset, split)]
    if not splits:
        raise InputError(_why_no_folds(dataset))
    return Folds(splits, _describe(dataset, splits, copies))


def _require_rows(dataset: Dataset) -> None:
    y = dataset.train.y
    if len(y) < MIN_ROWS:
        raise InputError(f"Scoring on held-out rows takes at least {MIN_ROWS} labelled rows.")
    if dataset.task == "classify" and np.count_nonzero(np.bincount(y) >= 2) < 2:
        raise InputError(
            "Scoring on held-out rows takes two classes with at least two rows each. "
            "Add rows, or name another column with --target."
        )
    if dataset.task == "classify" and np.count_nonzero(np.bincount(y, dataset.train.weights)) < 2:
        raise InputError(
            "Only one class has any weight. Give a positive weight to rows of two classes or more."
        )


def _joined(originals: NDArray, groups: NDArray | None) -> NDArray:
    """For each row, the first row that it is tied to through copies and groups."""
    if groups is None:
        return originals
    rows, firsts = np.arange(len(groups)), _first_of_each(groups)
    ties = np.ones(2 * len(rows)), (np.tile(rows, 2), np.concatenate([originals, firsts]))
    _, components = connected_components(sparse.coo_matrix(ties, (len(rows),) * 2), directed=False)
    # Rows that many groups have in common would chain them into one, and leave nothing to split.
    largest = max(float(np.bincount(firsts).max()), len(rows) / 2)
    return _first_of_each(components) if np.bincount(components).max() <= largest else firsts


def _first_of_each(codes: NDArray) -> NDArray:
    _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
    return firsts[places]


def _grouped(dataset: Dataset, leaders: NDArray, n_folds: int, seed: int) -> list[Split]:
    """Shuffled folds, stratified by class, in which each row is with its leader."""
    y, classify = dataset.train.y, dataset.task == "classify"
    n_groups = len(np.unique(leaders))
    n_folds = min(n_folds, n_groups, int(np.bincount(y).max()) if classify else len(y) // 2)
    if n_folds < 2:
        return []
    plain, by_group = (StratifiedKFold, StratifiedGroupKFold) if classify else (KFold, GroupKFold)
    fold_of = np.empty(len(y), int)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        for number, (_, rows) in enumerate(
            plain(n_folds, shuffle=True, random_state=seed).split(y, y)
        ):
            fold_of[rows] = number
        fold_of = fold_of[leaders]
        if n_groups < min(len(y), MANY_GROUPS) and not _are_even(fold_of, y * classify, n_folds):
            # Unshuffled, these splitters even the folds out, so the groups are shuffled instead.
            shuffled = np.random.default_rng(seed).permutation(len(y))[leaders]
            return list(by_group(n_folds).split(y, y, shuffled))
    return [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(n_folds)]


def _are_even(fold_of: NDArray, strata: NDArray, n_folds: int) -> bool:
    """Whether each fold has its share of each stratum, to within a tenth or one row."""
    counts = np.zeros((n_folds, int(strata.max()) + 1))
    np.add.at(counts, (fold_of, strata.astype(int)), 1)
    share = counts.mean(axis=0)
    return bool((np.abs(counts - share) < np.maximum(share / 10, 1)).all())


def _forward(dataset: Dataset, copies: Copies, n_folds: int, seed: int) -> Iterator[Split]:
    """Each fold fits on the past and scores on the next period. Equal times stay together."""
    part = dataset.train
    times, moment = np.unique(np.asarray(part.times), return_inverse=True)
    if len(times) < 2:
        return
    n_folds = min(n_folds, len(times) - 1)
    periods = TimeSeriesSplit(n_folds).split(times) if n_folds > 1 else [(None, [1])]
    for number, (_, period) in enumerate(periods):
        past, scored = moment < period[0], np.isin(moment, period)
        if part.groups is not None:
            if np.isin(part.groups[past], part.groups[scored]).mean() > 0.5:
                # The same groups run through all periods, so each fold scores only some of them.
                turns = np.random.default_rng(seed).permutation(part.groups.max() + 1)
                scored &= turns[part.groups] % max(n_folds, 2) == number
            past &= ~np.isin(part.groups, part.groups[scored])
        past &= ~np.isin(copies.originals, copies.originals[scored])
        yield np.flatnonzero(past), np.flatnonzero(scored)


def _is_usable(dataset: Dataset, split: Split) -> bool:
    weights = dataset.train.weights
    train, held_out = (rows if weights is None else rows[weights[rows] > 0] for rows in split)
    different = np.unique(dataset.train.y[train]) if dataset.task == "classify" else train
    return len(held_out) > 0 and len(different) > 1


def _why_no_folds(dataset: Dataset) -> str:
    enough = "two classes" if dataset.task == "classify" else "two rows"
    if dataset.time:
        cause = f"Going forward in {quoted(dataset.time)}"
        mend = "Add rows, or shuffle them with --time none."
    elif dataset.group:
        cause = f"With the rows of each {quoted(dataset.group)} kept together"
        mend = "Add groups, or split them with --group none."
    else:
        cause, mend = "With copies of a row kept together", "Add rows that differ."
    return f"{cause}, no fold has {enough} to fit on. {mend}"


def _describe(dataset: Dataset, splits: list[Split], copies: Copies) -> list[str]:
    y = dataset.train.y
    scored = sum(len(held_out) for _, held_out in splits)
    rows = f"{len(y):,} rows" if scored == len(y) else f"{scored:,} of the {len(y):,} rows"
    if dataset.time:
        notes = [
            f"Scores are on {rows}, in {len(splits)} folds that go forward in time: each is fitted "
            f"on earlier values of {quoted(dataset.time)} only. --time none shuffles them."
        ]
    else:
        kind = "shuffled, stratified" if dataset.task == "classify" else "shuffled"
        notes = [f"Scores are on {rows}, held out in {len(splits)} {kind} folds."]
    if dataset.group:
        notes.append(
            f"Rows with the same {quoted(dataset.group)} share a fold, so scores are for new ones "
            f"({len(np.unique(np.asarray(dataset.train.groups))):,} groups). "
            "--group none splits them."
        )
    if copies.count:
        notes.append(f"Rows that copy an earlier one, and so share its fold: {copies.count:,}.")
    if copies.recurring:
        notes.append(
            "Repeats so common that new data will have them too, and so split like other rows: "
            f"{copies.recurring:,}."
        )
    if dataset.task == "classify":
        counts = enumerate(np.bincount(y))
        if rare := [dataset.labels[code] for code, n in counts if 0 < n < len(splits)]:
            notes.append(f"Classes with too few rows to be in every fold: {listed(rare)}.")
    return notes
