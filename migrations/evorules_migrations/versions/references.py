"""Counts how often a model was given a reference."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("models", sa.Column("references_given", sa.Integer(), nullable=False, server_default="0"))
