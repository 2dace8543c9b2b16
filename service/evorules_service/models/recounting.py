"""Completes a derived model's reference from the training dataset."""

from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from anyio import from_thread
from starlette.datastructures import UploadFile

from evorules.errors import InputError
from evorules_service.resources import Resources
from evorules_store import files, references
from evorules_store.errors import NotFoundError
from evorules_store.queries import models
from evorules_store.settings import MB
from evorules_store.tables import Model


def count_new_overrides(resources: Resources, model: Model) -> None:
    """Counts the training rows again if the model has an override that its parent's counts cannot tell.

    Without the dataset, or where that lacks the override's column, the reference stays partial. The monitor says so.
    Call it from one of the service's threads.
    """
    rule_set, reference = models.to_rule_set(model), references.of_training(model)
    if reference is None or all(override.id in reference.overridden for override in rule_set.overrides):
        return
    with resources.database.read() as session:
        dataset = models.training_dataset(session, model)
    if dataset and set(dataset.column_names).issuperset(spec.name for spec in rule_set.used_columns):
        with suppress(InputError, NotFoundError), SpooledTemporaryFile(16 * MB) as content:
            for chunk in files.read(resources.database, files.describe(resources.database, dataset.file_id)):
                content.write(chunk)
            file = UploadFile(cast(BinaryIO, content), size=content.tell())
            model.reference = from_thread.run(resources.parsers.reference, file, dataset, model)
