"""The first release recorded a column's percent signs only in a warning."""

import pytest
from alembic import command
from sqlalchemy import JSON, column, insert, select, table

from evorules_migrations.schema import alembic_config
from evorules_store import files
from evorules_store.tables import Dataset, Model
from tests.harness.site import Site

COLUMNS = [{"name": "rate", "type": "number"}, {"name": "percent", "type": "number"}]
WARNINGS = [
    {"code": "percent", "column": "rate", "message": "The percent signs in 'rate' were dropped."},
    {"code": "not_a_number", "column": "percent", "message": "1 cell is no number."},
]


def store(session, name, documents, /, **row):
    row |= {"id": "old", "created_at": 0}
    columns = (*map(column, row), *(column(field, JSON) for field in documents))
    session.execute(insert(table(name, *columns)).values(row | documents))


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_scale_moves_from_the_warning_to_the_column(request, tmp_path, database):
    url = request.getfixturevalue("postgresql").new_schema() if database == "postgresql" else None
    rule_set = {"target": "y", "policy": "majority", "labels": ["a", "b"], "columns": COLUMNS, "rules": []}
    reading = dict.fromkeys(("encoding", "delimiter", "header_row", "sheet")) | {"format": "csv"}
    with Site(tmp_path, database_url=url) as site:
        with site.database.write() as session:
            command.upgrade(alembic_config(session.connection()), "0001")
        with files.new_file(site.database, "t", "text/csv", [b"x"]) as file, site.database.write() as session:
            documents = {"options": {}, "profile": {"columns": COLUMNS, "warnings": WARNINGS, "reading": reading}}
            store(session, "datasets", documents, name="t", filename="t", file_id=file.id, size=1, sha256="", rows=1)
            store(
                session,
                "models",
                {"rule_set": rule_set, "warnings": WARNINGS, "history": []},
                text="",
                engine_version="0.1.0",
            )
        with site.migrate().database.write() as session:
            for document in (session.scalar(select(Model.rule_set)), session.scalar(select(Dataset.profile))):
                assert document["columns"] == [COLUMNS[0] | {"percent": "whole"}, COLUMNS[1]]
