import gzip
import re

import pytest
from jsonschema_rs import Draft202012Validator

from tests.harness.api import PENGUINS, QUICK, answer, refusal
from tests.harness.site import Site

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    """A service with a key, low limits and no worker."""
    limits = {"max_upload_bytes": len(PENGUINS), "max_request_bytes": 2000, "max_queued_jobs": 1, "max_columns": 8}
    with Site(tmp_path_factory.mktemp("tight"), api_key="open sesame", max_unpacked_bytes=5_000_000, **limits) as site:
        yield site.serve("--no-worker")


def test_a_file_that_unpacks_past_the_limit_is_refused(tight):
    file = ("table.csv", gzip.compress(b"1,2\n" * 2_000_000))
    assert "limit of 5,000,000 bytes" in refusal(tight.api.post("/v1/datasets", files={"file": file}), 413)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (b"NaN", "send null"),
        (b"-Infinity", "send null"),
        (b"1e999", "not valid JSON"),
        (b'"\\ud800"', "surrogate"),
        (b'"a\\u0000"', "NUL"),
        (b'"\xff"', "UTF-8"),
        (b"[" * 5000, "not valid JSON"),
    ],
    ids=lambda value: repr(value[:10]),
)
def test_json_that_could_not_be_stored_is_a_problem_on_every_route(api, value, cause):
    for path in ("datasets", "jobs", "models", f"models/{api.import_model()['id']}/predict"):
        assert cause in refusal(api.post(f"/v1/{path}", content=b'{"records": [{"x": %s}]}' % value, headers=JSON), 422)


def test_text_that_only_spells_an_escape_is_text(api):
    assert api.predict(api.import_model()["id"], {"months": 1, "purpose": "\\u0000"})["predictions"]


def test_every_other_error_is_a_problem_too(api):
    assert "/docs" in refusal(api.get("/v1/nothing"), 404)
    assert "PUT" in refusal(api.put("/v1/jobs"), 405)
    assert api.put("/v1/jobs").headers["Allow"] == "GET, HEAD, POST"
    assert "Content-Type" in refusal(api.post("/v1/jobs", data={"target": "y"}), 415)
    assert "body" in refusal(api.post("/v1/jobs", headers=JSON), 422)
    assert "NUL" in refusal(api.get("/v1/models/a%00b"), 422)
    assert "model" in refusal(api.get("/v1/models/%ED%A0%80"), 404)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"Host": "127.0.0.1.example.org:8000"},
        {"Origin": "https://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_without_a_key_a_web_page_cannot_drive_the_service(api, headers):
    assert next(iter(headers)) in refusal(api.get("/v1/datasets", headers=headers), 403)


@pytest.mark.parametrize("host", ["localhost", "localhost:8000", "127.0.0.1:8000", "[::1]:8000"])
def test_its_own_pages_can(api, host):
    assert api.get("/v1/datasets", headers={"Host": host, "Origin": f"http://{host}"}).is_success


def test_with_a_key_any_host_name_will_do(tight):
    assert tight.api.get("/v1/models", headers={"Host": "rules.example.org"}).is_success


def test_limits_follow_their_settings(tight):
    api = tight.api
    dataset = api.upload()
    for content in (PENGUINS + b"\n", PENGUINS * 50):
        assert "MAX_UPLOAD_BYTES" in refusal(api.post("/v1/datasets", files={"file": ("t.csv", content)}), 413)
    assert "MAX_UPLOAD_BYTES" in refusal(api.post("/v1/datasets", content=iter([b" " * 9999] * 50), headers=JSON), 413)
    assert "MAX_REQUEST_BYTES" in refusal(api.post("/v1/models", content=b" " * 2001, headers=JSON), 413)
    assert "8" in refusal(api.post("/v1/datasets", json={"records": [dict.fromkeys("abcdefghi", 1)]}), 422)
    api.submit(dataset)
    full = api.post("/v1/jobs", json={"dataset_id": dataset["id"], "target": "species", **QUICK})
    assert "MAX_QUEUED_JOBS" in refusal(full, 429)
    assert full.headers["Retry-After"]


def test_the_docs_load_nothing_from_elsewhere(tight):
    sources = re.findall(r'(?:src|href)="([^"]+)"', tight.api.get("/docs").text)
    assert len(sources) >= 2
    assert all(source.startswith("/") and tight.api.get(source).is_success for source in sources)


def test_every_route_has_examples_that_fit_its_schema(tight):
    document = answer(tight.api.get("/openapi.json"))
    for path, operations in document["paths"].items():
        for operation in operations.values():
            for part in (*operation["responses"].values(), operation.get("requestBody", {})):
                contents = part.get("content", {})
                shown = [content for content in contents.values() if {"example", "examples"} & content.keys()]
                assert shown or not contents, path
                if content := contents.get("application/json"):
                    schema = Draft202012Validator({**content["schema"], "components": document["components"]})
                    examples = [each["value"] for each in content.get("examples", {}).values()] or [content["example"]]
                    for example in examples:
                        schema.validate(example)
