"""Brings a store to this version's format, or refuses it."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text

from accord.memory.errors import IncompatibleStore, NotFound

if TYPE_CHECKING:
    from accord.memory.database import Database

VERSION_TABLE = "accord_format"
_FOLDER = Path(__file__).parent
# Files are named after their revisions, so an up-to-date store opens without the cost of importing Alembic.
REVISIONS = sorted(path.name[:4] for path in (_FOLDER / "versions").glob("[0-9]*.py"))
# Alembic keeps the running migration in module globals.
_alembic_turn = threading.Lock()


def bring_up_to_date(database: "Database", *, create: bool) -> None:
    with database.read() as connection:
        found = _revision(connection)
    if found == REVISIONS[-1]:
        return
    if found is None and not create:
        raise NotFound(f"there is no store in {database.name}; check it, or observe something to create one")
    if found is not None and found not in REVISIONS:
        raise IncompatibleStore(
            f"{database.name} was written by a newer version of Accord "
            f"(format {found}; this version reads up to {REVISIONS[-1]}); upgrade Accord"
        )
    _upgrade(database)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.execute(text(f"SELECT version_num FROM {VERSION_TABLE}")).scalar()


def _upgrade(database: "Database") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    # One transaction: processes that start together take turns, and a killed one leaves no half format.
    with database.write() as connection, _alembic_turn:
        connection.exec_driver_sql(database.backend.lock_schema)
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
