"""Runs jobs through fault after fault, then checks every one: `python -m tests.faults.soak`."""

import argparse
import json
import math
import random
import re
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tests.faults.audit import audit, made_by
from tests.faults.callers import Callers
from tests.faults.faults import ON_SERVERS, ON_WORKERS, UPGRADES, fill_the_disk, upgrade
from tests.faults.rig import TRAININGS, Rig, Servers
from tests.harness.api import PENGUINS

_LIVE_JOBS = 4
_PENGUIN = dict.fromkeys(PENGUINS.decode().partition("\n")[0].strip().split(","))
_FAULT = re.compile(r'"logger": "(evorules|uvicorn).*"exception"')  # Celery logs one for each harm that it meets


@dataclass
class Findings:
    jobs: list = field(default_factory=list)
    faults: Counter = field(default_factory=Counter)
    calls: Counter = field(default_factory=Counter)  # to an alias with a log, by status
    wrong: list = field(default_factory=list)


def soak(folder, faults, seed=0, seconds=math.inf):
    """At least so many faults, and each kind once, unless the time runs out. The seed sets their order.

    A round begins with an upgrade, on a new database, and ends with an audit.
    """
    rng, found, undisturbed = random.Random(seed), Findings(), {}
    deadline, rounds = time.monotonic() + seconds, math.ceil(UPGRADES * faults / 1000)
    with Servers(folder) as servers:
        servers.start()
        kinds = [ON_WORKERS, {fault: n for fault, n in ON_SERVERS.items() if servers.disk or fault != fill_the_disk}]
        plans = [[fault for fault, n in kind.items() for _ in range(math.ceil(n * faults / 1000))] for kind in kinds]
        for plan in plans:
            rng.shuffle(plan)
        for number in range(rounds):
            if time.monotonic() < deadline:
                with Rig(servers, f"round_{number + 1}", rng) as rig:
                    _round(rig, [plan[number::rounds] for plan in plans], undisturbed, found, deadline)
                print(
                    f"{found.faults.total()} faults, {len(found.jobs)} jobs, {len(found.wrong)} wrong", file=sys.stderr
                )
    return found


def _round(rig, plans, undisturbed, found, deadline):
    finished_before = {}
    if rig.servers.release:
        finished_before = upgrade(rig)
        found.faults[upgrade.__doc__] += 1
    else:
        rig.install()
        rig.dataset = rig.api.upload()
    calm = _run_undisturbed(rig, undisturbed)
    callers = Callers(rig.api, "logged", "scorer", _PENGUIN)
    try:
        with callers.calling(threads=2, pause=0.05):
            _disturb(rig, plans, found.faults, deadline)
    except Exception:  # the jobs are audited all the same
        found.wrong.append(f"{rig.name} broke off: {traceback.format_exc()}")
        print(found.wrong[-1], file=sys.stderr)
    with suppress(AssertionError):  # the audit names the jobs that did not end
        rig.wait(lambda: not rig.live_jobs())
    expected = {job_id: undisturbed[_key(request)] for job_id, request in rig.accepted.items()}
    found.wrong += audit(rig.direct.database, expected | finished_before)
    found.wrong += callers.wrong(rig.direct.database)
    found.calls += callers.statuses
    processes = [*rig.workers, rig.service]
    found.wrong += [f"{process.log_path} ended by itself" for process in processes if process.popen.poll() is not None]
    found.wrong += [f"{process.log_path} tells of a fault" for process in processes if _FAULT.search(process.log())]
    found.jobs += [job for job in rig.jobs() if job.id not in calm]


def _run_undisturbed(rig, undisturbed):
    """Notes what this version makes of each request, those that the release accepted too. Returns those jobs' ids."""

    def run(requests):
        job_ids = [rig.submit(request) for request in requests]
        rig.wait(lambda: all(rig.job(job_id).finished_at for job_id in job_ids))
        for request, job in zip(requests, map(rig.job, job_ids), strict=True):
            assert job.status == "succeeded", rig.logs()
            for spelling in (request, rig.accepted[job.id]):  # as it was sent, and with this version's defaults
                undisturbed.setdefault(_key(spelling), made_by(rig.direct.database, job))
        return job_ids

    is_first = not undisturbed
    released = {_key(request): request for request in rig.accepted.values()}
    calm = run([*TRAININGS, *released.values()] if is_first else TRAININGS[:1])
    scoring = {"kind": "score", "model": "scorer"}
    assert rig.api.put("/v1/aliases/scorer", json={"model_id": rig.job(calm[0]).model_id}).is_success
    rig.requests.append(scoring)
    if is_first:
        made = {repr(made_by(rig.direct.database, rig.job(job_id))) for job_id in calm[: len(TRAININGS)]}
        assert len(made) == len(TRAININGS), "A job that was given another's model would go unnoticed."
        calm += run([scoring])
    return set(calm)


def _key(request):
    return json.dumps({**request, "dataset_id": None}, sort_keys=True)


def _disturb(rig, plans, counts, deadline):
    """Faults on workers overlap those on servers, and a client keeps the workers busy meanwhile."""
    over, broken = threading.Event(), threading.Event()

    def feed():
        while not over.wait(0.3):
            # More while those that wait have lost their messages, and leave a worker idle.
            live = rig.live_jobs()
            if len(live) < (_LIVE_JOBS if sum(job.status == "running" for job in live) > 1 else 3 * _LIVE_JOBS):
                rig.submit()

    def follow(plan):
        try:
            for fault in plan:
                if time.monotonic() < deadline and not broken.wait(rig.rng.uniform(0, 0.4)):
                    rig.wait_for_work()
                    fault(rig)
                    counts[fault.__doc__] += 1
        except BaseException:
            broken.set()
            raise

    with ThreadPoolExecutor() as threads:
        feeding = threads.submit(feed)
        try:
            list(threads.map(follow, plans))
        finally:
            over.set()
            broken.set()
        feeding.result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no fault after this long")
    parser.add_argument("--seed", type=int, default=0)
    options, folder = parser.parse_args(), Path(tempfile.mkdtemp(prefix="evorules-soak-"))
    print(f"Logs are in {folder}, which is kept if anything is wrong.", file=sys.stderr)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its servers end, and its disk is unmounted
    started = time.monotonic()
    found = soak(folder, options.faults, options.seed, 60 * options.minutes)
    figures = {
        **{fault.__doc__: found.faults[fault.__doc__] for fault in (upgrade, *ON_WORKERS, *ON_SERVERS)},
        "**Faults**": found.faults.total(),
        "**Jobs accepted**": len(found.jobs),
        "Jobs that took more than one attempt": sum(job.attempt > 1 for job in found.jobs),
        "Crashes counted": sum(job.crashes for job in found.jobs),
        "**Logged calls answered**": found.calls[200],
        "Logged calls refused with a 503 or a 507": found.calls[503] + found.calls[507],
        "**Jobs or answers lost, failed, doubled or different**": len(found.wrong),
        "Longest time from submission to end, s": round(max(_life(job) for job in found.jobs)),
        "Duration, s": round(time.monotonic() - started),
    }
    print("| | count |\n|---|---:|", *(f"| {name} | {value:,} |" for name, value in figures.items()), sep="\n")
    if found.wrong:
        sys.exit("\n".join(found.wrong))
    shutil.rmtree(folder)


def _life(job):
    return (job.finished_at or time.time()) - job.created_at


if __name__ == "__main__":
    main()
