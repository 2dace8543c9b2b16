import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.evaluation.cutoffs import cutoffs, flagged_weights, margins
from evorules.rules.definition import thousandths
from evorules.rules.rule_set import RuleSet
from evorules.scoring.lowering import lower
from evorules.scoring.scorer import decide

LABELS = ["a", "b", "c"]
EVERY_PATTERN = (np.arange(16) >> np.arange(4)[:, None]) % 2 == 1
# 0.693 is the logarithm of 2, so these weights and costs make ties.
votes = st.lists(st.tuples(st.sampled_from(LABELS), st.sampled_from([0.001, 0.693, 1.386])), min_size=4, max_size=4)


@given(votes, st.sampled_from(LABELS), st.sampled_from([0.5, 1.0, 2.0, 4.0]))
def test_a_margin_tells_exactly_when_a_cost_flags_a_row(votes, positive, cost):
    always = [{"column": "x", "op": "present"}]
    rules = [{"id": f"r{at}", "label": label, "weight": w, "conditions": always} for at, (label, w) in enumerate(votes)]
    columns = [{"name": "x", "type": "number"}]
    plain = {"policy": "weighted", "target": "y", "labels": LABELS, "columns": columns, "rules": rules}
    rule_set, costly = RuleSet.from_dict(plain), RuleSet.from_dict({**plain, "costs": {positive: cost}})
    found = margins(rule_set, decide(lower(rule_set), EVERY_PATTERN), positive)
    flagged = decide(lower(costly), EVERY_PATTERN).labels == LABELS.index(positive)
    assert np.array_equal(found + thousandths(math.log(cost)) > 0, flagged)


def test_no_cutoff_splits_a_block_that_the_stored_rules_score_alike():
    stored = np.repeat([-1000, -3000], [200, 800])
    by_fold = stored + np.tile([-200, -100, 0, 100, 200], 200)
    wanted = np.arange(1000) < 100
    tables = flagged_weights(by_fold, wanted, None), flagged_weights(stored, wanted, None)
    (only,) = cutoffs(*tables, ("good", "bad"), "bad")
    assert only.costs == {"good": 1, "bad": 10}
    assert (only.flagged, only.precision, only.recall, only.lift) == pytest.approx((0.2, 0.5, 1, 5))
