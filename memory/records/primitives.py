"""All that a store has to do for records. Plain values go in and out, so the store may be remote."""

from typing import Protocol

from accord.memory.leases import Lessor
from accord.memory.records.requests import Closing, Declaration, History, Listing, Lookup, Write
from accord.memory.records.values import Escalation, Record, Rule


class Primitives(Protocol):
    @property
    def leases(self) -> Lessor: ...

    def get(self, asked: Lookup) -> Record: ...

    def history(self, asked: History) -> list[Record]: ...

    def listing(self, asked: Listing) -> list[Record]: ...

    def write(self, write: Write) -> Record:
        """Create, patch, replace or delete. Raises Conflict once it has been logged."""

    def rules(self) -> list[Rule]: ...

    def declare(self, declaration: Declaration) -> None: ...

    def escalate(self, write: Write) -> Escalation:
        """Leave a patch that was refused for a person to settle."""

    def escalations(self) -> list[Escalation]: ...

    def close(self, closing: Closing) -> Escalation: ...
