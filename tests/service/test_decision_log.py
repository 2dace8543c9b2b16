import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from sqlalchemy import select, update

from evorules_store.decision_log.removal import expire
from evorules_store.queries.calls import DAY
from evorules_store.tables import Deployment, LogEntry
from tests.engine.rules.samples import numbered, when
from tests.harness.api import RULE_SET, answer, refusal
from tests.harness.fixtures import on_sqlite

LOG = {"id": "ref", "days": 400}
LONG, SHORT = {"months": 30, "purpose": "car"}, {"months": 6, "purpose": "tv"}
BY_INCOME = {
    **RULE_SET,
    "columns": [{"name": "income", "type": "number"}],
    "rules": numbered(("bad", 2.0, when("income", "<=", 2000))),
}


class Logged:
    """An alias with a log."""

    def __init__(self, api, database):
        self.api, self.database, self.name = api, database, f"log-{secrets.token_hex(4)}"
        self.model_id, self.path = api.import_model()["id"], f"/v1/aliases/{self.name}"
        answer(self.put(log=LOG, note="Approved"))

    def put(self, **fields):
        return self.api.put(self.path, json={"model_id": self.model_id, **fields})

    def call(self, *records):
        return self.api.post(f"/v1/models/{self.name}/predict", json={"records": list(records)})

    def decide(self, ids, record=LONG):
        return answer(self.call(*({"ref": each, **record} for each in ids)))["predictions"]

    def decisions(self, **query):
        return self.api.items(f"aliases/{self.name}/decisions", **query)

    def give(self, labels):
        outcomes = [{"id": each, "label": label} for each, label in labels.items()]
        return self.api.post(f"{self.path}/outcomes", json={"outcomes": outcomes})

    def monitor(self, **query):
        return answer(self.api.get(f"/v1/models/{self.name}/monitor", params=query))

    def backdate(self, days):
        """Makes all the entries so far that much older. None may have an outcome yet."""
        own = LogEntry.deployment_id.in_(select(Deployment.id).filter_by(alias=self.name))
        with self.database.write() as session:
            session.execute(update(LogEntry).where(own).values(at=LogEntry.at - days * DAY))


@pytest.fixture
def log(api, shared_site):
    return Logged(api, shared_site.database)


def test_a_decision_is_kept_as_it_was_sent_and_answered_with_who_put_its_model_live(log):
    record = {"ref": 123, **LONG, "name": 'Zoë "Z"', "extra": {"a": [1.5, None]}}
    [prediction] = answer(log.call(record))["predictions"]
    [found] = log.decisions(id="123")
    assert (found["id"], found["record"], found["prediction"]) == ("123", record, prediction)
    assert (found["model_id"], found["outcome"], found["challenger"]) == (log.model_id, None, None)
    assert abs(datetime.fromisoformat(found["at"]).timestamp() - time.time()) < 60

    first, log.model_id = log.model_id, log.api.import_model()["id"]
    assert answer(log.put(note="Second"))["log"] == LOG
    log.decide(["123"])
    answer(log.api.post(f"{log.path}/rollback", json={"note": "Back"}))
    log.decide([123.0])
    found = [(each["model_id"], each["put_live"]["note"]) for each in log.decisions(id=123)]
    assert found == [(first, "Back"), (log.model_id, "Second"), (first, "Approved")]


def test_decisions_come_newest_first_page_by_page_and_by_time(log):
    log.decide(range(7))
    log.backdate(40)
    answer(log.put(challenger_id=log.api.import_model()["id"]))
    log.decide(range(7, 12))
    edge = datetime.fromtimestamp(time.time() - 20 * DAY, UTC).isoformat()
    assert [int(each["id"]) for each in log.decisions(limit=3)] == list(range(11, -1, -1))
    assert [len(log.decisions(**{end: edge})) for end in ("since", "until")] == [5, 7]
    assert log.decisions(id=3, since=edge) == log.decisions(id="nobody") == []
    assert "no cursor" in refusal(log.api.get(f"{log.path}/decisions?cursor=x"), 422)


def test_many_callers_at_once_each_get_their_own_entry(log):
    with ThreadPoolExecutor(12) as threads:
        list(threads.map(lambda each: log.decide([each], {**LONG, "months": each}), range(60)))
    assert {(each["id"], each["record"]["months"]) for each in log.decisions()} == {(str(n), n) for n in range(60)}


@on_sqlite
def test_a_record_without_a_usable_id_or_past_the_limit_refuses_its_whole_call(log):
    for bad in ({}, {"ref": None}, {"ref": " "}):
        assert "records[1] has no 'ref'" in refusal(log.call({"ref": 1, **LONG}, bad | LONG), 422)
    assert "text or a number" in refusal(log.call({"ref": [1], **LONG}), 422)
    assert "MAX_LOGGED_RECORD_BYTES" in refusal(log.call({"ref": 1, **LONG, "scan": "x" * 1_100_000}), 422)
    deep = '{"records": [{"ref": 1, "months": 1, "purpose": "tv", "x": ' + "[" * 300 + "]" * 300 + "}]}"
    sent = log.api.post(f"/v1/models/{log.name}/predict", content=deep, headers={"Content-Type": "application/json"})
    assert "nested too deeply" in refusal(sent, 422)
    assert log.decisions() == []
    assert log.monitor()["refused"][0] == {"cause": "unusable_id", "column": "ref", "calls": 4}


def test_only_calls_through_an_alias_with_a_log_are_kept_and_ending_it_keeps_what_is_there(log):
    log.decide(["kept"])
    log.api.predict(log.model_id, {"ref": "by id", **LONG})
    assert answer(log.put(log=None))["log"] is None
    answer(log.call({"ref": "after", **LONG}, LONG))
    assert [each["id"] for each in log.decisions()] == ["kept"]
    assert answer(log.give({"kept": "bad"}))["matched"] == 1
    history = answer(log.api.get(log.path))["history"]
    assert [(change["action"], change["log"]) for change in history] == [("amend", None), ("set", LOG)]


def test_an_outcome_goes_to_the_latest_decision_and_a_later_one_replaces_it(log):
    log.decide(["a", "00123"], SHORT)
    log.decide(["a"])
    found = answer(log.give({"a": "GOOD", 123: "good", "stranger": "bad", "b": None}))
    assert found == {"matched": 2, "unknown": 1, "blank": 1, "unknown_ids": ["stranger"]}
    assert [each["outcome"] for each in log.decisions(id="a")] == ["good", None]
    for _ in range(2):
        answer(log.give({"a": "bad"}))
        assert log.monitor()["performance"]["confusion_matrix"] == [[1, 0], [0, 1]]

    assert "no label 'paid'. The labels are 'good', 'bad'" in refusal(log.give({"a": "good", 123: "paid"}), 422)
    assert log.decisions(id="a")[0]["outcome"] == "bad"


def test_outcomes_that_come_at_once_leave_the_counts_true(log):
    log.decide(range(40))
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda label: answer(log.give(dict.fromkeys(range(40), label))), ["good", "bad"] * 6))
    bad = sum(each["outcome"] == "bad" for each in log.decisions())
    assert log.monitor()["performance"]["confusion_matrix"] == [[0, 40 - bad], [0, bad]]


def test_a_file_of_outcomes_is_loaded_by_a_job(log):
    log.decide(["007", "8", "9"])
    table = log.api.upload(b"Ref;paid;risk\n007;x;bad\n8;x;good\n9;x;\nsecret;x;bad\n", "outcomes.csv")
    path, body = f"{log.path}/outcomes", {"dataset_id": table["id"]}
    matching = {"matched": 2, "unknown": 1, "blank": 1, "unknown_ids": ["secret"]}
    assert answer(log.api.post(path, json=body)) == matching
    job = log.api.wait(answer(log.api.post(path, json=body, params={"wait": 0}), 202))
    assert job["summary"] == matching
    assert [each["outcome"] for each in log.decisions()] == [None, "good", "bad"]
    assert "no label 'x'" in refusal(log.api.post(path, json=body | {"label_column": "paid"}), 422)
    assert "id_column: The table has no column 'nr'" in refusal(
        log.api.post(path, json=body | {"id_column": "nr"}), 422
    )
    log.api.delete(f"/v1/datasets/{table['id']}")
    assert log.api.job(job)["summary"]["unknown_ids"] == []


def test_performance_comes_by_month_with_the_challenger_beside_it_and_stays_with_its_model(log):
    log.decide(range(20))
    log.decide(range(20, 40), SHORT)
    log.backdate(70)
    challenger = log.api.import_model(BY_INCOME)["id"]
    answer(log.put(challenger_id=challenger))
    answer(log.call(*({"ref": n, **(LONG, SHORT)[n % 2], "income": 1000 + 2000 * (n >= 100)} for n in range(40, 160))))
    log.decide([160])
    assert log.decisions(id=160)[0]["challenger"] == {"model_id": challenger, "prediction": None}
    assert log.monitor()["performance"] is None

    answer(log.give({n: "bad" if n < 20 or 40 <= n < 100 else "good" for n in range(161)}))
    found = log.monitor()["performance"]
    earlier, later = found["periods"]
    assert (found["rows"], earlier["rows"], earlier["auc"]["mean"], earlier["challenger"]) == (161, 40, 1, None)
    assert earlier["until"] <= later["since"]
    trial = found["challenger"]
    assert (trial["rows"], trial["auc"]["mean"], trial["champion"]["auc"]["mean"]) == (120, 1, 0.5)
    assert trial["verdict"] == later["challenger"]["verdict"] == "better"
    assert log.monitor(since=later["since"])["performance"]["rows"] == 121

    answer(log.put(model_id=challenger, force=True))
    assert (log.monitor()["performance"], log.monitor()["earlier_outcomes"]) == (None, {log.model_id: 161})
    assert answer(log.api.get(f"/v1/models/{log.model_id}/monitor"))["performance"]["rows"] == 161


def test_the_dataset_has_the_records_with_outcomes_and_no_rule_can_use_its_times(log):
    assert "Load outcomes first" in refusal(log.api.post(f"{log.path}/dataset"), 422)
    log.decide(range(100), LONG | {"risk": "unknown", "decided_at": "by phone"})
    log.backdate(45)
    log.decide(range(100, 210), LONG)
    answer(log.give({n: "bad" if n < 100 else "good" for n in range(200)}))
    dataset = answer(log.api.post(f"{log.path}/dataset"), 201)
    columns = {column["name"]: column for column in dataset["columns"]}
    assert (dataset["rows"], columns["risk"]["labels"]) == (200, {"bad": 100, "good": 100})
    assert [columns[name]["left_out"] for name in ("ref", "decided_at", "decided_at_")] == [
        "identifier",
        None,
        "logged",
    ]
    assert columns["decided_at_"]["type"] == "date"
    job = log.api.submit(dataset, {"evaluation": {"kind": "none"}}, "risk", exclude=["decided_at"])
    assert log.api.model_of(job)["rule_set"]["rules"] == []  # the time alone tells the labels apart

    since = datetime.fromtimestamp(time.time() - DAY, UTC).isoformat()
    job = log.api.wait(answer(log.api.post(f"{log.path}/dataset?wait=0", json={"since": since, "name": "New"}), 202))
    made = answer(log.api.get(f"/v1/datasets/{job['dataset_id']}"))
    assert (made["rows"], made["name"]) == (100, "New")


def test_erasing_an_id_takes_all_its_decisions_and_no_others(log, shared_site):
    secret = secrets.token_hex(8)
    other = Logged(log.api, log.database)
    other.decide(["aB3"])
    log.decide(["aB3", "aB3"], LONG | {"name": secret})
    log.decide(["Ab3"])
    answer(log.give({"aB3": "bad", "Ab3": "good"}))
    assert "id" in refusal(log.api.delete(f"{log.path}/decisions"), 422)
    assert log.api.delete(f"{log.path}/decisions", params={"id": "aB3"}).status_code == 204
    assert [each["id"] for each in (*log.decisions(), *other.decisions())] == ["Ab3", "aB3"]
    assert log.monitor()["performance"]["confusion_matrix"] == [[0, 1], [0, 0]]
    assert not any(secret.encode() in path.read_bytes() for path in shared_site.folder.rglob("*") if path.is_file())


def test_nothing_that_an_entry_names_can_be_deleted_until_its_days_are_up(log):
    first, challenger = log.model_id, log.api.import_model()["id"]
    answer(log.put(challenger_id=challenger))
    log.decide(range(700))
    log.backdate(399)
    answer(log.give(dict.fromkeys(range(600), "bad")))
    log.model_id = log.api.import_model()["id"]
    answer(log.put())
    paths = [f"/v1/models/{first}", f"/v1/models/{challenger}", log.path]
    expire(log.database)
    for path in paths:
        assert "while decisions in the log" in refusal(log.api.delete(path), 409)

    shorter = LOG | {"days": 398}
    assert "would be removed for good" in refusal(log.put(log=shorter), 409)
    assert answer(log.api.get(log.path))["log"] == LOG
    answer(log.put(log=shorter, force=True))
    expire(log.database)
    assert (log.decisions(), log.monitor()["earlier_outcomes"]) == ([], {})
    assert [log.api.delete(path).status_code for path in paths] == [204] * 3


@on_sqlite
def test_an_alias_that_never_had_a_log_says_so(api):
    name = f"plain-{secrets.token_hex(4)}"
    answer(api.put(f"/v1/aliases/{name}", json={"model_id": api.import_model()["id"]}))
    api.predict(name, LONG)
    assert api.items(f"aliases/{name}/decisions") == []
    assert "has no log" in refusal(api.post(f"/v1/aliases/{name}/outcomes", json={"outcomes": []}), 409)
    assert "has no log" in refusal(api.post(f"/v1/aliases/{name}/dataset"), 409)
