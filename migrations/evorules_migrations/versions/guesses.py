"""Keep with each dataset the options that were guessed for it, so that better guesses do not change its rows."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_datasets = sa.table(
    "datasets", sa.column("id"), *(sa.column(name, sa.JSON()) for name in ("options", "profile", "guesses"))
)


def upgrade() -> None:
    op.add_column("datasets", sa.Column("guesses", sa.JSON(none_as_null=True), nullable=False, server_default="{}"))
    connection = op.get_bind()
    for dataset_id in connection.scalars(sa.select(_datasets.c.id)).all():  # one at a time, as a profile can be large
        its_row = _datasets.c.id == dataset_id
        given, profile = connection.execute(sa.select(_datasets.c.options, _datasets.c.profile).where(its_row)).one()
        guesses = {name: value for name, value in _settled(profile["reading"]).items() if given.get(name) is None}
        connection.execute(sa.update(_datasets).where(its_row).values(guesses=guesses))


def _settled(reading: dict[str, Any]) -> dict[str, Any]:
    # Until now, double quotes alone enclosed a cell, whatever was in it, and ARFF was split at commas first.
    fixed = {"csv": {"quote": '"'}, "arff": {"delimiter": ","}}.get(reading["format"], {})
    names = ("encoding", "delimiter", "header_row", "sheet")
    return {name: reading[name] for name in names if reading[name] is not None} | fixed
