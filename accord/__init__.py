"""One memory that many AI agents share."""

from accord.consolidator.report import Report
from accord.memory.errors import (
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
from accord.memory.events import Event
from accord.memory.leases import Lease
from accord.memory.observations import Claim, Observation
from accord.memory.records.conflict import Conflict
from accord.memory.records.planning import REMOVE
from accord.memory.records.values import Escalation, Record
from accord.projections.belief.agents import Agent
from accord.projections.belief.disputes import Dispute
from accord.projections.belief.explanation import Explanation
from accord.projections.belief.memories import Memory, Rival
from accord.projections.entities import Entity, Neighbour
from accord.projections.prompts import render
from accord.projections.records.text_merge import merge_text
from accord.projections.verification import Verification
from accord.status import StoreStatus
from accord.store import Store, connect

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
