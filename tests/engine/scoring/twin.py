"""The meaning of a rule set's JSON, written as plainly as possible and sharing no code with the engine."""

import math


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
    if column["type"] == "number":
        return float(cell.replace(",", "."))
    text = column.get("spellings", {}).get(cell, cell).strip()
    if column.get("case_sensitive") and text.lower() not in ("true", "false"):
        return text
    return next((value for value in column["values"] if value.lower() == text.lower()), text)


def predict(data, record):
    labels, policy = data["labels"], data["policy"]
    values = {column["name"]: read(column, record[column["name"]]) for column in data["columns"]}
    matching = [rule for rule in data["rules"] if all(passes(c, values[c["column"]]) for c in rule["conditions"])]
    points = {label: round(1000 * data.get("base", {}).get(label, 0)) for label in labels}
    for rule in matching[:1] if policy == "first_match" else matching:
        points[rule["label"]] += round(1000 * rule.get("weight", 1))
    totals = {label: points[label] + round(1000 * math.log(data.get("costs", {}).get(label, 1))) for label in labels}
    best = [label for label in labels if totals[label] == max(totals.values())]
    odds = {label: math.exp((points[label] - max(points.values())) / 1000) for label in labels}
    return {
        "label": best[0] if matching or policy == "weighted" else data.get("default", labels[0]),
        "scores": {label: points[label] / 1000 for label in labels},
        "probabilities": {k: v / sum(odds.values()) for k, v in odds.items()} if policy == "weighted" else None,
        "rules": [rule["id"] for rule in matching],
        "decided_by": "default" if not matching else "tie" if len(best) > 1 else "rules",
    }
