import json
from typing import get_args

import pytest

from evorules.errors import InputError
from evorules.exports.formats import Dialect, Format, export
from evorules.exports.sql.dialects import DIALECTS
from evorules.rules.rule_set import RuleSet
from tests.engine.rules.samples import credit


def test_json_can_be_imported_again():
    rule_set = credit(target="Größe")
    content = export(rule_set, "json").content
    assert RuleSet.from_dict(json.loads(content)) == rule_set
    assert "Größe" in content


@pytest.mark.parametrize("format", ["text", "sql", "pmml", "python"])
def test_a_reviewer_finds_the_rules_in_words(format):
    assert "24 AND purpose in {car, study, missing} THEN bad +1.2" in export(credit(), format).content


def test_each_format_has_its_suffix():
    assert [export(credit(), name).suffix for name in get_args(Format)] == [
        ".txt",
        ".csv",
        ".json",
        ".sql",
        ".pmml",
        ".py",
    ]
    assert get_args(Dialect) == tuple(DIALECTS)


def test_an_unknown_format_or_dialect_is_refused_with_the_known_ones():
    with pytest.raises(
        InputError, match=r"'onnx' is not a format\. Choose one of: text, card, json, sql, pmml, python"
    ):
        export(credit(), "onnx")
    with pytest.raises(InputError, match=r"'mysql' is not a dialect\. Choose one of: postgresql, sqlite, duckdb"):
        export(credit(), "sql", "mysql")
