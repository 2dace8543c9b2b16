import numpy as np

from evorules.methods.examples import Examples
from evorules.rules.rule_set import RuleSet
from evorules.tables.values.columns import NumberColumn, NumberSpec
from evorules.training.stability import stability

ROWS = Examples((NumberColumn(NumberSpec(name="x"), np.arange(100.0)),), "y", ("a", "b"), np.zeros(100, np.int32))


def rule_set(*tests):
    rules = [
        {"id": f"r{at}", "label": label, "weight": 1.0, "conditions": [{"column": "x", "op": op, "value": value}]}
        for at, (op, value, label) in enumerate(tests, 1)
    ]
    columns = [{"name": "x", "type": "number"}]
    return RuleSet.from_dict(
        {"policy": "weighted", "target": "y", "labels": ["a", "b"], "columns": columns, "rules": rules}
    )


def test_a_fold_counts_when_it_says_nearly_the_same_of_nearly_the_same_rows():
    alike = [rule_set((">", 53, "b"), (">", 48, "b")), rule_set(("<=", 50, "a"))]
    unlike = [rule_set((">", 50, "a")), rule_set((">", 85, "b")), rule_set((">", -1, "b")), rule_set()]
    final = rule_set((">", 50, "b"), ("<=", 5, "b"))
    assert stability(final, alike + unlike, ROWS) == {"r1": 2, "r2": 0}
    assert stability(rule_set(), alike, ROWS) == {}
