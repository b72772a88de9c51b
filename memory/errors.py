"""Accord's errors, except the records' `Conflict`. A message is one line: the cause, then the remedy."""

from datetime import datetime


class AccordError(Exception):
    """The root of Accord's errors."""


class InvalidInput(AccordError, ValueError):
    """An argument was refused, and nothing was written."""


class KeyReused(InvalidInput):
    """An idempotency key came back with other content."""


class NotFound(AccordError, LookupError):
    """No such store, or nothing under that id or name in this namespace."""


class NotAllowed(AccordError):
    """The caller's rights do not cover this."""


class DatabaseError(AccordError):
    """The database could not be reached or could not do the work."""


class ErasureIncomplete(DatabaseError):
    """The content is out of the store, but a reader keeps old copies in its files. Repeat the call."""


class IncompatibleStore(AccordError):
    """The store holds a format or an event that this version cannot read."""


class ModelError(AccordError):
    """A model could not be loaded, or failed on its input."""


class LeaseHeld(AccordError):
    """Someone else holds the lease."""

    def __init__(self, message: str, holder: str | None = None, expires_at: datetime | None = None) -> None:
        super().__init__(message)
        self.holder = holder
        self.expires_at = expires_at


class LeaseLost(AccordError):
    """The lease ran out or passed to someone else, and nothing was written."""


class ConsolidationFailed(AccordError):
    """The pass that this call waited for failed in the process that holds the lease."""


def describe(error: BaseException) -> str:
    """The error on one line, for a message or a status row."""
    text = " ".join(str(error).split())
    return text if isinstance(error, AccordError) else f"{type(error).__name__}: {text}"
