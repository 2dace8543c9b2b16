"""Datasets. Their bytes are in `evorules_store.files`."""

from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from evorules_store.errors import NotFoundError
from evorules_store.queries import jobs
from evorules_store.queries.paging import Page, page
from evorules_store.tables import Dataset, Job, id_maker

new_id = id_maker("ds_")


def get(session: Session, dataset_id: str, *, keep: bool = False) -> Dataset:
    """With `keep`, nobody can delete it until the transaction ends."""
    dataset = session.get(Dataset, dataset_id, with_for_update={"read": True} if keep else None)
    if dataset is None:
        raise NotFoundError.of("dataset", dataset_id)
    return dataset


def newest(session: Session, limit: int, cursor: str | None = None) -> Page[Dataset]:
    """The rows come without their profiles."""
    return page(session, Dataset, select(Dataset).options(defer(Dataset.profile)), limit, cursor)


def delete(session: Session, dataset_id: str) -> None:
    """After the commit, `files.discard_dataset` removes its bytes."""
    session.get(Dataset, dataset_id, with_for_update=True)  # waits for jobs that are being added, and holds off more
    dataset = get(session, dataset_id)
    jobs.refuse_if_live(session, Job.dataset_id == dataset_id, f"The dataset {dataset_id}")
    session.delete(dataset)
