"""What ARFF, Parquet and workbooks declare, and files that leave most of their cells out."""

import io
import json
import uuid
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evorules.errors import SizeError
from tests.engine.tables.samples import codes, read, rows_of, values
from tests.engine.tables.test_formats import parquet, workbook

ARFF = "@relation r\n@attribute n numeric % a count\n@attribute city string\n@attribute v {hid,hId,hEd}\n@data\n"
UUID = uuid.UUID("a81bc81b-dead-4e5d-abff-90865d1e13b1")


@pytest.mark.parametrize(
    "line",
    [
        "1 'New York' hId",
        "1\t'New York'\thId",
        "1,'New York',hId,",
        "1, 'New York' ,hId % it's, so",
        "1,'New York',hId%so",
        "1,New York,hId",
        "{0 1, 1 'New York', 2 hId} % so",
    ],
)
def test_arff_rows_are_read_as_weka_reads_them(line):
    rows = rows_of(read(f"{ARFF}{line}\n? ? hEd\n"))
    assert rows == [[1, "New York", "hId"], [None, None, "hEd"]]


def test_declared_values_stay_apart():
    labels = ["hid", "hId", "hEd", "hid"]
    arff = ARFF + "".join(f"1,x,{label}\n" for label in labels)
    for content in (arff, pd.DataFrame({"v": pd.Categorical(labels)}).to_parquet()):
        dataset = read(content)
        assert values(dataset.labels("v")) == labels
        assert dataset.profile.column("v").labels == {"hid": 2, "hEd": 1, "hId": 1}
    assert values(read("@relation r\n@attribute v {10%,20%}\n@data\n10%\n20%\n").labels("v")) == ["10%", "20%"]


def from_pandas(column):
    return lambda _: pd.DataFrame({"c": column, "y": "a"}).to_parquet()


def from_arrow(cell, kind=None):
    def write(_):
        pq.write_table(pa.table({"c": pa.array([cell], kind), "y": ["a"]}), out := io.BytesIO())
        return out.getvalue()

    return write


def from_duckdb(cell):
    def write(path):
        duckdb.sql(f"copy (select {cell} c, 'a' y) to '{path}' (format parquet)")
        return path.read_bytes()

    return write


PARQUET = {
    "uuid": (from_duckdb(f"'{UUID}'::uuid"), str(UUID), "category", None),
    "json": (from_duckdb("""'{"a":1}'::json"""), '{"a":1}', "text", "nested_values"),
    "month": (from_pandas(pd.period_range("2024-01", periods=1, freq="M")), "2024-01", "date", "date"),
    "quarter": (from_pandas(pd.period_range("2024-04", periods=1, freq="Q")), "2024Q2", "category", None),
    "offset": (
        from_pandas([pd.Timestamp("2024-01-31 09:00+05:30")]),
        "2024-01-31 09:00:00.000000+05:30",
        "date",
        "date",
    ),
    "categorical of numbers": (from_pandas(pd.Categorical([7])), "7", "category", None),
    "wide decimal": (from_arrow(Decimal("1.50"), pa.decimal256(50, 2)), "1.50", "number", None),
    "wide integer": (
        lambda _: parquet(pl.DataFrame({"c": pl.Series([7], dtype=pl.Int128), "y": "a"})),
        "7",
        "number",
        None,
    ),
    "infinite date": (from_duckdb("'infinity'::date"), None, "category", "empty_column"),
    "binary": (from_arrow(b"\xff"), None, "text", "unreadable_column"),
    "list of binaries": (from_arrow([b"\xff"]), None, "text", "unreadable_column"),
    "interval": (from_duckdb("interval 3 day"), None, "text", "unreadable_column"),
    "variant": (from_duckdb("1::variant"), None, "text", "unreadable_column"),
}


@pytest.mark.parametrize(("write", "cell", "kind", "code"), PARQUET.values(), ids=PARQUET)
def test_a_parquet_column_is_read_or_left_out_and_named(tmp_path, write, cell, kind, code):
    dataset = read(write(tmp_path / "t.parquet"))
    assert dataset.cells.rows() == [(cell, "a")]
    assert (dataset.profile.columns[0].type, codes(dataset)) == (kind, [code] if code else [])


@pytest.mark.parametrize(
    ("first", "chosen"),
    [
        ([["field", "meaning"], ["age", "in years"], ["job", "as stated"], ["risk", "the outcome"]], "second"),
        ([["field", "type", "meaning"], ["age", "number", "in years"], ["risk", "text", "the outcome"]], "second"),
        ([["age", "job", "risk"], [31, "clerk", "a"], [40, "cook", "b"]], "first"),
    ],
)
def test_a_table_goes_before_its_description_but_not_before_its_own_first_part(first, chosen):
    table = [["age", "job", "risk"], *([20 + at % 7, "clerk", "ab"[at % 2]] for at in range(30))]
    assert read(workbook(first=first, second=table)).profile.reading.sheet == chosen


NAMES = [f"c{at}" for at in range(2000)]
SPARSE = {
    "records": lambda rows: "".join(json.dumps({NAMES[at % 2000]: 1, "c0": 2}) + "\n" for at in range(rows)),
    "short rows": lambda rows: ",".join(NAMES) + "\n" + "1,2\n" * rows,
    "arff": lambda rows: "".join(f"@attribute {name} real\n" for name in NAMES) + "@data\n" + "{0 1}\n" * rows,
}


@pytest.mark.parametrize("make", SPARSE.values(), ids=SPARSE)
def test_a_file_that_leaves_out_millions_of_cells_is_refused_before_they_are_made(make):
    with pytest.raises(SizeError, match="leaves out most of its cells, and in full would have 20,00"):
        read(make(10_000), header_row=1)


def test_many_absent_keys_get_one_warning():
    dataset = read(SPARSE["records"](50))
    assert codes(dataset).count("absent_key") == 1
    assert values(dataset.column("c2"))[:4] == [None, None, 1, None]
