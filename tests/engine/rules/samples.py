"""Small rule sets whose answers can be worked out by hand."""

from evorules.rules.rule_set import RuleSet


def credit_json():
    return {
        "format": 1,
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
