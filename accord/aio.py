"""The store for asyncio. Each call runs the synchronous one on a thread, so the loop never waits."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator, Iterator
from contextlib import AbstractAsyncContextManager
from functools import partial, wraps
from itertools import islice
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from anyio import CancelScope, CapacityLimiter, from_thread, to_thread

from accord import bootstrap
from accord.memory.leases import Lease
from accord.memory.records.api import Records
from accord.store import Store
from accord.threads import Pool, ThreadPools

P = ParamSpec("P")
T = TypeVar("T")
C = TypeVar("C", bound=AbstractAsyncContextManager[Any])

_PAGE = 500


class _Wrapper(Generic[T]):
    def __init__(self, wrapped: T, pools: ThreadPools) -> None:
        self._wrapped = wrapped
        self._pools = pools


class Opening(Generic[C]):
    """Use it with `await` or with `async with`."""

    def __init__(self, open: Callable[[], Awaitable[C]]) -> None:
        self._open = open

    def __await__(self) -> Generator[Any, None, C]:
        return self._open().__await__()

    async def __aenter__(self) -> C:
        self._opened = await self._open()
        await self._opened.__aenter__()
        return self._opened

    async def __aexit__(self, *_: object) -> None:
        await self._opened.__aexit__(None, None, None)


def _awaited(
    method: Callable[Concatenate[Any, P], T], pool: Pool = "quick"
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: _Wrapper[Any], /, *args: P.args, **kwargs: P.kwargs) -> T:
        # By name, because the protocol only declares it.
        bound = getattr(self._wrapped, method.__name__)
        run: Callable[[], T] = partial(
            bound, *map(_for_thread, args), **{k: _for_thread(v) for k, v in kwargs.items()}
        )
        if any(map(callable, (*args, *kwargs.values()))):
            # A plan may think for long, and may call the store, so it must not hold one of a pool's threads.
            return await to_thread.run_sync(run, limiter=CapacityLimiter(1))
        return await self._pools.run(pool, run)

    return call


def _for_thread(argument: Any) -> Any:
    if isinstance(argument, AsyncLease):
        return argument._wrapped
    if not callable(argument):
        return argument

    @wraps(argument)
    def call(*args: Any) -> Any:
        result = argument(*args)
        return from_thread.run(lambda: _finish(result)) if inspect.isawaitable(result) else result

    return call


async def _finish(result: Awaitable[T]) -> T:
    return await result


def _iterated(
    method: Callable[Concatenate[Any, P], Iterator[T]],
) -> Callable[Concatenate[Any, P], AsyncIterator[T]]:
    start = _awaited(method, "search")

    @wraps(method)
    async def call(self: _Wrapper[Any], /, *args: P.args, **kwargs: P.kwargs) -> AsyncIterator[T]:
        items = await start(self, *args, **kwargs)
        while page := await self._pools.run("search", lambda: list(islice(items, _PAGE))):
            for item in page:
                yield item

    return call


def _opened(function: Callable[P, T], wrap: Callable[[T, ThreadPools], C]) -> Callable[P, Opening[C]]:
    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> Opening[C]:
        async def open() -> C:
            pools = ThreadPools()
            return wrap(await pools.run("quick", partial(function, *args, **kwargs)), pools)

        return Opening(open)

    return call


class AsyncLease(_Wrapper[Lease]):
    """In an `async with` block it renews itself, and is released at the end."""

    renew = _awaited(Lease.renew)
    release = _awaited(Lease.release)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._wrapped, name)

    async def __aenter__(self) -> Self:
        self._wrapped.__enter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        with CancelScope(shield=True):
            await self.release()


class AsyncRecords(_Wrapper[Records]):
    """A plan, a merge function and `on_escalation` may be coroutine functions."""

    get = _awaited(Records.get)
    history = _awaited(Records.history)
    list = _awaited(Records.list)
    create = _awaited(Records.create)
    patch = _awaited(Records.patch)
    replace = _awaited(Records.replace)
    delete = _awaited(Records.delete)
    update = _awaited(Records.update)
    couple = _awaited(Records.couple)
    merge_rule = _awaited(Records.merge_rule)
    rules = _awaited(Records.rules)
    renew = _awaited(Records.renew)
    release = _awaited(Records.release)
    escalations = _awaited(Records.escalations)
    close_escalation = _awaited(Records.close_escalation)

    def __init__(self, wrapped: Records, pools: ThreadPools) -> None:
        super().__init__(wrapped, pools)
        self.lease = _opened(wrapped.lease, AsyncLease)


class AsyncStore(_Wrapper[Store]):
    """`Store`'s methods, to be awaited. A call that is cancelled may still take effect."""

    observe = _awaited(Store.observe)
    observe_many = _awaited(Store.observe_many)
    status = _awaited(Store.status)
    memories = _iterated(Store.memories)
    events = _iterated(Store.events)
    recall = _awaited(Store.recall, "search")
    entity = _awaited(Store.entity, "search")
    explain = _awaited(Store.explain, "search")
    conflicts = _awaited(Store.conflicts, "search")
    agents = _awaited(Store.agents, "search")
    retract = _awaited(Store.retract, "search")
    resolve = _awaited(Store.resolve, "search")
    merge = _awaited(Store.merge, "search")
    split = _awaited(Store.split, "search")
    rate = _awaited(Store.rate, "search")
    configure = _awaited(Store.configure, "search")
    consolidate = _awaited(Store.consolidate, "long")
    forget = _awaited(Store.forget, "long")
    rebuild = _awaited(Store.rebuild, "long")
    verify = _awaited(Store.verify, "long")
    reembed = _awaited(Store.reembed, "long")
    export = _awaited(Store.export, "long")
    import_file = _awaited(Store.import_file, "long")
    close = _awaited(Store.close)

    def __init__(self, wrapped: Store, pools: ThreadPools) -> None:
        super().__init__(wrapped, pools)
        self.namespace = wrapped.namespace
        self.records = AsyncRecords(wrapped.records, pools)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        with CancelScope(shield=True):
            await self.close()


connect = _opened(bootstrap.connect, AsyncStore)
