"""What lists show of a model, its name, a job's summary, and a queue for each kind of job."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("summary", sa.JSON()))
    op.execute("DELETE FROM messages")  # a sweeper sends them again, each to the queue of its kind
    op.add_column("messages", sa.Column("queue", sa.Text()))
    op.add_column("models", sa.Column("name", sa.Text()))
    op.add_column("models", sa.Column("summary", sa.JSON()))

    documents = [sa.column(name, sa.JSON()) for name in ("rule_set", "request", "evaluation")]
    models = sa.table("models", sa.column("id"), sa.column("summary", sa.JSON()), *documents)
    connection = op.get_bind()
    for model_id in connection.scalars(sa.select(models.c.id)).all():  # one at a time, as each may be large
        row = connection.execute(sa.select(*documents).where(models.c.id == model_id)).one()
        summary = {
            "target": row.rule_set["target"],
            "policy": row.rule_set["policy"],
            "rules": len(row.rule_set["rules"]),
            "method": row.request and row.request["method"],
            "accuracy": row.evaluation and row.evaluation["accuracy"]["mean"],
        }
        connection.execute(models.update().where(models.c.id == model_id).values(summary=summary))
