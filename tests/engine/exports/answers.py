"""What the API answers, and rule sets at the limits."""

import math
from types import SimpleNamespace

from evorules.errors import InputError
from evorules.exports.formats import export
from evorules.rules.rule_set import RuleSet
from evorules.scoring.records import RecordScorer
from evorules.tables.values.columns import DateSpec
from evorules.tables.values.readers import reader
from tests.engine.rules.samples import numbered, when


def answers(rule_set, records):
    """None for a record that the API refuses."""
    scorer, found = RecordScorer(rule_set), []
    for record in records:
        try:
            found.append(scorer.predict([record])[0][0])
        except InputError:
            found.append(None)
    return found


def labels(rule_set, records):
    return [answer and answer["label"] for answer in answers(rule_set, records)]


def largest(policy):
    """1,000 rules and 100 labels. One label has 901 rules, one rule 1,200 conditions, and one `within` 1,200 parts."""
    weight = 1000.0 if policy == "weighted" else None
    names = [f"label {number}" for number in range(100)]
    rules = [(name, weight, when("x", ">", at), when("x", "<=", at + 1)) for at, name in enumerate(names[1:])]
    rules.append((names[0], weight, *[when("x", "<=", -at) for at in range(1200)]))
    rules.append((names[0], weight, when("x", "within", [[200 + 2 * at, 201 + 2 * at] for at in range(1200)])))
    rules += [(names[0], weight, when("x", ">", 5000 + at)) for at in range(899)]
    data = {"policy": policy, "target": "y", "labels": names[::-1], "columns": [{"name": "x", "type": "number"}]}
    records = [{"x": x} for x in (None, -1199.0, -1198.0, 0.5, 50.0, 99.0, 200.0, 201.0, 2599.0, 2600.0, 1e4)]
    return RuleSet.from_dict(data | {"rules": numbered(*rules)}), records


AWKWARD_CATEGORIES = [
    ({"values": ["Oslo"]}, ["Oslo", "OSLO ", "\u3000oSlO\x1f\x85", "Os lo", "Oslo\u200b", "", " ", None]),
    ({"values": ["AA", "Aa", "aa"], "case_sensitive": True}, ["AA", "Aa", "aa", "aA", " AA"]),
    ({"values": ["Aa", "aa"]}, ["AA", "Aa", "aa", "aA"]),
    ({"values": ["Zürich"]}, ["ZÜRICH", "zÜrich", "Zu\u0308rich", "ZU\u0308RICH", "Zurich"]),
    ({"values": ["Нижний Новгород"]}, ["НИЖНИЙ НОВГОРОД", "нижний новгород", "Нижний новгород", "Нижний"]),
    ({"values": ["İzmir", "Straße", "ΟΔΟΣ"]}, ["İZMIR", "izmir", "IZMIR", "STRASSE", "STRAßE", "οδος", "οδοσ"]),
    ({"values": ["2", "07", "3.0"]}, ["2", "2.0", "2.00", "02", "7", "07", "3", "3.0"]),
    ({"values": ["TRUE", "FALSE"], "case_sensitive": True}, ["true", "True", "false", "1"]),
    ({"values": ["Namibia"], "spellings": {"NAM": "Namibia"}}, ["NAM", "nam ", "NA"]),
    ({"values": ["na", "x"], "missing_markers": ["NA", "-999"]}, ["na", "Na", "NA", " NA", "-999", "-999.0"]),
    ({"values": ["?", " x", "x"], "missing_markers": ["?"]}, ["?", "", " ", None, " x", "x ", "x"]),
    ({"values": ["New York", "St."]}, ["New  York.", "NEW\xa0york", "new york..", "St", "st.", "NewYork"]),
    ({"values": ["a", "a.", "b c", "b  c"]}, ["A", "A.", "B C", "B  C"]),
    ({"values": ["1.010", "02139", "07", "007"]}, ["1.01", "2139", "2139.0", "1.0100", "002139", "7"]),
    ({"values": ["Yes", "No"]}, ["true", "FALSE", "1", "y"]),
    ({"values": ["0", "1"], "case_sensitive": True}, ["true", "FALSE", "1.0"]),
    ({"values": ["(missing)", "(other)"]}, ["(missing)", "(other)", "(missing)_2", "new", None]),
]


def naming(fields):
    """Answers with the place of the value that a cell of `c` is read as, `missing` or `other`."""
    rules = [(f"value {at}", None, when("c", "in", [value])) for at, value in enumerate(fields["values"])]
    rules.append(("missing", None, when("c", "missing")))
    data = {"policy": "first_match", "target": "y", "labels": ["other", *(rule[0] for rule in rules)]}
    columns = [{"name": "c", "type": "category", **fields}]
    return RuleSet.from_dict(data | {"columns": columns, "rules": numbered(*rules)})


def banding(cut, **fields):
    """Answers `low`, `high` or `missing` for a cell of `x`."""
    tests = {"low": when("x", "<=", cut), "high": when("x", ">", cut), "missing": when("x", "missing")}
    rules = numbered(*((label, None, test) for label, test in tests.items()))
    data = {"policy": "first_match", "target": "y", "labels": ["none", *tests], "rules": rules}
    return RuleSet.from_dict(data | {"columns": [{"name": "x", "type": "number", **fields}]})


ISO_DATES = [
    *("2024-02-29", " 1969-12-31 23:59", "2040-01-31T02:30:05", "2024-01-31 02:30:05.999999", "2000-02-29T00:00Z"),
    *("1950-06-01T23:30:05.5+05:30", "2024-01-31 02:30:05-08", "NaT", "0000-00-00", "never", "\u2014", "", None),
]
NO_DATES = ["2023-02-29", "1900-02-29", "2024-04-31", "2024-13-01", "2024-01-31 25:00", "2024-01-31x", "12:30", "now"]
WHEN = DateSpec(name="at", missing_markers=("never",))

_ZONED = ["2024-01-31", "2024-01-31 23:30", "2024-02-01T04:30Z", "2040-01-31T02:30:05.5+05:30", "1960-01-31 02:30-0330"]
CLOCKS = [
    (DateSpec(name="x", zone="-05:00"), _ZONED),
    (DateSpec(name="x", unit="excel"), ["45322", "45322.75", "12000.0416666666", "1700000000", *_ZONED]),
    (DateSpec(name="x", unit="seconds", zone="+00:00"), ["1700000000", "2.5e9", "-86401.5", "45322", *_ZONED]),
    (DateSpec(name="x", unit="milliseconds", zone="+01:00"), ["1700000000999", "1700000000"]),
]


def seconds(cells):
    return [None if math.isnan(found) else found for found in map(reader(WHEN), cells)]


def load(rule_set):
    names = {}
    exec(export(rule_set, "python").content.encode(), names)
    return SimpleNamespace(**names)
