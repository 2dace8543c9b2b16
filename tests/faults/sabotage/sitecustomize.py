"""Python imports this as it starts, if this folder is on PYTHONPATH. Jobs with certain seeds then misbehave."""

import ctypes
import os
import signal
import sys
import time

KILLS_ITS_PROCESS, KILLS_ITS_WORKER, IGNORES_A_STOP, HOLDS_THE_GIL = range(666_001, 666_005)


def _sabotage(train):
    honest = train.run

    def run(request, context):
        seed = request.seed
        if seed == KILLS_ITS_PROCESS:
            os.kill(os.getpid(), signal.SIGKILL)
        elif seed == KILLS_ITS_WORKER:
            os.killpg(0, signal.SIGKILL)  # the harness gives each worker a process group of its own
        elif seed == IGNORES_A_STOP:
            time.sleep(600)
        elif seed == HOLDS_THE_GIL and context.job.attempt == 1:
            ctypes.PyDLL(None).sleep(600)
        return honest(request, context)

    train.run = run


if any("spawn_main" in argument for argument in sys.orig_argv):  # a process of a worker's pool
    from evorules_worker.kinds import TrainJob

    _sabotage(TrainJob)
