import numpy as np

from evorules import RuleClassifier


def test_a_threshold_moves_from_the_middle_to_where_the_label_changes():
    # Every tenth row below 8 has the rare label, every fourth from there, and all from 14 on.
    x = np.repeat(np.arange(16), 40)
    y = (x >= 14) | (np.arange(len(x)) % np.where(x >= 8, 4, 10) == 0)

    sharp, blunt = (RuleClassifier("covering", sharpen=on, max_rules=1).fit(x[:, None], y) for on in (True, False))
    assert sharp.rule_set_.rules[0].conditions[0].value == 13
    assert sharp.score(x[:, None], y) > blunt.score(x[:, None], y)


def test_a_clean_boundary_inside_a_bin_gets_one_rule():
    rng = np.random.default_rng(3)
    table = np.column_stack((rng.permutation(1000) // 2, rng.random(1000)))
    [rule] = RuleClassifier("covering").fit(table, table[:, 0] > 137).rule_set_.rules
    assert [condition.value for condition in rule.conditions] == [137]
