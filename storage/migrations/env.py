"""Alembic's entry point. `storage.schema` supplies the connection and owns the transaction."""

from alembic import context
from sqlmodel import SQLModel

import storage.tables  # noqa: F401 (registers the tables)

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=SQLModel.metadata,
    render_as_batch=True,
    transactional_ddl=True,
)
context.run_migrations()
