"""Datasets. Their bytes are in `evorules_store.files`."""

import re
from collections.abc import Iterable

from sqlalchemy import select, update
from sqlalchemy.orm import Session, defer

from evorules.tables.options import ReadOptions
from evorules.tables.profile.schema import Profile
from evorules.warnings import DataWarning
from evorules_store.errors import NotFoundError
from evorules_store.queries import jobs
from evorules_store.queries.paging import Page, page
from evorules_store.tables import Dataset, Documents, File, Job, Model, id_maker

new_id = id_maker("ds_")

# A text as `repr` writes it. An apostrophe inside a word opens none.
_QUOTATION = re.compile(r"""(?<!\w)(['"])(?:\\.|(?!\1)[^\\])*+\1""")
_REMOVED = "[deleted]"


def new_row(file: File, sha256: str, filename: str, name: str, options: ReadOptions, profile: Profile) -> Dataset:
    """Returns the dataset of a stored file. It is not stored yet."""
    return Dataset(
        id=file.dataset_id,
        name=name,
        filename=filename,
        file_id=file.id,
        size=file.size,
        sha256=sha256,
        rows=profile.rows,
        options=options.model_dump(mode="json", exclude_defaults=True),
        guesses=profile.reading.guesses(options),
        profile=profile.model_dump(mode="json"),
    )


def get(session: Session, dataset_id: str, *, keep: bool = False) -> Dataset:
    """Returns a dataset, or raises NotFoundError. With `keep`, nobody can delete it until the transaction ends."""
    dataset = session.get(Dataset, dataset_id, with_for_update={"read": True} if keep else None)
    if dataset is None:
        raise NotFoundError.of("dataset", dataset_id)
    return dataset


def newest(session: Session, limit: int, cursor: str | None = None) -> Page[Dataset]:
    """The rows come without their profiles."""
    return page(session, Dataset, select(Dataset).options(defer(Dataset.profile)), limit, cursor)


def names(session: Session, ids: Iterable[str | None]) -> dict[str | None, str]:
    return dict(session.execute(select(Dataset.id, Dataset.name).where(Dataset.id.in_(set(ids)))).all())


def with_bytes(session: Session, sha256: str) -> list[Dataset]:
    """Returns every dataset that was read from one file, oldest first, and without their profiles."""
    query = select(Dataset).options(defer(Dataset.profile)).where(Dataset.sha256 == sha256)
    return list(session.scalars(query.order_by(Dataset.created_at)))


def delete(session: Session, dataset_id: str) -> None:
    """Deletes a dataset that no live job uses. After the commit, `files.discard_dataset` removes its bytes."""
    session.get(Dataset, dataset_id, with_for_update=True)  # waits for jobs that are being added, and holds off more
    dataset = get(session, dataset_id)
    jobs.refuse_if_live(session, Job.dataset_id == dataset_id, f"The dataset {dataset_id}")
    _remove_quotations(session, dataset)
    session.delete(dataset)


def _remove_quotations(session: Session, dataset: Dataset) -> None:
    """Takes a dataset's cells out of the messages of its jobs and models, which outlive it. Column names stay."""
    names = set(map(repr, dataset.column_names))

    def cleaned(message: str) -> str:
        return _QUOTATION.sub(lambda found: found[0] if found[0] in names else _REMOVED, message)

    def all_cleaned(warnings: Documents) -> Documents:
        known = map(DataWarning.model_validate, warnings)
        return [warning.with_fact(cleaned(warning.fact)).model_dump(mode="json") for warning in known]

    for job_id, kind, warnings, error, summary in session.execute(
        select(Job.id, Job.kind, Job.warnings, Job.error, Job.summary).where(Job.dataset_id == dataset.id)
    ).all():
        values: dict[str, object] = {"warnings": all_cleaned(warnings), "error": error and cleaned(error)}
        if kind == "outcomes" and summary:
            values["summary"] = summary | {"unknown_ids": []}
        session.execute(update(Job).where(Job.id == job_id).values(values))
    for model_id, warnings in session.execute(
        select(Model.id, Model.warnings).where(Model.dataset_id == dataset.id)
    ).all():
        session.execute(update(Model).where(Model.id == model_id).values(warnings=all_cleaned(warnings)))
