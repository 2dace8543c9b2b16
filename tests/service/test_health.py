from tests.harness.api import answer, refusal
from tests.harness.processes import wait_until
from tests.harness.servers import PostgreSQL
from tests.harness.site import Site


def test_ready_tells_of_the_broker_and_the_workers(api):
    ready = {"status": "ready", "database": "up", "disk": "ok", "broker": "up", "workers": 1}
    wait_until(lambda: answer(api.get("/health/ready")) == ready)


def test_the_service_follows_its_database_from_empty_to_down_and_back(tmp_path):
    with PostgreSQL() as server, Site(tmp_path, database_url=server.url()) as site:
        api = site.serve().api
        assert "evorules migrate" in refusal(api.get("/health/ready"), 503)
        assert "evorules migrate" in refusal(api.get("/v1/models"), 503)
        site.migrate()
        model, dataset, record = api.import_model(), api.upload(), {"months": 30, "purpose": "car"}
        before = api.predict(model["id"], record)

        server.stop()
        assert answer(api.get("/health/ready"), 503)["database"] == "down"
        assert answer(api.get("/health/live")) == {"status": "live"}
        assert "database" in refusal(api.get("/v1/models"), 503)
        assert api.predict(model["id"], record) == before

        server.start()
        assert api.model_of(api.submit(dataset))["dataset_id"] == dataset["id"]
