"""Each does its harm to a rig, shows that the harm was done, and puts the part back."""

import time
from signal import SIGCONT, SIGTERM

from evorules_worker.broker import Broker
from tests.faults.rig import LEASE_SECONDS
from tests.harness.api import answer, refusal
from tests.harness.processes import wait_until


def kill_a_worker(rig):
    """SIGKILL a worker in mid-job"""
    worker, job = rig.freeze_in_mid_job()
    worker.kill()
    worker.start()
    _wait_for_crash(rig, job)


def kill_a_jobs_process(rig):
    """SIGKILL the processes of a worker's pool"""
    worker, job = rig.freeze_in_mid_job()
    for process in worker.descendants("spawn_main"):
        process.kill()
    worker.signal_group(SIGCONT)
    _wait_for_crash(rig, job)


def freeze_a_worker(rig):
    """Freeze a worker past its lease, and wake it"""
    worker, job = rig.freeze_in_mid_job()
    wait_until(lambda: rig.job(job.id).attempt > job.attempt, 120, lambda: vars(rig.job(job.id)))
    worker.signal_group(SIGCONT)


def stop_a_worker(rig):
    """SIGTERM a worker in mid-job"""
    worker, _ = rig.freeze_in_mid_job()
    worker.popen.send_signal(SIGTERM)
    worker.signal_group(SIGCONT)
    assert worker.stop() == 0, worker.log()
    worker.start()


def empty_redis(rig):
    """Kill Redis, submit, and bring it back empty"""
    rig.wait_for_work()
    rig.submit()
    rig.redis.kill()
    rig.submit()
    assert wait_until(lambda: rig.api.get("/health/ready").is_success)
    assert answer(rig.api.get("/health/ready"))["broker"] == "down"
    rig.redis.start()


def crash_postgresql(rig):
    """Crash PostgreSQL, and restart it after a lease"""
    rig.wait_for_work()
    rig.postgresql.crash()
    assert refusal(rig.api.get("/v1/jobs"), 503)
    time.sleep(LEASE_SECONDS)
    rig.postgresql.start()


def freeze_postgresql(rig):
    """Freeze PostgreSQL past a lease, and wake it"""
    rig.wait_for_work()
    with rig.postgresql.frozen():
        assert refusal(rig.api.get("/v1/jobs"), 503)
        time.sleep(LEASE_SECONDS / 2)


def kill_the_service(rig):
    """SIGKILL the service, and restart it"""
    rig.wait_for_work()
    rig.service.kill()
    rig.service.start()


def repeat_messages(rig):
    """Deliver messages twice more, for live and ended jobs"""
    rig.wait_for_work()
    rig.submit()
    ids = [job.id for job in rig.live_jobs()] + list(rig.accepted)[:2]
    assert Broker(rig.site.settings).send([(job_id, "train") for job_id in ids for _ in range(2)])


FAULTS = [
    kill_a_worker,
    kill_a_jobs_process,
    freeze_a_worker,
    stop_a_worker,
    empty_redis,
    crash_postgresql,
    freeze_postgresql,
    kill_the_service,
    repeat_messages,
]


def _wait_for_crash(rig, job):
    wait_until(lambda: rig.job(job.id).crashes > job.crashes, 120, lambda: vars(rig.job(job.id)))
