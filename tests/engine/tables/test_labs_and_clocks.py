"""Bounds, units, counts of days, short years and zones."""

import io
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from evorules import RuleClassifier, read_dataset, read_rules
from evorules.errors import InputError
from evorules.rules.rule_set import RuleSet
from evorules.scoring.checks import scale_warnings
from evorules.scoring.records import RecordScorer
from evorules.tables.values.readers import reader
from tests.engine.rules.samples import numbered, when
from tests.engine.tables.samples import codes, read, read_cells, values, written
from tests.engine.training.datasets import trained

UNTESTED = {"kind": "none"}


def answer(rule_set, **record):
    [found], warnings = RecordScorer(rule_set).predict([record])
    return found["label"], [each.code for each in warnings]


def test_a_bound_is_a_number_just_past_it_in_a_file_and_a_frame():
    cells = ["<5", "5", "6", "40", "100", ">100", "<=5", "< 5"] * 40
    risk = ["bad" if cell in ("<5", "< 5", ">100") else "good" for cell in cells]
    in_a_frame = [float(cell) if cell.isdigit() else cell for cell in cells]
    estimator = RuleClassifier().fit(pd.DataFrame({"crp": in_a_frame}), pd.Series(risk, name="risk"))
    for rule_set in (trained({"crp": cells, "risk": risk}, evaluation=UNTESTED).rule_set, estimator.rule_set_):
        assert [answer(rule_set, crp=cell) for cell in cells[:8]] == [(label, []) for label in risk[:8]]
        assert "4.99" not in str(rule_set)


def test_bounds_alone_name_groups_and_a_stored_dataset_keeps_them_missing():
    assert read_cells(["<30", ">30"] * 9).profile.columns[0].type == "category"
    content = written([[cell, "a"] for cell in ["<5", *range(30)]], ["x", "label"]).encode()
    now = read(content).profile
    then = now.model_copy(update={"columns": (now.columns[0].model_copy(update={"bounds": None, "missing": 1}),)})
    assert values(read_dataset(content, "t.csv", profile=then).column("x"))[:2] == [None, 0]


@pytest.mark.parametrize("cells", [["90%", "0.9", "35%", "0.2"], ["$45", "¥4500", "$12", "$7"]])
def test_mixed_units_are_refused_unless_the_column_is_left_out_or_included(cells):
    table = {"x": cells * 10, "age": range(20, 100, 2), "risk": ["bad", "good"] * 20}
    for fit in (lambda: trained(table), lambda: RuleClassifier().fit(pd.DataFrame(table)[["x"]], table["risk"])):
        with pytest.raises(InputError, match="'x' are in different units"):
            fit()
    for choice in ("exclude", "include"):
        assert trained(table, evaluation=UNTESTED, **{choice: ["x"]}).rule_set.labels


def test_a_call_in_another_unit_is_refused_or_warned_of():
    dollars = read_rules("IF x > 20 THEN a", profile=read_cells(["$45", "12 USD", "7"]).profile)
    assert answer(dollars, x="US$45") == answer(dollars, x=45) == ("a", [])
    with pytest.raises(InputError, match=r"is in ¥, and training was in \$"):
        answer(dollars, x="¥4500")
    percents = read_rules("IF x > 20 THEN a", profile=read_cells(["90%", "0%", "35"]).profile)
    assert [answer(percents, x=cell)[1] for cell in (0.9, "0.9%", 90, 0)] == [["percent"], [], [], []]
    with pytest.raises(InputError, match="scale cannot be told"):
        scale_warnings(percents, read_cells(["90%", "0.9"]).profile)


@pytest.mark.parametrize(("name", "types"), [("order_date", {}), ("opened", {"opened": "date"})])
@pytest.mark.parametrize("count", [45351.75, 1_709_229_600, 1_709_229_600_000])
def test_day_numbers_and_unix_times_are_dates(name, types, count):
    dataset = read_cells([count, None, count], name, types=types)
    column = dataset.dates(name)
    assert str(column.seconds[0].astype("datetime64[s]")) == "2024-02-29T18:00:00"
    assert reader(column.spec)(count) == reader(column.spec)("2024-02-29 18:00") == column.moments[0]
    assert dataset.times(name)[0] == column.seconds[0]
    with pytest.raises(InputError, match="is not a date, as training had"):
        reader(column.spec)(count * 1000)


def years_of(name, years):
    dataset = read_cells([f"15/06/{year % 100:02}" for year in years], name)
    column = dataset.dates(name)
    return column and (column.seconds.astype("datetime64[s]").astype("datetime64[Y]").astype(int) + 1970).tolist()


def test_short_years_stay_out_of_the_far_future():
    now = date.today().year
    for name, years in (("x", range(1950, 2005)), ("x", range(now - 80, now - 60)), ("dob", range(now - 99, now - 60))):
        assert years_of(name, years) == list(years)
    assert years_of("x", range(1995, now + 5)) == list(range(1995, now + 5))
    due = [f"15/06/{year % 100:02}" for year in range(now, now + 30)]
    table = {"due": due, "opened": ["2020-01-01"] * 30, "risk": ["bad", "good"] * 15}
    with pytest.raises(InputError, match=r"past or in the future\. Write them with four\.$"):
        trained(table, features=[{"op": "days_between", "of": ["opened", "due"]}])


def at_night():
    hours = np.arange(960) % 24
    return [f"2024-03-{1 + at // 48:02}T{hour:02}:30-05:00" for at, hour in enumerate(hours)], hours < 4


def test_a_model_keeps_the_zone_of_training():
    sent, is_bad = at_night()
    model = trained({"sent": sent, "risk": np.where(is_bad, "bad", "good")}, evaluation=UNTESTED)
    for cell, label in (("01:00-05:00", "bad"), ("06:00Z", "bad"), ("01:00", "bad"), ("01:00Z", "good")):
        assert answer(model.rule_set, sent=f"2024-04-02T{cell}") == (label, [])
    assert answer(model.rule_set, sent="2024-04-02") == ("good", ["no_time"])
    frame = pd.DataFrame({"sent": pd.to_datetime(sent)})
    estimator = RuleClassifier().fit(frame, is_bad)
    assert (estimator.predict(frame.assign(sent=frame.sent.dt.tz_convert("Asia/Tokyo"))) == is_bad).all()


def test_several_zones_are_counted_in_the_commonest_with_a_warning():
    dataset = read_cells(["2024-01-01T10:00-05:00", "2024-02-01T10:00-05:00", "2024-07-01T10:00-04:00"])
    assert (dataset.dates("x").seconds % 86_400 // 3600).tolist() == [10, 10, 9]
    assert codes(dataset) == ["date", "mixed_zones"]
    assert "left out" not in dataset.profile.warnings[0].message


@pytest.mark.parametrize(("format", "days", "hour"), [(3, "same", "other"), (2, "later", "midnight")])
def test_days_pass_between_instants_and_a_bare_date_has_no_hour_unless_the_model_is_older(format, days, hour):
    def model(label, feature, *condition):
        columns = [{"name": name, "type": "date"} for name in feature["of"]]
        data = {"format": format, "policy": "first_match", "target": "y", "columns": columns}
        rules = numbered((label[1], None, when("f", *condition)))
        return RuleSet.from_dict(data | {"labels": label, "features": [{"name": "f", **feature}], "rules": rules})

    between = model(["same", "later"], {"op": "days_between", "of": ["a", "b"]}, ">", 0)
    assert answer(between, a="2024-03-01T20:00-08:00", b="2024-03-03T01:00Z")[0] == days
    assert answer(between, a="2024-03-01", b="2024-03-02T00:00+09:00")[0] == "later"
    assert answer(model(["other", "midnight"], {"op": "hour", "of": ["a"]}, "<=", 0), a="2024-03-01")[0] == hour


def test_midnight_in_a_workbook_of_times_is_a_time():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True, "default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        book.add_worksheet().write_column(0, 0, ["at", *(datetime(2024, 3, 1, hour) for hour in range(5))])
    column = read(out.getvalue(), "t.xlsx").dates("at")
    assert column.moments[0] == reader(column.spec)("2024-03-01 00:00")
