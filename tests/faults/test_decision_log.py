"""Every answered call has its entry, whatever happens to the service or the database under load."""

import pytest

from tests.faults.cable import Cable
from tests.faults.callers import Callers
from tests.harness.processes import wait_until
from tests.harness.site import Site

RECORD = {"months": 30, "purpose": "car"}


def wait_for_more(callers, status):
    before = callers.statuses[status]
    wait_until(lambda: callers.statuses[status] > before + 20, what=lambda: callers.statuses)


def test_a_killed_service_has_logged_all_that_it_answered(any_site):
    service = any_site.serve("--no-worker")
    callers = Callers(service.api, "killed", service.api.import_model()["id"], RECORD)
    with callers.calling():
        for _ in range(2):
            wait_for_more(callers, 200)
            service.kill()
            service.start()
        wait_for_more(callers, 200)
    assert callers.wrong(any_site.database) == []


def test_a_call_whose_commit_goes_unconfirmed_is_refused_and_logged_once(own_postgresql, tmp_path):
    with Cable(own_postgresql.port) as cable:
        url = own_postgresql.new_database().replace(f":{own_postgresql.port}/", f":{cable.port}/")
        with Site(tmp_path, database_url=url) as site:
            api = site.migrate().serve("--no-worker").api
            callers = Callers(api, "cut", api.import_model()["id"], RECORD)
            cable.lose_commit(b"INTO log_entries")
            callers.call()
            callers.call()
            assert callers.statuses == {503: 1, 200: 1}
            assert [each["id"] for each in api.items("aliases/cut/decisions")] == ["1", "0"]


@pytest.mark.parametrize("fault", ["crashed", "frozen"])
def test_without_its_database_an_alias_with_a_log_refuses_and_one_without_answers(api, cluster, own_postgresql, fault):
    model_id = api.import_model()["id"]
    callers = Callers(api, fault, model_id, RECORD)
    api.put("/v1/aliases/unlogged", json={"model_id": model_id})
    with callers.calling():
        wait_for_more(callers, 200)
        if fault == "crashed":
            own_postgresql.crash()
            wait_for_more(callers, 503)
            assert api.predict("unlogged", RECORD)
            own_postgresql.start()
        else:
            with own_postgresql.frozen():
                wait_for_more(callers, 503)
                assert api.predict("unlogged", RECORD)
        wait_for_more(callers, 200)
    wait_until(lambda: api.get("/health/ready").is_success)
    assert callers.wrong(cluster.database) == []
