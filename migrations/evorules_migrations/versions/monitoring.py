"""The counts of predict calls, an alias's challenger, and a dataset's counts as a model's reference."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("models", sa.Column("given_reference", sa.JSON(none_as_null=True)))
    # Alembic would copy the table on SQLite to add a foreign key, and dropping the old one would delete the histories.
    op.execute(
        "ALTER TABLE aliases ADD COLUMN challenger_id TEXT CONSTRAINT fk_aliases_challenger_id REFERENCES models (id)"
    )
    op.create_index("ix_aliases_challenger_id", "aliases", ["challenger_id"])
    op.create_table(
        "call_counts",
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.Column("alias", sa.Text(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("seconds", sa.Integer(), nullable=False),
        sa.Column("calls", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="fk_call_counts_model_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("model_id", "alias", "start", "seconds", name="pk_call_counts"),
    )
    op.create_index("ix_call_counts_start", "call_counts", ["start"])
    op.create_table(
        "count_writers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("batch", sa.BigInteger(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_count_writers"),
    )
