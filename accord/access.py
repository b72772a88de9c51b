"""Who may do what. HTTP and MCP both ask here, and decide nothing themselves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from accord.memory.errors import NotAllowed
from accord.memory.inputs import Input
from accord.memory.tokens import Role
from accord.store import Store

_ROLES = get_args(Role)
_CALLS: dict[Role, str] = {
    "reader": "recall entity memories events explain conflicts agents status "
    "get listing history rules escalations",
    "agent": "observe consolidate retract forget write declare escalate lease renew release",
    "operator": "resolve merge split rate configure rebuild verify close",
}
LEAST_ROLE = {call: role for role, calls in _CALLS.items() for call in calls.split()}
"""By the name of a method of the store, its records or their backend."""


def allows(role: Role, needed: Role) -> bool:
    """Each role may do all that the ones before it may."""
    return _ROLES.index(role) >= _ROLES.index(needed)


@dataclass(frozen=True)
class Caller:
    """An agent that acts on a store in a role."""

    store: Store
    agent: str
    role: Role

    def require(self, needed: Role) -> None:
        if not allows(self.role, needed):
            raise NotAllowed(
                f"this needs the {needed} role and the token has the {self.role} role; use another token"
            )

    def restrict(self, call: str, model: type[Input], values: Mapping[str, Any]) -> dict[str, Any]:
        """A call's arguments as this caller may give them. Raises NotAllowed if it asks for more."""
        self.require(LEAST_ROLE[call])
        # In a read, `agent` is only a filter.
        signs = LEAST_ROLE[call] != "reader" and "agent" in model.model_fields
        restricted = self.signed(values) if signs else dict(values)
        if "only_own" in model.model_fields and self.role != "operator":
            restricted["only_own"] = True
        return restricted

    def signed(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """With this caller as the writer."""
        if values.get("agent") not in (None, self.agent):
            raise NotAllowed(
                f"this token writes as {self.agent!r} and as no other agent; use that agent's own token"
            )
        return {**values, "agent": self.agent}
