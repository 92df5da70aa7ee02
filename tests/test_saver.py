"""The checkpointer, by LangGraph's own standards and with awkward values."""

import math
from contextlib import asynccontextmanager

import pytest
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

from nightclerk import NightclerkError, ask, tool
from nightclerk.storage.commits import Committer
from nightclerk.storage.database import Database
from nightclerk.storage.saver import Saver
from tests.building import in_turn, journal


@asynccontextmanager
async def our_saver(url):
    async with Database.open(url, 15) as database, Committer(database).running() as committer:
        yield Saver(committer)


async def test_it_passes_the_conformance_suite(database):
    @checkpointer_test(name="nightclerk")
    async def saver():
        async with our_saver(database) as opened:
            yield opened

    report = await validate(saver)
    assert {name: result.failures for name, result in report.results.items() if result.failures} == {}
    assert report.passed_all()


async def test_the_stock_saver_reads_what_it_wrote(open_clerk, database):
    async def wait_for_a_person(state):
        await ask("Go on?")

    graph = in_turn(lambda state: {"result": {"n": 1}, "log": ["a"]}, wait_for_a_person)
    clerk = await open_clerk(graph)
    thread = {"configurable": {"thread_id": (await clerk.run("p", {"order": "订单", "amount": "1.10"})).id}}
    ours = [each async for each in clerk._runner.runtime.saver.alist(thread)]
    async with AsyncPostgresSaver.from_conn_string(database) as stock:
        await stock.setup()
        assert [each async for each in stock.alist(thread)] == ours
        state = await graph.copy({"checkpointer": stock}).aget_state(thread)
    assert (state.values["order"], str(state.values["amount"]), state.next) == ("订单", "1.10", ("wait_for_a_person",))


@pytest.mark.parametrize("awkward", ["a\x00b", math.nan, "\ud800", 2**70], ids=ascii)
async def test_an_awkward_value_is_stored_or_refused_by_name_and_never_sticks_a_run(open_clerk, awkward):
    @tool
    def fetch(like: object):
        return {"value": awkward}

    async def settle(state):
        reply = await fetch(awkward)
        await ask("Go on?")
        return {"log": [ascii(reply["value"])]}

    clerk = await open_clerk(in_turn(settle))
    [review] = (await clerk.run("p", {})).reviews
    run = await clerk.decide(review.id, "approve", by="ops", note=str(awkward))
    assert (run.output["log"], (await journal(clerk, run, "decision"))[0].note) == ([ascii(awkward)], str(awkward))

    if awkward == "\ud800":
        with pytest.raises(NightclerkError, match=r"input\.result holds"):
            await clerk.run("p", {"result": awkward})
    else:
        run = await clerk.decide((await clerk.run("p", {"result": awkward})).reviews[0].id, "approve", by="ops")
        assert repr(run.output["result"]) == repr(awkward)
