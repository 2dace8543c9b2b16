"""Python imports this as it starts, if this folder is on PYTHONPATH. Jobs with certain seeds then misbehave."""

import ctypes
import gc
import os
import signal
import sys
import time
from dataclasses import replace

KILLS_ITS_PROCESS, KILLS_ITS_WORKER, IGNORES_A_STOP, HOLDS_THE_GIL, DAWDLES = range(666_001, 666_006)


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
        elif seed == DAWDLES:  # so that a long job does not take a core
            report = context.progress
            context = replace(context, progress=lambda step: time.sleep(0.04) or report(step))
        return honest(request, context)

    train.run = run


if __name__ == "sitecustomize":
    gc.set_threshold(50_000)  # these processes are short, and would spend a fifth of their start on collecting

if "--billiard-fork" in sys.orig_argv:  # a process of a worker's pool
    from evorules_worker.kinds import TrainJob

    _sabotage(TrainJob)
