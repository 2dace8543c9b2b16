import csv
import io

import pytest
from hypothesis import assume, given, settings

from evorules.errors import InputError
from evorules.scoring import batches
from evorules.scoring.batches import Scoring
from evorules.scoring.checks import check_scoring
from evorules.tables.options import ReadOptions
from evorules.tables.reading import read_dataset
from tests.engine.exports.answers import answers
from tests.engine.rules.samples import credit, credit_json, numbered, when
from tests.engine.strategies import cases


def start(rule_set, data, options=None, **more):
    data, options = data.encode() if isinstance(data, str) else data, options or ReadOptions()
    return Scoring(rule_set, data, "new.csv", read_dataset(data, "new.csv", options).profile, options, **more)


def result(scoring):
    return list(csv.DictReader(io.StringIO(b"".join(scoring.chunks()).decode(), newline="")))


def test_rows_come_back_as_they_were_with_their_answers():
    scoring = start(credit(), 'id,months,purpose,note\n007,30,Car,"a, ""b""\nc"\n008,-3.50,tv,\n')
    first, second = result(scoring)
    assert list(first)[4:] == ["prediction", "probability_good", "probability_bad", "rules", "error"]
    assert list(first.values())[:5] == ["007", "30", "Car", 'a, "b"\nc', "bad"]
    assert list(second.values())[:5] == ["008", "-3.50", "tv", "", "good"]
    assert [(row["rules"], row["error"]) for row in (first, second)] == [("r1", ""), ("", "")]
    assert (scoring.summary.rows, scoring.summary.errors, scoring.warnings) == (2, 0, [])


@settings(max_examples=40)
@given(cases(as_text=True))
def test_answers_are_those_of_the_api(case):
    rule_set, records = case
    # A file has one decimal mark, and its header cannot hold a line break.
    columns = [spec.name for spec in rule_set.columns]
    assume(all(name.isprintable() and "  " not in name for name in columns))
    numbers = {spec.name for spec in rule_set.columns if spec.type == "number"}
    written = io.StringIO()
    writer = csv.writer(written)
    writer.writerow(["line", *columns])
    for line, record in enumerate(records):
        writer.writerow([line, *((c or "").replace(",", ".") if name in numbers else c for name, c in record.items())])
    rows = result(start(rule_set, written.getvalue(), ReadOptions(header_row=1, delimiter=",", missing=())))
    ids = {rule.id for rule in rule_set.rules}
    for row, answer in zip(rows, answers(rule_set, records), strict=True):
        assert row["prediction"] in (answer["label"], f"'{answer['label']}")
        shares = [float(cell) for name, cell in row.items() if name.startswith("probability_")]
        assert shares == pytest.approx(list((answer["probabilities"] or {}).values()))
        if all(map(str.isalnum, ids)):
            assert row["rules"].split() == answer["rules"]


def test_a_row_with_an_unreadable_number_gets_an_error_and_nothing_else():
    scoring = start(credit(), "months,purpose\n30,car\ntwelve,car\n3,tv\n")
    rows = result(scoring)
    assert [row["prediction"] for row in rows] == ["bad", "", "good"]
    assert list(rows[1].values())[2:] == ["", "", "", "", "Row 3, column 'months': 'twelve' is not a number"]
    assert scoring.summary.errors == 1
    assert [warning.code for warning in scoring.warnings] == ["unreadable_number"]


def test_a_file_in_another_notation_gets_the_same_answers():
    data = "months;purpose;city\r\n24,5;CAR ;Århus\r\n23,5;car;Köln\r\n".encode("cp1252")
    assert [(row["city"], row["prediction"]) for row in result(start(credit(), data))] == [
        ("Århus", "bad"),
        ("Köln", "good"),
    ]


def test_a_file_that_was_scored_before_keeps_its_columns():
    scoring = start(credit(), "months,purpose,prediction,input_prediction,error\n30,car,old,older,none\n")
    (row,) = result(scoring)
    assert [row[name] for name in ("prediction", "input_prediction_2", "input_prediction")] == ["bad", "old", "older"]
    assert (row["input_error"], row["error"]) == ("none", "")
    assert [(each.code, each.column) for each in scoring.warnings] == [
        ("renamed_column", "prediction"),
        ("renamed_column", "error"),
    ]


def test_headers_labels_and_ids_are_no_formulas_either():
    rules = numbered(("=bad", None, when("months", ">", 0)), ("-1", None, when("months", "present")))
    rules[0]["id"], rules[1]["id"] = "@one", "rule two"
    rule_set = credit(policy="first_match", labels=["-1", "=bad"], base=None, rules=rules)
    scoring = start(rule_set, "months,=cmd\n1,+x\n-2,y\n")
    assert b"".join(scoring.chunks()).decode().splitlines() == [
        "months,'=cmd,prediction,rules,error",
        '1,\'+x,\'=bad,"\'@one ""rule two""",',
        '-2,y,-1,"""rule two""",',
    ]
    assert "4 of the cells" in scoring.warnings[0].message


def test_batches_and_chunks_change_nothing(monkeypatch):
    months, purpose = credit_json()["columns"]
    rule_set = credit(columns=[months | {"had_missing": False}, purpose])
    odd = {150: "twelve,car", 250: ",car", 251: "1,van", 990: "1,boat"}
    data = "months,purpose\n" + "".join(odd.get(row, f"{row % 50},car") + "\n" for row in range(2, 1002))
    whole = b"".join(start(rule_set, data).chunks())
    monkeypatch.setattr(batches, "_BATCH_CELLS", 1)
    monkeypatch.setattr(batches, "CHUNK_BYTES", 1000)
    steps = []
    scoring = start(rule_set, data, progress=steps.append)
    chunks = scoring.chunks()
    first = next(chunks)
    assert scoring.summary.rows == 100
    rest = list(chunks)
    assert b"".join([first, *rest]) == whole
    assert max(map(len, rest)) == 1000
    assert [step.done for step in steps] == [tenth / 10 for tenth in range(1, 11)]
    assert [warning.message for warning in scoring.warnings] == [
        "'months' holds no number in row 150, such as 'twelve'. Such a row has no prediction.",
        "'months' is missing in row 250, but was seldom or never missing in training.",
        "'purpose' has a value that was unseen or rare in training in row 251 and 1 more, such as 'van'.",
    ]


def test_the_progress_callback_can_stop_the_work():
    def stop(step):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        result(start(credit(), "months,purpose\n30,car\n", progress=stop))


def test_an_absent_column_is_refused_from_the_profile_alone():
    profile = read_dataset(b"Months,note\n30,a\n", "new.csv").profile
    with pytest.raises(InputError) as caught:
        check_scoring(credit(), profile)
    assert str(caught.value) == (
        "The dataset lacks 'months', 'purpose', which the rules use. Is 'Months' meant as 'months'?"
    )
