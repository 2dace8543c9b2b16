import json
import subprocess
import sys

import pytest

from tests.harness.site import Site

PROGRAM = """
import logging, os, sqlite3, threading, warnings
import sqlalchemy
from evorules_store.logs import configure_logging, log_context
from evorules_store.settings import Settings, variable

configure_logging(Settings())
ours, theirs, cell = logging.getLogger("evorules_worker.x"), logging.getLogger("celery.x"), os.environ["CELL"]
with log_context(job_id="job_1"):
    with log_context(attempt=2):
        ours.info("Began\\nwork.", extra={"rows": 3})
    ours.debug("Inside.")
ours.info("Outside.")
theirs.info("A message: %s", cell)
for setting in ("database_url", "broker_url", "api_key"):
    theirs.error("Cannot use %s.", os.environ[variable(setting)])
ours.warning("Fields.", extra={"url": "redis://:hu@sh@elsewhere/0?password=hush", "key": "evo_" + "5ec2e7" * 8})
try:
    with sqlalchemy.create_engine("sqlite://").connect() as connection:
        connection.execute(sqlalchemy.text("INSERT INTO nowhere VALUES (:cell)"), {"cell": cell})
except Exception as error:
    ours.exception("Failed.")
    theirs.error("Task raised %r", error, exc_info=True)
thread = threading.Thread(target=float, args=[cell])
thread.start()
thread.join()
raise ExceptionGroup(cell, [KeyError(cell), FileNotFoundError(2, "No such file")])
"""


def run(folder, **settings):
    secrets = {
        "database_url": "postgresql://ann:hush-hush-1@db/rules",
        "broker_url": "redis://:hush@broker/0",
        "api_key": "hush-hush-2",
    }
    environment = Site(folder, log_level="DEBUG", **secrets, **settings).environment() | {"CELL": "hush"}
    return subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True).stderr


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return run(tmp_path_factory.mktemp("logs"))


def test_each_line_is_json_with_the_fields_of_its_context(log):
    began, inside, outside = map(json.loads, log.splitlines()[:3])
    assert began.pop("timestamp").endswith("Z")
    fields = {"job_id": "job_1", "attempt": 2, "rows": 3}
    assert began == {"event": "Began\nwork.", "level": "info", "logger": "evorules_worker.x", **fields}
    assert (inside["job_id"], inside.get("attempt"), outside.get("job_id")) == ("job_1", None, None)


def test_errors_show_where_and_of_what_type(log):
    logged, by_library, in_thread, uncaught = (json.loads(line)["exception"] for line in log.splitlines()[-4:])
    assert "do_execute" in logged
    assert by_library.endswith("OperationalError")
    assert in_thread.endswith("ValueError")
    assert "KeyError" in uncaught
    assert "No such file" in uncaught


def test_neither_format_holds_cells_keys_or_passwords(log, tmp_path):
    text = run(tmp_path, log_format="text")
    assert "job_id=job_1" in text
    for written in (log, text):
        assert "postgresql://***@db/rules" in written
        assert not any(secret in written for secret in ("hush", "hu@sh", "5ec2e7"))
