import numpy as np
import pytest

from evorules.methods.selection import tournament

pytestmark = pytest.mark.kernels


def test_a_tournament_of_two_picks_by_rank():
    rng = np.random.default_rng(0)
    winners = [tournament(np.array([5.0, -1.0, 2.0]), 2, rng) for _ in range(9000)]
    assert np.bincount(winners) / 9000 == pytest.approx([5 / 9, 1 / 9, 3 / 9], abs=0.02)
