"""A model's evidence and the decision that was asked for, and its label of interest in the rule set itself."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("models", sa.Column("evidence", sa.JSON()))
    op.add_column("models", sa.Column("decision", sa.JSON()))

    documents = [sa.column(name, sa.JSON()) for name in ("rule_set", "reference")]
    models = sa.table("models", *map(sa.column, ("id", "parent_id", "created_at")), *documents)
    connection, positives = op.get_bind(), {None: None}
    parents_first = sa.select(models.c.id, models.c.parent_id).order_by(models.c.created_at)
    for model_id, parent_id in connection.execute(parents_first).all():  # one at a time, as each may be large
        row = connection.execute(sa.select(*documents).where(models.c.id == model_id)).one()
        rule_set, reference = row.rule_set, row.reference
        positive = positives[model_id] = reference["positive"] if reference else positives.get(parent_id)
        # A rule set that names none is read as if it named the second of two.
        if len(rule_set["labels"]) == 2 and positive == rule_set["labels"][0] and "positive" not in rule_set:
            named = {**rule_set, "format": 2, "positive": positive}
            connection.execute(models.update().where(models.c.id == model_id).values(rule_set=named))
