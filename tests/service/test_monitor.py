"""The monitor, the challenger and the check on a switch, through a running service."""

import csv
import io
import json
import secrets
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import select, text

from evorules_store.tables import CallCounts
from tests.engine.rules.samples import numbered, when
from tests.engine.training.datasets import loans
from tests.harness.api import RULE_SET, answer, refusal
from tests.harness.processes import wait_until
from tests.test_docs import examples

LONG = {"months": 36, "purpose": "car"}
SHORT = {"months": 12, "purpose": "tv"}
WITH_INCOME = {
    **RULE_SET,
    "columns": [{"name": "income", "type": "number"}],
    "rules": numbered(("bad", 2.0, when("income", "<=", 1000))),
}


def records(rows, seed, **changes):
    table = loans(rows, seed)
    return [
        dict(zip(table, row, strict=True)) | changes
        for row in zip(*(own.tolist() for own in table.values()), strict=True)
    ]


def upload(api, rows):
    lines = io.StringIO()
    csv.writer(lines).writerows([rows[0], *(row.values() for row in rows)])
    return api.upload(lines.getvalue().encode(), "loans.csv")


def evaluate(api, dataset, **fields):
    job = api.wait(answer(api.post("/v1/jobs", json={"kind": "evaluate", "dataset_id": dataset["id"], **fields}), 202))
    return answer(api.get(f"/v1/jobs/{job['id']}/result"))


def monitor(api, ref, **query):
    return answer(api.get(f"/v1/models/{ref}/monitor", params=query))


def put(api, name, model_id, **fields):
    return api.put(f"/v1/aliases/{name}", json={"model_id": model_id, **fields})


def new_alias(api, model_id, **fields):
    return answer(put(api, f"watched-{secrets.token_hex(4)}", model_id, **fields))["name"]


def said(result):
    return {(warning["code"], warning["column"]) for warning in result["warnings"]}


@pytest.fixture(scope="module")
def training(api):
    return upload(api, records(1500, 0))


@pytest.fixture(scope="module")
def trained(api, training):
    return api.model_of(api.submit(training, {"evaluation": {"kind": "none"}}, target="risk"))["id"]


def test_calls_and_a_job_find_the_same_drift_in_the_same_rows(api, trained):
    name, rows = new_alias(api, trained), records(400, 1, income=None)
    assert (monitor(api, name)["rows"], monitor(api, name)["drift"]) == (0, None)
    labels = [
        each["label"]
        for part in (rows[:1], rows[1:399], rows[399:])
        for each in api.predict(name, *part)["predictions"]
    ]
    live = monitor(api, name)
    assert (live["calls"], live["rows"], live["flagged"]) == (3, 400, labels.count("bad") / 400)
    assert sum(period["rows"] for period in live["periods"]) == 400
    assert said(live) - {("drift", None)} == {("drift", "income")}
    job = evaluate(api, upload(api, rows), model=name)
    assert {**job["drift"], "actual": None, "precision": {}} == live["drift"]
    assert job["expected_error"] == live["expected_error"]

    samples = [each for family in text_string_to_metric_families(api.get("/metrics").text) for each in family.samples]
    ours = [each for each in samples if (each.labels.get("alias"), each.labels.get("window")) == (name, "hour")]
    gauges = {(each.name.removeprefix("evorules_alias_"), each.labels.get("column")): each.value for each in ours}
    assert (gauges["flagged_share", None], gauges["psi", None]) == (live["flagged"], live["drift"]["score"]["psi"])
    assert gauges["column_psi", "income"] == live["drift"]["columns"]["income"]["psi"]
    assert (gauges["column_drifted", "income"], gauges["column_drifted", "months"]) == (1, 0)


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")
def test_the_manuals_alert_fires_for_the_column_that_moved_and_no_other(api, trained, tmp_path):
    broken, sound = new_alias(api, trained), new_alias(api, trained)
    api.predict(broken, *records(400, 1, income=None))
    api.predict(sound, *records(400, 1))
    assert monitor(api, sound)["warnings"] == []
    scraped = [
        line.rpartition(" ") for line in api.get("/metrics").text.splitlines() if broken in line or sound in line
    ]
    series = {series: f"{value}x30" for series, _, value in scraped}
    check_alert(tmp_path, series, "ColumnDrifted", "20m", [{"alias": broken, "column": "income"}])


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")
def test_the_manuals_alerts_fire_for_a_dead_service_and_a_first_burst_of_faults(tmp_path):
    faults = 'evorules_http_requests_total{route="/v1/jobs",status="500"}'
    series = {"evorules_database_up": "1x20 stale _x25", faults: "_x10 7x30"}
    for name, minute, fires in [
        ("ServiceDown", 19, False),
        ("ServiceDown", 25, True),
        ("RequestsFail", 11, True),
        ("RequestsFail", 19, False),
    ]:
        check_alert(tmp_path, series, name, f"{minute}m", [{}] * fires)


def check_alert(tmp_path, series, name, at, labels):
    test = {
        "interval": "1m",
        "input_series": [{"series": own, "values": values} for own, values in series.items()],
        "alert_rule_test": [
            {"alertname": name, "eval_time": at, "exp_alerts": [{"exp_labels": own} for own in labels]}
        ],
    }
    (tmp_path / "rules.yml").write_text(examples("docs/monitoring.md", "yaml"))
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": ["rules.yml"], "tests": [test]}))
    done = subprocess.run(["promtool", "test", "rules", "test.yml"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_fresh_break_is_named_among_many_sound_calls_and_beside_an_older_warning(api, trained):
    name = new_alias(api, trained)
    for seed in (1, 2):
        api.predict(name, *records(10_000, seed, purpose="tv"))
    assert ("drift", "months") not in said(monitor(api, name))
    for at in range(5):
        api.predict(name, *records(40, at, months=None))
        api.get(f"/v1/models/{name}/monitor")
    assert {("drift", "purpose"), ("drift", "months")} <= said(monitor(api, name))
    assert f'column_drifted{{alias="{name}",column="months",window="day"}} 1' in api.get("/metrics").text


def test_refused_calls_are_counted_by_cause_and_column_and_warn(api, trained):
    name = new_alias(api, trained)
    for body in [{"records": [{"income": 1, "purpose": "tv"}]}] * 5 + [{"records": records(1, 0, income="x")}, {}]:
        assert api.post(f"/v1/models/{name}/predict", json=body).status_code == 422
    found = monitor(api, name)
    assert (found["calls"], said(found)) == (0, {("refused_calls", "months")})
    assert {tuple(own.values()) for own in found["refused"]} == {
        ("absent_column", "months", 5),
        ("unreadable_value", "income", 1),
        ("malformed_call", None, 1),
    }
    assert "5 calls were refused because" in api.get(f"/models/{name}/monitor").text


def test_a_knock_out_that_derive_adds_is_watched_from_the_training_dataset(api):
    rows = [row | {"arrears": int(at % 20 == 0)} for at, row in enumerate(records(1000, 0))]
    job = api.submit(upload(api, rows), {"evaluation": {"kind": "none"}, "exclude": ["arrears"]}, target="risk")
    knock_out = {"id": "k1", "label": "bad", "missing": "pass", "conditions": [when("arrears", ">", 0)]}
    bands = [{"name": "accept"}, {"name": "decline", "from": 0.5}]
    asked = {"overrides": [knock_out], "bands": bands}
    model = answer(api.post(f"/v1/models/{api.model_of(job)['id']}/derive", json=asked), 201)["id"]
    api.predict(model, *records(500, 1, arrears=None))
    found = monitor(api, model)
    assert said(found) == {("drift", "arrears"), ("drift", None)}
    assert (found["drift"]["overrides"]["k1"]["training"], len(found["drift"]["bands"])) == (0.05, 2)


def test_calls_are_counted_in_the_bins_of_the_latest_reference(api, training):
    model = api.import_model()["id"]
    evaluate(api, training, model=model, keep_reference=True)
    api.predict(model, LONG)
    later = [row | {"months": row["months"] + 100} for row in records(500, 1)]
    evaluate(api, upload(api, later), model=model, keep_reference=True)

    def is_named():
        api.predict(model, *records(200, 2, months=300))
        return ("drift", "months") in said(monitor(api, model))

    wait_until(is_named)


def test_a_date_may_be_written_without_dashes(api, trained):
    assert monitor(api, trained, until="20270102")["until"].startswith("2027-01-02")
    assert api.get(f"/v1/models/{trained}/monitor", params={"until": "2027"}).status_code == 422


def test_a_model_without_a_reference_says_so_and_takes_a_dataset_as_one(api, training):
    model, long = api.import_model()["id"], records(300, 2, months=47)
    api.predict(model, *long)
    moved = upload(api, long)
    assert ("no_reference", None) in said(monitor(api, model)) & said(evaluate(api, moved, model=model))
    assert ("drift", "months") in said(evaluate(api, moved, model=model, reference=training["id"]))
    assert monitor(api, model)["drift"] is None

    evaluate(api, training, model=model, keep_reference=True)
    assert said(monitor(api, model)) == {("drift", "months"), ("drift", None)}
    assert ("drift", "months") in said(evaluate(api, moved, model=model))
    edit = api.import_model({**RULE_SET, "costs": {"bad": 2}}, parent_id=model)["id"]
    assert ("drift", "months") in said(evaluate(api, moved, model=edit))

    def counts_in_the_references_bins():
        name = new_alias(api, model)
        api.predict(name, *long)
        return len(monitor(api, name)["drift"]["columns"]["months"]["bins"]) > 5

    wait_until(counts_in_the_references_bins, 20)


def test_a_reference_that_cannot_serve_is_refused_at_once(api, training, penguins, trained):
    def submit(**fields):
        return api.post("/v1/jobs", json={"kind": "evaluate", "dataset_id": training["id"], **fields})

    assert "reference: The dataset lacks" in refusal(submit(model=trained, reference=penguins["id"]), 422)
    assert "ds_gone" in refusal(submit(model=trained, reference="ds_gone"), 404)
    assert "stored" in refusal(submit(rule_set=RULE_SET, keep_reference=True), 422)


def test_a_window_picks_the_calls_and_an_alias_only_its_own(api):
    old, new = (api.import_model()["id"] for _ in range(2))
    name = new_alias(api, old)
    api.predict(name, LONG, SHORT)
    answer(put(api, name, new))
    api.predict(name, LONG)
    api.predict(new, SHORT, SHORT)
    assert api.post(f"/v1/models/{new}/predict", json={"records": [{"months": "x"}]}).status_code == 422
    assert [monitor(api, ref)["rows"] for ref in (name, old, new)] == [1, 2, 3]
    assert monitor(api, name)["earlier_models"] == {old: 2}
    assert monitor(api, new, until="2020-01-01")["rows"] == 0
    assert monitor(api, new, since="2020-01-01T00:00:00+02:00", period="hour")["periods"][-1]["until"].endswith(
        ":00:00Z"
    )
    assert "since" in refusal(api.get(f"/v1/models/{new}/monitor", params={"since": "2999-01-01"}), 422)

    assert api.delete(f"/v1/aliases/{name}").status_code == 204
    answer(put(api, name, new))
    assert [monitor(api, ref)["rows"] for ref in (name, old, new)] == [0, 2, 3]


def test_a_challenger_is_counted_and_changes_no_answer(api):
    model, rival = api.import_model()["id"], api.import_model(WITH_INCOME)["id"]
    name = new_alias(api, model, challenger_id=rival)
    incomes = [{"income": 500}, {"income": 5000}, {"income": "plenty"}, {}]
    rows = [loan | income for loan in (LONG, SHORT) for income in incomes] + [SHORT | incomes[0]]
    assert api.predict(name, *rows) == api.predict(model, *rows)
    counted = {"rows": 9, "unanswered": 4, "changed": 3, "newly_flagged": 2, "no_longer_flagged": 1, "changed_band": 0}
    assert monitor(api, name)["challenger"] == monitor(api, model)["challenger"] == {"model_id": rival, **counted}
    assert monitor(api, rival)["rows"] == 0
    assert name in refusal(api.delete(f"/v1/models/{rival}"), 409)
    refusal(put(api, name, model, challenger_id="mdl_gone"), 404)
    assert answer(api.get(f"/v1/aliases/{name}"))["challenger_id"] == rival
    ended = answer(put(api, name, model))
    assert (ended["challenger_id"], len(ended["history"]), monitor(api, name)["challenger"]) == (None, 1, None)


@pytest.mark.parametrize(
    ("rule_set", "cause"),
    [
        ({**RULE_SET, "target": "churn"}, "predicts 'churn'"),
        ({**RULE_SET, "labels": ["good", "bad", "ugly"]}, "'ugly'"),
        (WITH_INCOME, "needs 'income'"),
    ],
)
def test_a_switch_that_would_break_the_callers_needs_force_and_a_rollback_does_not(api, rule_set, cause):
    model, other = api.import_model()["id"], api.import_model(rule_set)["id"]
    name = new_alias(api, model)
    api.predict(name, LONG)
    detail = refusal(put(api, name, other), 409)
    assert cause in detail
    assert "`force`" in detail
    assert len(answer(api.get(f"/v1/aliases/{name}"))["history"]) == 1
    answer(put(api, name, other, force=True))
    answer(put(api, name, model, force=True))
    assert answer(api.post(f"/v1/aliases/{name}/rollback"))["model_id"] == other


def test_a_switch_is_allowed_once_every_caller_sends_the_new_column(api):
    model, other = api.import_model()["id"], api.import_model(WITH_INCOME)["id"]
    old, new = LONG, LONG | {"income": None}
    for calls, status in [([], 200), ([[new], [new, new]], 200), ([[old], [new]], 409), ([[new, old]], 409)]:
        name = new_alias(api, model)
        for own in calls:
            api.predict(name, *own)
        assert put(api, name, other).status_code == status


def test_nothing_of_a_record_is_stored_or_logged_and_the_counts_go_with_the_model(api, service, shared_site):
    model = api.import_model()["id"]
    name = new_alias(api, model, challenger_id=api.import_model(WITH_INCOME)["id"])
    api.predict(name, {"months": 7319.4628, "purpose": "zanzibar", "income": "quetzal", "xylophone": 1})
    assert monitor(api, name)["rows"] == 1

    def stored():
        with shared_site.database.read() as session:
            return session.scalars(select(CallCounts.calls).filter_by(model_id=model)).all()

    [calls] = stored()
    assert calls["counts"]["columns"] == {"months": {"edges": [24], "numbers": [0, 1]}, "purpose": {"unseen": 1}}
    files = b"".join(
        path.read_bytes() for path in shared_site.folder.rglob("*") if path.suffix in (".log", ".db", ".db-wal")
    )
    for secret in ("7319.46", "zanzibar", "quetzal", "xylophone"):
        assert secret.encode() not in str(calls).encode() + files
    for path in (f"aliases/{name}", f"models/{model}"):
        assert api.delete(f"/v1/{path}").status_code == 204
    assert stored() == []


def test_the_counts_of_several_processes_add_up_and_a_clean_stop_loses_none(api, shared_site):
    model = api.import_model()["id"]
    name, others = new_alias(api, model), shared_site.serve("--no-worker", "--workers", "2")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda client: client.predict(name, LONG, SHORT, SHORT), [api, others.api, others.api] * 30))
    others.stop()
    found = monitor(api, name)
    assert (found["calls"], found["rows"], found["flagged"]) == (90, 270, 1 / 3)


def test_calls_go_on_while_the_database_takes_no_counts_and_are_then_written_unasked(api, shared_site):
    model, other = api.import_model()["id"], shared_site.serve("--no-worker")
    other.api.predict(model, LONG)
    with shared_site.database.write() as session:
        on_sqlite = session.get_bind().dialect.name == "sqlite"
        session.execute(text("SELECT 1" if on_sqlite else "LOCK TABLE count_writers"))  # SQLite has one writer
        for _ in range(10):
            other.api.predict(model, LONG)
            time.sleep(0.25)
    wait_until(lambda: monitor(api, model)["rows"] == 11, 30)
    other.kill()
