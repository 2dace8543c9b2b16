from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from evorules.errors import InputError
from evorules.tables.frames import columns_as, columns_from
from evorules.tables.values.columns import CategorySpec, NumberSpec
from tests.engine.tables.samples import NAMES, loans, read, values, written

CELLS = {"n": [1.5, None, 3.0], "i": [1, None, 2], "text": ["a", "A", None], "flag": [True, None, False]}
EXPECTED = [[1.5, None, 3], [1, None, 2], ["a", "A", None], ["true", None, "false"]]
TABLES = {
    "pandas": pd.DataFrame(CELLS),
    "pandas, nullable": pd.DataFrame(CELLS).convert_dtypes(),
    "pandas, arrow": pd.DataFrame(CELLS).convert_dtypes(dtype_backend="pyarrow"),
    "pandas, objects": pd.DataFrame(CELLS, dtype=object),
    "pandas, categorical": pd.DataFrame(CELLS).astype({"text": pd.CategoricalDtype(["unused", "a", "A"])}),
    "polars": pl.DataFrame(CELLS),
    "polars, categorical": pl.DataFrame(CELLS).cast({"text": pl.Categorical}),
    "polars, enum": pl.DataFrame(CELLS).cast({"text": pl.Enum(["unused", "a", "A"])}),
    "objects": pd.DataFrame(CELLS).convert_dtypes().to_numpy(),
    "lists": [list(row) for row in zip(*CELLS.values(), strict=True)],
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_every_kind_of_table_gives_the_same_columns_and_reads_back(table):
    columns = columns_from(table)
    assert list(map(values, columns)) == EXPECTED
    assert [column.spec.name for column in columns] == (
        list(CELLS) if hasattr(table, "columns") else ["x0", "x1", "x2", "x3"]
    )
    assert sorted(columns[2].spec.values) == ["A", "a"]
    assert list(map(values, columns_as(table, [column.spec for column in columns]).values())) == EXPECTED


def test_a_frame_gives_the_specs_of_the_same_table_uploaded():
    dataset = read(written(loans()))
    frame = pd.DataFrame(loans(), columns=NAMES)
    assert [column.spec for column in columns_from(frame)] == [dataset.column(name).spec for name in NAMES]


@pytest.mark.parametrize("name", ["*", "^x$"])
def test_a_name_is_no_pattern(name):
    table = pl.DataFrame({name: ["a", None], f"{name}{name}": [1, None]})
    assert list(map(values, columns_from(table))) == [["a", None], [1, None]]


def test_types_are_not_guessed():
    assert values(columns_from(np.array([["1"], ["02"], ["?"], [""]]))[0]) == ["1", "02", None, None]
    assert values(columns_from(pd.DataFrame({"grade": pd.Categorical([1, 2])}))[0]) == ["1", "2"]
    assert values(columns_from(np.array([[True], [False]]))[0]) == ["true", "false"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_are_read_by_their_specs_and_others_are_not_touched(frame):
    table = frame({"day": [date(2024, 1, 1)] * 3, "n": ["22", "1,000", None], "code": [2.0, 5.0, None]})
    columns = columns_as(table, [NumberSpec(name="n"), CategorySpec(name="code", values=("2", "X"))])
    assert list(map(values, columns.values())) == [[22, 1000, None], ["2", "unlisted", None]]
    with pytest.raises(InputError, match=r"no column 'N'\. Did you mean 'n'"):
        columns_as(table, [NumberSpec(name="N")])
    with pytest.raises(InputError, match="Column 'n': 'many' is not a number"):
        columns_as(frame({"n": ["many"]}), [NumberSpec(name="n")])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (np.array([[1.0], [np.inf]]), "'x0' holds infinity at position 1"),
        (np.zeros(3), "shape"),
        (pd.DataFrame({"day": pd.to_datetime(["2024-01-01"])}), "'day' holds dates"),
        (pl.DataFrame({"day": [date(2024, 1, 1)]}), "'day' holds dates"),
        (pd.DataFrame({"tags": [[1], [2]]}), "'tags' holds lists"),
        (pl.DataFrame({"tags": [[1], [2]]}), "'tags' holds lists"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "Two columns are named 'a'"),
    ],
)
def test_what_cannot_be_learned_from_is_named(table, cause):
    with pytest.raises(InputError, match=cause):
        columns_from(table)
