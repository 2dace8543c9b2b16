import numpy as np
import polars as pl
import pytest
from pydantic import ValidationError

from evorules.tables.formats import delimited
from evorules.tables.reading import ReadOptions, read_batches
from evorules.tables.values.columns import CategorySpec, NumberSpec
from tests.engine.tables.samples import loans, read, read_cells, values, written
from tests.engine.tables.test_formats import FILES


def test_cells_are_read_by_the_models_type_not_their_own():
    spec = read_cells(["1", "2", "X"] * 3).column("x").spec
    assert values(read_cells(["1.0", "2.0", "NA", "3"]).read_as(spec)[0]) == ["1", "2", None, "unlisted"]
    assert values(read_cells(["007", "010"]).read_as(NumberSpec(name="x"))[0]) == [7, 10]


def test_cells_that_are_no_numbers_are_errors_of_their_rows():
    column, errors = read_cells(["1", "twelve", "", "3", "5", "7"]).read_as(NumberSpec(name="x"))
    assert values(column) == [1, None, None, 3, 5, 7]
    assert errors == {1: "column 'x': 'twelve' is not a number"}


GERMAN = NumberSpec(name="x", decimal=",", thousands=".")


@pytest.mark.parametrize(
    ("spec", "content", "options", "number"),
    [
        (NumberSpec(name="x"), "x;y\n1.234;0,5\n", {}, 1234),
        (NumberSpec(name="x"), "x;y\n1.234;a\n", {"decimal": ","}, 1234),
        (NumberSpec(name="x"), "x;y\n1,234;a\n", {}, 1.234),
        (NumberSpec(name="x"), "x;y\n1,5;a\nlow;b\nhigh;c\n2,5;d\n", {}, 1.5),
        (NumberSpec(name="x", thousands=","), "x;y\n1,234;a\n", {}, 1234),
        (GERMAN, "x,y\n1.234,0.5\n", {}, 1.234),
        (NumberSpec(name="x", decimal=","), "x,y\n1.234,a\n", {}, 1.234),
        (GERMAN, '[{"x": 1.234}]', {}, 1.234),
        (GERMAN, "x;y\n1.234;a\n", {}, 1234),
    ],
)
def test_the_files_decimal_mark_holds_where_it_shows_one_and_else_the_models(spec, content, options, number):
    assert read(content, **{"header_row": 1, **options}).read_as(spec)[0].values[0] == number


def test_the_files_markers_count_unless_the_model_knows_them_as_values():
    dataset = read("n,x\nNA,NA\n1,eu\n", header_row=1)
    assert values(dataset.read_as(CategorySpec(name="x", values=("EU",)))[0]) == [None, "EU"]
    assert values(dataset.read_as(CategorySpec(name="x", values=("EU", "NA")))[0]) == ["NA", "EU"]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet", "arff", "jsonl in gzip"])
def test_batches_hold_the_datasets_rows(monkeypatch, kind):
    monkeypatch.setattr(delimited, "STRETCH", 500)
    content = FILES.get(kind) or "Loans\n\n" + written(loans()).replace("\n", ",\n") + "Total,5,,,,\n"
    data = content.encode() if isinstance(content, str) else content
    dataset = read(data)
    batches = list(read_batches(data, "table", dataset.profile, rows=7))
    assert max(map(len, batches)) == 7
    assert pl.concat(batch.cells for batch in batches).equals(dataset.cells)
    assert np.concatenate([batch.row_numbers for batch in batches]).tolist() == dataset.row_numbers.tolist()
    for name in ("income", "zip"):
        column = dataset.column(name)
        assert [value for batch in batches for value in values(batch.read_as(column.spec)[0])] == values(column)


def test_a_batch_is_read_by_what_the_whole_file_shows():
    data = b"x\ty\n1.234\ta\n2,5\tb\n"
    batch = next(read_batches(data, "table", read(data).profile, rows=1))
    assert values(batch.read_as(NumberSpec(name="x"))[0]) == [1234]


def test_options_come_as_a_form_sends_them():
    options = ReadOptions(types='{"zip": "category"}', missing="NA, -999", delimiter="tab", header_row="2")
    assert options == ReadOptions(types={"zip": "category"}, missing=["NA", "-999"], delimiter="\t", header_row=2)
    assert ReadOptions(missing='["a,b", -9]').missing == ("a,b", "-9")


@pytest.mark.parametrize(
    "option",
    [{"types": "zip"}, {"types": {"a": "float"}}, {"encoding": "zlib"}, {"delimiter": "::"}, {"missing": "[1"}],
)
def test_a_bad_option_is_refused(option):
    with pytest.raises(ValidationError, match=next(iter(option))):
        ReadOptions(**option)
