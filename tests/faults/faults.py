"""Each does its harm to a rig, shows that the harm was done, and puts the part back."""

import http.client
import json
import re
import time
from signal import SIGCONT, SIGTERM

from sqlalchemy import select

from evorules_store.tables import Job, Model
from evorules_worker.broker import Broker
from tests.faults.audit import CONTENT
from tests.faults.rig import LEASE_SECONDS, PATIENCE_SECONDS, TRAININGS
from tests.harness.api import refusal
from tests.harness.disks import random_table

_LARGE_TABLE = random_table(5)  # over one chunk, so that room is looked for afresh


def upgrade(rig):
    """Upgrade from 0.1.0 with jobs queued and running"""
    rig.install(workers=1, release=rig.servers.release)
    rig.dataset = rig.api.upload()
    for request in TRAININGS[1:3] * 3:  # uncompiled, the other method would be slow
        rig.submit(request)
    rig.wait(lambda: rig.jobs(Job.status == "succeeded"))
    worker, _ = rig.freeze_in_mid_job()
    assert rig.jobs(Job.status == "queued")
    rig.rng.choice([_terminate, lambda worker: worker.kill()])(worker)
    rig.service.stop()
    finished = {job_id: tuple(content) for job_id, *content in rig.read(select(Model.job_id, *CONTENT))}
    rig.install()
    return finished


def kill_a_worker(rig):
    """SIGKILL a worker in mid-job"""
    worker, job = rig.freeze_in_mid_job()
    worker.kill()
    _restart(rig, worker)
    _wait_for_crash(rig, job)


def kill_a_jobs_process(rig):
    """SIGKILL a job's process alone"""
    worker, job = rig.freeze_in_mid_job()
    pid = int(re.findall(rf"{job.id} runs in process (\d+)", worker.log())[-1])
    for process in worker.descendants("spawn_main"):
        if process.pid == pid:
            process.kill()
    worker.signal_group(SIGCONT)
    _wait_for_crash(rig, job)


def freeze_a_worker(rig):
    """Freeze a worker past its lease, and wake it"""
    worker, job = rig.freeze_in_mid_job()
    _wait_for_crash(rig, job)
    worker.signal_group(SIGCONT)


def stop_a_worker(rig):
    """SIGTERM a worker in mid-job"""
    worker, _ = rig.freeze_in_mid_job()
    _terminate(worker)
    _restart(rig, worker)


def kill_the_service(rig):
    """SIGKILL the service, and restart it"""
    rig.service.kill()
    rig.service.start()


def crash_postgresql(rig):
    """Crash PostgreSQL, and restart it after a lease"""
    rig.servers.postgresql.crash()
    assert refusal(rig.api.get("/v1/jobs"), 503)
    time.sleep(LEASE_SECONDS)
    rig.servers.postgresql.start()


def freeze_postgresql(rig):
    """Freeze PostgreSQL past a lease, and wake it"""
    with rig.servers.postgresql.frozen():
        woken_at = time.monotonic() + LEASE_SECONDS
        assert refusal(rig.api.get("/v1/jobs"), 503)
        time.sleep(max(0, woken_at - time.monotonic()))


def fill_the_disk(rig):
    """Fill the database's disk to the last byte"""
    # A job that meets a full disk at three tries running rightly fails.
    time.sleep(max(0, rig.filled_at + 1.5 * LEASE_SECONDS - time.monotonic()))
    rig.wait(lambda: rig.api.get("/v1/jobs?limit=1").is_success)

    def is_refused():
        rig.servers.disk.leave(0)  # again if need be, as a temporary file may have held some room
        response = rig.api.post("/v1/datasets", files={"file": ("large.csv", _LARGE_TABLE)})
        assert response.status_code in (201, 503, 507), response.text  # PostgreSQL may have no room for a connection
        return response.is_error

    try:
        assert any(is_refused() for _ in range(4))
        time.sleep(rig.rng.uniform(0, 0.5))
    finally:
        rig.servers.disk.leave(1024)
    rig.filled_at = time.monotonic()


def cut_postgresql_off(rig):
    """Cut every connection to PostgreSQL, for up to 0.5 s"""
    rig.wait(lambda: rig.servers.to_postgresql.cut(rig.rng.uniform(0, 0.5)))


def lose_a_commits_answer(rig):
    """Cut a connection as it commits a job, a claim, a model, a renewal or logged decisions"""
    statements = [b"INSERT INTO jobs", b"started_at=", b"INSERT INTO models", b"lease_until=", b"INTO log_entries"]
    statement = rig.rng.choice(statements)
    assert rig.servers.to_postgresql.lose_commit(statement).wait(PATIENCE_SECONDS), rig.logs()


def cut_redis_off(rig):
    """Cut every connection to Redis, for up to 0.3 s"""
    rig.wait(lambda: rig.servers.to_redis.cut(rig.rng.uniform(0, 0.3)))


def empty_redis(rig):
    """Kill Redis, submit, and bring it back empty"""
    rig.servers.redis.kill()
    rig.submit()
    assert rig.api.get("/health/ready").json()["broker"] == "down"
    rig.servers.redis.start()


def repeat_messages(rig):
    """Deliver messages twice more, for live and ended jobs"""
    jobs = [*rig.live_jobs(), rig.job(next(iter(rig.accepted)))]
    assert Broker(rig.direct.settings).send([(job.id, job.kind) for job in jobs for _ in range(2)])


def hang_up(rig):
    """Hang up on a submission, and send it again"""
    body, headers = rig.next_submission()
    connection = http.client.HTTPConnection(rig.api.base_url.host, rig.api.base_url.port)
    connection.request("POST", "/v1/jobs", json.dumps(body), {**headers, "Content-Type": "application/json"})
    time.sleep(rig.rng.uniform(0, 0.05))
    connection.close()
    rig.insist(body, headers)


# How many of each in 1,000. Those that start an interpreter cost a hundred times the others, and are rarer.
# One of each table goes on at any time.
ON_WORKERS = {kill_a_worker: 15, stop_a_worker: 15, kill_a_jobs_process: 25, freeze_a_worker: 40}
ON_SERVERS = {
    kill_the_service: 15,
    crash_postgresql: 30,
    freeze_postgresql: 20,
    fill_the_disk: 80,
    cut_postgresql_off: 180,
    lose_a_commits_answer: 120,
    cut_redis_off: 160,
    empty_redis: 60,
    repeat_messages: 135,
    hang_up: 100,
}
UPGRADES = 5


def _terminate(worker):
    worker.signal_alone(SIGTERM)
    worker.signal_group(SIGCONT)
    assert worker.stop() == 0, worker.log()


def _restart(rig, worker):
    """And waits until it works, so that the next fault does not leave the rig without any."""
    before = len(worker.log())
    worker.start()
    rig.wait(lambda: "runs in process" in worker.log()[before:])


def _wait_for_crash(rig, job):
    rig.wait(lambda: rig.job(job.id).crashes > job.crashes)
