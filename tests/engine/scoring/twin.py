"""The meaning of a rule set's JSON, written as plainly as possible and sharing no code with the engine."""

import math
from datetime import datetime
from decimal import Decimal


def passes(condition, value):
    """`value` is a float, a category's text or None."""
    op = condition["op"]
    if value is None:
        return op == "missing" or condition.get("or_missing", False)
    match op:
        case "missing" | "present":
            return op == "present"
        case ">":
            return value > condition["value"]
        case "<=":
            return value <= condition["value"]
        case "in":
            return value in condition["value"]
        case "not in":
            return value not in condition["value"]
    return any((low is None or value > low) and (high is None or value <= high) for low, high in condition["value"])


def read(column, cell):
    if not isinstance(cell, str):
        return cell
    if cell.strip() in ["", *column.get("missing_markers", [])]:
        return None
    if column["type"] == "date":
        return datetime.fromisoformat(cell)
    if column["type"] == "number":
        return float(cell.replace(",", "."))
    text = column.get("spellings", {}).get(cell, cell).strip()
    if column.get("case_sensitive") and text.lower() not in ("true", "false"):
        return text
    return next((value for value in column["values"] if value.lower() == text.lower()), text)


def work_out(op, first, second=0):
    if first is None or second is None:
        return None
    match op:
        case "ratio":
            return first / second if second > 0 else None
        case "difference":
            return first - second
        case "hour":
            return first.hour
        case "weekday":
            return first.isoweekday()
    return (second - first).days


def steps(condition):
    """The plain conditions that one stands for."""
    if "step" not in condition:
        return [condition]
    value, step, last = (Decimal(repr(condition[field])) for field in ("value", "step", "last"))
    found = []
    while value <= last if condition["op"] == ">" else value >= last:
        or_missing = len(found) < condition.get("missing_steps", 0)
        found.append(condition | {"value": float(value), "or_missing": or_missing})
        value += step if condition["op"] == ">" else -step
    return found


def counts(data, record):
    """By the id of each rule and override, how many times it counts."""
    values = {column["name"]: read(column, record[column["name"]]) for column in data["columns"]}
    values |= {each["name"]: work_out(each["op"], *map(values.get, each["of"])) for each in data.get("features", [])}
    return {
        rule["id"]: math.prod(sum(passes(step, values[c["column"]]) for step in steps(c)) for c in rule["conditions"])
        for rule in [*data["rules"], *data.get("overrides", [])]
    }


def predict(data, record):
    return decide(data, counts(data, record))


def decide(data, times):
    labels, policy, costs = data["labels"], data["policy"], data.get("costs", {})
    matching, positive = [rule for rule in data["rules"] if times[rule["id"]]], data.get("positive", labels[-1])
    if "calibration" in data:
        score = data["base_points"] + sum(rule["points"] * times[rule["id"]] for rule in matching)
        log_odds = data["calibration"]["intercept"] + data["calibration"]["per_point"] * score
        scores = {label: log_odds * (label == positive) for label in labels}
        totals = {label: round(scores[label] + math.log(costs.get(label, 1)), 9) for label in labels}
    else:
        points = {label: round(1000 * data.get("base", {}).get(label, 0)) for label in labels}
        for rule in matching[:1] if policy == "first_match" else matching:
            points[rule["label"]] += round(1000 * rule.get("weight", 1)) * times[rule["id"]]
        totals = {label: points[label] + round(1000 * math.log(costs.get(label, 1))) for label in labels}
        scores = {label: points[label] / 1000 for label in labels}
        is_scale = policy == "weighted" and len(labels) == 2
        score = (2 * points[positive] - sum(points.values())) / 1000 if is_scale else None
    best = [label for label in labels if totals[label] == max(totals.values())]
    odds = {label: math.exp(scores[label] - max(scores.values())) for label in labels}
    shares = {label: odd / sum(odds.values()) for label, odd in odds.items()}
    bands = [band["name"] for band in data.get("bands", []) if shares[positive] >= band.get("from", 0) - 1e-12]
    answer = {
        "label": best[0] if matching or policy == "weighted" else data.get("default", labels[0]),
        "score": score,
        "band": bands[-1] if bands else None,
        "probabilities": shares if policy == "weighted" else None,
        "rules": [rule["id"] for rule in matching],
        "decided_by": "default" if not matching else "tie" if len(best) > 1 else "rules",
    } | ({} if "calibration" in data else {"scores": scores})
    for override in data.get("overrides", []):
        if times[override["id"]]:
            usual = data["bands"][-1 if override["label"] == positive else 0]["name"] if bands else None
            return answer | {"label": override["label"], "band": override.get("band", usual), "decided_by": "override"}
    return answer
