"""A cell means the same from a file, a frame, a record and the editor."""

import io

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from evorules import RuleClassifier
from evorules.assessment.run import assess
from evorules.errors import InputError
from evorules.tables.frames import columns_from
from evorules.tables.options import ReadOptions
from evorules.tables.specs import listed_spec
from evorules.tables.values.columns import MISSING, UNLISTED, CategorySpec, NumberSpec
from evorules.tables.values.readers import reader
from tests.engine.tables.samples import read, read_cells, values


def sheet(cells, form):
    """A title with a percentage, then a table that starts in column B."""
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        book.add_worksheet("Notes").write(0, 1, 0.5, book.add_format({"num_format": 9}))
        table = book.add_worksheet("Loans")
        table.write_row(1, 1, ["other", "x"])
        table.write_column(2, 1, [0.5] * len(cells))
        table.write_column(2, 2, cells, book.add_format({"num_format": form}))
    return read(out.getvalue(), "t.xlsx")


@pytest.mark.parametrize("form", [9, 10, "0.0%", "0.0\\ %;[Red]-0.0\\ %"])
def test_percentages_take_the_scale_of_training(form):
    workbook, text = sheet([0.07, 0.125, "3%"], form), read_cells(["7%", "12.5%", "3%"])
    assert workbook.column("other").spec.percent == "unseen"
    for training, expected in ((workbook, [0.07, 0.125, 0.03]), (text, [7, 12.5, 3])):
        spec = training.column("x").spec
        assert values(training.column("x")) == expected
        assert values(workbook.read_as(spec)[0]) == values(text.read_as(spec)[0]) == expected
        assert list(map(reader(spec), ["7%", 0.07, 7, "7"])) == [expected[0], 0.07, 7, 7]


@pytest.mark.parametrize("form", ['0"%"', "0\\%", "0.00"])
def test_a_percent_sign_that_is_only_printed_scales_nothing(form):
    assert values(sheet([7, 12.5], form).read_as(NumberSpec(name="x", percent="whole"))[0]) == [7, 12.5]


def test_a_percentage_is_refused_where_training_had_none():
    spec = read_cells(["0.07", "0.5"]).column("x").spec
    with pytest.raises(InputError, match=r"'12%' could mean 12 or 0\.12"):
        reader(spec)("12%")
    with pytest.raises(InputError, match=r"cannot be told whether 12% is 12 or 0\.12"):
        sheet([0.07, 0.125], 9).read_as(spec)
    assert len(read_cells([f"{at}%" for at in range(100)]).read_as(spec)[1]) == 100
    assert reader(NumberSpec(name="x"))("12%") == 12  # as a rule set of format 1 always read it


@pytest.mark.parametrize(
    ("listed", "cells", "expected"),
    [
        (["1.005", "1.010", "1.020"], [1.01, "1.01", 1.02, 1.5, "1.0100"], [1, 1, 2, UNLISTED, UNLISTED]),
        (["02139", "07", "007", "0.000010"], [2139, 2139.0, 7, 1e-05], [0, 0, UNLISTED, 3]),
        (["True", "False"], [1, 0, 1.0, "0", 2], [0, 1, 0, 1, UNLISTED]),
        (["0", "1"], [True, False], [1, 0]),
        (["Y", "N"], [True, False, 1], [0, 1, UNLISTED]),
        (["M", "F"], [False], [UNLISTED]),
        (["low", "high"], ["low.", "HIGH.", "lo"], [0, 1, UNLISTED]),
    ],
)
def test_a_category_is_known_where_only_one_can_be_meant(listed, cells, expected):
    assert list(map(reader(CategorySpec(name="x", values=listed)), cells)) == expected


def test_only_a_column_of_ones_and_zeros_takes_booleans():
    assert list(map(reader(read_cells([0, 1, None]).column("x").spec), [True, False, "TRUE"])) == [1, 0, 1]
    with pytest.raises(InputError, match="true is not a number"):
        reader(read_cells([0, 1, 2]).column("x").spec)(True)


@pytest.mark.parametrize(
    "cells", [["New York", "New York", "New  York.", "?", "OSLO", "Oslo"], ["AA", "Aa", "aa"], [0, 1, None], [2.5, 1]]
)
def test_a_frame_gives_the_spec_of_a_file(cells):
    assert columns_from(pd.DataFrame({"x": cells}))[0].spec == read_cells(cells).column("x").spec


def test_the_editor_reads_as_training_would():
    profile = read_cells(["New York", "New York", "New  York.", "Oslo"]).profile
    spec = listed_spec(profile.column("x"), profile.reading.missing, ReadOptions())
    assert list(map(reader(spec), ["?", "New  York.", "oslo"])) == [MISSING, 0, 1]


@pytest.mark.parametrize("kind", [np.float16, np.float32])
def test_a_short_float_is_the_number_that_it_shows(kind):
    x, y = np.array([[0.2], [0.3], [0.4], [0.5]] * 30, kind), ["ok", "ok", "bad", "bad"] * 30
    model = RuleClassifier(random_state=0).fit(x, y)
    assert model.rule_set_.rules[0].conditions[0].value == 0.3
    assert model.rule_set_ == RuleClassifier(random_state=0).fit([[0.2], [0.3], [0.4], [0.5]] * 30, y).rule_set_
    assert model.predict(x).tolist() == model.predict([[0.2], [0.3], [0.4], [0.5]] * 30).tolist() == y


def test_labels_are_matched_as_categories_are():
    frame = pd.DataFrame({"x": range(60), "y": ["low"] * 30 + ["high"] * 30})
    rule_set = RuleClassifier(random_state=0).fit(frame[["x"]], frame["y"]).rule_set_
    later = read(frame.assign(y=frame["y"] + ".").to_csv(index=False))
    assert assess(rule_set, later, None).evaluation.accuracy.mean == 1
