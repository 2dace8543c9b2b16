"""The compose file's own commands, and the manual's for backup and restore, as local processes."""

import os
import shutil
import subprocess

import pytest

from tests.deployment.compose import Stack, write_secrets
from tests.deployment.manual import commands
from tests.harness.api import ENDLESS, Api, answer, refusal
from tests.harness.processes import is_alive, wait_until

IN_POSTGRES = "docker compose exec -T postgres "


@pytest.fixture
def stack(tmp_path):
    (tmp_path / ".env").write_text("EVORULES_WARM_UP=false\nEVORULES_LEASE_SECONDS=2\n")
    write_secrets(tmp_path)
    with Stack(tmp_path) as stack:
        yield stack


def back_up_and_restore(api, back_up, restore):
    """What was there at the backup comes back, a job in mid-run included, and what came later is gone."""
    dataset = api.upload()
    model = api.model_of(api.submit(dataset))
    answer(api.put("/v1/aliases/live", json={"model_id": model["id"]}))
    running = api.wait_for_work(api.submit(dataset, ENDLESS))
    back_up()
    answer(api.post(f"/v1/jobs/{running['id']}/cancel"))
    api.import_model()
    assert api.delete(f"/v1/datasets/{dataset['id']}").is_success

    restore()
    assert [item["id"] for item in api.items("models")] == [model["id"]]
    assert answer(api.get("/v1/models/live")) == model
    api.wait_for_work(running, attempt=2)
    answer(api.post(f"/v1/jobs/{running['id']}/cancel"))
    assert api.model_of(api.submit(dataset))["rule_set"] == model["rule_set"]


def test_the_stack_comes_up_asks_for_its_key_and_is_restored_from_a_backup(stack):
    def up():
        stack.running.pop("migrate", None)
        for name in stack.services:
            stack.up(name)

    def follow(title):
        for line in (line.removesuffix(" &&") for line in commands(title)):
            if IN_POSTGRES in line:
                stack.exec_in_postgres(line.replace(IN_POSTGRES, ""))
            elif line.startswith("docker compose stop "):
                stack.stop(*line.split()[3:])
            else:
                assert line == "make up"
                up()

    up()
    wait_until(lambda: answer(stack.api.get("/health/ready"))["workers"] == 2)
    assert answer(stack.api.get("/health/ready"))["broker"] == "up"
    assert refusal(Api(stack.url).get("/v1/models"), 401)
    back_up_and_restore(stack.api, lambda: follow("Back up PostgreSQL"), lambda: follow("Restore PostgreSQL"))

    containers = [container for replicas in stack.running.values() for container in replicas]
    secrets = [line.split("=")[1] for line in (stack.folder / ".env").read_text().splitlines()[2:]]
    assert not any(secret in container.log() for secret in secrets for container in containers)
    stack.stop("worker", "service", "redis", "postgres")
    assert [container.check for container in containers if container.is_up()] == []


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="sqlite3 is not installed")
def test_sqlite_is_restored_from_a_backup(site):
    def follow(title):
        env = {"PATH": os.environ["PATH"], "EVORULES_DATA_DIR": str(site.settings.data_dir)}
        subprocess.run(["sh", "-ec", "\n".join(commands(title))], check=True, cwd=site.folder, env=env)

    def restore():
        children = service.descendants()
        service.kill()  # which leaves a write-ahead log that belongs to the other database
        wait_until(lambda: not any(map(is_alive, children)))
        follow("Restore SQLite")
        service.start()

    service = site.serve()
    back_up_and_restore(service.api, lambda: follow("Back up SQLite"), restore)
