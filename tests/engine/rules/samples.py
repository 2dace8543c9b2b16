"""Small rule sets whose answers can be worked out by hand."""

import math

from evorules.rules.rule_set import RuleSet


def credit_json():
    return {
        "format": 3,
        "policy": "weighted",
        "target": "risk",
        "labels": ["good", "bad"],
        "base": {"good": 0.9, "bad": 0.0},
        "columns": [
            {"name": "months", "type": "number"},
            {"name": "purpose", "type": "category", "values": ["car", "study", "tv"]},
        ],
        "rules": [
            {
                "id": "r1",
                "label": "bad",
                "weight": 1.2,
                "conditions": [
                    {"column": "months", "op": ">", "value": 24},
                    {"column": "purpose", "op": "in", "value": ["car", "study"], "or_missing": True},
                ],
            }
        ],
    }


def credit(**changes):
    return RuleSet.from_dict(credit_json() | changes)


def loans_json():
    """600 points are odds of 50 to 1 against `bad`, and 20 more double them."""
    per_point = -math.log(2) / 20
    large = when("amount / income", ">", 4, step=2, last=10)
    older = [when("age", ">", 40), when("purpose", "not in", ["tv"])]
    return {
        "format": 3,
        "policy": "weighted",
        "target": "risk",
        "labels": ["good", "bad"],
        "positive": "bad",
        "base_points": 600,
        "calibration": {"intercept": -math.log(50) - 600 * per_point, "per_point": per_point},
        "columns": [
            *({"name": name, "type": "number"} for name in ("age", "amount", "income")),
            {"name": "purpose", "type": "category", "values": ["car", "study", "tv"]},
        ],
        "features": [{"name": "amount / income", "op": "ratio", "of": ["amount", "income"]}],
        "rules": [
            {
                "id": "r1",
                "label": "bad",
                "points": -30,
                "code": "D4",
                "reason": "The loan is large",
                "conditions": [large],
            },
            {"id": "r2", "label": "good", "points": 25, "missed_code": "A1", "conditions": older},
        ],
        "bands": [{"name": "approve"}, {"name": "refer", "from": 0.1}, {"name": "decline", "from": 0.25}],
        "overrides": [{"id": "k1", "label": "bad", "reason": "Under 18", "conditions": [when("age", "<=", 17)]}],
    }


def loans(**changes):
    return RuleSet.from_dict(loans_json() | changes)


def when(column, op, value=None, **more):
    return {"column": column, "op": op, **({} if value is None else {"value": value}), **more}


def numbered(*rules):
    """The JSON of rules that are given as (label, weight or None, condition, ...)."""
    return [
        {"id": f"r{number}", "label": label, "weight": weight, "conditions": conditions}
        for number, (label, weight, *conditions) in enumerate(rules, 1)
    ]


def one_test(spec, op, value=None, **more):
    """Answers `yes` where one condition holds, else `no`."""
    rules = numbered(("yes", None, when(spec["name"], op, value, **more)))
    data = {"policy": "first_match", "target": "y", "labels": ["no", "yes"], "columns": [spec], "rules": rules}
    return RuleSet.from_dict(data)
