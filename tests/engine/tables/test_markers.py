import csv

import pytest

from evorules.errors import InputError
from evorules.tables.reading import read_batches
from tests.engine.tables.samples import codes, message, read, values, written

AGES = [31, "NA", 40, 52]


def regions(cells, header="region,age"):
    return f"{header}\n" + "".join(f"{cell},{age}\n" for cell, age in zip(cells, AGES, strict=True))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (regions(["NA", "EU", "APAC", "NA"]), ["NA", "EU", "APAC", "NA"]),
        (regions(['"NA"', '"Europe"', '"Asia"', '"NA"']), ["NA", "Europe", "Asia", "NA"]),
        (regions(['"NA"', '"Europe"', '"Asia"', "NA"]), ["NA", "Europe", "Asia", None]),
        (regions(['"EU"', '"EU"', '"APAC"', "NA"], '"region","age"'), ["EU", "EU", "APAC", None]),
        (regions(["NA", "Europe", "Asia", "NA"]), [None, "Europe", "Asia", None]),
        (regions(["NA", "YES", "NO", "NO"]), [None, "YES", "NO", "NO"]),
        (
            written([["NA", "NA"], ["Asia", 3], ["Asia", 4]], ["region", "age"], quoting=csv.QUOTE_ALL),
            [None, *["Asia"] * 2],
        ),
    ],
)
def test_na_is_a_value_in_quotes_or_among_codes_and_else_is_missing_with_a_warning(content, expected):
    dataset = read(content)
    column = dataset.column("region")
    assert values(column) == expected
    assert ("taken_as_missing" in codes(dataset)) == (None in expected)
    batches = read_batches(content.encode(), "t.csv", dataset.profile, rows=3)
    assert [value for batch in batches for value in values(batch.read_as(column.spec)[0])] == expected


def test_the_warning_counts_the_rows_and_a_given_marker_needs_none():
    content = regions(["?", "Europe", "Asia", "?"])
    assert "'?' was read as missing in 2 rows" in message(read(content), "taken_as_missing")
    assert codes(read(content, missing="?")) == []


def test_a_comma_between_digits_is_not_split_beside_decimal_commas():
    content = "x;y\n-99,9;a\n9;b\n-99;a\n1,5;b\n"
    with pytest.raises(InputError, match=r'missing: .*\["-99,9"\]'):
        read(content, missing="-99,9")
    assert values(read(content, missing='["-99,9"]').column("x")) == [None, 9, -99, 1.5]
    assert values(read(content, missing='["-99", "9"]').column("x")) == [-99.9, None, None, 1.5]
    assert values(read(content.replace(",", "."), missing="-99,9").column("x")) == [-99.9, None, None, 1.5]
