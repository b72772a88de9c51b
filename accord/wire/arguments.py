"""The arguments of each call. The client checks them too, since JSON cannot carry every bad value."""

from typing import Any

from pydantic import Field, StrictBool, model_validator

from accord.corrections import Configuring, Merging, Rating, Signed
from accord.memory.inputs import Input
from accord.memory.observations import position_of
from accord.memory.records.events import names_escalation
from accord.memory.records.requests import Count
from accord.projections.queries import Statuses

MAX_BODY_BYTES = 32 * 2**20
TOO_LARGE = f"the request is larger than {MAX_BODY_BYTES // 2**20} MiB; send it in several batches"
MAX_PAGE = 10_000


class Nothing(Input):
    pass


class Identified(Input):
    id: str

    @model_validator(mode="before")
    @classmethod
    def _is_an_id(cls, values: dict[str, Any]) -> dict[str, Any]:
        position_of(values.get("id"))  # type: ignore[arg-type]
        return values


class Correction(Signed, Identified):
    pass


class Retraction(Correction):
    only_own: StrictBool = False


class Resolution(Signed):
    id: str

    @model_validator(mode="before")
    @classmethod
    def _is_an_id(cls, values: dict[str, Any]) -> dict[str, Any]:
        id: Any = values.get("id")
        if not names_escalation(id):
            position_of(id)
        return values


class Merge(Signed, Merging):
    pass


class Rate(Signed, Rating):
    pass


class Configure(Signed, Configuring):
    pass


class Page(Input):
    after: Count = 0
    limit: int = Field(1000, strict=True, ge=1, le=MAX_PAGE)


class MemoryPage(Page):
    status: Statuses | None = None
