"""`drill`: each way of declaring a tool gets the verdict that its behaviour in a crash deserves."""

import time
import uuid
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from nightclerk import tool
from nightclerk.testing import assert_drill_safe
from tests.building import in_turn, paying, payment_tool


async def verdicts(cli, run):
    said = await cli("drill", run.id, "--json")
    return said.code, {each["tool"]: each for each in said.json["tools"]}


@pytest.mark.parametrize(
    ("effect", "lookup", "verdict"),
    [
        ("read", False, "safe"),
        ("idempotent", False, "safe"),
        ("write", True, "safe"),
        ("write", False, "needs a person"),
    ],
)
async def test_a_tool_is_judged_by_what_it_declares_and_nothing_is_sent(
    open_clerk, target, cli, effect, lookup, verdict
):
    pay = payment_tool(target, effect=effect, above=5)
    if lookup:
        pay.lookup(lambda amount: target.find("pay", amount=amount))
    clerk = await open_clerk(paying(pay), pay)
    run = await clerk.decide((await clerk.run("p", {})).reviews[0].id, "approve", by="ops")
    code, tools = await verdicts(cli, run)
    assert (code, tools["pay"]["verdict"], len(target.requests)) == (0, verdict, 1)
    assert tools["pay"]["trials"] >= 2
    assert ("@pay.lookup" in (tools["pay"]["fix"] or "")) == (verdict == "needs a person")


@pytest.mark.parametrize(
    "value", [lambda: uuid.uuid4().hex, lambda: str(time.time()), lambda: str(datetime.now(UTC).date())]
)
async def test_an_argument_that_changes_when_its_node_executes_again_is_unsafe(open_clerk, cli, value):
    @tool(effect="idempotent")
    async def pay(amount: int, reference: str) -> dict:
        return {"id": 1}

    async def careless(state):
        return {"result": await pay(5, value())}

    async def prepare(state):
        return {"order": value()}

    async def careful(state):
        return {"result": await pay(5, state["order"])}

    clerk = await open_clerk(in_turn(careless), pay, fixed=in_turn(prepare, careful))
    code, tools = await verdicts(cli, run := await clerk.run("p", {}))
    assert (code, tools["pay"]["verdict"], "argument reference changes" in tools["pay"]["why"]) == (1, "unsafe", True)
    with pytest.raises(AssertionError, match="earlier node"):
        await assert_drill_safe(clerk, run)
    await assert_drill_safe(clerk, await clerk.run("fixed", {}))


async def test_a_write_outside_any_tool_is_unsafe(open_clerk, target, cli):
    async def sneak(state):
        with suppress(Exception):
            await target.post("pay", amount=1)

    code, tools = await verdicts(cli, await (await open_clerk(in_turn(sneak))).run("p", {}))
    assert (code, tools["step sneak"]["verdict"], len(target.requests)) == (1, "unsafe", 1)


async def test_undos_are_drilled_and_a_write_without_one_is_pointed_out(open_clerk, target, cli):
    book, note, pay = (
        payment_tool(target, name, "idempotent", undo=name == "book") for name in ("book", "note", "pay")
    )

    async def settle(state):
        return {"result": [await book(1), await note(2), await pay(3)]}

    code, tools = await verdicts(cli, await (await open_clerk(in_turn(settle), book, note, pay)).run("p", {}))
    assert (code, tools["undo of book"]["verdict"]) == (0, "needs a person")
    assert (tools["book"]["why"], tools["note"]["fix"]) == (None, "If it can be taken back, add @note.undo.")


async def test_a_rollback_that_leaves_a_write_standing_unannounced_is_unsafe(open_clerk, target, cli, monkeypatch):
    """The drill goes by what the targets did, so it catches a run that fails to list a write."""
    book, pay = payment_tool(target, "book", "idempotent"), payment_tool(target, "pay", "idempotent")

    async def settle(state):
        return {"result": [await book(1), await pay(2)]}

    run = await (await open_clerk(in_turn(settle), book, pay)).run("p", {})
    monkeypatch.setattr("nightclerk.execution.loop.run_loop.standing_writes", lambda *_, **__: [])
    code, tools = await verdicts(cli, run)
    assert (code, tools["book"]["verdict"], tools["book"]["fix"]) == (1, "unsafe", "Add @book.undo.")


async def test_a_drill_that_does_not_reach_the_runs_write_is_no_pass(open_clerk, target, cli):
    pay, code = payment_tool(target, effect="idempotent"), {"pays": True}

    async def settle(state):
        return {"result": code["pays"] and await pay(5)}

    run = await (await open_clerk(in_turn(settle), pay)).run("p", {})
    code["pays"] = False
    exit_code, tools = await verdicts(cli, run)
    assert (exit_code, tools["pay"]["verdict"]) == (1, "not drilled")


async def test_a_bare_fallback_and_a_write_inside_a_tool_are_reported(open_clerk, target, cli):
    inner = payment_tool(target, "inner")

    @tool(effect="idempotent")
    async def pay(amount: int) -> dict:
        return await inner(amount)

    pay.fallback(lambda amount: target.post("cheque", amount=amount))
    _, tools = await verdicts(cli, await (await open_clerk(paying(pay), pay, inner)).run("p", {}))
    assert (tools["pay"]["verdict"], tools["inner"]["verdict"]) == ("needs a person", "not drilled")
