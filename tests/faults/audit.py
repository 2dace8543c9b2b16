"""Whether every accepted job ended with exactly one model or result, equal to that of an undisturbed run."""

from collections import defaultdict

from sqlalchemy import select

from evorules_store import files
from evorules_store.tables import Job, Model

CONTENT = (Model.rule_set, Model.text, Model.coverage, Model.evaluation, Model.history, Model.warnings)


def content(model):
    return tuple(getattr(model, column.key) for column in CONTENT)


def made_by(database, job):
    """The content of a job's model, or the bytes of its result."""
    if job.kind != "train":
        return b"".join(files.read(database, files.describe(database, job.result_id)))
    with database.read() as session:
        return content(session.get(Model, job.model_id))


def audit(database, expected):
    """`expected` has what each accepted job must make, by its id. Returns a line for each thing that is wrong."""
    with database.read() as session:
        jobs = {job.id: job for job in session.scalars(select(Job))}
        models = defaultdict(list)
        for job_id, model_id in session.execute(select(Model.job_id, Model.id)):
            models[job_id].append(model_id)
    wrong = [f"{job_id} was stored, but never accepted" for job_id in jobs.keys() - expected]
    wrong += [f"{models[job_id][0]} is no accepted job's model" for job_id in models.keys() - expected]
    for job_id, wanted in expected.items():
        job = jobs.get(job_id)
        if job is None:
            wrong.append(f"{job_id} was lost")
        elif job.status != "succeeded":
            wrong.append(f"{job_id} is {job.status} at attempt {job.attempt}: {job.error}")
        elif job.kind == "train" and models[job_id] != [job.model_id]:
            wrong.append(f"{job_id} has not exactly one model")
        elif made_by(database, job) != wanted:
            wrong.append(f"{job_id} has another model or result than the undisturbed run's, for {job.request}")
    return wrong
