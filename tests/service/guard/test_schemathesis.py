"""Schemathesis makes requests from the OpenAPI document, valid and not, and checks each answer against it."""

import json
import subprocess
import sys

from evorules_service.datasets.examples import DATASET_ID
from evorules_service.models.examples import MODEL_ID
from tests.harness.api import answer
from tests.service.guard.locked import ADMIN_KEY
from tests.service.guard.test_monitoring import scrape

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "unsupported_method",
    "allow_header_conformance",
]
LOANS = "months,purpose,risk\n" + "".join(
    f"{row % 48},{['car', 'study', 'tv'][row % 3]},{'bad' if row % 48 > 30 else 'good'}\n" for row in range(96)
)


def point_with_an_outcome(api, alias, model):
    answer(api.put(f"/v1/aliases/{alias}", json={"model_id": model, "log": {"id": "ref", "days": 30}}))
    api.predict(alias, {"ref": "A-1042", "months": 30, "purpose": "car"})
    answer(api.post(f"/v1/aliases/{alias}/outcomes", json={"outcomes": [{"id": "A-1042", "label": "bad"}]}))


def stock(api):
    """Real things, by the route's first part and parameter. Made-up ids would meet little but 404."""
    dataset = api.upload(LOANS.encode())
    training = api.submit(dataset, target="risk", evaluation={"kind": "cv", "folds": 2})
    models = [api.model_of(training)["id"], api.import_model()["id"]]
    jobs = [training]
    for kind in ("score", "evaluate"):
        body = {"kind": kind, "dataset_id": dataset["id"], "model": models[0]}
        jobs.append(api.wait(answer(api.post("/v1/jobs", json=body), 202)))
    for model in models:
        point_with_an_outcome(api, "live", model)
    return {"datasets": [dataset["id"]], "jobs": [job["id"] for job in jobs], "models": models, "aliases": ["live"]}


def spares(api, model):
    """The same, to be deleted."""
    dataset = api.upload(LOANS.encode())
    answer(api.put("/v1/aliases/spare", json={"model_id": model}))
    job = api.wait(api.submit(dataset, target="risk"))
    return {"datasets": [dataset["id"]], "jobs": [job["id"]], "models": [job["model_id"]], "aliases": ["spare"]}


def document_with_real_examples(api):
    kept = stock(api)
    deleted = spares(api, kept["models"][0])
    text = api.get("/openapi.json").text.replace(DATASET_ID, kept["datasets"][0]).replace(MODEL_ID, kept["models"][0])
    document = json.loads(text)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            for parameter in operation.get("parameters", ()):
                if parameter["in"] == "path":
                    parameter["schema"]["examples"] = (deleted if method == "delete" else kept)[path.split("/")[2]]
    # Making a dataset needs a decision in the span asked for, and a log that the other routes' examples leave alone.
    point_with_an_outcome(api, "logged", kept["models"][1])
    extracting = document["paths"]["/v1/aliases/{name}/dataset"]["post"]
    next(each for each in extracting["parameters"] if each["in"] == "path")["schema"]["examples"] = ["logged"]
    del extracting["requestBody"]["content"]["application/json"]["examples"]["year"]["value"]["until"]
    return document


def test_no_request_gets_a_5xx_or_an_answer_outside_the_schema(any_site):
    service = any_site.serve(api_key=ADMIN_KEY)
    document = document_with_real_examples(service.api)
    (any_site.folder / "openapi.json").write_text(json.dumps(document))
    before = scrape(service.api)
    options = {
        "--url": service.url,
        "--header": f"Authorization: Bearer {ADMIN_KEY}",
        "--checks": ",".join(CHECKS),
        "--phases": "examples,coverage,fuzzing",
        "--seed": "1",
        "--max-examples": "15",
        "--max-redirects": "0",
        "--request-timeout": "120",
        "--generation-database": "none",
        "--suppress-health-check": "all",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", "openapi.json", "--no-shrink", "--no-color"]
    run = subprocess.run(
        [*command, *(part for pair in options.items() for part in pair)],
        cwd=any_site.folder,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Unresolvable" not in run.stdout  # it would pass over those parts of the schema

    answered = [
        name.split()[1:]
        for name, count in scrape(service.api).items()
        if "requests_total" in name and count > before.get(name, 0)
    ]
    succeeded = {(method.lower(), path) for method, path, status in answered if status.startswith("2")}
    unreached = {(method, path) for path in document["paths"] for method in document["paths"][path]} - succeeded
    assert unreached <= {("post", "/v1/jobs/{id}/cancel")}  # which needs a job that is live at that moment
