"""Bounded cycles, and graphs that run without a Clerk."""

import asyncio
from contextlib import suppress

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

from nightclerk import NightclerkError, ToolError, ask, loop
from tests.building import State, amounts, in_turn, paying, payment_tool

THREAD = {"configurable": {"thread_id": "t"}}


def checking_stock(check, at_most=2):
    builder = StateGraph(State).add_node("check", check).add_node("escalate", lambda state: {"log": ["escalate"]})
    builder.add_node("again", loop("check", at_most=at_most, otherwise="escalate"))
    return builder.add_edge(START, "check").add_edge("check", "again").add_edge("escalate", END).compile()


async def check(state):
    return {"log": ["check"]}


async def check_with_a_person(state):
    return {"log": [await ask("Is it in stock?")]}


async def test_loop_counts_for_each_run_alone_and_draws_its_edges():
    graph = checking_stock(check)
    results = await asyncio.gather(*(graph.ainvoke({}) for _ in range(3)))
    assert [result["log"] for result in results] == [["check"] * 3 + ["escalate"]] * 3
    assert {edge.target for edge in graph.get_graph().edges if edge.source == "again"} == {"check", "escalate"}


async def test_loop_keeps_its_count_across_waits(open_clerk):
    clerk = await open_clerk(checking_stock(check_with_a_person))
    run = await clerk.run("p", {})
    while run.reviews:
        run = await clerk.decide(run.reviews[0].id, "respond", value="no", by="ops")
    assert run.output["log"] == ["no"] * 3 + ["escalate"]


async def test_each_invocation_of_a_subgraph_has_its_own_count(open_clerk):
    subgraph = checking_stock(check, at_most=1)

    async def twice(state):
        return {"result": [len((await subgraph.ainvoke({}))["log"]) for _ in range(2)]}

    assert (await (await open_clerk(in_turn(twice))).run("p", {})).output["result"] == [3, 3]


@pytest.mark.parametrize("nested", [False, True])
async def test_an_unbounded_cycle_ends_at_a_step_limit_that_counts_across_waits(open_clerk, nested):
    graph = (
        StateGraph(State).add_node("ask", check_with_a_person).add_edge(START, "ask").add_edge("ask", "ask").compile()
    )
    clerk = await open_clerk(in_turn(graph) if nested else graph, settings="[processes.p]\nstep_limit = 4")
    run, answers = await clerk.run("p", {}), 0
    while run.reviews:
        run, answers = await clerk.decide(run.reviews[0].id, "respond", value="no", by="ops"), answers + 1
    assert (run.status, run.error.kind, answers) == ("failed", "step_limit", 4)


async def test_a_static_breakpoint_pauses_the_run(open_clerk):
    clerk = await open_clerk(in_turn(check).builder.compile(interrupt_before=["check"]))
    run = await clerk.run("p", {})
    assert run.status == "paused"
    assert (await clerk.resume(run.id)).output["log"] == ["check"]


async def test_plain_ainvoke_stops_with_langchains_approval_payload(target):
    [stop] = (await paying(payment_tool(target, above=1)).ainvoke({}))["__interrupt__"]
    assert {name: stop.value[name] for name in ("type", "name", "args", "description")} == {
        "type": "tool_approval",
        "name": "pay",
        "args": {"amount": "10"},
        "description": "10 is above 1.",
    }
    assert target.requests == []


async def test_without_a_clerk_each_resume_value_reaches_the_call_that_was_shown(target):
    email, pay, order = payment_tool(target, "email"), payment_tool(target, above=0), [1, 2]

    async def attempt(amount):
        with suppress(ToolError):
            await pay(amount)

    async def settle(state):
        await email(0)
        order.reverse()
        await asyncio.gather(*map(attempt, order))
        return {"result": interrupt("Anything else?")}

    graph = in_turn(settle, checkpointer=InMemorySaver())
    answers = {"1": {"type": "reject"}, "2": {"type": "edit", "edited_action": {"name": "pay", "args": {"amount": 7}}}}
    result = await graph.ainvoke({}, THREAD)
    while stops := result.get("__interrupt__"):
        shown = stops[0].value
        result = await graph.ainvoke(Command(resume=answers.pop(shown["args"]["amount"]) if answers else "no"), THREAD)
    assert (result["result"], amounts(target), len(target.received("email"))) == ("no", [7], 1)


async def test_without_a_clerk_an_answer_that_makes_no_sense_is_asked_for_again(target):
    graph = paying(payment_tool(target, above=0), checkpointer=InMemorySaver())
    await graph.ainvoke({}, THREAD)
    [stop] = (await graph.ainvoke(Command(resume="maybe"), THREAD))["__interrupt__"]
    assert ("not 'maybe'" in stop.value["description"], target.requests) == (True, [])
    await graph.ainvoke(Command(resume="approve"), THREAD)
    assert amounts(target) == [10]


async def test_without_a_clerk_a_refusal_still_rolls_back(target):
    pay = payment_tool(target, undo=True)

    async def settle(state):
        await pay(10)
        raise ToolError("refused", "No.")

    with pytest.raises(ToolError):
        await in_turn(settle).ainvoke({})
    assert [effect["name"] for effect in target.effects] == ["pay", "undo_pay"]


async def test_outside_any_graph_a_call_that_needs_a_person_raises(target):
    pay = payment_tool(target, above=100)
    await pay(1)
    with pytest.raises(NightclerkError, match="needs a person"):
        await pay(500)
    assert amounts(target) == [1]


async def test_in_production_a_write_needs_a_durable_journal(open_clerk, target, tmp_path, monkeypatch):
    pay = payment_tool(target)
    clerk = await open_clerk(paying(pay), settings="production = true")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ToolError, match="durable journal"):
        await paying(pay).ainvoke({"amount": 2})
    await clerk.run("p", {"amount": 3})
    assert amounts(target) == [3]
