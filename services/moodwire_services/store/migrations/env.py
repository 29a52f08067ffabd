"""Alembic runs inside the transaction that `Database` has already locked."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
