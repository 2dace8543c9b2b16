import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from evorules.training.splits import fold_splits, holdout_splits, time_splits

labels = st.lists(st.integers(0, 4), min_size=2, max_size=200).map(lambda y: np.array(y, np.int32))
seeds = st.integers(0, 99).map(np.random.default_rng)


def assert_partition(split, rows):
    assert len(split.train)
    assert len(split.test)
    assert sorted([*split.train, *split.test]) == list(range(rows))


@given(labels, st.integers(2, 20), seeds)
def test_folds_test_each_row_once_and_share_each_label_evenly(y, folds, rng):
    splits = fold_splits(y, folds, rng)
    assert len(splits) == min(folds, len(y))
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(y)))
    for split in splits:
        assert_partition(split, len(y))
    counts = np.array([np.bincount(y[split.test], minlength=5) for split in splits])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


@given(labels, st.floats(0.01, 0.9), seeds)
def test_a_holdout_tests_its_share_of_each_label(y, share, rng):
    for split in holdout_splits(y, share, 3, rng):
        assert_partition(split, len(y))
        assert len(split.test) == np.clip(round(share * len(y)), 1, len(y) - 1)
        expected = np.bincount(y, minlength=5) * len(split.test) / len(y)
        assert np.abs(np.bincount(y[split.test], minlength=5) - expected).max() < 1


@given(labels, st.integers(2, 30), seeds)
def test_a_group_is_never_on_both_sides(y, count, rng):
    groups = rng.integers(-3, count, len(y))
    splits = [*fold_splits(y, 5, rng, groups), *holdout_splits(y, 0.2, 2, rng, groups)]
    assert bool(splits) == (len(set(groups)) > 1)
    for split in splits:
        assert_partition(split, len(y))
        assert not set(groups[split.train]) & set(groups[split.test])


def test_groups_of_uneven_size_are_still_stratified():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(500), rng.geometric(0.2, 500))
    y = (groups % 20 == 0).astype(np.int32)
    for split in fold_splits(y, 5, rng, groups):
        assert len(set(groups[split.test][y[split.test] == 1])) == 5
        assert abs(len(split.test) / len(y) - 0.2) < 0.02


def test_the_seed_decides_the_splits():
    y = np.arange(100, dtype=np.int32) % 2
    first, again, other = (fold_splits(y, 5, np.random.default_rng(seed))[0].test.tolist() for seed in (1, 1, 2))
    assert first == again != other
    assert len({split.test.tobytes() for split in holdout_splits(y, 0.2, 10, np.random.default_rng(0))}) == 10


def test_the_latest_rows_are_tested_and_rows_of_one_time_stay_together():
    (split,) = time_splits(np.array([9, 1, 2, np.nan, 3, 8, 8, 4, 5, 6, 7]), 0.25)
    assert split.test.tolist() == [0, 5, 6]
    assert split.train.tolist() == [1, 2, 4, 7, 8, 9, 10]
    assert time_splits(np.array([1, 1, np.nan]), 0.2) == []


def test_a_time_split_withholds_the_earlier_rows_of_a_tested_group():
    (split,) = time_splits(np.arange(5.0), 0.2, np.array([7, 1, 2, 7, 7]))
    assert (split.train.tolist(), split.test.tolist()) == ([1, 2], [4])
    assert time_splits(np.arange(5.0), 0.2, np.zeros(5, np.int64)) == []
