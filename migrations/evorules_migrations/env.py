"""Run by Alembic, on the connection that `evorules_migrations.schema` hands it."""

from alembic import context

from evorules_store.tables import Base

context.configure(connection=context.config.attributes["connection"], target_metadata=Base.metadata)
context.run_migrations()
