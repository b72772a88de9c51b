"""Memories as a table."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from accord.cli.output import print_table, styled
from accord.projections.belief.memories import Memory, Rival

if TYPE_CHECKING:
    from rich.text import Text

_COLOURS = {"current": "green", "disputed": "yellow", "pending": "cyan"}


def print_memories(memories: Iterable[Memory], with_rivals: bool = True) -> None:
    rows = (
        (
            _body(memory, with_rivals),
            status_of(memory),
            f"{memory.confidence:.2f}",
            _agents(memory),
            styled(memory.id, "dim"),
        )
        for memory in memories
    )
    print_table(("Memory", "Status", "Conf.", "Agents", "Id"), rows, wide="Memory")


def status_of(memory: Memory | Rival) -> "Text":
    return styled(memory.status, _COLOURS.get(memory.status, "dim"))


def _agents(memory: Memory) -> str:
    shown = (
        memory.agents
        if len(memory.agents) <= 4
        else [*memory.agents[:3], f"and {len(memory.agents) - 3} more"]
    )
    return "\n".join(name if len(name) <= 20 else name[:19] + "…" for name in shown)


def _body(memory: Memory, with_rivals: bool) -> "Text":
    notes = [f"outdated: {part}" for part in memory.outdated]
    notes += ["possibly outdated"] * memory.possibly_outdated
    notes += [f"includes: {shorter.text}" for shorter in memory.includes]
    notes += [f"{_relation(memory, rival)}: {rival.text}" for rival in memory.rivals if with_rivals]
    body = styled(memory.text)
    for note in notes:
        body.append(styled(f"\n↳ {note}", "dim"))
    return body


def _relation(memory: Memory, rival: Rival) -> str:
    if memory.status == rival.status == "disputed":
        return f"disputed by ({rival.confidence:.2f})"
    if memory.status in ("current", "disputed") and rival.status == "superseded" and not memory.outdated:
        return "replaced"
    return f"rival ({rival.status})"
