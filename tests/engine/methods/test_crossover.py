from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.methods.crossover import crossover_mask
from tests.engine.methods.paper_tables import seeds

pytestmark = pytest.mark.kernels


def plain_mask(genes, points, rng):
    cuts = set()
    while len(cuts) < min(points, genes - 1):
        cuts.add(1 + int(rng.random() * (genes - 1)))
    return [sum(cut <= gene for cut in cuts) % 2 == 1 for gene in range(genes)]


@given(st.integers(1, 70), st.integers(0, 10), seeds)
def test_a_child_changes_parent_at_that_many_places(genes, points, seed):
    mask = np.ones(genes, bool)
    crossover_mask(mask, points, np.random.default_rng(seed))
    assert mask.tolist() == plain_mask(genes, points, np.random.default_rng(seed))
    assert np.count_nonzero(np.diff(mask)) == min(points, genes - 1)


def test_every_pair_of_places_is_as_likely():
    rng, mask, seen = np.random.default_rng(0), np.empty(5, bool), Counter()
    for _ in range(3000):
        crossover_mask(mask, 2, rng)
        seen[tuple(mask)] += 1
    assert len(seen) == 6
    assert all(420 < count < 580 for count in seen.values())
