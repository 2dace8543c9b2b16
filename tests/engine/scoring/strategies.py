"""Rule sets with steps, features, points, bands, overrides and wording, and hostile names and values."""

import math

from hypothesis import strategies as st

from evorules.rules.conditions import by_column
from evorules.rules.rule_set import RuleSet
from tests.engine.strategies import POLICIES, conditions, names, records, rule_sets

# Amounts stay in a range where no ratio overflows, at which PostgreSQL stops a query.
CELLS = {
    "owed": [None, -2.0, 0.0, 0.3, 1.0, 3.0, 6.0, 7.0, 0.1 + 0.2, 1.1, 1234567.1],
    "earned": [None, -1.0, 0.0, 0.1, 1.0, 2.0, 3.0, 0.7, 1234566.7],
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
# A few texts come again and again, so that factors often say the same.
wording = st.fixed_dictionaries({}, optional=dict.fromkeys(("code", "reason"), st.sampled_from("AB") | names))
fills = st.sampled_from([None, 0, 2, 0.7, 3])


@st.composite
def thresholds(draw, stepped):
    column = draw(st.sampled_from(["owed", *(feature["name"] for feature in FEATURES)]))
    op, value = draw(st.sampled_from([">", "<=", ">=", "<"])), draw(st.sampled_from([-1, 0, 0.1, 0.4, 1, 3, 4]))
    condition = {"column": column, "op": op, "value": value}
    if not stepped:
        return condition | {"or_missing": draw(st.booleans())}
    step, count = draw(st.sampled_from([0.1, 1, 2])), draw(st.integers(2, 10))
    last = round(value + step * (count - 1) * (1 if op in (">", ">=") else -1), 6)
    return condition | {"step": step, "last": last, "missing_steps": draw(st.integers(0, count))}


@st.composite
def decided_rule_sets(draw, scorecards=False):
    """With `scorecards` all have weights and two labels, and otherwise about half."""
    plain = rule_sets(["weighted"], 2) if scorecards or draw(st.booleans()) else rule_sets(POLICIES)
    plain = plain.filter(lambda found: all(spec.name not in OUTPUT_NAMES for spec in found.columns))
    data = draw(plain).to_dict()
    labels, rules, weighted = data["labels"], data["rules"], data["policy"] == "weighted"
    data["columns"] += [{"name": name, "type": "date"} for name in ("opened", "closed")]
    data["columns"] += [{"name": name, "type": "number", "fill": draw(fills)} for name in ("owed", "earned")]
    as_stored = draw(st.sampled_from([{}, {}, {"rounded": False, "over_zero": "missing"}]))
    data["features"] = [feature | as_stored | {"fill": draw(fills)} for feature in FEATURES]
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
        if starts := sorted(draw(st.sets(st.sampled_from([0.01, 0.4, 0.5, 0.55, 0.9]), max_size=3))):
            _give_bands(draw, data, starts)
    data["overrides"] = [draw(_overrides(data, at)) for at in range(draw(st.sampled_from([0, 1, 2, 2, 6])))]
    tested = [condition["column"] for rule in rules for condition in rule["conditions"]]
    data["column_wording"] = draw(st.dictionaries(st.sampled_from(tested or ["owed"]), wording, max_size=2))
    rule_set = RuleSet.from_dict(data)
    if draw(st.booleans()):
        return rule_set
    parts = dict.fromkeys(own for rule in rule_set.rules for own in by_column(rule.conditions).values())
    shares = st.sampled_from([0, 0.03, 0.5, 0.333333, 1])
    return rule_set.replace(means=[{"conditions": own, "mean": draw(shares)} for own in parts])


def _give_bands(draw, data, starts):
    data["bands"] = [{"name": "it's fine"}, *({"name": f"from {start}", "from": start} for start in starts)]
    cutoff = draw(st.sampled_from(["the last band", "a band's start", "between", "apart", "scores"]))
    if cutoff == "apart":
        data["labels_ignore_bands"] = True
        return
    start = draw(st.sampled_from(starts)) if cutoff == "a band's start" else (starts[0] + starts[-1]) / 2 - 0.003
    has_costs = cutoff == "a band's start" or (cutoff == "between" and starts[1:])
    data["costs"] = {data.get("positive", data["labels"][1]): 1 / start - 1} if has_costs else None
    if cutoff == "scores":
        step = math.copysign(2, data["calibration"]["per_point"]) if "calibration" in data else 0.1
        for at, band in enumerate(data["bands"][1:], -1):
            band |= {"from": 0, "score": round(data.get("base_points", 0) + at * step, 3)}


@st.composite
def _overrides(draw, data, at):
    label, names = draw(st.sampled_from(data["labels"])), [band["name"] for band in data.get("bands", [])]
    if not data.get("labels_ignore_bands"):
        names = names[1:] if label == data.get("positive", data["labels"][-1]) else names[:-1]
    band = draw(st.sampled_from([{}, *({"band": name} for name in names)]))
    categories = [conditions(spec) for spec in data["columns"] if spec["type"] == "category"]
    tested = draw(st.lists(st.one_of(thresholds(False), *categories[:1]), min_size=1, max_size=2))
    missing = draw(st.sampled_from(["pass", "match", "pass", "match", "refuse"]))
    return {"id": f"k'{at}", "label": label, "missing": missing, "conditions": tested, **band, **draw(wording)}


def _give_points(draw, data):
    per_point, start = draw(st.sampled_from([(0.5, 0), (0.37, 0), (-math.log(2) / 20, 600), (-0.25, -7)]))
    data["calibration"] = {"intercept": draw(st.sampled_from([0, -1, 0.3])) - per_point * start, "per_point": per_point}
    data["base_points"] = start
    data.pop("base", None)
    for rule in data["rules"]:
        towards = (rule["label"] == data.get("positive", data["labels"][1])) == (per_point > 0)
        rule |= {"weight": None, "points": draw(st.sampled_from([1, 2, 3, 40])) * (1 if towards else -1)}


@st.composite
def decided_cases(draw, scorecards=False):
    """A rule set, and records for it."""
    rule_set, shuffler = draw(decided_rule_sets(scorecards)), draw(st.randoms(use_true_random=True))
    plain = rule_set.model_copy(update={"columns": [spec for spec in rule_set.columns if spec.name not in CELLS]})
    rows = draw(records(plain))
    return rule_set, [row | {name: shuffler.choice(cells) for name, cells in CELLS.items()} for row in rows]
