"""The commands that run a model on a file."""

import csv
import gzip
import io
import json
import re

import pytest

from tests.harness.api import QUICK, RULE_SET
from tests.harness.fixtures import on_sqlite

pytestmark = on_sqlite

LOANS = 'note,months,purpose,risk\nfirst,36,car,bad\n"two\nlines",12,car,good\nthird,48,tv,bad\n'


def test_predict_writes_each_row_with_its_prediction_and_leaves_no_copy(shell, loans, nothing_is_left):
    printed = shell.out("predict", loans, shell.write("loans.csv", LOANS))
    rows = [(row["note"], row["prediction"], row["rules"]) for row in csv.DictReader(io.StringIO(printed))]
    assert rows == [("first", "bad", "r1"), ("two\nlines", "good", ""), ("third", "good", "")]
    assert shell.out("predict", loans, "-", "-o", "scored.csv", stdin=gzip.compress(LOANS.encode())) == ""
    assert (shell.folder / "scored.csv").read_bytes() == printed.encode()


def test_predict_takes_more_rows_than_a_predict_call_does(shell, loans):
    months = [n % 40 for n in range(25_000)]
    shell.write("many.csv", "months,purpose\n" + "".join(f"{n},car\n" for n in months))
    labels = [prediction["label"] for prediction in shell.json("predict", loans, "many.csv")["predictions"]]
    assert labels == ["bad" if n > 24 else "good" for n in months]


@pytest.mark.parametrize("policy", ["weighted", "majority"])
def test_json_predictions_are_those_of_the_api_although_csv_escapes_labels(shell, api, policy):
    [rule] = RULE_SET["rules"]
    rules = [{**rule, "id": its_id, "label": "=bad"} for its_id in ("-a", 'b "c"')]
    rule_set = {**RULE_SET, "labels": ["it's good", "=bad"], "base": None, "policy": policy, "rules": rules}
    if policy == "majority":
        rule_set["rules"] = [{**rule, "weight": None} for rule in rules]
    model = api.import_model(rule_set)["id"]
    records = [{"months": 36, "purpose": "car", "note": "x" * 200_000}, {"months": 3, "purpose": "tv", "note": ""}]
    unreadable = {"months": "many", "purpose": "tv", "note": ""}
    *ours, failed = shell.json("predict", model, shell.write("new.json", json.dumps([*records, unreadable])))[
        "predictions"
    ]
    for one, theirs in zip(ours, api.predict(model, *records)["predictions"], strict=True):
        assert (one["label"], one["rules"], one["error"]) == (theirs["label"], theirs["rules"], None)
        assert one["probabilities"] == (theirs["probabilities"] and pytest.approx(theirs["probabilities"]))
    assert (failed["label"], "'many'" in failed["error"]) == (None, True)


def test_warnings_go_to_standard_error_and_are_those_that_bear_on_the_predictions(shell, loans):
    rows = "".join(f"{n},{n},boat\n" for n in range(1, 100))
    result = shell.run("predict", loans, shell.write("new.csv", f"Loans in May\n\nloan_id,months,purpose\n{rows}"))
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 100)
    assert re.findall(r"^warning: .* \((\w+)\)$", result.stderr, re.M) == ["skipped_rows", "unseen_category"]


def test_a_refused_prediction_leaves_no_copy_and_overwrites_nothing(shell, loans, nothing_is_left):
    shell.write("loans.csv", LOANS)
    assert "lacks 'months', 'purpose'" in shell.error("predict", loans, "penguins.csv", "-o", "loans.csv")
    assert "the file to be scored" in shell.error("predict", loans, "loans.csv", "-o", "./loans.csv")
    assert "'absent'" in shell.error("predict", loans, "loans.csv", "-o", "absent/scored.csv", status=2)
    assert "`evorules models` lists them" in shell.error("predict", "nobody", "loans.csv")
    assert (shell.folder / "loans.csv").read_text() == LOANS


def test_evaluate_compares_two_models_by_segment_and_leaves_no_copy(shell, api, loans, nothing_is_left):
    [rule] = RULE_SET["rules"]
    wider = api.import_model({**RULE_SET, "rules": [{**rule, "conditions": rule["conditions"][:1]}]})["id"]
    arguments = ["evaluate", wider, shell.write("loans.csv", LOANS), "--against", loans, "--by", "purpose"]
    printed = shell.out(*arguments)
    lines = [line.split() for line in printed.splitlines()]
    assert [wider, "100.0%", "100.0%", "1.000", "1.000"] in [line[:5] for line in lines]
    assert [loans, "66.7%", "75.0%", "0.750"] in [line[:4] for line in lines]
    assert re.search(r"^tv +1 +100.0% +0.0% ", printed, re.M)
    assert "+ r1  IF months > 24 THEN bad +1.2" in printed
    assert "changes in 1 row: 1 better, 0 worse" in printed
    assert shell.json(*arguments)["against"]["better"] == 1


def test_evaluate_names_training_rows_and_shows_drift_without_labels(shell, api, penguins):
    model = api.model_of(api.submit(penguins, QUICK, method="covering"))["id"]
    assert "These are training rows" in shell.out("evaluate", model, "penguins.csv")
    header, *rows = (shell.folder / "penguins.csv").read_text().splitlines()
    kept = [header, *(row for row in rows if row.startswith("Gentoo"))]
    shell.write("gentoo.csv", "\n".join(row.partition(",")[2] for row in kept))
    printed = shell.out("evaluate", model, "gentoo.csv", "--by", "sex")
    assert "124 rows, 0 with a label" in printed
    assert "These are training rows" not in printed
    assert re.search(r"^Gentoo +[\d.]+% +drift: 3\d\.\d%$", printed, re.M)
