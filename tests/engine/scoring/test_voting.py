import math

import numpy as np
import pytest

from evorules.scoring.lowering import lower
from evorules.scoring.records import RecordScorer
from evorules.scoring.scorer import decide
from tests.engine.rules.samples import credit, numbered, when

ALWAYS, NEVER = when("months", ">", 0), when("months", "<=", 0)


def answer(*rules, **changes):
    rule_set = credit(**{"base": None, "rules": numbered(*rules)} | changes)
    return RecordScorer(rule_set).predict([{"months": 1}])[0][0]


def test_weights_are_added_as_whole_thousandths():
    assert 0.1 + 0.2 > 0.3
    found = answer(("bad", 0.1, ALWAYS), ("bad", 0.2, ALWAYS), ("good", 0.3, ALWAYS))
    assert (found["label"], found["decided_by"], found["scores"]) == ("good", "tie", {"good": 0.3, "bad": 0.3})


def test_costs_move_the_decision_and_not_the_probabilities():
    plain, costly = (answer(("good", 1, ALWAYS), costs=costs) for costs in (None, {"bad": 3}))
    assert (plain["label"], costly["label"]) == ("good", "bad")
    assert costly["probabilities"] == plain["probabilities"]
    assert plain["probabilities"]["bad"] == pytest.approx(1 / (1 + math.e))


def test_huge_scores_still_give_probabilities():
    assert answer(*[("bad", 1000, ALWAYS)] * 3)["probabilities"] == {"good": 0, "bad": 1}


def test_with_no_match_the_base_decides():
    found = answer(("good", 1, NEVER), base={"bad": 0.001})
    assert (found["label"], found["decided_by"], found["reasons"]) == ("bad", "default", ["months > 0"])


def test_reasons_back_the_answer_strongest_first():
    found = answer(
        ("bad", 1, ALWAYS), ("good", 2.5, ALWAYS), ("bad", 2, ALWAYS), ("bad", 9, NEVER), labels=["good", "bad", "late"]
    )
    assert found["rules"] == ["r1", "r2", "r3"]
    assert found["reasons"] == ["months > 0"] * 2
    assert [(each["rule"], each["points"]) for each in found["factors"]] == [("r3", 2), ("r1", 1)]


def test_a_repeated_rule_votes_twice():
    found = answer(("good", None, ALWAYS), *[("bad", None, ALWAYS)] * 2, policy="majority")
    assert (found["label"], found["scores"], found["probabilities"]) == ("bad", {"good": 1, "bad": 2}, None)


def test_a_tied_vote_goes_to_the_earlier_label_and_not_to_the_default():
    found = answer(("bad", None, ALWAYS), ("good", None, ALWAYS), policy="majority", default="bad")
    assert (found["label"], found["decided_by"]) == ("good", "tie")


def test_only_the_first_match_decides_and_is_the_first_reason():
    found = answer(("good", None, NEVER), ("bad", None, ALWAYS), *[("good", None, ALWAYS)] * 2, policy="first_match")
    assert (found["label"], found["rules"]) == ("bad", ["r2", "r3", "r4"])
    assert [each["rule"] for each in found["factors"]] == ["r2", "r1"]  # it missed r1, and never reached r3


@pytest.mark.parametrize("policy", ["majority", "first_match"])
@pytest.mark.parametrize(("default", "label"), [(None, "good"), ("bad", "bad")])
def test_with_no_match_the_default_decides(policy, default, label):
    found = answer(("bad", None, NEVER), policy=policy, default=default)
    assert (found["label"], found["decided_by"]) == (label, "default")


def test_shares_of_votes_are_equal_where_no_rule_matches():
    rules = numbered(("good", None, ALWAYS), *[("bad", None, ALWAYS)] * 3)
    decisions = decide(lower(credit(policy="majority", base=None, rules=rules)), np.array([[True, False]] * 4))
    assert decisions.shares.tolist() == [[0.25, 0.75], [0.5, 0.5]]
