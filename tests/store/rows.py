"""Stored rows for tests to start from."""

from sqlalchemy import func, select

from evorules.rules.rule_set import RuleSet
from evorules_store import files, states
from evorules_store.queries import datasets, jobs, models
from evorules_store.tables import Dataset, Job
from tests.harness.api import RULE_SET


def add_dataset(database, content=b"x,y\n1,a\n"):
    dataset_id = datasets.new_id()
    with files.new_file(database, dataset_id, "text/csv", [content]) as file, database.write() as session:
        facts = {"size": file.size, "sha256": "", "rows": 1, "options": {}, "profile": {}}
        dataset = Dataset(id=dataset_id, name="t", filename="t.csv", file_id=file.id, **facts)
        session.add(dataset)
    return dataset


def add_job(database, dataset=None, **fields):
    dataset_id = (dataset or add_dataset(database)).id
    request = {"dataset_id": dataset_id, "target": "y"}
    fields = {"kind": "train", "request": request, "dataset_id": dataset_id, **fields}
    return write(database, jobs.add, Job(**fields), 1000)


def add_result(database, dataset, content):
    """A score job that has succeeded."""
    job = add_job(database, dataset, kind="score")
    with files.new_file(database, dataset.id, "text/csv", [content]) as file:
        assert write(database, states.succeed, claim(database, job), states.Outcome([], result_id=file.id))
    return reread(database, job)


def new_model():
    return models.from_rule_set(RuleSet.from_dict(RULE_SET), [])


def claim(database, job, lease_seconds=60, worker="w"):
    claimed = write(database, states.claim, job.id, worker, lease_seconds)
    return claimed and states.Claim(claimed.id, claimed.attempt)


def write(database, query, *arguments):
    with database.write() as session:
        return query(session, *arguments)


def reread(database, job):
    with database.read() as session:
        return jobs.get(session, job.id)


def count(database, table):
    with database.read() as session:
        return session.scalar(select(func.count()).select_from(table))
