import pytest
from sqlalchemy import delete, update

from evorules_store import states
from evorules_store.tables import Job, Model
from tests.faults.audit import audit, content
from tests.faults.faults import ON_SERVERS, ON_WORKERS, fill_the_disk, upgrade
from tests.faults.soak import soak
from tests.store.rows import add_job, claim, new_model, write


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return soak(tmp_path_factory.mktemp("soak"), faults=1)


def test_through_every_kind_of_fault_each_job_gives_the_one_right_model(found):
    assert found.wrong == []
    assert {found.faults[fault.__doc__] for fault in {*ON_WORKERS, *ON_SERVERS} - {fill_the_disk}} == {1}
    assert len(found.jobs) >= 18
    assert sum(job.attempt > 1 for job in found.jobs) >= 3


@pytest.mark.parametrize(("fault", "need"), [(upgrade, "git's history"), (fill_the_disk, "the right to mount")])
def test_that_holds_with_the_faults_that_not_every_machine_can_have(found, fault, need):
    if not found.faults[fault.__doc__]:
        pytest.skip(f"This fault needs {need}")
    assert found.wrong == []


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
