"""`evorules serve --workers N`, and what every process of a service must agree on."""

import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import groupby, pairwise
from urllib.parse import urlsplit

import httpx
import psutil

from tests.harness.api import answer, refusal
from tests.harness.processes import is_alive, wait_until
from tests.harness.servers import PostgreSQL
from tests.harness.site import Site

BODY = {"records": [{"months": 30, "purpose": "car"}]}


def servers_of(service):
    return [child for child in service.descendants("spawn_main") if child.ppid() == service.popen.pid]


def point(api, name, model_id):
    return answer(api.put(f"/v1/aliases/{name}", json={"model_id": model_id}))


def predict(client, ref):
    return client.post(f"/v1/models/{ref}/predict", json=BODY)


@contextmanager
def client_for_each_process(service, count):
    """Each keeps one connection, made while the other processes were paused. Use it within five seconds."""
    servers = wait_until(lambda: len(found := servers_of(service)) == count and found)
    with ExitStack() as stack:
        clients = [
            stack.enter_context(httpx.Client(base_url=service.url, trust_env=False, timeout=60)) for _ in servers
        ]
        for headers in ({"Connection": "close"}, {}):  # the first round waits for each to start
            for server, client in zip(servers, clients, strict=True):
                with ExitStack() as paused:
                    for other in set(servers) - {server}:
                        other.suspend()
                        paused.callback(other.resume)
                        wait_until(lambda other=other: other.status() == psutil.STATUS_STOPPED)
                    answer(client.get("/health/live", headers=headers))
        yield clients


def test_every_process_follows_an_alias_and_no_prediction_fails_meanwhile(any_site):
    service = any_site.serve("--workers", 2, "--no-worker")
    api, done = service.api, threading.Event()
    ids = [api.import_model()["id"] for _ in range(6)]
    point(api, "production", ids[0])
    seen = [[], []]

    def keep_predicting(client, answers):
        while not done.is_set():
            answers.append(answer(predict(client, "production"))["model_id"])
            time.sleep(0.002)

    with client_for_each_process(service, 2) as clients, ThreadPoolExecutor(2) as threads:
        callers = [threads.submit(keep_predicting, *pair) for pair in zip(clients, seen, strict=True)]
        try:
            wait_until(lambda: all(seen), 10)
            for old, new in pairwise(ids):
                point(api, "production", new)
                assert api.delete(f"/v1/models/{old}").status_code == 204
                wait_until(lambda new=new: all(answers[-1] == new for answers in seen), 10)
        finally:
            done.set()
            for caller in callers:
                caller.result()
    assert [[model_id for model_id, _ in groupby(answers)] for answers in seen] == [ids, ids]


def test_every_process_answers_while_the_database_is_down_and_none_keeps_the_port_from_a_killed_parent(tmp_path):
    with PostgreSQL() as database, Site(tmp_path, database_url=database.url()) as site:
        service = site.migrate().serve("--workers", 2, "--no-worker")
        api = service.api
        old, new, loaded, unused = (api.import_model()["id"] for _ in range(4))
        point(api, "production", old)
        with client_for_each_process(service, 2) as clients:
            point(api, "unasked", new)
            point(api, "production", new)
            for client in clients:
                answer(predict(client, loaded))
            time.sleep(2)  # the promise is one second; asking would load the aliases, and prove nothing
            database.stop()
            time.sleep(1)  # so that each process has failed to reach it
            for client in clients:
                answers = [answer(predict(client, ref))["model_id"] for ref in ("production", "unasked", new, loaded)]
                assert answers == [new, new, new, loaded]
                refusal(predict(client, unused), 503)
        refusal(api.post("/v1/aliases/production/rollback"), 503)
        database.start()
        answer(api.post("/v1/aliases/production/rollback"))
        with client_for_each_process(service, 2) as clients:
            wait_until(lambda: all(answer(predict(each, "production"))["model_id"] == old for each in clients), 10)

        family = service.descendants()
        service.signal_alone(signal.SIGKILL)
        wait_until(lambda: not any(map(is_alive, family)), 60)
        socket.create_server(("127.0.0.1", urlsplit(service.url).port)).close()


def test_several_processes_share_one_worker_replace_one_that_dies_and_end_together(site):
    service = site.serve("--workers", 2)
    api = service.api
    model = api.model_of(api.submit(api.upload()))
    assert answer(api.get("/health/ready"))["workers"] == 1
    [worker] = service.descendants("-m evorules_worker")
    assert worker.nice() == min(19, psutil.Process().nice() + 10)
    first, _ = servers_of(service)
    first.kill()
    wait_until(lambda: not is_alive(first))
    with client_for_each_process(service, 2) as clients:
        assert [answer(client.get(f"/v1/models/{model['id']}")) for client in clients] == [model, model]
    family = service.descendants()
    assert service.stop() == 0
    wait_until(lambda: not any(map(is_alive, family)), 20)
    assert "Traceback" not in service.log()
