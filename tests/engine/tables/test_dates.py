from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

from evorules.errors import InputError
from evorules.tables.frames import columns_as, columns_from
from evorules.tables.reading import read_dataset
from evorules.tables.values.columns import DateSpec
from evorules.tables.values.readers import reader
from tests.engine.tables.samples import codes, message, read_cells

DAYS = [datetime(2023, 11, 2, tzinfo=UTC) + timedelta(days=at * 11 % 200) for at in range(30)]
MOMENTS = [day + timedelta(minutes=at * 97) for at, day in enumerate(DAYS)]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d.%m.%y",
        "%m/%d/%y",
        "%d-%m-%Y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%d%b%Y",
        "%A, %d %B %Y",
        "%Y-%b-%d",
    ],
)
def test_days_are_read_in_their_usual_spellings(form):
    dataset = read_cells([day.strftime(form) for day in DAYS])
    assert dataset.times("x").tolist() == [day.timestamp() for day in DAYS]
    assert codes(dataset) == ["date"]


@pytest.mark.parametrize("copies", [1, 40])
@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S+00", "%m/%d/%Y %I:%M %p", "%d%b%Y:%H:%M:%S"],
)
def test_times_of_day_count(form, copies):
    moments = [moment + timedelta(minutes=at) for at in range(copies) for moment in MOMENTS]
    times = read_cells([moment.strftime(form) for moment in moments]).times("x")
    assert times.tolist() == [moment.timestamp() for moment in moments]


def test_zones_are_taken_into_account():
    times = read_cells(["2024-01-01T12:00:00+02:00", "2024-01-01T11:00:00Z", "2024-01-01 06:30-0530"]).times("x")
    assert np.diff(times).tolist() == [3600, 3600]


def test_day_and_month_are_not_guessed_where_the_order_of_rows_depends_on_it():
    cells = ["01/02/2024", "02/01/2024", "03/04/2024"]
    dataset = read_cells(cells)
    assert "`types`" in message(dataset, "ambiguous_date")
    with pytest.raises(InputError, match=r"'01/02/2024', do not show which part is the day.*date_dmy"):
        dataset.times("x")
    assert read_cells(cells, types={"x": "date_dmy"}).times("x").argsort().tolist() == [1, 0, 2]
    assert read_cells(cells, types={"x": "date_mdy"}).times("x").argsort().tolist() == [0, 1, 2]


def test_a_short_year_may_come_first():
    cells = ["24-01-15", "23-02-16", "22-03-17"]
    with pytest.raises(InputError, match="date_ymd"):
        read_cells(cells).times("x")
    assert read_cells(cells, types={"x": "date_ymd"}).times("x").argsort().tolist() == [2, 1, 0]


def test_an_open_order_is_harmless_where_both_give_the_same_order_of_rows():
    assert read_cells(["01/03/2024", "01/12/2023", "01/04/2024"]).times("x").argsort().tolist() == [1, 0, 2]


def test_both_orders_in_one_column_are_refused():
    with pytest.raises(InputError, match="different orders"):
        read_cells(["13/01/2024", "01/13/2024", "14/01/2024"]).times("x")


def test_what_is_no_date_is_missing_and_named():
    dataset = read_cells([day.date() for day in DAYS] + ["2024-02-30", "NA", None])
    assert np.isnan(dataset.times("x")).tolist() == [False] * 30 + [True] * 3
    assert message(dataset, "not_a_date").endswith("'2024-02-30' in row 32.")


def test_numbers_order_rows_and_categories_do_not():
    dataset = read_cells([2021, 2019, 2020])
    assert dataset.times("x").tolist() == [2021, 2019, 2020]
    with pytest.raises(InputError, match="'label' holds neither dates nor numbers"):
        dataset.times("label")


def written(*parts):
    return (datetime(*parts) - datetime(1970, 1, 1)).total_seconds()


@pytest.mark.parametrize("rows", [3, 1500])  # polars reads the longer column
def test_a_date_column_keeps_the_time_as_written(rows):
    times = [datetime(2024, 3, 1, 2, 30) + timedelta(minutes=at) for at in range(rows)]
    text = "at,x\n" + "".join(f"{time:%Y-%m-%dT%H:%M:%S}.75+05:30,1\n" for time in times) + "NULL,2\n"
    column = read_dataset(text.encode(), "t.csv").dates("at")
    assert column.spec == DateSpec(name="at", zone="+05:30")
    np.testing.assert_array_equal(column.seconds, [*(written(*time.timetuple()[:6]) for time in times), np.nan])


def test_a_file_to_score_is_read_in_its_own_order_or_else_in_the_models():
    def table(*cells):
        return read_dataset(("at,x\n" + "".join(f"{cell},1\n" for cell in cells)).encode(), "t.csv")

    spec = table("31/01/2024", "01/02/2024").dates("at").spec
    unclear = table("01/02/2024", "01/03/2024")
    assert (spec.order, unclear.dates("at"), unclear.dates("x")) == ("dmy", None, None)
    assert unclear.read_as(spec)[0].seconds[0] == written(2024, 2, 1)
    assert table("01/02/2024", "01/31/2024").read_as(spec)[0].seconds[0] == written(2024, 1, 2)
    assert "which part is the day" in unclear.read_as(DateSpec(name="at"))[1][0]


def test_frames_and_records_give_the_time_as_written():
    time = datetime(1969, 3, 1, 2, 30, 5, 750_000)
    zoned = time.replace(tzinfo=ZoneInfo("Asia/Tokyo"))
    spec, seconds = DateSpec(name="at"), written(1969, 3, 1, 2, 30, 5)
    for cell, expected in ((time, seconds), (zoned, seconds), (time.date(), written(1969, 3, 1))):
        assert reader(spec)(cell) == reader(spec)(cell.isoformat())
        frame = pd.DataFrame({"at": [cell, None]})
        polars = pl.DataFrame({"at": [cell, None]})
        for table in (frame, polars, polars.to_pandas(use_pyarrow_extension_array=True)):
            for column in (columns_from(table, dates=True)[0], columns_as(table, [spec])["at"]):
                assert column.spec.zone in (None, "+09:00")
                np.testing.assert_array_equal(column.seconds, [expected, np.nan])
                assert column.moments[0] == reader(column.spec)(cell)


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y %H:%M", "%-m/%-d/%Y %-I:%M:%S %p", "%d.%m.%Y %H:%M:%S.%f", "%Y-%m-%d %H:%M", "%m-%d-%Y"]
)
def test_a_long_column_is_read_as_its_cells_are_one_by_one(form):
    times = [datetime(2020, 1, 1) + timedelta(minutes=at * 1501) for at in range(1500)]
    cells = [*(time.strftime(form) for time in times), "31 Jan 2024", "2024-01-31T10:00Z"]
    dataset = read_cells(cells)
    column = dataset.dates("x")
    assert column.moments.tolist() == list(map(reader(column.spec), cells))
    assert column.seconds.tolist() == dataset.times("x").tolist()
    assert column.seconds[12] // 86_400 == written(2020, 1, 13) // 86_400
