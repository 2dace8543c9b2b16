"""A client with the steps that most tests take."""

import json
from importlib.resources import files

import httpx

from tests.engine.rules.samples import credit_json
from tests.harness.processes import wait_until
from tests.harness.sabotage.sitecustomize import DAWDLES

PENGUINS = files("evorules_service.example").joinpath("penguins.csv").read_bytes()

QUICK = {"method": "entropy", "params": {"population": 20, "generations": 10}, "evaluation": {"kind": "none"}}
"""A job of a few milliseconds."""
SLOW = {**QUICK, "params": {"population": 20, "generations": 100}, "seed": DAWDLES}
"""A job of a few seconds."""
ENDLESS = {**SLOW, "params": {"population": 20, "generations": 10_000}}
"""A job of many minutes, to be stopped."""

RULE_SET = credit_json()

_TLS = httpx.create_ssl_context()  # or each client would read the authorities' certificates again


def answer(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def refusal(response, status):
    """Checks that the answer is an RFC 9457 problem, and returns its detail."""
    body = answer(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert body["status"] == status
    assert body["title"]
    return body["detail"]


class Api(httpx.Client):
    """Each step checks its status, and returns the JSON."""

    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # No connection is kept, so the client outlasts a restart of the service.
        limits = httpx.Limits(max_keepalive_connections=0)
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False, limits=limits, verify=_TLS)

    def upload(self, content=PENGUINS, filename="penguins.csv", **fields):
        return answer(self.post("/v1/datasets", files={"file": (filename, content)}, data=fields), 201)

    def submit(self, dataset, request=QUICK, target="species", **fields):
        """A training job. For another kind, post it and pass the job to `wait`."""
        body = {"dataset_id": dataset["id"], "target": target, **request, **fields}
        return answer(self.post("/v1/jobs", json=body), 202)

    def job(self, job):
        return answer(self.get(f"/v1/jobs/{job['id']}"))

    def wait(self, job, until=lambda job: job["status"] not in ("queued", "running"), seconds=240):
        """The job at its end, or once `until` holds. The first job may have kernels to compile."""
        return wait_until(lambda: until(now := self.job(job)) and now, seconds, lambda: self.job(job))

    def wait_for_work(self, job, attempt=1):
        """The job, once it has taken some steps."""
        job = self.wait(job, lambda job: job["finished_at"] or (job["attempt"] >= attempt and job["progress"] > 0))
        assert job["status"] == "running", job
        return job

    def model_of(self, job):
        job = self.wait(job)
        assert job["status"] == "succeeded", job
        return answer(self.get(f"/v1/models/{job['model_id']}"))

    def import_model(self, rule_set=RULE_SET, **fields):
        return answer(self.post("/v1/models", json={"rule_set": rule_set, **fields}), 201)

    def predict(self, ref, *records):
        return answer(self.post(f"/v1/models/{ref}/predict", json={"records": list(records)}))

    def items(self, resource, **query):
        """All of a list, page by page."""
        page = answer(self.get(f"/v1/{resource}", params=query))
        return page["items"] + (self.items(resource, **{**query, "cursor": page["next"]}) if page["next"] else [])

    def events(self, job, **headers):
        """(name, id, data) for each event, to the end of the stream."""
        response = self.get(f"/v1/jobs/{job['id']}/events", headers=headers)
        assert response.headers["content-type"].startswith("text/event-stream"), response.text
        blocks = [block for block in response.text.split("\n\n") if block and not block.startswith(":")]
        events = [dict(line.split(": ", 1) for line in block.splitlines()) for block in blocks]
        return [(event["event"], event.get("id"), json.loads(event["data"])) for event in events]
