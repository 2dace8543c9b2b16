"""All the pages, as one router."""

from fastapi import APIRouter

from evorules_service.ui.pages import (
    aliases,
    assets,
    datasets,
    deciding,
    decision_log,
    editing,
    jobs,
    models,
    monitoring,
    retraining,
    signing_in,
    trying,
    uploading,
    using,
)

router = APIRouter(include_in_schema=False)
for group in (
    uploading,
    datasets,
    jobs,
    models,
    trying,
    deciding,
    editing,
    retraining,
    using,
    monitoring,
    aliases,
    decision_log,
    signing_in,
    assets,
):
    router.include_router(group.router)
