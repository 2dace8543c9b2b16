import pytest
from sqlalchemy.exc import OperationalError

from evorules.errors import InputError
from evorules_worker.attempts import attempt
from evorules_worker.kinds import train
from tests.store.rows import add_job, reread


@pytest.mark.parametrize(
    ("error", "status", "reason"),
    [
        (InputError("Row 7 is odd."), "failed", "Row 7 is odd."),
        (MemoryError(), "failed", "out of memory"),
        (ZeroDivisionError("a cell"), "failed", "A fault in evorules stopped the job (ZeroDivisionError)."),
        (OperationalError("SELECT", None, OSError()), "queued", ""),
    ],
)
def test_an_error_in_the_work_decides_how_the_attempt_ends(any_site, monkeypatch, error, status, reason):
    def run(context):
        raise error

    monkeypatch.setattr(train, "run", run)
    job = add_job(any_site.database)
    attempt(any_site.database, any_site.settings, "w", job.id)
    job = reread(any_site.database, job)
    assert (job.status, job.attempt, job.crashes) == (status, 1, 0)
    assert reason in (job.error or "")
