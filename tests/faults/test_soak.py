import pytest
from sqlalchemy import delete, update

from evorules_store import states
from evorules_store.tables import Job, Model
from tests.faults.audit import audit, content
from tests.faults.faults import FAULTS
from tests.faults.soak import soak
from tests.store.rows import add_job, claim, new_model, write


def test_through_every_kind_of_fault_each_job_gives_the_one_right_model(tmp_path):
    found = soak(tmp_path, jobs=18, faults=len(FAULTS))
    assert found.wrong == []
    assert len(found.jobs) >= 18
    assert sum(job.attempt > 1 for job in found.jobs) >= 3


@pytest.mark.parametrize(
    ("harm", "finding"),
    [
        (lambda session: session.execute(delete(Job)), "was lost"),
        (lambda session: session.execute(update(Job).values(status="queued", finished_at=None)), "is queued"),
        (lambda session: session.execute(delete(Model)), "has not exactly one model"),
        (lambda session: session.add(new_model()), "is no accepted job's model"),
        (lambda session: session.execute(update(Model).values(rule_set={})), "has another model"),
        (
            lambda session: session.add(Job(kind="train", request={}, status="cancelled", finished_at=1)),
            "never accepted",
        ),
    ],
)
def test_the_audit_notices(site, harm, finding):
    database, model = site.migrate().database, new_model()
    job, model.history = add_job(database), []
    write(database, states.succeed, claim(database, job), states.Outcome([], model))
    expected = {job.id: content(model)}
    assert audit(database, expected) == []
    write(database, harm)
    [found] = audit(database, expected)
    assert finding in found
