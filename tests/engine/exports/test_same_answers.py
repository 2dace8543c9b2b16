"""The same rows get the same answers, whatever they come in and whatever applies the model."""

import io
import json
import random
from datetime import datetime
from functools import cache

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from evorules.rules.rule_set import RuleSet
from evorules.scoring.batches import Scoring
from evorules.scoring.scorer import predict
from evorules.tables.frames import columns_as
from tests.engine.exports.answers import labels, load
from tests.engine.rules.samples import numbered, when
from tests.engine.tables.samples import read, values, written

# For each column: what the training file writes, and what a program that retypes it holds.
CELLS = {
    "amount": {"$1,200.10": 1200.1, "(3.30)": -3.3, "0.4": 0.4, "0.3": 0.3, "$12,000": 12000.0, "0.7": 0.7},
    "rate": {"7%": 7.0, "0.7%": 0.7, "12%": 12.0, "14.1%": 14.1, "57%": 57.0, "110%": 110.0},
    "zip": {"02139": 2139, "00501": 501, "94110": 94110},
    "grade": {"1.005": 1.005, "1.010": 1.01, "1.020": 1.02},
    "owner": {"True": 1, "False": 0},
    "late": {"1": True, "0": False},
    "city": {"New York": "NEW  YORK.", "Malmö": " malmö", "St. Paul": "St. Paul", "?": "?"},
    "at": {
        "2024-02-29T23:59:59": datetime(2024, 2, 29, 23, 59, 59),
        "1969-07-20 02:56": datetime(1969, 7, 20, 2, 56),
        "2040-01-02 00:00": datetime(2040, 1, 2),
        "2023-11-04 13:00:00.250": datetime(2023, 11, 4, 13, 0, 0, 250_000),
    },
    "sent": {
        "2024-03-01T20:00-05:00": "2024-03-02T01:00:00Z",
        "2024-02-28T02:10-05:00": "2024-02-28T12:40:00+05:30",
        "2023-11-05T13:00-05:00": "2023-11-05 13:00",
        "2024-03-04": "2024-03-04",
    },
    "order_date": {"45351": "2024-02-29 00:00", "45355.5625": "2024-03-04T13:30", "14000.1": "1938-04-30 02:24"},
    "lab": {"<5": "< 5", "5": "5.0", "5.1": "5.10", "100": "1e2", ">100": ">100.0", "<=100": "100"},
}
FRACTIONS = {7.0: 0.07, 0.7: 0.007, 12.0: 0.12, 14.1: 0.141, 57.0: 0.57, 110.0: 1.1, None: None}
NAMES = list(CELLS)
SQL_TYPES = ["REAL", "NUMERIC(8, 4)", "INTEGER", "REAL", "INTEGER", "BOOLEAN", "TEXT", "TIMESTAMP", *["TEXT"] * 3]
DATES = ["at", "sent", "order_date"]
CLOCK = {"hour": [0, 2, 13], "weekday": [1, 4, 6], "days_between": [-2, 0, 3]}  # each feature's thresholds
FEATURES = [
    {"name": f"{op} {name}", "op": op, "of": [name, DATES[at - 1]][: 1 + (op == "days_between")]}
    for op in CLOCK
    for at, name in enumerate(DATES)
]

each_case = pytest.mark.parametrize(("seed", "trained_on"), [(0, "csv"), (1, "xlsx"), (2, "csv"), (3, "xlsx")])


def workbook(records):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True, "default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        sheet, percent = book.add_worksheet(), book.add_format({"num_format": "0.0%"})
        sheet.write_row(0, 0, NAMES)
        for at, record in enumerate(records, 1):
            sheet.write_row(at, 0, record.values())
            sheet.write(at, NAMES.index("rate"), FRACTIONS[record["rate"]], percent)
    return out.getvalue()


@cache
def case(seed, trained_on):
    """A rule set, rows as text, as retyped and as retyped on the model's scale, and the right labels."""
    draw = random.Random(seed)
    texts = [{name: draw.choice([*cells, *cells, None]) for name, cells in CELLS.items()} for _ in range(150)]
    typed = [{name: CELLS[name].get(text) for name, text in row.items()} for row in texts]
    training = read(written([row.values() for row in texts], NAMES), types={"grade": "category"})
    columns = {name: training.dates(name) or training.column(name) for name in NAMES}
    scaled = typed
    if trained_on == "xlsx":
        columns["rate"] = read(workbook(typed)).column("rate")
        scaled = [row | {"rate": FRACTIONS[row["rate"]]} for row in typed]

    def condition(name):
        if name in DATES:
            op = draw.choice(list(CLOCK))
            return when(f"{op} {name}", draw.choice([">", "<="]), draw.choice(CLOCK[op]))
        value = draw.choice(values(columns[name]))  # so a threshold is always some row's very value
        if value is None:
            return when(name, "missing")
        return when(name, "in", [value]) if isinstance(value, str) else when(name, draw.choice([">", "<="]), value)

    rules = numbered(*((f"label {at}", None, *map(condition, draw.sample(NAMES, 3))) for at in range(40)))
    specs = [column.spec.model_dump() for column in columns.values()]
    data = {"policy": "first_match", "target": "y", "labels": ["none", *(rule["label"] for rule in rules)]}
    rule_set = RuleSet.from_dict(data | {"columns": specs, "features": FEATURES, "rules": rules})
    expected = answered(rule_set, columns, len(texts))
    assert len(set(expected)) > 10
    return rule_set, texts, typed, scaled, expected


def answered(rule_set, columns, rows):
    return [rule_set.labels[at] for at in predict(rule_set, columns, rows).labels]


def sent(records):
    return json.loads(json.dumps(records, default=datetime.isoformat))


def parquet(frame):
    frame.write_parquet(out := io.BytesIO())
    return out.getvalue()


@each_case
def test_files_frames_records_and_the_python_export(seed, trained_on):
    rule_set, texts, typed, scaled, expected = case(seed, trained_on)
    polars, pandas = pl.DataFrame(scaled), pd.DataFrame(scaled)
    short = polars.cast({pl.Float64: pl.Float32})
    files = {
        "t.csv": written([row.values() for row in texts], NAMES).encode(),
        "t.xlsx": workbook(typed),
        "t.json": json.dumps(sent(scaled)).encode(),
        "t.parquet": parquet(polars),
        "short.parquet": parquet(short),
    }
    for name, data in files.items():
        lines = b"".join(Scoring(rule_set, data, name, read(data, name).profile).chunks("jsonl")).splitlines()
        assert [json.loads(line)["label"] for line in lines] == expected, name
    frames = [polars, short, pl.DataFrame(texts), pandas, pandas.convert_dtypes(), pd.DataFrame(texts)]
    frames += [short.to_pandas(), short.to_pandas().convert_dtypes(), short.to_pandas(use_pyarrow_extension_array=True)]
    frames += [short.to_pandas().astype("category")]
    for at, frame in enumerate(frames):
        assert answered(rule_set, columns_as(frame, rule_set.columns), len(texts)) == expected, at
    for records in (texts, scaled, sent(scaled)):
        assert labels(rule_set, records) == list(map(load(rule_set).predict, records)) == expected


@each_case
def test_sql(engine, seed, trained_on):
    rule_set, texts, _, scaled, expected = case(seed, trained_on)
    for types, records in (
        (dict.fromkeys(NAMES, "TEXT"), texts),
        (dict(zip(NAMES, SQL_TYPES, strict=True)), sent(scaled)),
    ):
        assert engine.predict(rule_set, types, [tuple(record.values()) for record in records]) == expected


@each_case
def test_pmml(evaluator, seed, trained_on):
    rule_set, _, _, scaled, expected = case(seed, trained_on)
    assert evaluator.predict(rule_set, sent(scaled)) == expected
