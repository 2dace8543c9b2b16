"""Rule sets that stretch the pages."""

from tests.harness.api import RULE_SET

_CONDITIONS = [
    [{"column": "months", "op": ">", "value": 0.1 + 0.2}, {"column": "months", "op": "<=", "value": 1e22}],
    [{"column": "months", "op": "within", "value": [[None, -1.5], [6, 12], [36, None]], "or_missing": True}],
    [{"column": "purpose", "op": "not in", "value": ["tv", "car"]}],
    [{"column": "purpose", "op": "in", "value": ["study"], "or_missing": True}],
    [{"column": "months", "op": "missing"}, {"column": "purpose", "op": "present"}],
]
_RULES = [
    {"id": f"r{at}", "label": ("good", "bad")[at % 2], "conditions": conditions}
    for at, conditions in enumerate(_CONDITIONS, 1)
]
EVERY_OP = {**RULE_SET, "rules": [{**rule, "weight": 0.125} for rule in _RULES]}


def voting(policy):
    return {**RULE_SET, "policy": policy, "base": None, "rules": _RULES}


def long_names():
    column, value, label = ("column" * 20, "value" * 20, "label" * 20)
    conditions = [{"column": column, "op": "in", "value": [value]}]
    return {
        "policy": "weighted",
        "target": "target" * 20,
        "labels": ["good", label],
        "columns": [{"name": column, "type": "category", "values": [value]}],
        "rules": [{"id": "r1", "label": label, "weight": 1, "conditions": conditions}],
    }
