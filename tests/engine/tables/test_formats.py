import gzip
import io
import json
import zipfile
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from evorules.errors import InputError, SizeError
from tests.engine.tables.samples import NAMES, codes, loans, message, read, rows_of, values, written

ROWS = loans()
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
FRAME = pd.DataFrame(RECORDS)


def workbook(fill=None, **sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
        if fill:
            fill(sheet)
    return out.getvalue()


def parquet(frame):
    out = io.BytesIO()
    frame.write_parquet(out)
    return out.getvalue()


def zipped(**members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


ARFF = (
    "% Loans\n@RELATION loans\n\n@attribute age integer [18,80]\n@ATTRIBUTE 'income' REAL\n@attribute city string\n"
    "@attribute zip {02139, 10115, 94110}\n@attribute risk{good,bad}\n@data\n% rows\n"
) + written(ROWS, None, missing="?", quotechar="'", escapechar="\\", doublequote=False, quoting=2).replace("'?'", "?")

FILES = {
    "xlsx": workbook(loans=[NAMES, *ROWS]),
    "xlsx, away from the corner": workbook(loans=[[], [], *([None, None, *row] for row in [NAMES, *ROWS])]),
    "parquet": parquet(pl.DataFrame(RECORDS)),
    "parquet from pandas": FRAME.astype({"city": "category"}).to_parquet(),
    "arff": ARFF,
    "json": json.dumps(RECORDS),
    "json with NaN": json.dumps(FRAME.to_dict("records")),
    "json of a request": json.dumps({"records": RECORDS}, indent=2),
    "json of an API": json.dumps({"count": 60, "results": RECORDS}).encode("utf-16"),
    "json by columns": json.dumps({name: [record[name] for record in RECORDS] for name in NAMES}),
    "json of lists": json.dumps([NAMES, *ROWS]),
    **{f"json by pandas' {orient}": FRAME.to_json(orient=orient) for orient in ("columns", "index", "split")},
    "jsonl": "\r\n".join(map(json.dumps, RECORDS)) + "\n\n",
    "jsonl in gzip": gzip.compress("\n".join(map(json.dumps, RECORDS)).encode()),
    "csv in a zip": zipped(**{"loans.csv": written(ROWS), "__MACOSX/._loans.csv": "x"}),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_table_whatever_the_file_is_called(kind):
    dataset = read(FILES[kind], "upload.csv")
    assert dataset.profile.reading.format == kind.split()[0].rstrip(",")
    assert dataset.cells.columns == NAMES
    assert rows_of(dataset) == ROWS
    assert codes(dataset) == []


@pytest.mark.parametrize("name", ["*", "^.*$", "^x$", "count", "len", "text", "c1", "a<b & c", "=1+1", "x ^ y", "x^"])
@pytest.mark.parametrize("kind", ["csv", "json", "parquet"])
def test_any_name_is_only_a_name(kind, name):
    records = [{name: f"{at * 7 % 40}%", "label": "ab"[at % 2]} for at in range(40)]
    content = {
        "csv": lambda: written([record.values() for record in records], [name, "label"]),
        "json": lambda: json.dumps(records),
        "parquet": lambda: pd.DataFrame(records).to_parquet(),
    }[kind]()
    dataset = read(content)
    assert dataset.cells.columns == [name, "label"]
    assert rows_of(dataset) == [[at * 7 % 40, "ab"[at % 2]] for at in range(40)]


def test_a_sheet_is_chosen_by_name_or_position_and_the_others_are_named():
    content = workbook(Cover=[["Loans of 2024"]], Loans=[["Title"], [], NAMES, *ROWS], Rates=[["rate"], [0.5]])
    dataset = read(content)
    assert (dataset.profile.reading.sheet, dataset.row_numbers[0]) == ("Loans", 4)
    assert "'Cover', 'Rates'" in message(dataset, "other_sheets")
    assert rows_of(read(content, sheet="rates")) == rows_of(read(content, sheet=3)) == [[0.5]]
    with pytest.raises(InputError, match=r"no sheet 'Debts'\. Its sheets are 'Cover', 'Loans', 'Rates'"):
        read(content, sheet="Debts")


def test_a_workbook_keeps_every_kind_of_cell():
    def fill(sheet):
        sheet.write_formula(5, 0, "=1/0", None, "#DIV/0!")
        sheet.write_formula(6, 0, "=2+2", None, 4)
        sheet.merge_range(1, 3, 3, 3, "north")

    rows = [
        [at + 0.5, at % 2 == 0, datetime(2024, 1, 1 + at % 28, 8), None if at < 3 else "south"] for at in range(1200)
    ]
    rows[1100][0] = "twelve"
    dataset = read(workbook(fill, data=[["x", "flag", "when", "region"], *rows]))
    assert dataset.cells.row(0) == ("0.5", "TRUE", "2024-01-01 08:00:00", "north")
    assert values(dataset.column("x"))[3:6] == [3.5, None, 4]
    assert values(dataset.column("region"))[:4] == ["north", "north", "north", "south"]
    assert "'twelve' in row 1102" in message(dataset, "not_a_number")


@pytest.mark.parametrize("save", [lambda rows: workbook(data=rows), json.dumps], ids=["xlsx", "json"])
def test_true_numbers_keep_their_point_beside_text_with_decimal_commas(save):
    content = save([["true", "typed", "both"], [1.234, "1,5", 1.234], [2.345, "2.345", "2,5"]])
    assert rows_of(read(content)) == rows_of(read(content, decimal=",")) == [[1.234, 1.5, 1.234], [2.345, 2345, 2.5]]


def test_parquet_keeps_its_types_and_digits():
    frame = pl.DataFrame(
        {
            "single": pl.Series([0.1, float("nan"), 3], dtype=pl.Float32),
            "double": [0.1 + 0.2, 1e-300, None],
            "money": [Decimal("1.250"), Decimal("2.500"), None],
            "grade": pl.Series(["1", "2", "1"], dtype=pl.Categorical),
            "flag": [True, False, None],
            "day": [date(2024, 2, 1), date(2024, 1, 2), None],
            "tags": [["a"], [], None],
        }
    )
    dataset = read(parquet(frame))
    assert rows_of(dataset)[0] == [0.1, 0.1 + 0.2, 1.25, "1", "true", "2024-02-01", '["a"]']
    assert [column.missing for column in dataset.profile.columns] == [1, 1, 1, 0, 1, 1, 1]
    assert codes(dataset) == ["date", "nested_values"]


def test_arff_has_sparse_rows_dates_and_numbered_categories():
    header = (
        '@relation r\n@attribute n integer\n@attribute "the day" date "yyyy-MM-dd"\n@attribute c {1,2,\n3}\n@data\n'
    )
    dataset = read(header + "{0 1.5, 1 '2024-01-31'}\n{2 3}\n7,?,2 % a note\n")
    assert rows_of(dataset) == [[1.5, "2024-01-31", "1"], [0, None, "3"], [7, None, "2"]]
    assert dataset.profile.column("the day").type == "date"
    assert dataset.row_numbers.tolist() == [7, 8, 9]


def test_json_names_absent_keys_and_nested_values():
    dataset = read('{"a": 1, "b": {"c": 2}}\n\n{"b": [], "big": 12345678901234567890123}\n')
    assert dataset.row_numbers.tolist() == [1, 3]
    assert dataset.cells["big"][1] == "12345678901234567890123"
    assert sorted(codes(dataset)) == ["absent_key", "absent_key", "nested_values"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[{"a": 1},\n {"a": }]', "not valid JSON at line 2, column 8"),
        ('{"a": 1}\n{"a": 2}\n{"a"\n', "not valid JSON at line 4"),
        ('[{"a": 1, "a": 2}]', "duplicate key 'a'"),
        ('[{"a": 1}, 2]', "Row 2 of the JSON is not an object"),
        ('{"records": []}', "no records"),
        ("[{}]", "no columns"),
        ('[{"a": "\\ud83d"}]', "surrogate"),
        ('[{"\\ud83d": 1}]', "surrogate"),
        ("[" * 100_000, "nested too deeply"),
        ("@relation r\n@attribute a numeric\n", "no @data"),
        ("@relation r\n@attribute a numeric\n@data\n1,2\n", "Row 4 has 2 cells"),
        ("@relation r\n@attribute a relational\n@data\n", "type 'relational'"),
        (FILES["xlsx"][:900], "damaged or cut short"),
        (FILES["parquet"][:900], "Parquet file is damaged"),
        (FILES["jsonl in gzip"][:200], "damaged or cut short"),
        (workbook(empty=[]), "workbook is empty"),
        (zipped(a="x", b="y"), "holds 2 files"),
        (zipped(mimetype="application/vnd.oasis.opendocument.spreadsheet"), "document other than xlsx"),
        (gzip.compress(gzip.compress(b"a\n1\n")), "archive inside an archive"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_gets_a_message_that_names_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


LARGE = "a,b\n" + "1,2\n" * 300_000
SMALL_BUT_LARGE = {
    "gzip": lambda: gzip.compress(LARGE.encode()),
    "gzip in parts": lambda: gzip.compress(LARGE[:400_000].encode()) * 3,
    "zip": lambda: zipped(table=LARGE),
    "xlsx": lambda: workbook(data=[["a"], *[[f"{at}" + "x" * 30_000] for at in range(40)]]),
    "parquet of many rows": lambda: parquet(pl.DataFrame({"a": pl.repeat(1, 300_000, eager=True)})),
    "parquet of long texts": lambda: parquet(pl.DataFrame({"a": ["x" * 10_000] * 200})),
}


@pytest.mark.parametrize("make", SMALL_BUT_LARGE.values(), ids=SMALL_BUT_LARGE)
def test_a_file_that_unpacks_past_the_limit_is_refused(make):
    content = make()
    assert len(content) < 100_000
    with pytest.raises(SizeError, match="limit of 1,000,000 bytes"):
        read(content, limits={"max_unpacked_bytes": 1_000_000})


def test_a_gzip_bomb_is_refused_by_its_start():
    never_reached = b"this is no gzip member"
    with pytest.raises(SizeError):
        read(gzip.compress(bytes(1 << 20)) * 1000 + never_reached * 100_000)


def test_a_cell_in_a_sheets_far_corner_is_refused_before_the_sheet_is_laid_out():
    with pytest.raises(SizeError):
        read(workbook(lambda sheet: sheet.write(1_048_575, 16_383, "x"), data=[["a"], [1]]))


def test_formatting_far_below_a_table_does_not_count_as_cells():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", 1, 2])
        sheet.write_blank(1_048_575, 16_383, None, book.add_format({"bold": True}))
    assert rows_of(read(out.getvalue())) == [[1], [2]]


def test_a_duration_that_python_cannot_hold_is_named():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        book.add_worksheet().write_column(0, 0, ["a", 1, 1e10], book.add_format({"num_format": "[h]:mm"}))
    with pytest.raises(InputError, match="Row 3 has a number that is formatted as a date or time"):
        read(out.getvalue())


def test_a_zip_that_understates_its_size_is_not_unpacked_past_it():
    content = bytearray(zipped(table=LARGE))
    at = content.rindex(b"PK\x01\x02") + 24
    content[at : at + 4] = (100).to_bytes(4, "little")
    with pytest.raises(InputError, match="damaged"):
        read(bytes(content))
