import math
import random
import sqlite3
from datetime import date, datetime

import duckdb
import psycopg
import pytest
from hypothesis import given

from evorules.errors import InputError
from evorules.exports.formats import export
from evorules.exports.sql.amounts import FRAMES
from evorules.exports.sql.dialects import DIALECTS
from evorules.exports.sql.reading import read_date, read_number
from evorules.rules.rule_set import RuleSet
from evorules.tables.values.columns import DateSpec, NumberSpec
from evorules.tables.values.readers import read_each
from evorules.tables.values.scalars import CURRENCIES
from tests.engine.exports.answers import (
    AWKWARD_CATEGORIES,
    CLOCKS,
    ISO_DATES,
    NO_DATES,
    WHEN,
    banding,
    labels,
    largest,
    naming,
    seconds,
)
from tests.engine.exports.databases import Database
from tests.engine.rules.samples import credit, numbered, one_test, when
from tests.engine.strategies import POLICIES, cases

DOUBLE = "DOUBLE PRECISION"
CREDIT = {"months": "INTEGER", "purpose": "TEXT"}
FAILURES = (sqlite3.Error, psycopg.Error, duckdb.Error)


def assert_agrees(engine, rule_set, records, number_type):
    types = {spec.name: number_type if spec.type == "number" else "TEXT" for spec in rule_set.columns}
    rows = [tuple(record.values()) for record in records]
    engine.load(types, rows)
    names, found = engine.run(rule_set)
    assert names == [*types, "prediction"]
    assert found == [(*row, label) for row, label in zip(rows, labels(rule_set, records), strict=True)]


def one_column(engine, rule_set, kind, cells):
    return engine.predict(rule_set, {rule_set.columns[0].name: kind}, [(cell,) for cell in cells])


@given(cases())
def test_rows_come_back_unchanged_with_the_answers_of_the_api(engine, case):
    assert_agrees(engine, *case, DOUBLE)


@given(cases(as_text=True))
def test_a_table_of_text_gets_the_answers_of_the_api(engine, case):
    rule_set, records = case
    # The floats next to zero have an exponent that the query does not read from text.
    records = [record for record in records if not any("e-324" in (cell or "") for cell in record.values())]
    assert_agrees(engine, rule_set, records, "TEXT")


@pytest.mark.parametrize("policy", POLICIES)
def test_the_largest_rule_set_stays_within_the_limits_of_the_database(engine, policy):
    assert_agrees(engine, *largest(policy), DOUBLE)


def test_thresholds_are_read_as_the_very_same_float(engine):
    draw = random.Random(0)
    cuts = [round(draw.uniform(-1000, 1000), draw.randint(1, 16)) for _ in range(20_000)]
    dialect = DIALECTS[engine.dialect]
    cuts += [5e-324, 1e23, 1.7e308]
    # SQLite 3.40 misreads the shortest digits of only one of these.
    for start in range(0, len(cuts) if engine.dialect == "sqlite" else 1, 1000):
        some = cuts[::-1][start : start + 1000]
        query = "SELECT " + ", ".join(dialect.to_double(dialect.number(cut)) for cut in some)
        assert list(engine.connection.execute(query).fetchone()) == some


@pytest.mark.parametrize(("fields", "cells"), AWKWARD_CATEGORIES)
def test_categories_are_read_as_the_api_reads_them(engine, fields, cells):
    rule_set = naming(fields)
    assert one_column(engine, rule_set, "TEXT", cells) == labels(rule_set, [{"c": cell} for cell in cells])


@pytest.mark.parametrize("kind", ["INTEGER", "BIGINT", "NUMERIC(6, 2)", "REAL", DOUBLE, "CHAR(5)"])
def test_codes_may_be_stored_as_any_type(engine, kind):
    rule_set = naming({"values": ["1", "20"], "missing_markers": ["-99"]})
    found = one_column(engine, rule_set, kind, [1, 20, 2, -99, None])
    assert found == ["value 0", "value 1", "other", "missing", "missing"]


def test_nan_among_codes_is_missing(engine):
    assert one_column(engine, naming({"values": ["2.5"]}), DOUBLE, [2.5, math.nan]) == ["value 0", "missing"]


@pytest.mark.parametrize("kind", ["NUMERIC(7, 3)", DOUBLE])
def test_codes_are_known_after_a_numeric_type_took_their_zeros(engine, kind):
    rule_set = naming({"values": ["02130", "2.50", "07", "7"]})
    assert one_column(engine, rule_set, kind, [2130, 2.5, 7, 213]) == ["value 0", "value 1", "value 3", "other"]


@pytest.mark.parametrize("values", [["TRUE", "FALSE"], ["t", "f"], ["Yes", "No"], ["1", "0"], ["y"]])
def test_a_category_may_be_stored_as_a_boolean(engine, values):
    found = one_column(engine, naming({"values": values}), "BOOLEAN", [True, False, None])
    assert found == ["value 0", "value 1" if len(values) > 1 else "other", "missing"]


def test_a_collation_that_ignores_case_changes_nothing(engine):
    collation = "NOCASE"
    if engine.dialect == "postgresql":
        collation = "no_case"
        options = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        engine.connection.execute(f"CREATE COLLATION no_case ({options})")
    for values in (["AA", "aa"], ["AA", "aa", "1"]):
        rule_set = naming({"values": values, "case_sensitive": True})
        found = one_column(engine, rule_set, f"TEXT COLLATE {collation}", ["aa", "AA", "Aa"])
        assert found == ["value 1", "value 0", "other"]


@pytest.mark.parametrize("kind", ["NUMERIC(8, 3)", "NUMERIC(38, 30)", "REAL", DOUBLE, "TEXT"])
@pytest.mark.parametrize("fields", [{}, {"decimal": ",", "thousands": "."}])
def test_a_number_is_the_digits_that_its_type_shows(engine, kind, fields):
    cells = ["1.234", "1.235", "1.233", "-999", None]
    if kind == "TEXT" and fields:
        cells = [cell and cell.replace(".", ",") for cell in cells]
    found = one_column(engine, banding(1.234, missing_markers=["-999.0"], **fields), kind, cells)
    assert found == ["low", "high", "low", "missing", "missing"]


def test_whole_numbers_are_compared_as_floats(engine):
    assert one_column(engine, banding(2.5), "SMALLINT", [2, 3]) == ["low", "high"]
    assert one_column(engine, banding(2.0**53), "BIGINT", [2**53 + 1, 2**53 + 2]) == ["low", "high"]


def test_nan_is_missing_and_infinity_gets_no_prediction(engine):
    assert one_column(engine, banding(0), DOUBLE, [math.nan, math.inf, -math.inf]) == ["missing", None, None]


def test_text_that_is_no_number_gets_no_prediction(engine):
    rule_set = banding(5, missing_markers=["unknown"])
    cells = ["twelve", "12abc", "1e", "0x10", "1_0", "inf", "1e999", "NaN", "N/A", " unknown", "Unknown", ".5", "6."]
    expected = labels(rule_set, [{"x": cell} for cell in cells])
    assert set(expected) == {None, "missing", "low", "high"}
    assert one_column(engine, rule_set, "TEXT", cells) == expected


DIGITS = ["1,200", "1.200", "1 200,5", "1'200.5", "1\u202f200", "1.200,50", "1,200.50", "12", "1,2", ".5", "0,12", "7."]
NO_AMOUNTS = ["1,20,0", "1,200 000", "$", "$-", "--5", "-(5)", "$5 kg", "U5", "5%%", "1.2.3", "1-2", "- 5", "9$" * 400]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"percent": "fraction", "decimal": ","},
        {"percent": "unseen", "decimal": ",", "thousands": "."},
        *({"currency": sign} for sign in ("$", "€", "kr")),
    ],
)
def test_amounts_in_text_are_the_numbers_of_the_api(engine, fields):
    draw, spec = random.Random(0), NumberSpec(name="x", **fields)
    cells = [
        frame.replace("0", digits).replace("$", draw.choice(list(CURRENCIES))) for frame in FRAMES for digits in DIGITS
    ]
    cells += ["\u22125", "5\xa0€", "$1,200", *NO_AMOUNTS]
    cells += ["<5", "> 100", "<=5", "\u22655", "<0", ">0", "<-2", "<1,200", ">12%", "<$5", "<", "=5", "<<5", "<NA>"]
    expected, found = read_each(spec, cells).tolist(), read_column(engine, read_number, spec, "TEXT", cells)
    assert len(set(expected)) > 10
    assert dict(zip(cells, found, strict=True)) == {
        cell: None if math.isnan(own) else own for cell, own in zip(cells, expected, strict=True)
    }


def test_an_amount_gets_a_prediction(engine):
    assert one_column(engine, banding(1199), "TEXT", ["$1,200", "$1,199", "1,2"]) == ["high", "low", None]


@pytest.mark.parametrize(("kind", "cells"), [("BOOLEAN", [True, False]), ("TEXT", ["TRUE", "0"]), (DOUBLE, [1, 0])])
def test_a_column_of_ones_and_zeros_may_be_stored_as_booleans(engine, kind, cells):
    assert one_column(engine, banding(0, binary=True), kind, [*cells, None]) == ["high", "low", "missing"]


def read_column(engine, read, spec, kind, cells):
    engine.load({"x": kind}, [(cell,) for cell in cells])
    reading = read(spec, DIALECTS[engine.dialect], '"x"', lambda part: f"x_{part}")
    inner = ", ".join(f"{' '.join(lines)} AS {alias}" for alias, lines in reading.cells.items())
    query = f"SELECT {' '.join(reading.value)} FROM (SELECT {inner} FROM records) AS cells"
    return [found for (found,) in engine.connection.execute(query).fetchall()]


def test_a_date_is_the_time_as_written(engine):
    assert read_column(engine, read_date, WHEN, "TEXT", ISO_DATES + NO_DATES) == seconds(ISO_DATES) + [math.inf] * len(
        NO_DATES
    )
    if engine.dialect == "postgresql":
        engine.connection.execute("SET DateStyle = 'SQL, DMY'")
    for kind, cell in (("DATE", date(2024, 2, 1)), ("TIMESTAMP", datetime(1960, 2, 1, 3, 4, 5, 999_000))):
        assert read_column(engine, read_date, WHEN, kind, [str(cell), None]) == seconds([cell, None])


@pytest.mark.parametrize(("spec", "cells"), CLOCKS)
def test_zones_and_counts_of_days_are_read_as_in_the_api(engine, spec, cells):
    assert read_column(engine, read_date, spec, "TEXT", cells) == read_each(spec, cells).tolist()


@pytest.mark.parametrize("engine", ["postgresql", "duckdb"], indirect=True)  # SQLite has no such type
@pytest.mark.parametrize("zone", [None, "-05:00"])
def test_a_timestamp_with_a_zone_does_not_follow_the_connections(engine, zone):
    spec, cell = DateSpec(name="x", zone=zone), "2024-07-01T02:30:00Z"
    for own in ("Asia/Tokyo", "UTC"):
        engine.connection.execute(f"SET TimeZone = '{own}'")
        assert read_column(engine, read_date, spec, "TIMESTAMPTZ", [cell]) == read_each(spec, [cell]).tolist()


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_model_in_ascii_runs_in_a_database_that_is_not_in_unicode(postgresql, encoding):
    with psycopg.connect(postgresql.url(), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE in_{encoding} ENCODING {encoding} LOCALE 'C' TEMPLATE template0")
    with psycopg.connect(postgresql.url(f"in_{encoding.lower()}"), client_encoding="utf8") as connection:
        engine, rows = Database("postgresql", connection), [("30", " CAR "), ("3", "car")]
        assert engine.predict(credit(), dict.fromkeys(CREDIT, "TEXT"), rows) == ["bad", "good"]
        assert read_column(engine, read_date, WHEN, "TEXT", ["2024-01-31"]) == seconds(["2024-01-31"])


@pytest.mark.parametrize("name", ["absent", "rowid", "xmin"])
def test_a_column_that_the_table_lacks_is_an_error(engine, name):
    engine.load({"other": "TEXT"}, [("a",)])
    with pytest.raises(FAILURES, match=name):
        engine.run(one_test({"name": name, "type": "number"}, ">", 0))


def test_other_columns_may_have_the_names_that_the_query_uses(engine):
    others = ["source", "source_row", "cells", "unreadable", "bad (thousandths)", "months (text)"]
    rows = [(30, "car", *[1] * len(others)), (3, "car", *[9999] * len(others))]
    assert engine.predict(credit(), CREDIT | dict.fromkeys(others, "INTEGER"), rows) == ["bad", "good"]


def test_long_names_that_differ_early_enough_are_told_apart(engine):
    names = ["é" * 30 + "a" + "z" * 20, "é" * 30 + "b" + "z" * 20]
    rules = numbered(("bad", 1, when(names[0], ">", 0), when(names[1], "<=", 0)))
    rule_set = credit(columns=[{"name": name, "type": "number"} for name in names], rules=rules)
    assert engine.predict(rule_set, dict.fromkeys(names, "INTEGER"), [(1, 0), (1, 1)]) == ["bad", "good"]


@pytest.mark.parametrize("table", ['new "loans"; --', "Q1. loans", "source", "cells"])
def test_the_table_may_have_any_name(engine, table):
    engine.load(CREDIT, [(30, "car")], table)
    assert engine.run(credit(), table)[1] == [(30, "car", "bad")]


def test_the_query_can_name_a_schema_and_stand_in_a_view(engine):
    engine.load(CREDIT, [(30, "car"), (3, "tv")], "loans")
    schema = "public" if engine.dialect == "postgresql" else "main"
    query = export(credit(), "sql", engine.dialect, f"{schema}.loans").content
    engine.connection.execute(f"CREATE VIEW scored AS {query}")
    assert engine.connection.execute("SELECT months FROM scored WHERE prediction = 'bad'").fetchall() == [(30,)]


def using(*names):
    rules = numbered(("yes", None, *[when(name, "missing") for name in names]))
    data = {"policy": "majority", "target": "y", "labels": ["no", "yes"], "rules": rules}
    return RuleSet.from_dict(data | {"columns": [{"name": name, "type": "number"} for name in names]})


@pytest.mark.parametrize(
    ("dialect", "names", "message"),
    [
        ("postgresql", ["a\0"], r"cannot hold the NUL character in 'a\\x00'"),
        ("postgresql", ["prediction"], "a column named 'prediction'"),
        ("sqlite", ["Prediction"], "a column named 'Prediction'"),
        ("sqlite", ["age", "Age"], "SQLite cannot tell the columns 'age' and 'Age' apart"),
        ("duckdb", ["age", "Age"], "DuckDB cannot tell"),
        ("postgresql", ["x" * 63 + "a", "x" * 63 + "b"], "PostgreSQL cannot tell"),
        ("postgresql", [f"c{number}" for number in range(833)], "833 columns, too many"),
    ],
)
def test_what_a_dialect_cannot_express_is_refused(dialect, names, message):
    with pytest.raises(InputError, match=message):
        export(using(*names), "sql", dialect)


@pytest.mark.parametrize("table", ["", " ", "a\0", "a\nb"])
def test_a_table_needs_a_printable_name(table):
    with pytest.raises(InputError, match="table must be the name of a table"):
        export(credit(), "sql", table=table)
