import csv
import gzip

import pytest

from evorules.errors import InputError, LimitError
from evorules.tables.formats import delimited
from evorules.tables.reading import read_dataset
from tests.engine.tables.samples import NAMES, codes, loans, message, read, rows_of, written

ROWS = loans()
CLEAN = written(ROWS)
HEADER, BODY = CLEAN.split("\n", 1)


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


SAME = {
    "clean": CLEAN,
    "German Excel": written(ROWS, number=german, delimiter=";", lineterminator="\r\n").encode("cp1252"),
    "single quotes": written(ROWS, quotechar="'", quoting=csv.QUOTE_ALL),
    "single quotes around texts": written(ROWS, quotechar="'", quoting=csv.QUOTE_NONNUMERIC, delimiter=";"),
    "single quotes, and apostrophes": written(ROWS, quotechar="'", quoting=csv.QUOTE_ALL).replace("n''s", "n's"),
    "spaces": written(ROWS, delimiter=" ", missing="NA"),
    "runs of spaces": written(ROWS, delimiter="\t", missing="NA").replace("\t", "   "),
    "decimal commas in quotes": written(ROWS, number=lambda number: str(number).replace(".", ",")),
    "tabs in UTF-16": written(ROWS, delimiter="\t").encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "big-endian UTF-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "byte order mark before a quote": written(ROWS, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "bars": written(ROWS, delimiter="|"),
    "old Mac line ends": written(ROWS, lineterminator="\r"),
    "doubled returns": written(ROWS, lineterminator="\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": f"\n{HEADER}\n\n{BODY},,,,\n  \n\n",
    "empty columns": written(
        [[None, *row[:2], None, *row[2:], None] for row in ROWS], ["", "age", "income", "", *NAMES[2:], ""]
    ),
    "a delimiter after each row": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "a delimiter after the header": f"{HEADER},\n{BODY}",
    "spaces around cells": written(ROWS, delimiter=";").replace(";", " ;\u00a0"),
    "spaces around quotes": written(ROWS, quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "Excel's sep line": "sep=;\n" + written(ROWS, delimiter=";"),
    "zeros kept by a formula": CLEAN.replace("02139", '="02139"'),
    "currency": written(ROWS, number=lambda number: f"${number:,.2f}".replace("$-", "-$")),
    "accounting": written(ROWS, number=lambda number: f"{number:,.2f} " if number > 0 else f"({-number:,.2f})"),
    "French": written(ROWS, number=lambda number: german(number).replace(".", "\u202f") + " €", delimiter=";"),
    "Swiss": written(ROWS, number=lambda number: "CHF " + f"{number:,.2f}".replace(",", "'")),
    "exponents": written(ROWS, number=lambda number: f"{number:.8E}"),
    **{f"missing as {marker}": written(ROWS, missing=marker) for marker in ("?", "NA", "n/a", "#N/A", "\\N", ".")},
    "gzip": gzip.compress(CLEAN.encode()),
}

SKIPPED = {
    "title": f"Loans, 2024\n\n{CLEAN}",
    "title padded by Excel": f"Loans,,,,\n,,,,\n{CLEAN}",
    "details of the export": f"Report,Loans\nExported,2024-01-31,by,Ada\nRows,60\n\n{CLEAN}",
    "title with as many commas": f"Loans, by age, income, city, and risk\n{CLEAN}",
    "title with more commas": f"One,two,three,four,five,six\n{CLEAN}",
    "joined files": f"\ufeff{HEADER}\n" + BODY.replace("\n", f"\n\ufeff{HEADER}\n", 1),
    "comments": f"# written by a, b, c, d, and e\n# version 2\n{CLEAN}",
    "headings over the names": f"Person,,Place,,\n{CLEAN}",
    "units": f"{HEADER}\nyears,EUR,,,\n{BODY}",
    "line under the header": f"{HEADER}\n---,------,----,---,----\n{BODY}",
    "header again": f"{HEADER}\n" + BODY.replace("\n", f"\n{HEADER}\n", 1),
    "empty cells among the rows": f"{HEADER}\n" + BODY.replace("good\n", "good\n,,,,\n", 1),
    "total": f"{CLEAN}Total,123456.7,,,\n",
    "row count": f"{CLEAN}\n(60 rows affected)\n",
    "source note": f"{CLEAN},,,,\nSource: the loan book,,,,\n",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_reads_like_the_clean_one(content):
    dataset = read(content)
    assert [column.name for column in dataset.profile.columns] == NAMES
    assert rows_of(dataset) == ROWS
    assert codes(dataset) == ["guessed_encoding"] * dataset.profile.reading.encoding.startswith("cp")


@pytest.mark.parametrize("content", SKIPPED.values(), ids=SKIPPED)
def test_rows_that_are_no_data_are_skipped_with_a_word(content):
    dataset = read(content)
    assert rows_of(dataset, NAMES) == ROWS
    assert codes(dataset) == ["skipped_rows"]


def test_the_dataset_says_how_it_was_read():
    content = "Kredite\n\n" + written(ROWS, number=german, missing="NULL", delimiter=";") + ";;;;\n"
    reading = read(gzip.compress(content.encode("cp1250"))).profile.reading
    assert reading.model_dump(exclude_defaults=True) == {
        "format": "csv",
        "compression": "gzip",
        "encoding": "cp1250",
        "delimiter": ";",
        "quote": '"',
        "decimal": ",",
        "header_row": 3,
        "missing": ("?", "NULL"),
        "empty_rows": 1,
    }


def test_each_guess_can_be_overridden():
    content = "a:b\nč:1,5\nx:y\nž:1.234\nš:-9\n".encode("cp1250")
    dataset = read(content, encoding="cp1250", delimiter=":", header_row=3, decimal=",", missing="-9")
    assert rows_of(dataset, ["x", "y"]) == [["ž", 1234], ["š", None]]


@pytest.mark.parametrize(
    "content",
    [
        written([[at, *row] for at, row in enumerate(ROWS)], ["", *NAMES]),
        written([[at * 7 % 60, *row] for at, row in enumerate(ROWS)], ["Unnamed: 0", *NAMES]),
        written([[str(at + 1), *row] for at, row in enumerate(ROWS)], missing="NA", quoting=csv.QUOTE_NONNUMERIC),
        written([[str(at + 1), *row] for at, row in enumerate(ROWS)], quoting=csv.QUOTE_NONNUMERIC, delimiter=" "),
    ],
    ids=["pandas", "pandas, shuffled and saved twice", "R's write.table with commas", "R's write.table"],
)
def test_row_names_are_an_identifier(content):
    dataset = read(content)
    assert rows_of(dataset, NAMES) == ROWS
    assert dataset.profile.columns[0].left_out == "identifier"


@pytest.mark.parametrize("names", [["", "colour"], ["", "colour", "size"]])
def test_an_index_beside_words_alone_leaves_the_header_a_header(names):
    dataset = read(written([[at, "red", "big"][: len(names)] for at in range(12)], names))
    assert [column.name for column in dataset.profile.columns] == ["column_1", *names[1:]]
    assert len(dataset) == 12


@pytest.mark.parametrize("title", ["", "Survey\n", "Survey,\n\n", "Site,North\n\n", "Survey, north, March\n\n"])
def test_a_header_is_found_above_words_alone(title):
    dataset = read(title + "colour,size,kind\n" + "red,big,a\nblue,,b\n" * 6)
    assert rows_of(dataset, ["colour", "size", "kind"]) == [["red", "big", "a"], ["blue", None, "b"]] * 6


def test_details_as_wide_as_the_table_are_told_from_it_by_the_gap():
    dataset = read("Report,Sales\nDate,2024-01-01\n\nkind,x\n" + "a,1\nb,2\nb,4\n" * 5)
    assert (dataset.cells.columns, len(dataset)) == (["kind", "x"], 15)


@pytest.mark.parametrize("rows", ["a,1\nb,2\n", "a,x\nb,y\n"])
@pytest.mark.parametrize("before", [0, 1, 2])
def test_a_gap_below_the_header_hides_no_row(rows, before):
    dataset = read("kind,value\n" + rows * before + "\n" + rows * 9)
    assert (dataset.cells.columns, len(dataset)) == (["kind", "value"], 18 + 2 * before)


@pytest.mark.parametrize("names", [["kind", "2019", "2020"], ["0", "1", "2", "3"]])
def test_years_and_positions_can_be_names(names):
    dataset = read(written([["a" if len(names) == 3 else 7, at * 3.5, 8, 1][: len(names)] for at in range(9)], names))
    assert [column.name for column in dataset.profile.columns] == names
    assert codes(dataset) == ["doubtful_header"]


@pytest.mark.parametrize(
    "content", [BODY, "red,big,a\nblue,small,b\n" * 3 + "red,small,a\nblue,big,a\n", "a,x\nb,y\n" * 9, "1,2\n"]
)
def test_a_file_without_a_header_is_refused_until_that_is_said(content):
    with pytest.raises(InputError, match=r"no header row: row 1 .*`header_row` to 0"):
        read(content)
    dataset = read(content, header_row=0)
    assert dataset.profile.columns[1].name == "column_2"
    assert len(dataset) == content.count("\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{CLEAN}1,2,Oslo,10115,good,extra\n", "Row 62 has 6 cells, but the header has 5"),
        (f"{CLEAN}1,2,Smith, John,10115,\n", "Row 62 has 6 cells"),
        ("x,label\n1,5,a\n2,5,b\n7,25,a\n", "Row 2 has 3 cells"),
        ("id,x,label\n1,0,5,a\n2,7,25,b\n3,1,5,a\n", "Row 2 has 4 cells"),
        ('a,b\n1,x\n2,"open\n3,y\n4,z\n', "Row 3 has a quote"),
        ('a,b\n1,"open\n2,y\n3,"open\n4,z\n', "Row 2 has a quote"),
        ("a,b, a\n1,2,3\n", r"Two columns are named 'a' \(columns 1 and 3\)"),
        ("a,b\n", "header but no rows"),
        ("a,b\n,\n\n", "header but no rows"),
        ("", "empty"),
        (" \n\n", "empty"),
        (",,\n,,\n", "empty"),
        (b"%PDF-1.7\n1 0 obj\n", "PDF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"old Office file \(xls\)"),
        ("<!DOCTYPE html><html><table></table>", "HTML"),
        (bytes(range(256)) * 4, "neither text nor a table"),
    ],
)
def test_a_file_that_cannot_be_read_gets_a_message_that_names_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"encoding": "utf-8"}, "not valid text in utf-8 near"),
        ({"header_row": 99}, "header_row: Row 99 is empty"),
        ({"types": {"Age": "category"}}, "Did you mean 'age'"),
    ],
)
def test_an_option_that_does_not_fit_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        read(CLEAN.encode("cp1252"), **options)


@pytest.mark.parametrize(
    ("line", "cell"),
    [
        ('5" disk,1', '5" disk'),
        ('"a ""b"", c",1', 'a "b", c'),
        ('"a \\"b\\", c",1', 'a "b", c'),
        ('"Big" Joe,1', '"Big" Joe'),
        ('"C:\\",1', "C:\\"),
        ('"two\nlines",1', "two\nlines"),
        ("x^2,1", "x^2"),
    ],
)
def test_quotes_lose_no_cell(line, cell):
    assert read(f"name,n\n{line}\n{line}\nplain,2\n").cells.rows() == [(cell, "1"), (cell, "1"), ("plain", "2")]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('a,b,c\n1,"x,p\n2,y,q\n3,z",r\n4,w,s\n', 4),
        ('a,b,c\n1,"x,p\n\n2,y,q\n\n3,z",r\n4,w,s\n', 4),
        ('a,b,c\n1,"x,p\n2,y,q"\n4,w,s\n', 3),
        ('a,b\n1,"x\n2,y\n3,z"\n4,w\n', 4),
        ('a, b, c\n1, "x, p\n2, y, q\n3, z", r\n4, w, s\n', 4),
    ],
)
def test_quotes_never_swallow_rows(content, rows):
    try:
        assert len(read(content)) == rows
    except InputError as error:
        assert "quote in row 2" in error.fact  # noqa: PT017
    assert len(read(content, quote="none")) == rows


def test_lines_in_quotes_are_one_cell_if_they_are_prose_or_the_quote_is_given():
    assert len(read('text,label\n"Dear Sir, I write,\nas before, to ask",a\nshort,b\n')) == 2
    assert len(read('a,b,c\n1,"x,p\n2,y,q\n3,z",r\n4,w,s\n', quote='"')) == 2


@pytest.mark.parametrize(
    "content",
    [
        "size  age  risk\nsmall 37,5 bad\n  large   4,5 good\n",
        "Loans\n\nsize age risk\nsmall 37.5 bad\nlarge 4.5 good\n",
    ],
)
def test_cells_between_spaces_are_a_table(content):
    assert rows_of(read(content)) == [["small", 37.5, "bad"], ["large", 4.5, "good"]]


def test_one_column_of_words_is_not_split_at_its_spaces():
    assert rows_of(read("city\nNew York\nSan Diego\nLos Angeles\n")) == [["New York"], ["San Diego"], ["Los Angeles"]]


@pytest.mark.parametrize("row", ["3,x", '3,"x,y"'])
def test_short_rows_are_named(row):
    dataset = read(f"a,b,c\n1,x,p\n{row}\n2,y,q\n")
    assert dataset.cells["c"].to_list() == ["p", None, "q"]
    assert "row 3" in message(dataset, "short_rows")


def test_padding_characters_are_dropped_with_a_word():
    dataset = read(CLEAN.replace("Oslo", "Oslo\0") + "\x1a")
    assert rows_of(dataset) == ROWS
    assert codes(dataset) == ["control_characters"]


@pytest.mark.parametrize("stretch", [7, 10_000])
def test_rows_are_numbered_by_their_first_line(monkeypatch, stretch):
    monkeypatch.setattr(delimited, "STRETCH", stretch)
    assert read('Title\n\na,b\n1,"x\ny"\n2,z\n\n3,"p\nq\nr"\n4,z\n').row_numbers.tolist() == [4, 6, 8, 11]
    assert read('a,b\n1,"x\ny"\n2,z\n').row_numbers.tolist() == [2, 4]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", ["a", "b"]),
        ("Weight, kg;Height, m;kind\n1,5;2,5;x\n3,5;4,5;y\n", ["Weight, kg", "Height, m", "kind"]),
        ("tags,n\nx;y;z,1\nx;y,2\nx;z;w,3\n", ["tags", "n"]),
        ("tags,n\nx|y,1\nx|z,2\ny|z,3\n", ["tags", "n"]),
        ("name\tn\nSmith, J\t1\nJones, K\t2\n", ["name", "n"]),
        ("A title; with, both\na;b;c\n1;2;x\n3;4;y\n", ["a", "b", "c"]),
        ("[id],[kind]\n1,x\n2,y\n", ["[id]", "[kind]"]),
        ('"two\nlines",b\n1,x\n2,y\n', ["two lines", "b"]),
        ("# x,y\n1,2\n3,5\n", ["# x", "y"]),
        ("months\n12\n36\n", ["months"]),
    ],
)
def test_the_delimiter_is_the_one_that_fits_the_header_too(content, names):
    assert read(content).cells.columns == names


def test_too_many_columns_are_refused():
    with pytest.raises(LimitError, match="5 columns, and the limit is 4"):
        read(CLEAN, limits={"max_columns": 4})


@pytest.mark.parametrize(("delimiter", "inner"), [(",", ";"), (",", "|"), (",", "\t"), (";", "\t"), (";", ",")])
def test_another_delimiter_in_every_quoted_cell_is_text(delimiter, inner):
    text = "".join(f'"{a}{inner}x"{delimiter}"{b}{inner}y"\n' for a, b in ("ab", "cd", "ef"))
    dataset = read_dataset(text.encode(), "table.csv")
    assert dataset.cells.to_dict(as_series=False) == {
        f"a{inner}x": [f"c{inner}x", f"e{inner}x"],
        f"b{inner}y": [f"d{inner}y", f"f{inner}y"],
    }
