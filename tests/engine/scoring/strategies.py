"""Rule sets with all that format 2 adds, on top of the hostile names and values of the plain ones."""

import math

from hypothesis import strategies as st

from evorules.rules.rule_set import RuleSet
from tests.engine.strategies import POLICIES, names, records, rule_sets

# Amounts stay in a range where no ratio overflows, at which PostgreSQL stops a query.
CELLS = {
    "owed": [None, -2.0, 0.0, 0.3, 1.0, 3.0, 6.0, 7.0, 0.1 + 0.2],
    "earned": [None, -1.0, 0.0, 0.1, 1.0, 2.0, 3.0],
    "opened": [None, "1969-12-31 23:30:00", "2024-02-29 00:00:00", "2024-03-03 01:00:00", "2024-03-04 04:59:59"],
    "closed": [None, "2024-03-01 23:59:59", "2024-03-04 01:00:00", "2051-01-01 03:00:00"],
}
FEATURES = [
    {"name": "owed / earned", "op": "ratio", "of": ["owed", "earned"]},
    {"name": "owed - earned", "op": "difference", "of": ["owed", "earned"]},
    {"name": "hour", "op": "hour", "of": ["opened"]},
    {"name": "it's the weekday", "op": "weekday", "of": ["opened"]},
    {"name": "days", "op": "days_between", "of": ["opened", "closed"]},
]
OUTPUT_NAMES = ("score", "band", "probability")
wording = st.fixed_dictionaries({}, optional=dict.fromkeys(("code", "reason"), names))


@st.composite
def thresholds(draw, stepped):
    column = draw(st.sampled_from(["owed", *(feature["name"] for feature in FEATURES)]))
    op, value = draw(st.sampled_from([">", "<="])), draw(st.sampled_from([-1, 0, 0.1, 1, 3, 4]))
    condition = {"column": column, "op": op, "value": value}
    if not stepped:
        return condition | {"or_missing": draw(st.booleans())}
    step, count = draw(st.sampled_from([0.1, 1, 2])), draw(st.integers(2, 10))
    last = round(value + step * (count - 1) * (1 if op == ">" else -1), 6)
    return condition | {"step": step, "last": last, "missing_steps": draw(st.integers(0, count))}


@st.composite
def decided_rule_sets(draw, policies=(*POLICIES, "weighted", "weighted")):
    plain = rule_sets(policies).filter(lambda found: all(spec.name not in OUTPUT_NAMES for spec in found.columns))
    data = draw(plain).to_dict()
    labels, rules, weighted = data["labels"], data["rules"], data["policy"] == "weighted"
    data["columns"] += [{"name": name, "type": "date" if name in ("opened", "closed") else "number"} for name in CELLS]
    data["features"] = FEATURES
    for rule in rules:
        rule |= draw(wording) | {f"missed_{key}": text for key, text in draw(wording).items()}
        if draw(st.booleans()):
            stepped = weighted and rule["weight"] < 100 and draw(st.booleans())
            rule["conditions"] = [*rule["conditions"][: draw(st.integers(0, 1))], draw(thresholds(stepped))]
    if draw(st.booleans()):
        data["positive"] = draw(st.sampled_from(labels))
    if weighted and len(labels) == 2:
        if draw(st.booleans()):
            _give_points(draw, data)
        starts = sorted(draw(st.sets(st.sampled_from([0.01, 0.4, 0.5, 0.55, 0.9]), max_size=3)))
        if starts:
            data["bands"] = [{"name": "it's fine"}, *({"name": f"from {start}", "from": start} for start in starts)]
    bands = st.sampled_from([{}, *({"band": band["name"]} for band in data.get("bands", []))])
    data["overrides"] = [
        {"id": f"k'{at}", "label": draw(st.sampled_from(labels)), **draw(bands), **draw(wording)}
        | {"conditions": draw(st.lists(thresholds(False), min_size=2, max_size=2))}
        for at in range(draw(st.integers(0, 2)))
    ]
    return RuleSet.from_dict(data)


def _give_points(draw, data):
    per_point, start = draw(st.sampled_from([(0.5, 0), (0.37, 0), (-math.log(2) / 20, 600), (-0.25, -7)]))
    data["calibration"] = {"intercept": draw(st.sampled_from([0, -1, 0.3])) - per_point * start, "per_point": per_point}
    data["base_points"] = start
    data.pop("base", None)
    for rule in data["rules"]:
        towards = (rule["label"] == data.get("positive", data["labels"][1])) == (per_point > 0)
        rule |= {"weight": None, "points": draw(st.sampled_from([1, 2, 3, 40])) * (1 if towards else -1)}


@st.composite
def decided_cases(draw):
    """A rule set, and records for it."""
    rule_set, shuffler = draw(decided_rule_sets()), draw(st.randoms(use_true_random=True))
    plain = rule_set.model_copy(update={"columns": [spec for spec in rule_set.columns if spec.name not in CELLS]})
    rows = draw(records(plain))
    return rule_set, [row | {name: shuffler.choice(cells) for name, cells in CELLS.items()} for row in rows]
