"""The tools for records."""

from typing import Annotated, Any

from pydantic import Field

from accord.access import Caller
from accord.mcp.tools import Answer, Tool
from accord.memory.records.api import Records

RecordName = Annotated[str, Field(description="Such as tickets/42.")]
Held = Annotated[int | None, Field(description="The token from lease_record, if you hold the lease.")]


def _records(caller: Caller) -> Records:
    return caller.store.records.via("mcp")


class ReadRecord(Tool):
    """Read a record: named state that agents edit in place, such as a ticket or a plan. Keep its `version`
    for patch_record."""

    call = "get"
    name: RecordName

    def run(self, caller: Caller) -> Answer:
        return Answer(_records(caller).get(self.name))


class ListRecords(Tool):
    """List records by name. If `limit` of them come back, ask again with the last name as `after`."""

    call = "listing"
    prefix: str = ""
    after: str | None = None
    limit: int = Field(50, strict=True)

    def run(self, caller: Caller) -> Answer:
        return Answer({"records": _records(caller).list(self.prefix, after=self.after, limit=self.limit)})


class CreateRecord(Tool):
    """Create a record. If it exists, the result is a conflict that gives its fields and version."""

    call = "write"
    name: RecordName
    fields: dict[str, Any]

    def run(self, caller: Caller) -> Answer:
        return Answer(_records(caller).create(self.name, self.fields, agent=caller.agent))


class PatchRecord(Tool):
    """Change some fields of a record that you have read. Others' changes to other fields are kept. If someone
    has changed the same field, nothing is written and the result is a conflict with the current values:
    decide again in their light, then patch with the `version` that it gives."""

    call = "write"
    name: RecordName
    version: int = Field(strict=True, description="The version that you read.")
    changes: dict[str, Any] | None = Field(None, description="Only the fields to set.")
    remove: list[str] | None = Field(None, description="Fields to drop.")
    read_at: str | None = Field(None, description="As read_record gave it.")
    lease: Held = None
    key: str | None = Field(None, description="Any unique text. It makes a retry safe.")

    def run(self, caller: Caller) -> Answer:
        return Answer(_records(caller).patch(**self.given(), agent=caller.agent))


class LeaseRecord(Tool):
    """Keep other agents from writing a record while you do slow work on it. Pass the result's `token` as
    `lease` to patch_record, and to this tool to renew the lease or, with `release`, to end it."""

    call = "lease"
    name: RecordName
    ttl: float = Field(60, description="Seconds until it ends by itself.")
    lease: Held = None
    release: bool = False

    def run(self, caller: Caller) -> Answer:
        records, held = _records(caller), self.lease
        if self.release:
            return Answer({"released": records.release(self.name, held, agent=caller.agent)})  # type: ignore[arg-type]
        if held is None:
            return Answer(records.lease(self.name, ttl=self.ttl, agent=caller.agent).grant)
        return Answer(records.renew(self.name, held, ttl=self.ttl, agent=caller.agent))
