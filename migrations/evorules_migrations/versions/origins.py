"""What a model changed against its start, and what an edit keeps of the training that it came from."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("models", sa.Column("origin", sa.JSON()))
    op.add_column("models", sa.Column("changes", sa.JSON()))

    documents = [sa.column(name, sa.JSON()) for name in ("request", "origin")]
    models = sa.table("models", *map(sa.column, ("id", "parent_id", "created_at")), *documents)
    connection, requests = op.get_bind(), {None: None}
    parents_first = sa.select(models.c.id, models.c.parent_id, models.c.request).order_by(models.c.created_at)
    for model_id, parent_id, own in connection.execute(parents_first).all():
        request = requests[model_id] = own or requests.get(parent_id)
        if request and not own:
            connection.execute(models.update().where(models.c.id == model_id).values(origin={"request": request}))
