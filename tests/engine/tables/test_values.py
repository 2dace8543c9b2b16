import math
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.errors import InputError
from evorules.tables.values.columns import MISSING, UNLISTED, CategorySpec, NumberSpec
from evorules.tables.values.numeric import read_texts
from evorules.tables.values.readers import category_reader, number_reader

POINT = NumberSpec(name="x")
COMMA = NumberSpec(name="x", decimal=",")
GROUPED = NumberSpec(name="x", decimal=",", thousands=".")


@pytest.mark.parametrize(
    ("spec", "cell", "number"),
    [
        *(
            (POINT, cell, 22)
            for cell in (22, 22.0, "22", " 22 ", "+22", "2.2e1", "22%", "$22", "22 EUR", "\uff12\uff12")
        ),
        *((POINT, cell, 22) for cell in (np.int8(22), np.float32(22), Decimal("22.0"))),
        *((POINT, cell, -1234.5) for cell in ("-1,234.5", "($1,234.50)", "$ (1234.5)", "1 234.5-", "\u22121'234.5")),
        (POINT, "12,34,567", 1234567),
        *((COMMA, cell, 1.234) for cell in ("1,234", "1.234", 1.234)),
        *((COMMA, cell, 1234.5) for cell in ("1234,5", "1.234,5", "1 234,50 €", "1234.5")),
        (GROUPED, "1.234", 1234),
        (GROUPED, 1.234, 1.234),
        (GROUPED, "0.234", 0.234),
    ],
)
def test_numbers_are_read_in_the_columns_notation(spec, cell, number):
    assert number_reader(spec)(cell) == number


@pytest.mark.parametrize("cell", [None, math.nan, "", " ", "?", "NA", "n/a", "#N/A", "unknown", -999, "-999.0"])
def test_missing_numbers(cell):
    assert math.isnan(number_reader(NumberSpec(name="x", missing_markers=("unknown", "-999")))(cell))


@pytest.mark.parametrize(
    "cell",
    ["twelve", "1,5", "1,23,4", "1_000", "0x10", "1 2", "--1", "inf", "1e999", "$", math.inf, 10**400, True, [1]],
)
def test_what_is_no_number_is_refused(cell):
    with pytest.raises(InputError):
        number_reader(POINT)(cell)


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        *((cell, 0) for cell in ("2", 2, 2.0, "2.0", " 2")),
        *((cell, 1) for cell in (True, "true", "TRUE", 1)),
        *((cell, 2) for cell in ("Malmö", "MALMÖ ", "Malmo\u0308", "Malmö.", "malmö.")),
        *((cell, 3) for cell in ("3.0", 3)),
        *((cell, MISSING) for cell in (None, math.nan, "", " ", "?", "-9", -9.0)),
        *((cell, UNLISTED) for cell in ("02", 2.5, False, 0, "NA")),
    ],
)
def test_categories_are_read_as_text(cell, code):
    values, markers = ("2", "TRUE", "Malmö", "3.0"), ("?", "-9")
    spec = CategorySpec(name="x", values=values, spellings={"Malmö.": "Malmö"}, missing_markers=markers)
    assert category_reader(spec)(cell) == code


def test_letter_case_can_count_but_not_for_booleans():
    read = category_reader(CategorySpec(name="x", values=("AA", "Aa", "TRUE"), case_sensitive=True))
    assert [read(cell) for cell in ("AA", "Aa ", "aa", True)] == [0, 1, UNLISTED, 2]
    with pytest.raises(InputError, match="not dict"):
        read({})


PIECES = st.sampled_from(
    ["1", "0", "12", "234", "234", ".", ",", ".", ",", "-", "+", " ", "$", "%", "€", "e", "(", ")", "nan", "inf"]
)


@given(
    st.lists(st.lists(PIECES, max_size=6).map("".join), min_size=90, max_size=90),
    st.sampled_from([POINT, COMMA, GROUPED]),
)
def test_a_whole_column_is_read_as_its_cells_are_one_by_one(texts, spec):
    spec = spec.model_copy(update={"missing_markers": ("12", "0,1")})
    texts = [text.strip() for text in texts] + ["$1,234.5", "-1.234,5 €", "1.234", "1,234", "1.234.234", "12,", "0.1"]
    read = number_reader(spec)

    def one(text):
        try:
            return read(text), False
        except InputError:
            return math.nan, True

    values, refused = zip(*map(one, texts), strict=True)
    found = read_texts(pl.Series(texts), spec)
    np.testing.assert_array_equal(found.values, values)
    np.testing.assert_array_equal(found.refused, refused)
