import numpy as np
import pytest

from svmlab.data.dataset import Dataset, Part
from svmlab.errors import InputError
from svmlab.studies.common.splits import describe_splits, make_splits, subset_rows


def classes(*counts):
    """Rows sorted by label, as many files are."""
    y = np.repeat(np.arange(len(counts)), counts)
    return Dataset(Part(np.zeros((len(y), 1)), y), None, "classify", tuple("abcdef"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("counts", [(50, 50), (90, 2), (40, 30, 1, 3), (2, 2), (3, 2, 2)])
def test_every_row_is_held_out_once_and_every_fold_can_be_fitted(counts):
    dataset = classes(*counts)
    splits = make_splits(dataset, 5, seed=0)
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(sum(counts)))
    for train, held in splits:
        assert not set(train) & set(held)
        kept = np.bincount(dataset.train.y[train], minlength=len(counts))
        assert all(kept[np.array(counts) > 1])


def test_folds_are_stratified_shuffled_and_seeded():
    dataset = classes(80, 20)
    first, again, other = (make_splits(dataset, 5, seed)[0][1].tolist() for seed in (0, 0, 1))
    assert first == again != other
    assert np.bincount(dataset.train.y[first]).tolist() == [16, 4]


def test_rare_classes_are_named():
    assert describe_splits(classes(40, 1, 30, 3), 5)[-1].endswith(": b, d.")


def test_a_second_class_of_one_row_is_refused():
    with pytest.raises(InputError, match="two classes with at least two rows"):
        make_splits(classes(40, 1), 5, seed=0)


@pytest.mark.parametrize("seed", range(10))
def test_a_subset_keeps_every_class(seed):
    dataset = classes(500, 1, 2)
    rows = subset_rows(dataset, dataset.train, 10, seed)
    assert len(set(rows)) == 10
    assert set(dataset.train.y[rows]) == {0, 1, 2}


@pytest.mark.parametrize(("levels", "together"), [(10**6, True), (3, False)])
def test_copies_share_a_fold_unless_rows_would_repeat_by_chance(levels, together):
    X = np.tile(np.random.default_rng(0).integers(levels, size=(100, 3)), (2, 1)).astype(float)
    dataset = Dataset(Part(X, np.arange(200) % 2), None, "classify", ("a", "b"))
    splits = make_splits(dataset, 5, seed=0)
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(200))
    assert all(not set(train % 100) & set(held % 100) for train, held in splits) == together
    assert describe_splits(dataset, 5)[-1].endswith("share its fold: 100.") == together
