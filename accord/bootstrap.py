"""Opens a store, local or remote."""

import os
from datetime import timedelta
from typing import TYPE_CHECKING

from accord.memory.db.database import Database
from accord.memory.errors import InvalidInput
from accord.memory.inputs import Duration, Input, Name, checked
from accord.memory.log import Log
from accord.services import Configuration
from accord.settings import Settings
from accord.store import LocalStore, Store

if TYPE_CHECKING:
    from accord.consolidator.matching import PairJudge
    from accord.projections.models.encoder import Encoder

Location = str | os.PathLike[str]


class _Options(Input):
    namespace: Name = "default"
    consolidate_every: Duration | None = None


def connect(
    db: Location | None = None,
    *,
    namespace: str = "default",
    token: str | None = None,
    consolidate_every: timedelta | float | str | None = None,
    create: bool = True,
    encoder: "Encoder | None" = None,
    judge: "PairJudge | None" = None,
) -> Store:
    """Open the store at a path, a postgresql:// URL or a server's http(s):// URL.

    `db` defaults to ACCORD_DB, then to the user's data folder. A server needs `token` or ACCORD_TOKEN.
    `consolidate_every`, such as "30s", consolidates in the background until the store is closed.
    `encoder` and `judge` take the place of Accord's own models.
    """
    options = checked(_Options, {"namespace": namespace, "consolidate_every": consolidate_every})
    location, settings = locate(db), Settings()
    if is_server(location):
        from accord.remote.store import RemoteStore

        if options.consolidate_every:
            raise InvalidInput("a server runs its own schedule; set it with: accord serve --every")
        if encoder or judge:
            raise InvalidInput("a server runs its own models; leave out encoder and judge")
        return RemoteStore(location, options.namespace, settings.token if token is None else token)
    if token is not None:
        raise InvalidInput("a token is for a server; give db as http://host:port, or leave the token out")
    _require_members("encoder", encoder, "name", "encode", "encode_query", "unrelated")
    _require_members("judge", judge, "version", "start_pass", "compare")
    log = Log(Database(location, create=create), options.namespace)
    return LocalStore(log, Configuration(settings, encoder, judge), options.consolidate_every)


def locate(db: Location | None) -> str:
    """Where the store is: `db`, else ACCORD_DB, else a file in the user's data folder."""
    if db is None:
        return Settings().db
    if not isinstance(db, str | os.PathLike) or os.fspath(db) in ("", ":memory:") or "\0" in os.fspath(db):
        raise InvalidInput("db must be a file's path or a postgresql:// URL")
    return os.fspath(db)


def is_server(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def _require_members(argument: str, given: object, *members: str) -> None:
    # By `dir`, since reading a property may load a model.
    if given is not None and not set(members) <= set(dir(given)):
        raise InvalidInput(f"{argument} must be an object with {', '.join(members)}")
