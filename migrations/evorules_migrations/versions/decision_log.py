"""The decision log, the jobs that work on it, and a history that has notes and outlives its alias."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_LARGE_INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("aliases", sa.Column("log_id", sa.Text()))
    op.add_column("aliases", sa.Column("log_days", sa.Integer()))
    op.add_column("call_counts", sa.Column("writes", sa.Integer(), nullable=False, server_default="0"))
    _free_the_history()
    _allow_new_jobs()
    op.create_table(
        "deployments",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("alias", sa.Text(), nullable=False),
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.Column("challenger_id", sa.Text()),
        sa.ForeignKeyConstraint(["alias"], ["aliases.name"], name="fk_deployments_alias"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="fk_deployments_model_id"),
        sa.ForeignKeyConstraint(["challenger_id"], ["models.id"], name="fk_deployments_challenger_id"),
        sa.PrimaryKeyConstraint("id", name="pk_deployments"),
        sqlite_autoincrement=True,
    )
    for column in ("alias", "model_id", "challenger_id"):
        op.create_index(f"ix_deployments_{column}", "deployments", [column])
    op.create_table(
        "log_entries",
        sa.Column("number", _LARGE_INTEGER, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("id_hash", sa.BigInteger(), nullable=False),
        sa.Column("deployment_id", sa.Integer(), nullable=False),
        sa.Column("record_id", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Text()),
        sa.Column("record", sa.Text(), nullable=False),
        sa.Column("prediction", sa.Text(), nullable=False),
        sa.Column("challenger_prediction", sa.Text()),
        sa.ForeignKeyConstraint(["deployment_id"], ["deployments.id"], name="fk_log_entries_deployment_id"),
        sa.PrimaryKeyConstraint("number", name="pk_log_entries"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_log_entries_id_hash", "log_entries", ["id_hash"])
    op.create_index("ix_log_entries_deployment_id_at_number", "log_entries", ["deployment_id", "at", "number"])
    op.create_table(
        "log_outcomes",
        sa.Column("entry", _LARGE_INTEGER, nullable=False, autoincrement=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["entry"], ["log_entries.number"], name="fk_log_outcomes_entry", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("entry", name="pk_log_outcomes"),
    )
    op.create_table(
        "months_of_outcomes",
        sa.Column("deployment_id", sa.Integer(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("counts", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["deployment_id"], ["deployments.id"], name="fk_months_of_outcomes_deployment_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("deployment_id", "start", name="pk_months_of_outcomes"),
    )


def _free_the_history() -> None:
    with op.batch_alter_table("alias_changes") as table:
        table.add_column(sa.Column("challenger_id", sa.Text()))
        table.add_column(sa.Column("log", sa.JSON(none_as_null=True)))
        table.add_column(sa.Column("note", sa.Text()))
        table.drop_constraint("fk_alias_changes_alias", type_="foreignkey")
        table.drop_constraint(op.f("ck_alias_changes_action"), type_="check")
        table.create_check_constraint(
            op.f("ck_alias_changes_action"), "action IN ('set', 'rollback', 'amend', 'delete')"
        )


def _allow_new_jobs() -> None:
    checks = {
        "ck_jobs_kind": "kind IN ('train', 'score', 'evaluate', 'outcomes', 'dataset')",
        "ck_jobs_live_has_dataset": "finished_at IS NOT NULL OR dataset_id IS NOT NULL OR kind = 'dataset'",
    }
    # SQLite changes a constraint by copying the table, and dropping the old one deletes the jobs' events.
    is_copied = op.get_bind().dialect.name == "sqlite"
    if is_copied:
        op.execute("CREATE TABLE kept_events AS SELECT id, job_id, data FROM events")
    with op.batch_alter_table("jobs") as table:
        for name, condition in checks.items():
            table.drop_constraint(op.f(name), type_="check")
            table.create_check_constraint(op.f(name), condition)
    if is_copied:
        op.execute("INSERT INTO events (id, job_id, data) SELECT id, job_id, data FROM kept_events")
        op.drop_table("kept_events")
