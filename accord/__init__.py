"""One memory that many AI agents share."""

from accord.consolidator.report import Report
from accord.memory.errors import (
    AccordError,
    ConsolidationFailed,
    DatabaseError,
    IncompatibleStore,
    InvalidInput,
    KeyReused,
    LeaseHeld,
    LeaseLost,
    ModelError,
    NotFound,
)
from accord.memory.events import Event
from accord.memory.observations import Claim, Observation
from accord.projections.belief.memories import Memory, Rival
from accord.projections.verification import Verification
from accord.status import StoreStatus
from accord.store import Store, connect

__all__ = [
    "AccordError",
    "Claim",
    "ConsolidationFailed",
    "DatabaseError",
    "Event",
    "IncompatibleStore",
    "InvalidInput",
    "KeyReused",
    "LeaseHeld",
    "LeaseLost",
    "Memory",
    "ModelError",
    "NotFound",
    "Observation",
    "Report",
    "Rival",
    "Store",
    "StoreStatus",
    "Verification",
    "connect",
]
