"""Alembic's entry point. `visavis.store.schema` passes in a connection inside a transaction."""

from alembic import context

from visavis.store.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
