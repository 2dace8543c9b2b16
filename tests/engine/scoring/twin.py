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
        case ">=":
            return value >= condition["value"]
        case "<":
            return value < condition["value"]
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


def on_paper(number):
    """A float as its writer meant it, so that 0.1 + 0.2 is 0.3."""
    return Decimal(f"{number:.13g}")


def work_out(feature, first, second=0):
    if first is None or second is None:
        return None
    one, other = (
        (first, second)
        if isinstance(first, datetime) or not feature.get("rounded", True)
        else map(on_paper, (first, second))
    )
    match feature["op"]:
        case "ratio" if second == 0 and first > 0 and feature.get("over_zero") != "missing":
            return math.inf
        case "ratio":
            return float(one / other) if second > 0 else None
        case "difference":
            return float(one - other)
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
    found, rising = [], condition["op"] in (">", ">=")
    while value <= last if rising else value >= last:
        or_missing = len(found) < condition.get("missing_steps", 0)
        found.append(condition | {"value": float(value), "or_missing": or_missing})
        value += step if rising else -step
    return found


def values_of(data, record, filled):
    """By column and feature, the values as they were sent, or as the rules read them."""

    def fill(part, value):
        return part.get("fill") if filled and value is None else value

    values = {column["name"]: fill(column, read(column, record[column["name"]])) for column in data["columns"]}
    features = data.get("features", [])
    return values | {each["name"]: fill(each, work_out(each, *map(values.get, each["of"]))) for each in features}


def count(rule, values):
    return math.prod(sum(passes(step, values[c["column"]]) for step in steps(c)) for c in rule["conditions"])


def matches(override, values):
    """None where it refuses the record."""
    found = []
    for condition in override["conditions"]:
        value = values[condition["column"]]
        if value is None and condition["op"] != "present" and not passes(condition, None):
            found.append({"refuse": None, "match": True, "pass": False}[override["missing"]])
        else:
            found.append(passes(condition, value))
    return None if None in found else all(found)


def counts(data, record):
    """By the id of each rule and override, how many times it counts."""
    read, sent = values_of(data, record, filled=True), values_of(data, record, filled=False)
    times = {rule["id"]: count(rule, read) for rule in data["rules"]}
    return times | {override["id"]: matches(override, sent) for override in data.get("overrides", [])}


def predict(data, record):
    """None for a record that gets no answer."""
    times = counts(data, record)
    return None if None in times.values() else decide(data, times)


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
    bands, rising = data.get("bands", []), data.get("calibration", {}).get("per_point", 1) > 0

    def is_reached(band):
        if "score" in band:
            return score >= band["score"] if rising else score <= band["score"]
        return shares[positive] >= band.get("from", 0) - 1e-12

    names, band = [each["name"] for each in bands], sum(map(is_reached, bands)) - 1
    if bands[1:] and not data.get("labels_ignore_bands"):
        [other] = set(labels) - {positive}
        cutoff = costs.get(other, 1) / (costs.get(other, 1) + costs.get(positive, 1))
        at_cutoff = [
            at for at, each in enumerate(bands) if at and (not costs or math.isclose(each.get("from", 0), cutoff))
        ]
        best = [positive if band >= at_cutoff[-1] else other] if at_cutoff else best
    answer = {
        "label": best[0] if matching or policy == "weighted" else data.get("default", labels[0]),
        "score": score,
        "band": names[band] if bands else None,
        "probabilities": shares if policy == "weighted" else None,
        "rules": [rule["id"] for rule in matching],
        "decided_by": "default" if not matching else "tie" if len(best) > 1 else "rules",
    } | ({} if "calibration" in data else {"scores": scores})
    if not (matched := [override for override in data.get("overrides", []) if times[override["id"]]]):
        return answer
    label = matched[0]["label"]
    if not bands:
        return answer | {"label": label, "decided_by": "override"}
    further, usual = (max, names[-1]) if label == positive else (min, names[0])
    reach = further(names.index(each.get("band", usual)) for each in matched if each["label"] == label)
    if label == answer["label"] and further(band, reach) != reach:
        return answer
    return answer | {"label": label, "band": names[further(band, reach)], "decided_by": "override"}
