import random
import subprocess
import sys
import uuid

import pytest

from evorules.errors import InputError
from evorules.tables.profile.schema import Profile
from tests.engine.tables.samples import codes, loans, message, read, read_cells, rows_of, values, written

NUMBERS = [at * 37 % 499 for at in range(500)]


def first(dataset):
    return dataset.profile.columns[0]


def test_the_profile_describes_each_column_and_survives_json():
    profile = read("n,kind,day\n3,a,2024-03-01\n1.5,b,2023-12-24\nNA,a,\n3,,2024-01-01\n").profile
    number, kind, day = profile.columns
    assert (number.type, number.missing, number.distinct, number.min, number.max) == ("number", 1, 2, 1.5, 3)
    assert (number.whole, number.missing_markers, number.labels) == (False, ("NA",), {"3": 2, "1.5": 1})
    assert (kind.type, kind.missing, kind.labels, kind.commonest[0].value) == ("category", 1, {"a": 2, "b": 1}, "a")
    assert (day.type, day.missing, day.earliest, day.latest) == ("date", 1, "2023-12-24", "2024-03-01")
    assert (profile.rows, profile.preview[2]) == (4, ("NA", "a", None))
    assert Profile.model_validate_json(profile.model_dump_json()) == profile


def test_the_profile_and_options_are_light_to_import():
    code = "import sys, evorules.tables.profile.schema, evorules.tables.options; assert 'polars' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_spellings_of_one_value_are_merged_and_listed():
    dataset = read_cells(["Oslo", "OSLO ", "oslo", "Oslo", "Bergen", "New York", "New  York", "Malmö", "Malmo\u0308"])
    assert values(dataset.column("x")) == ["Oslo"] * 4 + ["Bergen", "New York", "New York", "Malmö", "Malmö"]
    assert "'OSLO', 'oslo' as 'Oslo'" in message(dataset, "merged_spellings")


def test_letter_case_counts_where_nothing_else_tells_values_apart_or_where_it_is_said():
    assert first(read_cells(["AA", "Aa", "aa", "?"])).labels == {"AA": 1, "Aa": 1, "aa": 1}
    assert first(read_cells(["AA", "Aa", "aa"], case_sensitive=False)).distinct == 1
    assert first(read_cells(["a", "A", "b"], case_sensitive=True)).distinct == 3


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["07", "7", "7.0x"], ["07", "7", "7.0x"]),
        (["07", "7", "7"], ["07", "7", "7"]),
        (["1", "1.0", "0", "NA"], ["1", "1", "0", None]),
        (["1.0", "0.0"], ["1.0", "0.0"]),
        (["+", "-", "?"], ["+", "-", None]),
        ([">50K", ">50K.", "<=50K"], [">50K", ">50K", "<=50K"]),
    ],
)
def test_labels_are_spelled_as_in_the_file_and_the_profile_counts_them(cells, labels):
    dataset = read_cells(cells)
    assert values(dataset.labels("x")) == labels
    assert first(dataset).labels == {label: labels.count(label) for label in labels if label}


def test_merged_labels_of_a_number_column_need_no_warning_but_too_many_are_not_listed():
    assert codes(read_cells(["1", "1.0", "0"])) == []
    assert first(read_cells(NUMBERS)).labels is None


@pytest.mark.parametrize("marker", ["NA", "NULL", "\\N", "#N/A"])
def test_a_marker_is_missing_among_categories_only_if_numbers_use_it(marker):
    assert rows_of(read(f"n,city\n1,{marker}\n{marker},Oslo\n2,?\n")) == [[1, None], [None, "Oslo"], [2, None]]
    kept = read(f"n,region\n1,{marker}\n,EU\n")
    assert rows_of(kept) == [[1, marker], [None, "EU"]]
    assert codes(kept) == ["possible_missing"]
    assert rows_of(read(f"n,region\n1,{marker}\n{marker},EU\n", missing=[])) == [[1, marker], [None, "EU"]]


def test_a_dash_or_none_among_numbers_stays_a_value_among_categories():
    assert rows_of(read("n,sign\n1,-\n-,None\nNone,+\n")) == [[1, "-"], [None, "None"], [None, "+"]]


def test_a_number_can_be_a_marker_however_it_is_spelled():
    assert values(read_cells([1, -999, "-999.00", 4], missing="-999").column("x")) == [1, None, None, 4]


@pytest.mark.parametrize("numbers", [NUMBERS, [at % 2 for at in range(500)], NUMBERS[:8]])
@pytest.mark.parametrize("slip", ["twelve", "Inf", "1,2,3"])
def test_one_slip_among_numbers_is_missing_and_named(numbers, slip):
    dataset = read_cells([*numbers[:5], slip, *numbers[5:]])
    assert values(dataset.column("x")) == [*numbers[:5], None, *numbers[5:]]
    assert f"{slip!r} in row 7" in message(dataset, "not_a_number")


def test_a_slip_in_the_first_row_does_not_make_it_the_header():
    assert "'twelve' in row 2" in message(read_cells(["twelve", *NUMBERS]), "not_a_number")


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "X"] * 9,
        ["1", "2"] * 200 + ["X"] * 3,
        ["2", "3", "4", "5more"] * 9,
        ["02139", "10115", "94110"] * 9,
        ["02139"] + ["10115", "94110"] * 99,
        ["4111111111111111111", "4111111111111111112"] * 9,
    ],
)
def test_codes_are_categories_that_keep_their_spelling(cells):
    assert values(read_cells(cells).column("x")) == cells


def test_numbers_that_stay_text_say_why():
    assert "'A0' in row 2" in message(read_cells([f"A{at}" for at in range(30)] + NUMBERS[:60] * 2), "numbers_as_text")
    assert "leading zeros" in message(read_cells([f"{at:03}" for at in NUMBERS[:99]] * 2), "numbers_as_text")
    assert "'name' in row 20" in message(read_cells([1, 2] * 9 + ["name", "total"]), "numbers_as_text")
    assert "units" in message(read_cells([f"{at} kg" for at in range(30)] * 2), "numbers_as_text")


def test_types_override_the_guess():
    assert values(read_cells(["01", "02", "X"], types={"x": "number"}).column("x")) == [1, 2, None]
    assert values(read_cells([1, 2], types='{"x": "category"}').column("x")) == ["1", "2"]
    assert first(read_cells(range(20), types={"x": "number"})).left_out is None
    assert first(read_cells([1, 1, 2], types={"x": "identifier"})).left_out == "group"
    assert first(read_cells(["a", "b"], types={"x": "text"})).left_out == "text"


@pytest.mark.parametrize(
    ("content", "options", "number", "guessed"),
    [
        ('x,y\n"1,234",a\n"987",b\n', {}, 1234, True),
        ("x;y\n1,234;a\n2,345;b\n", {}, 1.234, True),
        ("x;y\n1.234;a\n2.345;b\n", {}, 1.234, True),
        ('x,y\n1.234,"1,2"\n2.345,"1,3"\n', {}, 1.234, True),
        ("x,y\n1.234,a\n2.345,b\n", {}, 1.234, False),
        ('x,y\n"1,234",a\n"2,345",b\n', {"decimal": ","}, 1.234, False),
        ("x;y\n1.234;a\n2.345;b\n", {"decimal": ","}, 1234, False),
        ('x,y\n"1,234",a\n"0,345",b\n', {}, 1.234, False),
        ("x;y\n1,234;a\n1,234,567;b\n", {}, 1234, False),
        ("x;y\n1.234;0,5\n987;1\n", {}, 1234, False),
        ("x;y\n1,234;0.5\n987;1\n", {}, 1234, False),
        ("x;y\n1.234;0,5\n0.98;1\n", {}, 1.234, False),
    ],
)
def test_thousands_are_told_from_decimals_or_the_guess_is_named(content, options, number, guessed):
    dataset = read(content, **options)
    assert dataset.column("x").values[0] == number
    assert codes(dataset) == ["ambiguous_decimal"] * guessed
    assert not guessed or f"read as {number}, and not" in message(dataset, "ambiguous_decimal")


def test_a_late_cell_settles_the_decimal_mark():
    cells = [f"{1 + at % 900},{at % 997:03}" for at in range(3000)]
    assert read_cells([*cells, "12,5"]).column("x").values[1] == 2.001


@pytest.mark.parametrize(
    ("cells", "numbers", "code"),
    [
        (["1.5", "2,5", "3.5"], [1.5, 2.5, 3.5], "mixed_decimal_marks"),
        (["12%", "7.5 %"], [12, 7.5], "percent"),
        (["12%", "0.5"], [12, 0.5], "mixed_units"),
        (["$12", "7 €"], [12, 7], "mixed_units"),
    ],
)
def test_notations_that_could_mislead_are_named(cells, numbers, code):
    dataset = read_cells(cells)
    assert (values(dataset.column("x")), codes(dataset)) == (numbers, [code])


RNG = random.Random(0)
WORDS = ["late", "paid", "called", "the", "client", "about", "loan", "again"]


@pytest.mark.parametrize(
    ("name", "cells", "why", "code"),
    [
        ("customer_id", NUMBERS[:400], "identifier", "identifier"),
        ("PassengerId", NUMBERS[:30], "identifier", "identifier"),
        ("Account No", NUMBERS[:30], "identifier", "identifier"),
        ("x", range(1, 31), "identifier", "identifier"),
        ("x", range(5001, 5201), "identifier", "identifier"),
        ("x", [f"K-{at}" for at in NUMBERS[:30]], "identifier", "identifier"),
        ("customer_id", NUMBERS[:300] * 4, "group", "repeated_identifier"),
        ("patient", [f"P{at}" for at in range(25)] * 20, "group", "repeated_identifier"),
        ("x", [uuid.UUID(int=at) for at in NUMBERS[:99]] * 3, "group", "repeated_identifier"),
        ("x", [f"2024-01-{1 + at % 28:02}" for at in range(40)], "date", "date"),
        ("x", [20240101 + at % 28 for at in range(40)], "date", "date"),
        ("signup_date", [1_700_000_000_000 + 86_400_000 * at for at in NUMBERS[:40]], "date", "date"),
        ("x", [" ".join(RNG.choices(WORDS, k=7)) for _ in range(40)], "text", "free_text"),
        ("x", [None] * 20, "empty", "empty_column"),
    ],
)
def test_columns_that_a_model_would_learn_by_heart_are_left_out_with_a_warning(name, cells, why, code):
    dataset = read_cells(cells, name)
    assert first(dataset).left_out == why
    assert [warning.code for warning in dataset.profile.warnings if warning.column == name] == [code]
    assert len(dataset.labels(name).codes) == len(dataset.column(name).missing()) == len(cells)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        *(
            (name, [number**2 for number in NUMBERS[:400]], "number")
            for name in ("x", "amount_paid", "uric_acid", "number_of_orders", "index_price")
        ),
        ("year", range(1990, 2024), "number"),
        ("days_id_publish", NUMBERS[:200] * 2, "number"),
        ("year_to_date", [20_000 + 7 * (at % 300) for at in NUMBERS], "number"),
        ("region_id", [at % 8 for at in range(200)], "category"),
        ("history", ["no credits taken so far", "all credits paid back duly"] * 20, "category"),
        ("version", ["1.2.10", "1.3.11", "2.1.12"] * 9, "category"),
        ("size", ["10-14", "15-19", "20-24"] * 9, "category"),
        ("month", ["January", "March", "May"] * 9, "category"),
    ],
)
def test_useful_columns_stay(name, cells, kind):
    column = first(read_cells(cells, name))
    assert (column.type, column.left_out) == (kind, None)


def test_many_duplicate_rows_are_counted_whatever_their_identifiers():
    rows = [[at, *row] for at, row in enumerate(loans(200) + loans(100))]
    dataset = read(written(rows, ["id", "age", "income", "city", "zip", "risk"]))
    assert "100 of 300 rows (33%)" in message(dataset, "duplicate_rows")
    assert codes(read(written(loans(200) + loans(3)))) == []


def test_rows_that_repeat_by_chance_are_no_duplicates():
    rng = random.Random(0)
    rows = [[rng.randrange(3), rng.choice("ab"), rng.choice("yn")] for _ in range(500)]
    assert codes(read(written(rows, ["x", "kind", "label"]))) == []


def test_a_wrong_name_gets_a_suggestion():
    with pytest.raises(InputError, match=r"no column 'Label'\. Did you mean 'label'"):
        read_cells([1, 2]).column("Label")
