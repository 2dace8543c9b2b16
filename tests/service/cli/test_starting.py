"""evorules train, from a model or from a list of rules."""

import json

from tests.engine.rules.samples import when
from tests.harness.fixtures import on_sqlite

pytestmark = on_sqlite

TRAIN = ["train", "penguins.csv", "--target", "species", "--folds", "2"]


def test_given_rules_are_weighted_and_then_built_upon(shell):
    shell.write("rules.json", json.dumps([{"label": "Gentoo", "conditions": [when("flipper_length_mm", ">", 206.5)]}]))
    weighted = shell.json(*TRAIN, "--start-from", "rules.json", "--weights-only")
    assert [rule["id"] for rule in weighted["rule_set"]["rules"]] == ["r1"]

    printed = shell.out(*TRAIN, "--start-from", weighted["id"], "--lock", "r1", "-p", "max_rules=4")
    assert f"Against {weighted['id']}" in printed
    assert "Kept: r1 (locked)." in printed
    assert "+ r2  IF" in printed
    assert "may be flattered" in printed


def test_a_lock_needs_a_start(shell):
    assert "--start-from" in shell.error(*TRAIN, "--lock", "r1", status=2)
