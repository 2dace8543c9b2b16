"""Whether every accepted job ended with exactly one model, equal to that of an undisturbed run."""

from collections import defaultdict

from sqlalchemy import select

from evorules_store.tables import Job, Model


def content(model):
    return model.rule_set, model.text, model.coverage, model.evaluation, model.history, model.warnings


def audit(database, expected):
    """`expected` has the content of a model for each accepted job's id. Returns a line for each thing that is wrong."""
    with database.read() as session:
        jobs = {job.id: job for job in session.scalars(select(Job))}
        models = defaultdict(list)
        for model in session.scalars(select(Model)):
            models[model.job_id].append(model)
    wrong = [f"{job_id} was stored, but never accepted" for job_id in jobs.keys() - expected]
    wrong += [f"{models[job_id][0].id} is no accepted job's model" for job_id in models.keys() - expected]
    for job_id, wanted in expected.items():
        job = jobs.get(job_id)
        if job is None:
            wrong.append(f"{job_id} was lost")
        elif job.status != "succeeded":
            wrong.append(f"{job_id} is {job.status} at attempt {job.attempt}: {job.error}")
        elif [model.id for model in models[job_id]] != [job.model_id]:
            wrong.append(f"{job_id} has not exactly one model")
        elif content(models[job_id][0]) != wanted:
            wrong.append(f"{job_id} has another model than the undisturbed run's, for {job.request}")
    return wrong
