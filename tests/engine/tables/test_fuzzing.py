"""Any bytes give a dataset or an InputError, and a dataset holds the cells that were written."""

import csv
import json
from unittest.mock import patch

from hypothesis import assume, given
from hypothesis import strategies as st

from evorules.errors import InputError
from evorules.tables.formats import delimited
from evorules.tables.profile.schema import Profile
from tests.engine.tables.samples import read, values, written
from tests.engine.tables.test_delimited import SAME, SKIPPED
from tests.engine.tables.test_formats import FILES

SEEDS = [
    seed.encode() if isinstance(seed, str) else seed for seed in (*SAME.values(), *SKIPPED.values(), *FILES.values())
]
WORDS = [
    "a",
    "B",
    "b",
    "id",
    "é",
    "1",
    "0",
    "07",
    "1.5",
    "2,5",
    "1,234",
    "-",
    "NA",
    "?",
    "$",
    "%",
    "2024-01-31",
    "1/2/24",
]
PIECES = st.sampled_from([*WORDS, *',,,;\t|"""\n\n\r \\#=\0\u00a0\x1c', "Total", "---", "1e999", "9" * 20])
TEXTS = st.lists(PIECES, max_size=40).map("".join)
CELLS = st.lists(PIECES.filter(lambda piece: piece not in "\0\r"), max_size=3).map("".join)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "header_row": st.integers(0, 3),
        "decimal": st.sampled_from(".,"),
        "delimiter": st.sampled_from(",; \\^"),
        "encoding": st.sampled_from(["utf-8", "utf-16", "latin-1", "utf-7", "shift_jis"]),
        "missing": st.lists(st.sampled_from(WORDS), max_size=2),
        "case_sensitive": st.booleans(),
        "types": st.dictionaries(
            st.just("a"), st.sampled_from(["number", "category", "identifier", "date", "date_dmy"])
        ),
    },
)


def check(content, **options):
    try:
        dataset = read(content, **options)
    except InputError:
        return
    profile = dataset.profile
    assert Profile.model_validate_json(profile.model_dump_json()) == profile
    assert dataset.cells.shape == (profile.rows, len(profile.columns))
    for described in profile.columns:
        column = dataset.column(described.name)
        assert values(dataset.read_as(column.spec)[0]) == values(column)
        if described.type != "date":
            assert column.missing().sum() == described.missing
        if described.labels is not None:
            assert tuple(described.labels) == dataset.labels(described.name).spec.values
        if not described.time_fault:
            assert len(dataset.times(described.name)) == profile.rows


@given(st.binary(max_size=200) | TEXTS | TEXTS.map("a,b\n".__add__), OPTIONS)
def test_any_bytes(content, options):
    check(content, **options)


@given(st.lists(st.tuples(CELLS, st.sampled_from(WORDS)), min_size=1, max_size=12), OPTIONS)
def test_any_cells(rows, options):
    check(written(rows, ["a", "b"]), **options)


@given(
    st.sampled_from(SEEDS), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=4)), max_size=3)
)
def test_damaged_files(seed, damage):
    content = bytearray(seed)
    for where, length, patched in damage:
        at = int(where * len(content))
        content[at : at + length] = patched if length % 2 else patched.ljust(length, b",")[:length]
    check(bytes(content))


@given(
    st.recursive(
        st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(WORDS),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from(["", "a", " a", "0", "records", "data", "columns", "^.*$", "*"]), inner)
        ),
        max_leaves=12,
    )
)
def test_any_json(document):
    check(json.dumps(document), filename="records.json")


@given(TEXTS.map(lambda text: text.replace("#", "{").replace("=", "}").replace("|", "'")), st.booleans())
def test_any_arff(text, in_header):
    check(
        "@relation r\n@attribute a real\n@attribute b "
        + (f"{text}\n@data\n1,a" if in_header else f"{{a,B}}\n@data\n{text}")
    )


@given(
    st.lists(st.tuples(CELLS, CELLS), max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([1, 20, 10_000]),
)
def test_what_the_csv_module_writes_comes_back_cell_for_cell(rows, delimiter, quoting, stretch):
    rows = [("k", *row) for row in [("x", "y"), *rows, ("x", "y")]]
    assume(not any(cell.startswith('="') for row in rows for cell in row))
    content = written(rows, ["p", "q", "r"], delimiter=delimiter, quoting=quoting)
    with patch.object(delimited, "STRETCH", stretch):
        dataset = read(content, encoding="utf-8", delimiter=delimiter, header_row=1)
    assert dataset.cells.rows() == [tuple(cell or None for cell in row) for row in rows]


@given(TEXTS.map(lambda text: text.replace(";", ",").replace("\t", '"')))
def test_the_quick_way_reads_what_the_careful_way_does(text):
    def outcome():
        try:
            dataset = read(f"a,b\n{text}", delimiter=",", header_row=1)
        except InputError as error:
            return str(error)
        return dataset.cells.rows(), dataset.row_numbers.tolist(), dataset.profile

    quick = outcome()
    with patch.object(delimited, "read_regular", return_value=None):
        assert outcome() == quick
