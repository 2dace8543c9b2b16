"""Record with each column that its 12% was read as 12, which only a warning did."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _record("models", "rule_set", "warnings")
    _record("datasets", "profile")


def _record(name: str, *fields: str) -> None:
    """The first field is a document with `columns`. The warnings are in it, unless a second field has them."""
    table = sa.table(name, sa.column("id"), *(sa.column(field, sa.JSON()) for field in fields))
    documents, connection = [table.c[field] for field in fields], op.get_bind()
    warned = sa.select(table.c.id).where(sa.cast(documents[-1], sa.Text()).contains('"percent"'))
    for row_id in connection.scalars(warned).all():  # one at a time, as each may be large
        document, *apart = connection.execute(sa.select(*documents).where(table.c.id == row_id)).one()
        warnings = apart[0] if apart else document["warnings"]
        names = {warning.get("column") for warning in warnings if warning["code"] == "percent"}
        for column in document["columns"]:
            if column["name"] in names and column["type"] == "number":
                column["percent"] = "whole"
        connection.execute(table.update().where(table.c.id == row_id).values({fields[0]: document}))
