import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evorules.scoring.spreadsheet import as_text, safe_csv


@pytest.mark.parametrize(
    "cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\rx", "  =1", "\n=1", "\uff1d1", "-1+cmd|x", "-1\n2", "="]
)
def test_a_formula_gets_an_apostrophe(cell):
    cells, changed = as_text(pl.Series([cell, None, "plain"]))
    assert (cells.to_list(), changed) == ([f"'{cell}", None, "plain"], 1)


@pytest.mark.parametrize(
    "cell", ["-5", "+5", "-1.5e-7", " -1,5", "-.5", "-1,234.50", "-3%", "-$4", "-", "+", "a=b", "", "to do:\n- call"]
)
def test_numbers_and_other_text_stay_as_they_are(cell):
    cells, changed = as_text(pl.Series([cell]))
    assert (cells.to_list(), changed) == ([cell], 0)


def test_a_formula_cannot_hide_behind_a_separator_of_another_locale():
    assert as_text(pl.Series(["a;=SUM(1)", "=a\n@b()"]))[0].to_list() == ["a;'=SUM(1)", "'=a\n'@b()"]


@settings(max_examples=300)
@given(st.lists(st.text('-=+@\uff1d1.,;"(a \t\r\n\xa0\x01', max_size=4), min_size=1, max_size=2))
def test_the_quick_look_at_a_whole_row_misses_no_formula(cells):
    columns = [pl.Series(str(at), [cell]) for at, cell in enumerate(cells)]
    safe, changed = zip(*map(as_text, columns), strict=True)
    written = pl.DataFrame({str(at): column for at, column in enumerate(safe)}).write_csv(include_header=False)
    assert safe_csv(columns) == (written.encode(), sum(changed))
