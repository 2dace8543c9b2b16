import json

import pytest

from tests.harness.fixtures import on_sqlite

pytestmark = on_sqlite

MINORS = [{"id": "k1", "label": "bad", "missing": "refuse", "conditions": [{"column": "age", "op": "<=", "value": 17}]}]


def test_derive_sets_each_part_and_none_removes_it(shell, loans):
    shell.write("policy.json", json.dumps(MINORS))
    options = "--scale 600,50,20 --band a --band b=c=0.2 --overrides policy.json --cutoff probability=0.2 --name Card"
    card = shell.json("derive", loans, *options.split(), "--columns", '[{"name": "age", "type": "number"}]')
    assert (card["name"], card["rule_set"]["costs"], card["rule_set"]["overrides"]) == ("Card", {"bad": 4}, MINORS)
    assert card["rule_set"]["bands"] == [{"name": "a"}, {"name": "b=c", "from": 0.2}]
    assert card["decision"]["scale"] == {"points": 600, "odds": 50, "double": 20}
    plain = shell.json("derive", card["id"], "--band", "none", "--cutoff", "none")["rule_set"]
    assert {"bands", "costs", "overrides", "calibration"} & set(plain) == {"overrides", "calibration"}


def test_a_band_may_start_at_a_score_and_a_column_gets_its_wording(shell, loans):
    wording = {"months": {"code": "D1"}}
    options = "--scale 600,50,20 --band a --band b=score:540 --column-wording"
    rule_set = shell.json("derive", loans, *options.split(), json.dumps(wording))["rule_set"]
    assert (rule_set["bands"][1], rule_set["column_wording"]) == ({"name": "b", "score": 540}, wording)


@pytest.mark.parametrize(("options", "message"), [((), "what is to change"), (("--cutoff", "0.2"), "KIND=VALUE")])
def test_wrong_arguments_are_named(shell, loans, options, message):
    assert message in shell.error("derive", loans, *options, status=2)
