"""Bearer tokens. A token names its agent, namespace and role, and only its digest is stored."""

import hashlib
import secrets
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Literal

from sqlalchemy import bindparam, select

from accord.memory.db.database import Database
from accord.memory.db.schema import tokens
from accord.memory.errors import NotAllowed, NotFound
from accord.memory.inputs import Duration, Input, Name
from accord.memory.times import now

Role = Literal["reader", "agent", "operator"]
EVERY_NAMESPACE = ""
"""No namespace can have this name."""


class NewToken(Input):
    agent: Name
    namespace: Name | None = None
    """None for all of them."""
    role: Role = "agent"
    expires_in: Duration | None = None


@dataclass(frozen=True, slots=True)
class Token:
    """All but the secret."""

    id: str
    agent: str
    namespace: str
    role: Role
    created_at: datetime
    expires_at: datetime | None = None
    revoked_at: datetime | None = None

    @property
    def state(self) -> Literal["active", "expired", "revoked"]:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= now() else "active"

    def covers(self, namespace: str) -> bool:
        return self.namespace in (namespace, EVERY_NAMESPACE)

    def require(self, namespace: str) -> None:
        if not self.covers(namespace):
            raise NotAllowed(
                f"this token is for namespace {self.namespace!r}; use one for {namespace!r:.260}"
            )


_ALL = select(*(tokens.c[field.name] for field in fields(Token)))
_BY_DIGEST = _ALL.where(tokens.c.digest == bindparam("digest"))


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, request: NewToken) -> str:
        """Returns the secret, which cannot be had again."""
        id, created_at = secrets.token_hex(6), now()
        expires_at = created_at + request.expires_in if request.expires_in else None
        token = Token(
            id, request.agent, request.namespace or EVERY_NAMESPACE, request.role, created_at, expires_at
        )
        secret = f"accord_{id}_{secrets.token_hex(24)}"
        with self._database.write() as connection:
            connection.execute(tokens.insert(), asdict(token) | {"digest": _digest(secret)})
        return secret

    def find(self, secret: str) -> Token | None:
        """Never cached, so that a revocation holds at once on every node."""
        with self._database.read_one() as connection:
            row = connection.execute(_BY_DIGEST, {"digest": _digest(secret)}).first()
        return Token(*row) if row else None

    def issued(self) -> list[Token]:
        """The oldest first, in every namespace."""
        with self._database.read_one() as connection:
            return [Token(*row) for row in connection.execute(_ALL.order_by(tokens.c.created_at))]

    def revoke(self, id_or_secret: str, namespace: str | None = None) -> Token:
        token = self.find(id_or_secret) or next((t for t in self.issued() if t.id == id_or_secret), None)
        if token is None or not token.covers(namespace or token.namespace):
            raise NotFound("there is no such token; see the ids with: accord token list")
        unrevoked = tokens.update().where(tokens.c.id == token.id, tokens.c.revoked_at.is_(None))
        with self._database.write() as connection:
            connection.execute(unrevoked.values(revoked_at=now()))
        return token


def _digest(secret: str) -> str:
    # The secret is 192 random bits, so a quick hash is as safe as a slow one.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
