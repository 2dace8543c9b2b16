"""/v1/datasets"""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from evorules_service.datasets import examples, uploads
from evorules_service.datasets.schemas import Dataset, DatasetSummary, upload_body
from evorules_service.http.bodies import JsonRoute
from evorules_service.http.openapi import example, listing
from evorules_service.http.shapes import Listing, Paging
from evorules_service.keys.access import needs
from evorules_service.resources import Uses
from evorules_store.queries import datasets

router = APIRouter(prefix="/v1/datasets", tags=["datasets"], route_class=JsonRoute, dependencies=[needs("train")])

DatasetId = Annotated[str, Path(examples=[examples.DATASET_ID])]


@router.post("", status_code=201, responses=example(examples.DATASET, 201), openapi_extra=upload_body())
async def upload_dataset(request: Request, response: Response, resources: Uses) -> Dataset:
    """Send a file, or JSON records. The answer shows how each column was read."""
    async with uploads.receive(resources, request) as upload:
        dataset = await uploads.store(resources, upload)
    response.headers["Location"] = f"/v1/datasets/{dataset.id}"
    return Dataset.of(dataset)


@router.get("", responses=listing(examples.SUMMARY))
def list_datasets(paging: Annotated[Paging, Query()], resources: Uses) -> Listing[DatasetSummary]:
    with resources.database.read() as session:
        return Listing[DatasetSummary].model_validate(datasets.newest(session, paging.limit, paging.cursor))


@router.get("/{id}", responses=example(examples.DATASET))
def get_dataset(id: DatasetId, resources: Uses) -> Dataset:
    with resources.database.read() as session:
        return Dataset.of(datasets.get(session, id))


@router.delete("/{id}", status_code=204)
def delete_dataset(id: DatasetId, resources: Uses) -> None:
    """Removes its rows, and the results of its jobs. Its models stay. While a live job uses it, this is a 409."""
    uploads.remove(resources.database, id)
