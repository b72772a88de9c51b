import asyncio
import threading

import pytest

import accord
from accord import aio
from tests.helpers import stand_ins, texts


@pytest.fixture(params=["local", "remote"])
def opening(request, site):
    if request.param == "local":
        return aio.connect(**stand_ins)
    return aio.connect(site.url, namespace=site.namespace, token=site.token("ann"))


def test_calls_are_awaited_and_listings_iterated(opening):
    async def main():
        async with opening as store:
            await asyncio.gather(*(store.observe(f"note {number}", agent="ann") for number in range(20)))
            assert [event.position async for event in store.events()] == list(range(1, 21))
            assert texts(await store.recall("note 7", k=1)) == ["note 7"]
            assert (await store.consolidate(rejudge=True)).observations == 20
            with pytest.raises(accord.InvalidInput, match="must not be empty"):
                await store.observe("", agent="ann")

    asyncio.run(main())


def test_a_plan_may_await_the_store_under_a_lease(opening):
    async def main():
        store = await opening
        await store.records.create("r", {"n": 0}, agent="ann")

        async def plan(record):
            return {"n": record.fields["n"] + (await store.status()).position}

        async with store.records.lease("r", agent="ann") as lease:
            assert (await store.records.update("r", plan, agent="ann", lease=lease)).fields == {"n": 1}
        assert not await store.records.release("r", lease.token, agent="ann")
        await store.close()

    asyncio.run(main())


def test_observing_does_not_wait_behind_recalls_that_wait_for_a_model(opening, encoder):
    entered, loaded, encode = threading.Event(), threading.Event(), encoder.encode_query

    def slowly(text):
        entered.set()
        loaded.wait()
        return encode(text)

    async def main():
        async with opening as store:
            await store.observe("note", agent="ann")
            await store.consolidate()
            encoder.encode_query = slowly
            recalls = asyncio.gather(*(store.recall("note") for _ in range(50)))
            await asyncio.to_thread(entered.wait)
            assert (await store.observe("another", agent="ann")).text == "another"
            loaded.set()
            assert all(await recalls)

    asyncio.run(main())
