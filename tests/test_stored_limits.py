"""Holds, caps and `once_per` bind a tool however it is called, and whatever it is called."""

import asyncio

import pytest

from nightclerk import NightclerkError, ToolError, ask
from tests.building import amounts, in_turn, paying, payment_tool

FORMERLY = '[tools.refund_order]\nformerly = "refund"'


def limited(target, name, limit="once_per"):
    refund = payment_tool(target, name, undo=True)
    refund.once_per(lambda amount: amount) if limit == "once_per" else refund.cap(count=1)
    return refund


@pytest.mark.parametrize("limit", ["once_per", "cap"])
async def test_a_renamed_tool_is_refused_until_its_old_name_is_declared(open_clerk, target, cli, limit):
    old, new = limited(target, "refund", limit), limited(target, "refund_order", limit)
    await (await open_clerk(paying(old), old)).run("p", {})

    run = await (await open_clerk(paying(new), new)).run("p", {})
    checked = await cli("check", "--json")
    assert (run.status, checked.code) == ("failed", 1)
    assert 'formerly = "refund"' in run.error.message
    assert 'formerly = "refund"' in checked.json["renames"][0]

    run = await (await open_clerk(paying(new), new, settings=FORMERLY)).resume(run.id)
    assert (run.status, (await cli("check")).code) == ("completed" if limit == "once_per" else "waiting", 0)
    assert amounts(target, "refund_order") == []


async def test_a_tool_that_is_gone_for_good_can_be_retired(open_clerk, target):
    old, new = limited(target, "refund"), limited(target, "ship")
    await (await open_clerk(paying(old), old)).run("p", {})
    await (await open_clerk(paying(new), new, settings='retired_tools = ["refund"]')).run("p", {})
    assert amounts(target, "ship") == [10]


async def test_a_waiting_run_knows_and_undoes_its_write_under_the_former_name(open_clerk, target):
    def process(refund):
        async def settle(state):
            await refund(10)
            await ask("Keep it?")

        return in_turn(settle), refund

    run = await (await open_clerk(*process(limited(target, "refund")))).run("p", {})
    clerk = await open_clerk(*process(limited(target, "refund_order")), settings=FORMERLY)
    assert (await clerk.decide(run.reviews[0].id, "reject", by="ops")).status == "rolled_back"
    assert [each["name"] for each in target.effects] == ["refund", "undo_refund_order"]


async def test_a_write_that_is_awaited_beside_an_open_clerk_is_a_run_of_its_own(open_clerk, target, cli):
    refund = limited(target, "refund")
    clerk = await open_clerk(paying(refund), refund)
    first = (await clerk.run("p", {})).output["result"]
    assert (await refund(10), await asyncio.to_thread(asyncio.run, refund(10))) == (first, first)

    target.script("refund", 402)
    with pytest.raises(ToolError) as declined:
        await refund(11)
    await cli("hold", "refund")
    with pytest.raises(NightclerkError, match="is waiting as run r_"):
        await refund(12)
    assert (declined.value.kind, amounts(target, "refund"), len(await clerk.runs())) == ("refused", [10], 5)


async def test_where_a_database_is_set_plain_ainvoke_refuses_a_tool_with_stored_limits(database, target):
    pay, refund = payment_tool(target), limited(target, "refund")
    await paying(pay).ainvoke({})
    with pytest.raises(ToolError, match="once_per keys and caps are in the database"):
        await paying(refund).ainvoke({})
    assert [each["name"] for each in target.effects] == ["pay"]


async def test_plain_ainvoke_does_not_send_a_held_tool(open_clerk, target, cli):
    pay = payment_tool(target)
    await open_clerk(paying(pay), pay)
    await cli("hold", "pay")
    with pytest.raises(ToolError, match="on hold"):
        await paying(pay).ainvoke({})
    assert target.requests == []
