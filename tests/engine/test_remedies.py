import pickle

import pytest

from evorules.errors import InputError
from evorules.remedies import Remedy
from evorules.warnings import DataWarning
from evorules_service.cli.display.remedies import with_flags


@pytest.mark.parametrize(
    ("remedy", "field", "flag"),
    [
        (Remedy("If so", "sheet"), "set `sheet`", "--sheet"),
        (Remedy("If so", "header_row", 0), "set `header_row` to 0", "--header-row 0"),
        (Remedy("If so", "case_sensitive", True), "set `case_sensitive` to true", "--case-sensitive"),
        (Remedy("If so", "include", column="a b"), "name it in `include`", "--include 'a b'"),
        (Remedy("If so", "types", "number", "zip"), 'set `types` to {"zip": "number"}', "--type zip=number"),
        (Remedy("If so", "params.max_rules", 5), "set `params.max_rules` to 5", "--param max_rules=5"),
    ],
)
def test_each_edge_names_a_remedy_in_its_own_terms(remedy, field, flag):
    stored = DataWarning.of("code", "A fact.", remedy, rows=3).model_dump(mode="json")
    assert stored["message"] == f"A fact. If so, {field}."
    assert with_flags(stored["message"], stored["remedies"]) == f"A fact. If so, use {flag}."
    warning = DataWarning(**stored)
    assert (warning.fact, warning.remedies, warning.figures) == ("A fact.", (remedy,), {"rows": 3})


def test_a_warning_that_was_stored_without_remedies_shows_whole():
    stored = {"code": "identifier", "column": "id", "message": "'id' is left out. `include` keeps it."}
    assert DataWarning(**stored).fact == stored["message"]
    assert DataWarning(**stored).model_dump() == stored


def test_an_error_keeps_its_field_and_remedies_between_processes():
    error = pickle.loads(pickle.dumps(InputError("It is empty.", Remedy("If so", "sheet"), field="header_row")))
    assert str(error) == "header_row: It is empty. If so, set `sheet`."
    assert (error.fact, error.field, error.remedies) == ("It is empty.", "header_row", (Remedy("If so", "sheet"),))
