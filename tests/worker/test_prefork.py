import subprocess
import sys

# In a process of its own, as a pool changes how its parent starts processes.
_SCRIPT = """
import os, signal
from celery import concurrency
from kombu.asynchronous import Hub
from evorules_store.settings import Settings
from evorules_worker.app import create_celery

app, hub = create_celery(Settings()), Hub()
pool = concurrency.get_implementation(app.conf.worker_pool)(1, threads=False, app=app, initargs=(app, "w"))
pool.start()
pool.register_with_event_loop(hub)
[process] = pool._pool._pool
os.kill(process.pid, signal.SIGKILL)
pool._pool._untrack_child_process(process, hub)  # as when its end is heard of before its exit code is there
pool.register_with_event_loop(hub)
print(process._sentinel_poll in hub.readers, flush=True)
os._exit(0)
"""


def test_a_process_that_died_just_before_the_broker_came_back_is_watched_again(tmp_path):
    done = subprocess.run([sys.executable, "-c", _SCRIPT], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.stdout == "True\n", done.stderr
