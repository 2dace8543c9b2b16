"""API keys and their scopes, against running services."""

import json
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi import APIRouter
from fastapi.routing import iter_route_contexts
from sqlalchemy import delete

from evorules_service import app as service_app
from evorules_service.http.guard import GuardedRoute
from evorules_service.http.origins import why_not_local
from evorules_service.keys.opening import refusal_to_listen
from evorules_store.queries import keys
from evorules_store.tables import ApiKey
from tests.harness.api import Api, answer, refusal
from tests.harness.processes import wait_until
from tests.harness.servers import PostgreSQL
from tests.harness.site import Site
from tests.service.guard.locked import ADMIN_KEY, client_of, new_key
from tests.store.rows import write

RECORD = {"months": 30, "purpose": "car"}
UNSTORED = "evo_" + "0" * 48
SCOPES = ["public", "predict", "train", "admin"]
# What takes less than `train`, or more. A new route that does must be added here, on purpose.
EXCEPTIONS = {
    "public": r"GET /health/(live|ready)|(GET|POST) /sign-in|POST /sign-out|GET /static/\{name\}",
    "predict": r"POST /v1/models/\{ref\}/predict|GET /(metrics|openapi\.json|docs(/.*)?)",
    "admin": r"(PUT|DELETE) .*/alias.*|POST .*/alias(?!.*/(outcomes|dataset|decisions)$).*",
}


def every_route(settings):
    for route in iter_route_contexts(service_app.create_app(settings).routes):
        for method in route.methods:
            matching = [scope for scope, which in EXCEPTIONS.items() if re.fullmatch(which, f"{method} {route.path}")]
            yield method, route.path, (matching or ["train"])[0]


@pytest.mark.parametrize("scope", SCOPES)
def test_every_route_lets_in_just_those_with_its_scope(locked, scope):
    routes = list(every_route(locked.site.settings))
    assert len(routes) > 25
    with Api(locked.url, None if scope == "public" else new_key(locked.site, scope)[1]) as api:
        for method, path, need in routes:
            for asked in ("GET", "HEAD") if method == "GET" else (method,):
                response = api.request(asked, re.sub(r"\{\w+\}", "x", path))
                refused = response.status_code == 403 or "WWW-Authenticate" in response.headers
                assert refused == (SCOPES.index(scope) < SCOPES.index(need)), (asked, path, response.text)
                if refused:
                    assert response.status_code == (401 if scope == "public" else 403)


def test_the_openapi_document_states_the_same_scopes(locked):
    document = answer(locked.api.get("/openapi.json"))
    assert document["components"]["securitySchemes"]["key"]["scheme"] == "bearer"
    needs = {(method.lower(), path): need for method, path, need in every_route(locked.site.settings)}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            need = needs[method, path]
            assert operation.get("security", []) == ([] if need == "public" else [{"key": [need]}])


def test_a_route_that_was_given_no_scope_is_closed(locked, monkeypatch):
    beside_health = APIRouter(route_class=GuardedRoute)
    beside_health.get("/health/new")(lambda: "open")
    monkeypatch.setattr(service_app.health.router, "routes", [*service_app.health.router.routes, *beside_health.routes])
    app = service_app.create_app(locked.site.settings)
    app.get("/late")(lambda: "open")
    trainer, admin = ({"Authorization": f"Bearer {key}"} for key in (new_key(locked.site, "train")[1], ADMIN_KEY))
    with client_of(app) as client:
        statuses = [client.get("/health/new", headers=headers).status_code for headers in ({}, trainer, admin)]
        assert statuses == [401, 403, 200]
        assert [client.get("/late", headers=headers).status_code for headers in (trainer, admin)] == [403, 200]


def test_a_service_with_an_unguarded_route_does_not_start(locked, monkeypatch):
    plain = APIRouter()
    plain.get("/plain")(lambda: "open")
    monkeypatch.setattr(service_app.health, "router", plain)
    with pytest.raises(TypeError, match="/plain would be open"):
        service_app.create_app(locked.site.settings)


@pytest.mark.parametrize("path", ["/health/../v1/models", "/health/%2e%2e/v1/models", "//v1/models", "/static/../docs"])
def test_a_public_prefix_opens_nothing_else(locked, path):
    with Api(locked.url) as stranger:
        response = stranger.get("/", extensions={"target": path.encode()})
    assert response.status_code == 401


@pytest.mark.parametrize("header", [b"", b"Bearer", ADMIN_KEY.encode(), b"Basic " + ADMIN_KEY.encode(), b"Bearer \xff"])
def test_what_is_no_key_is_a_401(locked, header):
    assert "Bearer" in refusal(locked.api.get("/v1/models", headers={"Authorization": header}), 401)


def test_a_stored_hash_is_no_key(locked):
    key, _ = new_key(locked.site, "admin")
    with Api(locked.url, key.digest) as api:
        refusal(api.get("/v1/models"), 401)


def test_a_refusal_names_the_scope(locked):
    with Api(locked.url, new_key(locked.site, "predict")[1]) as api:
        assert "--scope train" in refusal(api.get("/v1/models"), 403)
        assert api.predict(locked.api.import_model()["id"], RECORD)["predictions"]


def test_revoking_a_key_ends_its_open_stream_and_its_upload(locked):
    key, secret = new_key(locked.site, "train")
    job, before = locked.api.submit(locked.api.upload()), locked.api.items("datasets")

    def slow_upload():
        yield b'{"records": [{"x": 1}'
        write(locked.site.database, keys.revoke, key.id)
        wait_until(lambda: api.get("/v1/models").status_code == 401)
        yield b"]}"

    with Api(locked.url, secret) as api, api.stream("GET", f"/v1/jobs/{job['id']}/events") as events:
        lines = events.iter_lines()
        assert next(lines) == "event: status"
        refusal(api.post("/v1/datasets", content=slow_upload(), headers={"Content-Type": "application/json"}), 401)
        locked.api.post(f"/v1/jobs/{job['id']}/cancel")
        with pytest.raises(httpx.RemoteProtocolError):
            list(lines)
    assert locked.api.items("datasets") == before


def test_the_commands_take_a_service_from_open_to_locked_for_good(site):
    service = site.serve("--no-worker")
    assert service.api.get("/v1/models").is_success

    made = site.run("keys", "create", "--scope", "train", "--scope", "predict", "--name", "Ann")
    secret = made.stdout.strip()
    refusal(service.api.get("/v1/models"), 401)
    with Api(service.url, secret) as api:
        assert api.get("/v1/models").is_success
        assert "Ann" in (listed := site.run("keys", "list").stdout)
        assert secret.removeprefix("evo_") not in listed + made.stderr
        assert not any(secret[4:].encode() in path.read_bytes() for path in site.settings.data_dir.glob("*.db*"))

        assert site.run("keys", "revoke", "Ann").returncode == 0
        refusal(api.get("/v1/models"), 401)
    assert json.loads(site.run("keys", "list", "--json").stdout)[0]["revoked_at"]
    service.stop()
    refusal(service.start().api.get("/v1/models"), 401)

    write(site.database, lambda session: session.execute(delete(ApiKey)))
    time.sleep(3 * keys.FOLLOW_SECONDS)
    refusal(service.api.get("/v1/models"), 401)


def test_every_process_follows_the_keys_and_keeps_them_while_the_database_is_away(tmp_path):
    with PostgreSQL() as server, Site(tmp_path, database_url=server.url()) as site:
        site.migrate()
        (_, kept), (key, revoked) = new_key(site, "train"), new_key(site, "predict")
        with ThreadPoolExecutor() as pool:
            services = list(pool.map(site.serve, ["--no-worker"] * 2))
        holders, losers = ([site.enter_context(Api(each.url, key)) for each in services] for key in (kept, revoked))
        model = holders[0].import_model()["id"]
        assert all(api.predict(model, RECORD) for api in losers)
        write(site.database, keys.revoke, key.id)
        wait_until(lambda: all(api.get("/metrics").status_code == 401 for api in losers), seconds=3)

        with server.frozen():
            for api in holders:
                api.timeout = 1.5  # less than any wait for the database
                assert api.predict(model, RECORD)

        server.stop()
        assert all(api.predict(model, RECORD) for api in holders)
        assert all(api.get("/metrics").status_code == 401 for api in losers)

        # A process that starts now cannot know whether there are keys, so it lets nobody in.
        services[0].stop()
        assert "database" in refusal(services[0].start().api.get("/openapi.json"), 503)
        server.start()
        wait_until(lambda: services[0].api.get("/openapi.json").status_code == 401)


def test_only_a_key_lets_the_service_listen_beyond_loopback(site):
    assert "needs an API key" in refusal_to_listen(site.settings, "0.0.0.0")
    site.migrate()
    assert "EVORULES_API_KEY" in refusal_to_listen(site.settings, "0.0.0.0")
    assert refusal_to_listen(site.settings, "::1") is None
    new_key(site, "predict")
    assert refusal_to_listen(site.settings, "0.0.0.0") is None


def test_under_another_server_it_answers_no_other_address_without_one():
    headers = {b"host": b"localhost"}
    assert why_not_local({"server": ("127.0.0.1", 80)}, headers) is None
    assert "loopback" in why_not_local({"server": ("192.0.2.1", 80)}, headers)


def test_a_stored_key_in_the_services_environment_keeps_its_scope_and_its_revocation(site):
    key, secret = new_key(site.migrate(), "predict")
    service = site.serve("--no-worker", api_key=secret)
    assert service.api.get("/metrics").status_code == 200
    assert "yours has predict" in refusal(service.api.get("/v1/models"), 403)
    write(site.database, keys.revoke, key.id)
    wait_until(lambda: service.api.get("/metrics").status_code == 401)
    service.kill()
    refusal(service.start().api.get("/metrics"), 401)


def test_a_key_that_may_be_stored_is_no_admin_until_the_database_has_been_read(site):
    with client_of(service_app.create_app(Site(site.folder, api_key=UNSTORED).settings), UNSTORED) as api:
        refusal(api.get("/openapi.json"), 503)
        site.migrate()
        wait_until(lambda: api.get("/v1/aliases").status_code == 200)
        refusal(api.delete("/v1/aliases/none"), 404)


@pytest.mark.parametrize("path", ["/v1/datasets", "/v1/jobs", "/v1/models/x/predict", "/models/x/measure", "/nothing"])
def test_a_body_without_a_key_is_refused_before_any_of_it_is_sent(locked, path):
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 999\r\n\r\n"
    with socket.create_connection(("127.0.0.1", locked.api.base_url.port), timeout=60) as connection:
        connection.sendall(head.encode())
        assert connection.recv(12) == b"HTTP/1.1 401"
