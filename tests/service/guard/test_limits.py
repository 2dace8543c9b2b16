"""Each limit at its default: input past it is refused by name, within a cap on memory and on time."""

import gzip
import io
import json
import socket
import threading
import zipfile
from contextlib import contextmanager, suppress

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.methods.registry import METHODS, params_type
from evorules_service.http.json_size import count_marks
from evorules_store.settings import MB
from evorules_store.tables import File, Job
from tests.harness.api import ENDLESS, QUICK, RULE_SET, refusal
from tests.service.guard.locked import ADMIN_KEY
from tests.store.rows import count, write

JSON = {"Content-Type": "application/json"}
RECORD = {"months": 30, "purpose": "car"}


@contextmanager
def capped(service, megabytes=250, seconds=10):
    """Fails if the service and its children grow, or use the processor, by more. Past twice that they are killed."""

    def usage():
        memory = time = 0
        for process in (psutil.Process(service.popen.pid), *service.descendants()):
            with suppress(psutil.Error):
                memory, time = memory + process.memory_info().rss / MB, time + sum(process.cpu_times()[:4])
        return memory, time

    def watch():
        while not peak[2]:
            peak[2] = done.wait(0.05)
            peak[:2] = (max(most, now - then) for most, now, then in zip(peak, usage(), before, strict=False))
            if peak[0] > 2 * megabytes or peak[1] > 2 * seconds:
                service.kill()
                return

    before, peak, done = usage(), [0, 0, False], threading.Event()
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        if service.popen.poll() is not None:
            service.start()  # for the tests that follow
        assert peak[0] < megabytes
        assert peak[1] < seconds


@pytest.fixture(scope="module")
def model(locked):
    return locked.api.import_model()["id"]


@pytest.fixture(scope="module")
def dataset(locked):
    return locked.api.upload()["id"]


def send_until_answered(service, path, headers, opening, piece):
    """Sends a body without end. Returns the answer, and how much had been sent when it came."""
    host = service.url.removeprefix("http://")
    head = f"POST {path} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {ADMIN_KEY}\r\n{headers}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", int(host.partition(":")[2])), timeout=60) as connection:
        answer, sent = [], 0
        reader = threading.Thread(target=lambda: answer.extend(iter(lambda: connection.recv(4096), b"")))
        connection.sendall(head.encode() + opening)
        reader.start()
        while piece and not answer and sent < 1024 * MB:
            connection.sendall(piece)
            sent += len(piece)
        while reader.is_alive() and not b"".join(answer).endswith(b"}"):
            reader.join(0.05)
        connection.shutdown(socket.SHUT_RDWR)
        reader.join()
    return b"".join(answer).decode(), sent


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


@pytest.mark.parametrize(
    ("path", "media_type", "megabytes", "setting"),
    [
        ("/v1/datasets", "multipart/form-data; boundary=b", 512, "MAX_UPLOAD_BYTES"),
        ("/v1/datasets", "application/json", 512, "MAX_UPLOAD_BYTES"),
        ("/v1/models/{}/predict", "application/json", 32, "MAX_REQUEST_BYTES"),
        ("/v1/models", "application/json", 32, "MAX_REQUEST_BYTES"),
    ],
)
def test_a_body_is_cut_off_as_it_passes_its_limit(locked, model, dataset, path, media_type, megabytes, setting):
    path, stored = path.format(model), count(locked.site.database, File)
    opening = chunk(b'--b\r\nContent-Disposition: form-data; name="file"; filename="t.csv"\r\n\r\n')
    with capped(locked, megabytes=100):
        headers = f"Content-Type: {media_type}\r\nTransfer-Encoding: chunked"
        streamed, sent = send_until_answered(locked, path, headers, opening, chunk(b"1234567," * (MB // 8)))
        headers = f"Content-Type: {media_type}\r\nContent-Length: {(megabytes + 1) * MB}\r\nExpect: 100-continue"
        declared, _ = send_until_answered(locked, path, headers, b"", b"")
    for answer in (streamed, declared):
        assert answer.startswith("HTTP/1.1 413")
        assert f"{megabytes} MB (EVORULES_{setting})" in answer
    assert megabytes * MB <= sent < (megabytes + 200) * MB
    assert count(locked.site.database, File) == stored
    assert not [file for file in psutil.Process(locked.popen.pid).open_files() if file.position > 100 * MB]


@pytest.mark.parametrize("opening", [b"GET /", b"GET / HTTP/1.1\r\nName: "])
def test_so_is_a_url_or_a_header(locked, opening):
    with capped(locked), socket.create_connection(("127.0.0.1", locked.api.base_url.port), timeout=20) as connection:
        connection.sendall(opening.ljust(64 * 1024 + 1, b"a"))
        assert connection.recv(4096).startswith(b"HTTP/1.1 431")


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="Only Linux can limit another process.")
def test_an_upload_that_finds_no_room_is_a_503(locked, dataset):
    process = psutil.Process(locked.popen.pid)
    before = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (2 * MB, before[1]))
    try:
        response = locked.api.post("/v1/datasets", files={"file": ("t.csv", b"1\n" * 2 * MB)})
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, before)
    assert "no room" in refusal(response, 503)


def wide(columns):
    rows = [",".join(f"c{n}" for n in range(columns)), *(",".join([digit] * columns) for digit in "012")]
    return "\n".join(rows).encode()


def zip_bomb():
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", b"1\n" * MB)
        archive.filelist[0].file_size = 2049 * MB  # to pack that much would take this test ten seconds
    return packed.getvalue()


UPLOADS = {
    "gzip": (lambda: gzip.compress(b"1\n" * 8 * MB) * 200, 413, "unpack"),
    "zip": (zip_bomb, 413, "unpack"),
    "a column too many": (lambda: wide(2001), 422, "2,000"),
    "a million columns": (lambda: b"\n".join([b",".join([b"1"] * 1_000_000)] * 3), 422, "2,000"),
}


@pytest.mark.parametrize("name", UPLOADS)
def test_a_table_past_a_limit(locked, dataset, name):
    make, status, cause = UPLOADS[name]
    content = make()
    with capped(locked):
        assert cause in refusal(locked.api.post("/v1/datasets", files={"file": ("t", content)}), status)


def test_labels(locked):
    for labels, status in ((100, 202), (101, 422)):
        rows = "".join(f"{row % 7},class {row % labels}\n" for row in range(5000))
        body = {"dataset_id": locked.api.upload(f"x,y\n{rows}".encode())["id"], "target": "y"}
        with capped(locked):
            response = locked.api.post("/v1/jobs", json=body)
        assert response.status_code == status, response.text
    assert "100" in refusal(response, 422)


def unknown_fields():
    return b",".join(b'"%x":0' % number for number in range(2_800_000))


BODIES = {
    "a record too many": ("predict", lambda: json.dumps({"records": [RECORD] * 10_001}), "MAX_PREDICT_RECORDS"),
    "ten million records": ("predict", lambda: b'{"records":[%s{}]}' % (b"{}," * 10**7), "MAX_PREDICT_RECORDS"),
    "ten million lists": ("predict", lambda: b'{"records":[{"x":[%s0]}]}' % (b"[]," * 10**7), "MAX_JSON_VALUES"),
    "a rule too many": (
        "models",
        lambda: json.dumps({"rule_set": {**RULE_SET, "rules": RULE_SET["rules"] * 1001}}),
        "MAX_RULES",
    ),
    "millions of fields in a rule set": ("models", lambda: b'{"rule_set":{%s}}' % unknown_fields(), "MAX_JSON_VALUES"),
    "millions of fields in a job": ("jobs", lambda: b"{%s}" % unknown_fields(), "MAX_JSON_VALUES"),
}


@pytest.mark.parametrize("name", BODIES)
def test_json_past_a_limit(locked, model, name):
    route, make, setting = BODIES[name]
    path, content = f"/v1/models/{model}/predict" if route == "predict" else f"/v1/{route}", make()
    with capped(locked):
        assert setting in refusal(locked.api.post(path, content=content, headers=JSON), 422)


def test_millions_of_fields_beside_the_records_cost_no_more_than_inside_them(locked, model):
    content = b'{"records":[],%s}' % unknown_fields()
    with capped(locked, megabytes=900):
        response = locked.api.post(f"/v1/models/{model}/predict", content=content, headers=JSON)
    assert "not a known field" in refusal(response, 422)


def test_input_at_the_limits_is_taken(locked, model):
    braces = {**RECORD, "note": '{["\\' * 100}
    rules = [
        {"id": f"r{n}", "label": "bad", "weight": 0.1, "conditions": [{"column": "months", "op": ">", "value": n}]}
        for n in range(1000)
    ]
    with capped(locked, seconds=30):
        assert len(locked.api.predict(model, *[braces] * 10_000)["predictions"]) == 10_000
        assert len(locked.api.import_model({**RULE_SET, "rules": rules})["rule_set"]["rules"]) == 1000
        assert len(locked.api.upload(wide(2000))["columns"]) == 2000


@given(st.lists(st.text('{["\\,a')))
def test_marks_inside_strings_are_not_counted(texts):
    assert count_marks(json.dumps([[text] for text in texts]).encode(), b"[{") == len(texts) + 1


@pytest.mark.parametrize("method", METHODS)
def test_every_search_parameter_has_bounds(locked, dataset, method):
    job = {"dataset_id": dataset, "target": "species", "method": method}
    with capped(locked):
        for name in params_type(method).model_fields:
            for value in (-(10**9), 10**9):
                assert name in refusal(locked.api.post("/v1/jobs", json={**job, "params": {name: value}}), 422)


@pytest.mark.parametrize("evaluation", [{"kind": "cv", "folds": 10**9}, {"kind": "holdout", "repeats": 10**9}])
def test_so_has_an_evaluation(locked, dataset, evaluation):
    with capped(locked):
        response = locked.api.post(
            "/v1/jobs", json={"dataset_id": dataset, "target": "species", "evaluation": evaluation}
        )
    assert list(evaluation)[-1] in refusal(response, 422)


def test_a_full_queue_answers_429_until_there_is_room(locked):
    dataset = locked.api.upload()
    waiting = len(locked.api.items("jobs", status="queued"))
    filling = [Job(kind="train", request={}, dataset_id=dataset["id"]) for _ in range(1000 - waiting)]
    write(locked.site.database, lambda session: session.add_all(filling))
    with capped(locked):
        full = locked.api.post("/v1/jobs", json={"dataset_id": dataset["id"], "target": "species", **QUICK})
    assert "1,000" in refusal(full, 429)
    assert full.headers["Retry-After"]
    locked.api.post(f"/v1/jobs/{filling[0].id}/cancel")
    locked.api.submit(dataset)
    write(locked.site.database, lambda session: session.query(Job).filter_by(dataset_id=dataset["id"]).delete())


def test_a_job_past_its_time_fails_by_that_name_and_frees_the_worker(site):
    service = site.serve(max_job_seconds=1)
    dataset = service.api.upload()
    with capped(service, megabytes=1000, seconds=60):  # the worker has yet to start, and perhaps to compile
        submitted = [service.api.submit(dataset, ENDLESS) for _ in range(2)]
        jobs = list(map(service.api.wait, submitted))
    for job in jobs:
        assert (job["status"], job["attempt"]) == ("failed", 1)
        assert "(EVORULES_MAX_JOB_SECONDS)" in job["error"]
