"""Python imports this as it starts, if this folder is on PYTHONPATH. A job then sleeps in step with its progress."""

import os
import sys
import time

JOB_SECONDS = 1.5


def _pace(lease):
    honest = lease.report

    def report(self, step):
        if self._done == 0:
            print(f"{self._claim.job_id} runs in process {os.getpid()}.", flush=True)
        time.sleep(JOB_SECONDS * max(0, step.done - self._done))
        honest(self, step)

    lease.report = report


if any("spawn_main" in argument for argument in sys.orig_argv):  # a process of a worker's pool
    from evorules_worker.lease import Lease

    _pace(Lease)
