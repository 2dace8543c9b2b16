"""Hypothesis strategies for rule sets, and for the records on which two predictors are likeliest to differ."""

import math

from hypothesis import strategies as st

from evorules.rules.conditions import thresholds
from evorules.rules.rule_set import RuleSet

POLICIES = ("weighted", "majority", "first_match")

# No two of these are equal once case and outer spaces are set aside, so any of them can share a column or a table.
PLAIN = ["age", "city", "Income", "plan", "Oslo", "car", "TV", "a b", "x_1"]
HOSTILE = [
    *("O'Brien", 'say "hi"', "`tick`", "back\\slash\\", "a<b & c", "x ^ y", ">=5", "=1+1", "@home", "-dash"),
    *("'; DROP TABLE records; --", "/* open", "*/ shut", "$$", "%s", "100%", ":name", "$1", "{x}", "a,b", "a.b"),
    *('"""', "'''", "]]>", "<!--", "&amp;", "#", "[0]", "line\nbreak", "tab\there", "cr\rhere", "wide  gap"),
    *("select", "order", "class", "None", "missing", "a AND b", "r1", "label", "score", "rowid", "records"),
    *("Zürich", "ÅRHUS", "Straße", "İzmir", "ΟΔΟΣ", "東京", "🙂", "no\u00a0break", "line\u2028separator"),
]
CODES = ["1", "2", "07", "2.5", "-3", "TRUE", "FALSE"]
MARKERS = ["?", "NA", "n/a", "#N/A", "NULL", "\\N", "-999"]
UNSEEN = ["unseen", "never seen", "it's new", "12345", "ÜBER"]

names = st.sampled_from(PLAIN + HOSTILE)
# Few distinct terms, so that ties are common. In floats, 0.1 + 0.2 is not 0.3.
weights = st.sampled_from([0.1, 0.2, 0.3, 0.001, 1.0, 0.0015, 0.2004, 1000.0])
bases = st.sampled_from([0.0, 0.1, 0.3, -0.1, -0.2, -0.0004, -1000.0])
costs = st.sampled_from([1.0, 2.0, 0.5, math.exp(0.1), math.exp(0.3), math.exp(-0.2)])
cuts = st.one_of(
    st.sampled_from([0.0, 1.0, 24.0, -3.0, 0.1, 0.3, 2.5, 0.1 + 0.2, 1e-7, 1e21, 2.0**53, 16777217.0]),
    st.floats(-1e6, 1e6).filter(lambda cut: cut == 0 or abs(cut) > 1e-30),
)


def _some(options, least, most):
    return st.lists(options, min_size=least, max_size=most, unique=True)


@st.composite
def column_specs(draw, name):
    spec = {"name": name, "missing_markers": draw(_some(st.sampled_from(MARKERS), 0, 2))}
    spec["had_missing"] = draw(st.booleans())
    if draw(st.booleans()):
        return spec | {"type": "number", "decimal": draw(st.sampled_from("..,")), "fill": draw(st.none() | cuts)}
    values = draw(_some(st.sampled_from(PLAIN + HOSTILE) | st.sampled_from(CODES), 1, 5))
    case_sensitive = draw(st.booleans())
    if case_sensitive and draw(st.booleans()):
        values += ["AA", "Aa", "aa"]
    spellings = {}
    for value in draw(_some(st.sampled_from(values), 0, 3)):
        others = [f" {value}", f"{value}\u00a0"] + ([] if case_sensitive else [value.upper(), f"{value.lower()} "])
        spellings[draw(st.sampled_from(others))] = value
    spellings = {spelling: value for spelling, value in spellings.items() if spelling not in values}
    spec["fill"] = draw(st.none() | st.sampled_from(values))
    return spec | {"type": "category", "values": values, "spellings": spellings, "case_sensitive": case_sensitive}


@st.composite
def conditions(draw, spec):
    ops = [">", "<=", ">=", "<", "within"] if spec["type"] == "number" else ["in", "not in"]
    op = draw(st.sampled_from([*ops, *ops, "missing", "present"]))
    condition = {"column": spec["name"], "op": op}
    if op in ("missing", "present"):
        return condition
    if op == "within":
        ends = [None] * draw(st.booleans()) + sorted(draw(_some(cuts, 2, 5)))
        ends += [None] * (len(ends) % 2)
        value = list(zip(ends[::2], ends[1::2], strict=True))
    else:
        value = draw(cuts if spec["type"] == "number" else _some(st.sampled_from(spec["values"]), 1, 3))
    return condition | {"value": value, "or_missing": draw(st.booleans())}


@st.composite
def rule_sets(draw, policies=POLICIES, count_of_labels=None):
    """Valid, but not tidied: a rule may be impossible, repeated or hold a needless condition."""
    policy = draw(st.sampled_from(policies))
    labels = draw(
        _some(
            names | st.sampled_from(CODES),
            count_of_labels or draw(st.sampled_from([2, 2, 2, 3, 1])),
            count_of_labels or 4,
        )
    )
    label = st.sampled_from(labels)
    specs = [draw(column_specs(name)) for name in draw(_some(names, 1, 4))]
    rule = st.fixed_dictionaries(
        {"label": label, "conditions": st.lists(st.sampled_from(specs).flatmap(conditions), min_size=1, max_size=3)}
        | ({"weight": weights} if policy == "weighted" else {})
    )
    rules = [draw(rule) for _ in range(draw(st.sampled_from([3, 2, 4, 6, 8, 1, 0])))]
    if rules and draw(st.booleans()):
        rules.append(draw(st.sampled_from(rules)) | {"label": draw(label)})
    prefix = draw(st.just("r") | names)
    data = {"policy": policy, "target": draw(names), "labels": labels, "columns": specs}
    data["rules"] = [{"id": f"{prefix}{number}", **rule} for number, rule in enumerate(rules, 1)]
    if policy == "weighted":
        data["base"] = draw(st.none() | st.dictionaries(label, bases))
        data["costs"] = draw(st.none() | st.dictionaries(label, costs))
    else:
        data["default"] = draw(st.none() | label)
    return RuleSet.from_dict(data)


def telling_numbers(rule_set, name):
    """Each threshold of a column, the floats on either side of it, and a few more."""
    found = [0.0, -0.0, 7.0, -1e9, 1e30]
    for condition in (condition for rule in rule_set.rules for condition in rule.conditions):
        for cut in thresholds(condition) if condition.column == name else ():
            found += [cut, cut, math.nextafter(cut, math.inf), math.nextafter(cut, -math.inf)]
    return found


def telling_cells(rule_set, spec, as_text=False):
    """Floats for a number column, or with `as_text` their text; text for a category column. None is among them."""
    missing = [None, "", " ", *spec.missing_markers]
    if spec.type == "category":
        retyped = [text for value in spec.values for text in (f" {value}\t", _swap_ascii_case(value))]
        return [*spec.values, *spec.values, *spec.spellings, *retyped, *UNSEEN, *missing]
    numbers = telling_numbers(rule_set, spec.name)
    if as_text:
        return [repr(number).replace(".", spec.decimal) for number in numbers] + [" 12 ", "+3", *missing]
    return [*numbers, None, None]


def _swap_ascii_case(text):
    return "".join(char.swapcase() if char.isascii() else char for char in text)


@st.composite
def records(draw, rule_set, as_text=False):
    """At least 20 records, in which every one of `telling_cells` occurs."""
    # One seed in place of a draw for each cell keeps examples cheap, so that each can have many rows.
    shuffler = draw(st.randoms(use_true_random=True))
    pools = {spec.name: telling_cells(rule_set, spec, as_text) for spec in rule_set.columns}
    rows = max(20, *map(len, pools.values()))
    columns = [shuffler.sample(pool + shuffler.choices(pool, k=rows - len(pool)), rows) for pool in pools.values()]
    return [dict(zip(pools, cells, strict=True)) for cells in zip(*columns, strict=True)]


@st.composite
def cases(draw, policies=POLICIES, as_text=False):
    """A rule set, and records for it."""
    rule_set = draw(rule_sets(policies))
    return rule_set, draw(records(rule_set, as_text))
