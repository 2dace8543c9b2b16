"""Runs jobs through fault after fault, then checks every one: `python -m tests.faults.soak`."""

import argparse
import math
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evorules_store.queries import models
from tests.faults.audit import audit, content
from tests.faults.faults import FAULTS
from tests.faults.rig import Rig
from tests.harness.processes import wait_until


@dataclass(frozen=True)
class Findings:
    jobs: list
    faults: Counter
    wrong: list
    seconds: float


def soak(folder, jobs, faults, seed=0):
    """At least so many jobs and faults. Each kind of fault comes equally often, in an order that the seed sets."""
    rng = random.Random(seed)
    plan = [fault for _ in range(math.ceil(faults / len(FAULTS))) for fault in rng.sample(FAULTS, len(FAULTS))]
    with Rig(folder, seeds=max(2, jobs // 25)) as rig, ThreadPoolExecutor(1) as client:
        rig.start()
        undisturbed = _run_undisturbed(rig)
        calm, started = set(rig.accepted), time.monotonic()
        for fault in plan:
            pauses = [rng.uniform(0, 0.7) for _ in range(math.ceil(jobs / len(plan)))]
            submitting = client.submit(_submit_after, rig, pauses)  # meanwhile, so that faults meet requests too
            fault(rig)
            submitting.result()
        with suppress(AssertionError):  # the audit names the jobs that did not end
            wait_until(lambda: not rig.live_jobs(), 120 + jobs)
        wrong = audit(rig.site.database, {job_id: undisturbed[number] for job_id, number in rig.accepted.items()})
        wrong += [
            f"{worker.log_path.name} ended by itself" for worker in rig.workers if worker.popen.poll() is not None
        ]
        disturbed = [job for job in rig.jobs() if job.id not in calm]
        return Findings(disturbed, Counter(fault.__doc__ for fault in plan), wrong, time.monotonic() - started)


def _run_undisturbed(rig):
    """The content of each request's model."""
    model_ids = [rig.api.model_of({"id": job_id})["id"] for job_id in [rig.submit() for _ in rig.requests]]
    with rig.site.database.read() as session:
        contents = [content(models.get(session, model_id)) for model_id in model_ids]
    assert len(set(map(repr, contents))) == len(contents), "A job that was given another's model would go unnoticed."
    return contents


def _submit_after(rig, pauses):
    for pause in pauses:
        time.sleep(pause)
        rig.submit()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options, folder = parser.parse_args(), Path(tempfile.mkdtemp(prefix="evorules-soak-"))
    print(f"Logs are in {folder}, which is kept if anything is wrong.", file=sys.stderr)
    found = soak(folder, options.jobs, options.faults, options.seed)
    figures = {
        **dict(sorted(found.faults.items())),
        "**Faults**": found.faults.total(),
        "**Jobs accepted**": len(found.jobs),
        "Jobs that took more than one attempt": sum(job.attempt > 1 for job in found.jobs),
        "Crashes counted": sum(job.crashes for job in found.jobs),
        "**Jobs lost, failed, doubled or with another model**": len(found.wrong),
        "Longest time from submission to end, s": round(max(_life(job) for job in found.jobs)),
        "Duration, s": round(found.seconds),
    }
    print("| | count |\n|---|---:|", *(f"| {name} | {value} |" for name, value in figures.items()), sep="\n")
    if found.wrong:
        sys.exit("\n".join(found.wrong))
    shutil.rmtree(folder)


def _life(job):
    return (job.finished_at or time.time()) - job.created_at


if __name__ == "__main__":
    main()
