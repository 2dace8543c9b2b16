import os
import subprocess
import sys
from types import SimpleNamespace

import joblib
import pytest

from evorules.tables.reading import read_dataset
from evorules_store.settings import Settings
from evorules_worker.kinds import TrainJob
from tests.harness.api import PENGUINS


@pytest.mark.parametrize(
    ("rows", "method", "setting", "threads"),
    [(344, "weighted", None, 1), (344, "weighted", 3, 3), (344, "entropy", None, 8), (10_000, "weighted", None, 8)],
)
def test_a_small_weighted_job_takes_one_thread_unless_more_are_set(monkeypatch, rows, method, setting, threads):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    profile = read_dataset(PENGUINS, "penguins.csv").profile.model_copy(update={"rows": rows})
    context = SimpleNamespace(profile=profile, settings=Settings(job_threads=setting))
    assert TrainJob(dataset_id="ds", target="species", method=method)._threads(context) == threads


def test_a_service_or_worker_gives_linear_algebra_one_thread():
    script = """
import evorules_service.cli
from evorules_store.loading import loading_for_good
with loading_for_good():
    import numpy, threadpoolctl
print(*{each["num_threads"] for each in threadpoolctl.threadpool_info()})
"""
    bare = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    assert subprocess.check_output([sys.executable, "-c", script], env=bare, text=True).split() in ([], ["1"])
