"""Requests whose cost must not grow with what else is stored or open. `benchmarks.costs` has the figures."""

from contextlib import ExitStack

from sqlalchemy import event, text

from evorules_service.app import create_app
from evorules_store import states
from tests.harness.api import answer
from tests.harness.processes import wait_until
from tests.service.guard.locked import client_of
from tests.store.rows import add_dataset, add_job, write


def test_lists_of_models_read_no_rule_set(site):
    api = site.serve("--no-worker").api
    own, other = api.import_model(), api.import_model()
    api.upload()  # or the Use page offers no model to compare with
    answer(api.put("/v1/aliases/live", json={"model_id": other["id"]}))
    unreadable = text("UPDATE models SET rule_set = '{', evaluation = '{', history = '{' WHERE id = :id")
    write(site.database, lambda session: session.execute(unreadable, other))
    assert [model["rules"] for model in api.items("models")] == [1, 1]
    for page in ("/", "/models", "/aliases", "/aliases/live", f"/models/{own['id']}/use"):
        response = api.get(page)
        assert (response.status_code, other["id"] in response.text) == (200, True), page


def test_idle_event_streams_share_one_query_and_all_hear_of_their_jobs_end(site):
    database, app, statements = site.migrate().database, create_app(site.settings), []
    dataset = add_dataset(database)
    jobs = [add_job(database, dataset) for _ in range(10)]
    with client_of(app) as api, ExitStack() as stack:
        streams = [stack.enter_context(api.stream("GET", f"/v1/jobs/{job.id}/events")).iter_lines() for job in jobs * 2]
        assert {next(stream) for stream in streams} == {"event: status"}
        event.listen(
            app.state.resources.database.engine, "after_cursor_execute", lambda *it: statements.append(it[2:4])
        )
        selects = wait_until(lambda: len(found := [it for it in statements if "SELECT" in it[0]]) >= 3 and found)
        assert all(set(parameters) == {job.id for job in jobs} for _, parameters in selects)
        write(database, states.cancel, jobs[0].id)
        assert ["event: end" in stream for stream in streams[::10]] == [True, True]
