from .bootstrap import connect
from .consolidator.runner import Report
from .memory.errors import (
    AccordError,
    ConsolidationFailed,
    DatabaseError,
    ErasureIncomplete,
    IncompatibleStore,
    InvalidInput,
    KeyReused,
    LeaseHeld,
    LeaseLost,
    ModelError,
    NotAllowed,
    NotFound,
)
from .memory.events import Event
from .memory.leases import Lease
from .memory.observations import Claim, Observation
from .memory.records.api import REMOVE
from .memory.records.values import Conflict, Escalation, Record
from .projections.belief.beliefs import Dispute
from .projections.belief.confidence import Agent
from .projections.belief.explanation import Explanation
from .projections.belief.memories import Memory, Rival
from .projections.entities import Entity, Neighbour
from .projections.prompts import render
from .projections.views.verify import Verification
from .status import StoreStatus
from .store import Store
from .text_merge import merge_text

__all__ = [
    "REMOVE",
    "AccordError",
    "Agent",
    "Claim",
    "Conflict",
    "ConsolidationFailed",
    "DatabaseError",
    "Dispute",
    "Entity",
    "ErasureIncomplete",
    "Escalation",
    "Event",
    "Explanation",
    "IncompatibleStore",
    "InvalidInput",
    "KeyReused",
    "Lease",
    "LeaseHeld",
    "LeaseLost",
    "Memory",
    "ModelError",
    "Neighbour",
    "NotAllowed",
    "NotFound",
    "Observation",
    "Record",
    "Report",
    "Rival",
    "Store",
    "StoreStatus",
    "Verification",
    "connect",
    "merge_text",
    "render",
]
