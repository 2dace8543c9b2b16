"""evorules train, from a model or from a list of rules."""

import json

import numpy as np
import pandas as pd

from tests.engine.rules.samples import when
from tests.engine.training.datasets import loans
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


def test_a_test_by_time_and_the_features_carry_over(shell):
    shell.write("loans.csv", pd.DataFrame(loans(400) | {"week": np.arange(400) // 8}).to_csv(index=False))
    train, features = (
        ["train", "loans.csv", "--target", "risk"],
        [{"name": "", "op": "ratio", "of": ["months", "income"]}],
    )
    first = shell.json(
        *train, "--time-column", "week", "--features", json.dumps([{"op": "ratio", "of": ["months", "income"]}])
    )
    again = shell.json(*train, "--start-from", first["id"])
    assert (again["evaluation"]["kind"], again["request"]["features"]) == ("time", features)
    assert shell.json(*train, "--start-from", first["id"], "--folds", "2")["evaluation"]["kind"] == "cv"


def test_rules_come_from_a_text_file_and_a_models_text_is_imported(shell):
    shell.write("rules.txt", "\ufeffIF flipper_length_mm >= 207 THEN Gentoo\r\nIF island = Dream THEN Chinstrap\r\n")
    model = shell.json(*TRAIN, "--start-from", "rules.txt", "--weights-only")
    assert len(model["rule_set"]["rules"]) == 2
    shell.write("edited.txt", model["text"].replace(">= 207", ">= 210"))
    assert "flipper_length_mm >= 210" in shell.out("import", "edited.txt", "--parent", model["id"])
    assert "--parent" in shell.error("import", "edited.txt")


def test_the_card_comes_first_and_a_size_can_be_chosen(shell):
    shell.write("loans.csv", pd.DataFrame(loans()).to_csv(index=False))
    printed = shell.out("train", "loans.csv", "--target", "risk", "--max-size", "1", "--folds", "2")
    assert printed.index("\n  over 30 ") < printed.index("IF months > 30") < printed.index("Other sizes")
    assert printed.count(" THEN ") == 1
