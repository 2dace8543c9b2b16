"""A dataset is read as it was when it was stored, whatever would be guessed today."""

import json
from pathlib import Path

import pytest
from alembic import command
from sqlalchemy import JSON, column, insert, table

from evorules_migrations.schema import alembic_config
from evorules_store import files
from evorules_store.tables import Job
from evorules_worker.context import JobContext
from tests.compatibility.samples import SAMPLES, as_read
from tests.harness.site import Site

RECORDED = json.loads(Path(__file__).with_name("readings-0.1.0.json").read_bytes())


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def upgraded(request, tmp_path_factory):
    url = request.getfixturevalue("postgresql").new_database() if request.param == "postgresql" else None
    with Site(tmp_path_factory.mktemp("upgraded"), database_url=url) as site:
        with site.database.write() as session:
            command.upgrade(alembic_config(session.connection()), "0001")
        for name, (content, options) in SAMPLES.items():
            with files.new_file(site.database, name, "text/csv", [content]) as file, site.database.write() as session:
                row = {"id": name, "name": name, "filename": name, "file_id": file.id, "size": file.size, "sha256": ""}
                row |= {"rows": RECORDED[name]["profile"]["rows"], "created_at": 0}
                documents = {"options": options, "profile": RECORDED[name]["profile"]}
                datasets = table("datasets", *map(column, row), *(column(field, JSON) for field in documents))
                session.execute(insert(datasets).values(row | documents))
        yield site.migrate()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_job_reads_a_dataset_of_the_first_release_as_that_did(upgraded, name):
    context = JobContext(Job(dataset_id=name), upgraded.database, upgraded.settings)
    dataset, then = context.table(), RECORDED[name]
    assert as_read(dataset) == then["read"]
    assert [each.left_out for each in dataset.profile.columns] == [
        one["left_out"] for one in then["profile"]["columns"]
    ]
    assert context.dataset.options == SAMPLES[name][1]


def test_an_upload_keeps_what_was_guessed_apart_from_what_was_given(shared_site, api):
    uploaded = api.upload(b"Loans\n\nage;risk\n31;a\n40;b\n", "loans.csv", encoding="cp1250")
    stored = JobContext(Job(dataset_id=uploaded["id"]), shared_site.database, shared_site.settings).dataset
    assert uploaded["options"] == {"encoding": "cp1250"}
    assert stored.guesses == {"delimiter": ";", "quote": '"', "header_row": 3}
