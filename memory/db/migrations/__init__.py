"""Brings a store to this version's format, or refuses it."""

import threading
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from accord.memory.errors import IncompatibleStore, NotFound

VERSION_TABLE = "accord_format"
_FOLDER = Path(__file__).parent
# Files are named after their revisions, so an up-to-date store opens without the cost of importing Alembic.
REVISIONS = sorted(path.name[:4] for path in (_FOLDER / "versions").glob("[0-9]*.py"))
# Alembic keeps the running migration in module globals.
_alembic_turn = threading.Lock()


def is_up_to_date(connection: Connection, name: str, *, create: bool) -> bool:
    """False if the store is to be created or upgraded. Raises if it must not be."""
    found = _revision(connection)
    if found is None and not create:
        raise NotFound(f"there is no store in {name}; check it, or observe something to create one")
    if found is not None and found not in REVISIONS:
        raise IncompatibleStore(
            f"{name} was written by a newer version of Accord "
            f"(format {found}; this version reads up to {REVISIONS[-1]}); upgrade Accord"
        )
    return found == REVISIONS[-1]


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.execute(text(f"SELECT version_num FROM {VERSION_TABLE}")).scalar()


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    with _alembic_turn:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
