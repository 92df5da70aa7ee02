"""Runs that outlive the code that started them."""

import json
import sys
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send

from nightclerk import Migration, NightclerkError, ask, loop, versioned
from nightclerk.runtime.projects.checks import check
from tests.building import State, amounts, in_turn, nightclerk, payment_tool


def named(name, node):
    async def renamed(state):
        return await node(state)

    renamed.__name__ = name
    return renamed


@pytest.fixture
def tools(target):
    return payment_tool(target, "fee"), payment_tool(target, above=0)


@pytest.fixture
def settle(tools):
    async def node(state):
        await tools[0](1)
        await tools[1](10)
        return {"log": ["settled"]}

    return node


async def nothing(state):
    return {}


def joined(name, node):
    builder = StateGraph(State).add_node(name, node).add_node("other", nothing).add_node("last", nothing)
    return builder.add_edge(START, name).add_edge(START, "other").add_edge([name, "other"], "last").compile()


def sent(name, node):
    return StateGraph(State).add_node(name, node).add_conditional_edges(START, lambda state: [Send(name, {})]).compile()


SHAPES = {
    "alone": lambda name, node: in_turn(named(name, node)),
    "before a join": joined,
    "by Send": sent,
    "in a subgraph": lambda name, node: in_turn(in_turn(named(name, node))),
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
async def test_a_run_that_waits_on_a_renamed_node_is_refused_and_never_skipped_past(
    open_clerk, target, tools, settle, shape
):
    old = await open_clerk(shape("settle", settle), *tools)
    run = await old.run("p", {})
    assert (await check(old._runner.runtime)).runs == {}

    new = await open_clerk(shape("pay_out", settle), *tools)
    assert "settle" in (await check(new._runner.runtime)).runs[run.id]
    run = await new.decide(run.reviews[0].id, "approve", by="ops")
    assert (run.status, run.error.kind, amounts(target)) == ("failed", "incompatible", [])
    assert ((await old.resume(run.id)).status, amounts(target, "fee"), amounts(target)) == ("completed", [1], [10])


@pytest.mark.parametrize("shape", [SHAPES["alone"], joined, lambda name, node: joined(name, in_turn(node))])
async def test_a_declared_rename_carries_the_run_on_with_its_writes_and_its_approval(
    open_clerk, target, tools, settle, shape
):
    run = await (await open_clerk(shape("settle", settle), *tools)).run("p", {})
    new = await open_clerk(
        versioned(shape("pay_out", settle), 2, {2: Migration(renamed={"settle": "pay_out"})}), *tools
    )
    assert (await check(new._runner.runtime)).runs == {}
    run = await new.decide(run.reviews[0].id, "approve", by="ops")
    assert (run.status, run.output["log"]) == ("completed", ["settled"])
    assert (amounts(target, "fee"), amounts(target)) == ([1], [10])


class InCents(TypedDict, total=False):
    cents: int
    result: int


def in_cents(migrations):
    async def wait_for_a_person(state):
        await ask("Go on?")
        await ask("Sure?")
        return {"result": state["cents"]}

    builder = StateGraph(InCents).add_node(wait_for_a_person).add_edge(START, "wait_for_a_person")
    return versioned(builder.compile(), 3, migrations)


async def wait_for_a_person(state):
    await ask("Go on?")


async def test_state_is_migrated_once_through_each_version(open_clerk):
    old = await open_clerk(in_turn(wait_for_a_person))
    waiting, queued = await old.run("p", {"amount": "1.50"}), await old.start("p", {"amount": 2})
    to_cents = Migration(lambda state: {"cents": int(state["amount"] * 100)})
    doubled = Migration(lambda state: {"cents": state["cents"] * 2})
    assert (
        "no migration to version 2"
        in (await check((await open_clerk(in_cents({3: doubled})))._runner.runtime)).runs[waiting.id]
    )

    new = await open_clerk(in_cents({2: to_cents, 3: doubled}))
    for run, cents in [(waiting, 300), (await new.resume(queued.id), 400)]:
        while run.reviews:
            run = await new.decide(run.reviews[0].id, "approve", by="ops")
        assert run.output["result"] == cents


async def test_older_code_refuses_a_newer_run(open_clerk):
    run = await (await open_clerk(in_cents({}))).run("p", {"cents": 1})
    run = await (await open_clerk(in_turn(wait_for_a_person))).decide(run.reviews[0].id, "approve", by="ops")
    assert "has version 3, and this code is for version 1" in run.error.message


class Tier(Enum):
    GOLD = "gold"


@dataclass
class Customer:
    tier: Tier
    credit: Decimal


async def test_values_keep_their_types_across_a_wait_or_the_missing_class_is_named(open_clerk, target, monkeypatch):
    pay, customer = payment_tool(target), Customer(Tier.GOLD, Decimal("1.10"))

    async def settle(state):
        await ask("Go on?")
        await pay(1)
        return {"log": [repr(state["result"])]}

    clerk = await open_clerk(in_turn(lambda state: {"result": customer}, settle), pay)
    run = await clerk.run("p", {})
    with monkeypatch.context() as patch:
        patch.setattr(Tier, "__module__", "elsewhere")
        patch.delattr(sys.modules[__name__], "Tier")
        assert "test_deploys.Tier" in (await check(clerk._runner.runtime)).runs[run.id]
        run = await clerk.decide(run.reviews[0].id, "approve", by="ops")
        assert ("test_deploys.Tier" in run.error.message, target.requests) == (True, [])
    assert (await clerk.resume(run.id)).output["log"] == [repr(customer)]


async def test_a_run_whose_process_is_gone_can_still_be_cancelled(open_clerk):
    run = await (await open_clerk(in_turn(nothing), gone=in_turn(wait_for_a_person))).run("gone", {})
    clerk = await open_clerk(in_turn(nothing))
    assert "Unknown process 'gone'" in (await check(clerk._runner.runtime)).runs[run.id]
    assert (await clerk.cancel(run.id)).status == "cancelled"


async def test_check_names_each_cycle_with_no_bound(open_clerk):
    builder = (
        StateGraph(State).add_node("a", nothing).add_node("b", lambda state: Command(), destinations=("a", "again"))
    )
    builder.add_node("again", loop("b", at_most=2, otherwise="c")).add_node("c", nothing)
    graph = builder.add_edge(START, "a").add_edge("a", "b").add_conditional_edges("c", nothing, ["c"]).compile()
    assert (await check((await open_clerk(in_turn(graph)))._runner.runtime)).cycles == [
        "p/inner: a → b → a",
        "p/inner: c → c",
    ]
    bounded = await open_clerk(graph, settings="[processes.p]\nstep_limit = 9")
    assert (await check(bounded._runner.runtime)).cycles == []


@pytest.mark.programs
def test_check_exits_1_for_a_run_that_the_code_could_not_carry_on(payments):
    started = nightclerk("run", "reviewed", "--input", '{"order_id": "o1", "amount": 500}', "--json", cwd=payments)
    assert nightclerk("check", cwd=payments).returncode == 0
    source = payments / "processes.py"
    source.write_text(source.read_text().replace("settle", "pay_out"))
    checked = nightclerk("check", cwd=payments)
    assert (checked.returncode, json.loads(started.stdout)["id"] in checked.stdout) == (1, True)


async def test_a_subgraph_under_another_name_does_not_send_its_writes_again(open_clerk, target, tools, settle):
    def graph(name):
        return in_turn(in_turn(settle).builder.compile(name=name))

    run = await (await open_clerk(graph("a"), *tools)).run("p", {})
    run = await (await open_clerk(graph("b"), *tools)).decide(run.reviews[0].id, "approve", by="ops")
    assert (run.status, amounts(target, "fee")) == ("completed", [1])


async def test_a_subgraph_renamed_with_its_node_keeps_its_writes(open_clerk, target, tools, settle):
    def graph(name, inner="node"):
        return (
            StateGraph(State)
            .add_node(in_turn(named(inner, settle)).builder.compile(name=name))
            .add_edge(START, name)
            .compile()
        )

    renamed = {2: Migration(renamed={"a": "b"})}
    run = await (await open_clerk(graph("a"), *tools)).run("p", {})
    assert (
        "b/node"
        in (await check((await open_clerk(versioned(graph("b", "other"), 2, renamed), *tools))._runner.runtime)).runs[
            run.id
        ]
    )
    run = await (await open_clerk(versioned(graph("b"), 2, renamed), *tools)).decide(
        run.reviews[0].id, "approve", by="ops"
    )
    assert (run.status, amounts(target, "fee"), amounts(target)) == ("completed", [1], [10])


TENTH = {2: Migration(lambda state: {**state, "amount": state["amount"] / 10})}


@pytest.mark.parametrize("shape", ["by Send", "in a subgraph"])
async def test_a_change_that_would_not_reach_the_waiting_step_is_refused(open_clerk, shape):
    old = await open_clerk(SHAPES[shape]("waits", wait_for_a_person))
    run = await old.pause((await old.run("p", {"amount": 500})).id)
    with pytest.raises(NightclerkError, match="out of reach"):
        await old.resume(run.id, update={"amount": 50})
    new = await open_clerk(versioned(SHAPES[shape]("waits", wait_for_a_person), 2, TENTH))
    assert ("out of reach" in (await check(new._runner.runtime)).runs[run.id], (await old.get(run.id)).status) == (
        True,
        "paused",
    )


async def test_an_earlier_change_of_state_is_migrated_too(open_clerk):
    old = await open_clerk(in_turn(wait_for_a_person))
    run = await old.pause((await old.run("p", {"amount": 500})).id)
    run = await old.resume(run.id, update={"amount": 50, "log": ["changed"]})
    new = await open_clerk(versioned(in_turn(wait_for_a_person), 2, TENTH))
    assert (await new.decide(run.reviews[0].id, "approve", by="ops")).output == {"amount": "5", "log": ["changed"]}


async def test_check_says_where_it_cannot_see_and_refuses_a_cron_that_never_fires(open_clerk):
    graph = in_turn(lambda state: Command(goto="<lambda>"))
    assert "undeclared" in (await check((await open_clerk(graph))._runner.runtime)).notes[0]
    with pytest.raises(NightclerkError, match="schedule never"):
        await check(
            (await open_clerk(graph, settings='[schedules.never]\nprocess = "p"\ncron = "0 0 31 2 *"'))._runner.runtime
        )
