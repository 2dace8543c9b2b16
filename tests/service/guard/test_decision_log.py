"""Who may read the log, and change what has served."""

import secrets

from tests.harness.api import Api, answer, refusal
from tests.service.guard.locked import new_key


def test_each_scope_does_only_its_own_part_and_no_value_reaches_the_logs_or_metrics(locked):
    admin, secret, path = locked.api, secrets.token_hex(8), "/v1/aliases/audited"
    (caller, caller_key), (_, trainer_key) = new_key(locked.site, "predict"), new_key(locked.site, "train")
    predictor, trainer = Api(locked.url, caller_key), Api(locked.url, trainer_key)
    served, serving, unused = (admin.import_model()["id"] for _ in range(3))
    answer(admin.put(path, json={"model_id": served}))
    answer(admin.put(path, json={"model_id": serving, "log": {"id": "ref", "days": 30}}))
    predictor.predict("audited", {"ref": secret, "months": 30, "purpose": secret})

    for method, route in (("GET", "decisions"), ("POST", "outcomes"), ("POST", "dataset"), ("GET", "history")):
        assert "scope train" in refusal(predictor.request(method, f"{path}/{route}"), 403)
    [found] = trainer.items("aliases/audited/decisions", id=secret)
    assert (found["key_id"], found["put_live"]["changed_by"]) == (caller.id, "environment")
    assert "scope admin" in refusal(trainer.delete(f"{path}/decisions", params={"id": secret}), 403)

    assert "has served the alias 'audited'" in refusal(trainer.delete(f"/v1/models/{served}"), 403)
    assert trainer.delete(f"/v1/models/{unused}").status_code == admin.delete(f"/v1/models/{served}").status_code == 204
    table = trainer.upload(b"months,purpose\n30,car\n6,tv\n", "new.csv")
    job = {"kind": "evaluate", "model": serving, "dataset_id": table["id"], "keep_reference": True}
    assert "serves the alias 'audited'" in refusal(trainer.post("/v1/jobs", json=job), 403)
    admin.post(f"/v1/jobs/{answer(admin.post('/v1/jobs', json=job), 202)['id']}/cancel")
    assert secret not in locked.log() + admin.get("/metrics").text
