"""Columns of text as TF-IDF features."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from svmlab.data.dataset import Dataset

MAX_WORDS = 200_000  # for each column; the commonest are kept


@dataclass(frozen=True)
class WordCounts:
    """For each column of text, its words, and how often each row holds each of them.

    It can stand in for `Part.texts`. Counting learns nothing from other rows, so it is done once
    for all folds.
    """

    words: tuple[NDArray, ...]
    counts: tuple[sparse.csr_matrix, ...]

    @classmethod
    def of(cls, texts: NDArray | WordCounts) -> WordCounts:
        if isinstance(texts, WordCounts):
            return texts
        return cls(*zip(*map(_count, texts.T), strict=True))

    def __getitem__(self, rows: NDArray | slice) -> WordCounts:
        return WordCounts(self.words, tuple(counts[rows] for counts in self.counts))

    def shuffled(self, column: int, order: NDArray) -> WordCounts:
        """With the rows of one column in another order."""
        counts = (c[order] if j == column else c for j, c in enumerate(self.counts))
        return WordCounts(self.words, tuple(counts))


def with_word_counts(dataset: Dataset) -> Dataset:
    """The same data set, with its training text counted ahead of the folds."""
    if dataset.train.texts is None:
        return dataset
    counted = WordCounts.of(dataset.train.texts)
    return replace(dataset, train=replace(dataset.train, texts=counted))  # type: ignore[arg-type]


def _count(texts: NDArray) -> tuple[NDArray, sparse.csr_matrix]:
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer()
    try:
        counts = sparse.csr_matrix(counter.fit_transform(texts))
    except ValueError:  # no row has a word
        return np.empty(0, object), sparse.csr_matrix((len(texts), 0))
    return counter.get_feature_names_out(), counts


@dataclass(frozen=True)
class Vocabulary:
    """One column's words. A word met n times in a row weighs (1 + ln n) · idf, and the row is
    then scaled to length 1."""

    words: NDArray
    idf: NDArray

    @classmethod
    def learn(cls, words: NDArray, counts: sparse.csr_matrix) -> Self:
        from sklearn.feature_extraction.text import TfidfTransformer

        rows_with = counts.getnnz(axis=0)
        commonest = np.argsort(-rows_with, kind="stable")[:MAX_WORDS]
        used = np.sort(commonest[rows_with[commonest] > 0])
        idf = TfidfTransformer().fit(counts[:, used]).idf_ if len(used) else np.empty(0)
        return cls(words[used], idf)

    def weigh(self, words: NDArray, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        from sklearn.feature_extraction.text import TfidfTransformer

        _, theirs, ours = np.intersect1d(words, self.words, True, return_indices=True)
        if not len(ours):
            return sparse.csr_matrix((counts.shape[0], len(self.words)))
        moves = np.ones(len(ours)), (theirs, ours)
        known = counts @ sparse.csr_matrix(moves, (len(words), len(self.words)))
        transformer = TfidfTransformer(sublinear_tf=True)
        transformer.idf_ = self.idf
        return transformer.transform(known)

    def to_arrays(self) -> dict[str, NDArray]:
        lines = "\n".join(self.words).encode()
        return {"words": np.frombuffer(lines, np.uint8), "idf": self.idf}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray]) -> Self:
        words, idf = arrays["words"].tobytes().decode().split(), arrays["idf"]
        if idf.shape != (len(set(words)),) or idf.dtype.kind != "f" or not np.isfinite(idf).all():
            raise ValueError("the words do not match their weights")
        return cls(np.array(words, object), idf)
