"""Threads on which an event loop runs the synchronous core."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from anyio import CapacityLimiter, to_thread

T = TypeVar("T")
Pool = Literal["auth", "quick", "search", "long"]


class ThreadPools:
    """Each kind of call has threads of its own, so that a write never queues behind a model or a pass."""

    def __init__(self) -> None:
        widths: dict[Pool, int] = {"auth": 2, "quick": 6, "search": 4, "long": 2}
        self._limiters = {pool: CapacityLimiter(width) for pool, width in widths.items()}

    async def run(self, pool: Pool, function: Callable[..., T], *arguments: Any) -> T:
        return await to_thread.run_sync(
            function, *arguments, abandon_on_cancel=True, limiter=self._limiters[pool]
        )
