"""Where a table's cells and a caller's key must not be left: in the log, and on disk after a deletion."""

import json

import pytest

from tests.harness.api import answer, refusal
from tests.harness.processes import wait_until
from tests.harness.site import Site
from tests.service.guard.locked import ADMIN_KEY, new_key


def table():
    """Each `hush` is in a place that gets it quoted: the preview, a label count, a warning, a result."""
    towns = ("hush-town", "HUSH-town", "it's hush")
    rows = [
        f"hush{row}@example.org,{'hush-typo' if row == 3 else row % 50},{towns[row % 3]},{'ab'[row % 50 > 24]}"
        for row in range(600)
    ]
    return "\n".join(["email,age,town,y", *rows]).encode()


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    """A service that logs all it can, after one table has been through every kind of job."""
    folder = tmp_path_factory.mktemp("used")
    (folder / "tmp").mkdir()
    with Site(folder, api_key=ADMIN_KEY, log_level="DEBUG") as site, pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(folder / "tmp"))
        service = site.serve()
        patch.undo()
        api = service.api
        service.site, service.dataset = site, api.upload(table(), "people.csv")
        service.model = api.model_of(api.submit(service.dataset, target="y", exclude=["town"]))
        for fields in ({"kind": "score"}, {"kind": "evaluate", "by": "town"}):
            body = {"dataset_id": service.dataset["id"], "model": service.model["id"], **fields}
            job = api.wait(answer(api.post("/v1/jobs", json=body), 202))
            assert "hush" in api.get(f"/v1/jobs/{job['id']}/result").text
        yield service


def events(service):
    return [json.loads(line) for line in service.log().splitlines() if not line.startswith("Serving on")]


def test_a_request_and_its_job_can_be_followed_through_the_log(used):
    body = {"dataset_id": used.dataset["id"], "model": used.model["id"], "kind": "score"}
    response = used.api.post("/v1/jobs", json=body, headers={"X-Request-ID": "from-the-proxy"})
    job = used.api.wait(response.json())
    assert response.headers["X-Request-ID"] == "from-the-proxy"
    [line] = [event for event in events(used) if event.get("request_id") == "from-the-proxy" and "route" in event]
    wanted = {"method": "POST", "route": "/v1/jobs", "status": 202, "job_id": job["id"], "key_id": "environment"}
    assert wanted.items() <= line.items()
    wait_until(lambda: [e for e in events(used) if e.get("job_id") == job["id"] and "worker" in e["logger"]], 10)

    made = {used.api.get("/health/live", headers={"X-Request-ID": "a b"}).headers["X-Request-ID"] for _ in range(2)}
    assert len(made) == 2
    assert made <= {event.get("request_id") for event in events(used)}


def test_the_log_holds_no_cells_and_no_keys(used):
    api, (_, secret) = used.api, new_key(used.site, "train")
    path = f"/v1/models/{used.model['id']}/predict"
    assert "hush" in refusal(api.post(path, json={"records": [{"age": "hush"}]}), 422)
    api.post("/v1/datasets", content=b"hush", headers={"Content-Type": "multipart/form-data; boundary=b"})
    api.post("/sign-in", data={"key": secret})
    for key in (secret, "hush"):
        api.get(f"/v1/models/{key}?key={key}", headers={"Authorization": f"Bearer {key}", "X-Request-ID": secret})
        api.get(f"/{key}")
    log = used.log().lower()
    assert "/sign-in" in log
    for hidden in ("hush", ADMIN_KEY, secret[4:], *api.cookies.values()):
        assert hidden not in log


def test_deleting_a_dataset_leaves_none_of_its_cells_on_disk(used):
    def on_disk():
        return b"".join(path.read_bytes() for path in used.site.folder.rglob("*") if path.is_file()).lower()

    assert "hush-typo" in str(used.model["warnings"])
    assert b"hush" in on_disk()
    assert used.api.delete(f"/v1/datasets/{used.dataset['id']}").status_code == 204
    assert b"hush" not in on_disk()
    model = answer(used.api.get(f"/v1/models/{used.model['id']}"))
    assert model["rule_set"] == used.model["rule_set"]
    assert "In the number column 'age', 1 cell is no number and was read as missing: [deleted] in row 5" in "".join(
        warning["message"] for warning in model["warnings"]
    )
