"""Which rows train and which are tested. Splits are stratified, seeded, and keep each group on one side."""

from dataclasses import dataclass

import numpy as np

from evorules.arrays import Codes, Flags, Floats, Indices


@dataclass(frozen=True, eq=False)
class Split:
    """Row positions, rising. Neither side is empty."""

    train: Indices
    test: Indices


def fold_splits(y: Codes, folds: int, rng: np.random.Generator, groups: Indices | None = None) -> list[Split]:
    """Returns the splits of a cross-validation. With fewer groups (or rows) than `folds`, each is a fold."""
    place = _places(y, groups, rng)
    folds = min(folds, int(place.max()) + 1)
    return [_split(place % folds == fold) for fold in range(folds)] if folds > 1 else []


def holdout_splits(
    y: Codes, test_share: float, repeats: int, rng: np.random.Generator, groups: Indices | None = None
) -> list[Split]:
    """Returns splits that each test `test_share` of the groups (or rows), but at least one and never all."""
    splits = []
    for _ in range(repeats):
        place = _places(y, groups, rng)
        count = int(place.max()) + 1
        if count < 2:
            return []
        tested = min(max(round(test_share * count), 1), count - 1)
        # Even steps along the line from a random start give every stretch of it its share.
        splits.append(_split((place * tested + rng.integers(count)) % count < tested))
    return splits


def time_splits(times: Floats, test_share: float, groups: Indices | None = None) -> list[Split]:
    """Returns the split that tests the latest rows, or none where no rows are left on one side.

    Rows of one time stay together, so the cut is the one nearest to `test_share`. Rows without a time (NaN) are on
    neither side, and nor are the earlier rows of a group that is tested.
    """
    moments, counts = np.unique(times[~np.isnan(times)], return_counts=True)
    if len(moments) < 2:
        return []
    later = 1 - counts.cumsum()[:-1] / counts.sum()
    last = moments[np.abs(later - test_share).argmin()]
    train, test = times <= last, times > last
    if groups is not None:
        train &= ~np.isin(groups, groups[test])
    return [Split(np.flatnonzero(train), np.flatnonzero(test))] if train.any() else []


def _split(tested: Flags) -> Split:
    return Split(np.flatnonzero(~tested), np.flatnonzero(tested))


def _places(y: Codes, groups: Indices | None, rng: np.random.Generator) -> Indices:
    """Lines the groups up, like ones side by side and otherwise at random, and gives each row its group's place.

    Groups are alike when they have the same rarest label, about as many rows of it, and about the same size.
    """
    rarity = np.argsort(np.argsort(np.bincount(y), kind="stable"))[y]
    if groups is None:
        return np.argsort(np.lexsort((rng.permutation(len(y)), rarity)))
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rarest = np.full(len(sizes), rarity.max())
    np.minimum.at(rarest, group, rarity)
    rare_rows = np.bincount(group, rarity == rarest[group])
    keys = (rng.permutation(len(sizes)), np.log2(sizes).round(), np.log2(rare_rows).round(), rarest)
    return np.argsort(np.lexsort(keys))[group]
