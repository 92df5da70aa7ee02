"""A step that executes again in another shape or order: after a deploy, a wait, a retry or a timeout of its own."""

import asyncio
import time
from itertools import count

import pytest
from langchain_core.messages import HumanMessage
from langgraph.func import task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import RetryPolicy

from nightclerk import ToolError, ask, tool
from tests.building import State, amounts, in_turn, paying, payment_tool, until


async def approve_all(clerk, run, most=6):
    asked = []
    while run.reviews and len(asked) < most:
        asked.append(run.reviews[0].reason)
        run = await clerk.decide(run.reviews[0].id, "approve", by="ops")
    return run, asked


def shapes(pay):
    """Ways to pay 10 once."""

    @task
    async def charge():
        return await pay(10)

    @task
    async def bill():
        return await pay(10)

    @task
    async def validate():
        return True

    async def after_a_task():
        await validate()
        return await charge()

    async def in_a_subgraph():
        return (await paying(pay).ainvoke({}))["result"]

    return {"plain": lambda: pay(10), "task": charge, "renamed": bill, "later": after_a_task, "subgraph": in_a_subgraph}


def asking_after(work):
    async def settle(state):
        receipt = await work()
        await ask("Close it?")
        return {"result": receipt}

    return settle


@pytest.mark.parametrize(
    "change",
    ["plain task", "task plain", "task renamed", "task later", "plain subgraph", "subgraph task"],
)
async def test_a_write_that_a_deploy_moves_within_its_step_gets_its_recorded_result(open_clerk, target, change):
    before, after = (in_turn(asking_after(shapes(payment_tool(target))[name])) for name in change.split())
    run = await (await open_clerk(before)).run("p", {})
    run, asked = await approve_all(await open_clerk(after), run)
    assert (run.output["result"]["id"], asked, amounts(target)) == (1, ["Close it?"], [10])


async def test_an_edge_that_a_deploy_adds_changes_no_call(open_clerk, target):
    settle = asking_after(shapes(payment_tool(target))["subgraph"])
    joined = StateGraph(State).add_node(settle).add_node("a", lambda _: {}).add_node("b", lambda _: {})
    joined.add_edge(START, "settle").add_edge(["a", "b"], "settle")
    run = await (await open_clerk(in_turn(settle))).run("p", {})
    run, asked = await approve_all(await open_clerk(joined.compile()), run)
    assert (run.status, asked, amounts(target)) == ("completed", ["Close it?"], [10])


async def test_a_write_that_a_deploy_moves_to_the_next_step_is_for_a_person(open_clerk, target):
    pay = payment_tool(target)

    async def close(state):
        await pay(10)

    run = await (await open_clerk(in_turn(asking_after(lambda: pay(10))))).run("p", {})
    run, _ = await approve_all(await open_clerk(in_turn(asking_after(lambda: asyncio.sleep(0)), close)), run, most=1)
    assert amounts(target) == [10]
    assert "The earlier step settle sent pay" in run.reviews[0].reason


@pytest.mark.parametrize("in_a_loop", [False, True])
async def test_a_node_that_a_deploy_puts_later_asks_before_it_pays_again(open_clerk, target, tmp_path, in_a_loop):
    pay = payment_tool(target)

    async def settle(state):
        await pay(10)

    async def confirm(state):
        if len(amounts(target)) == 1 + in_a_loop:
            await ask("Go on?")

    def looping():
        builder = StateGraph(State).add_sequence([settle, confirm]).add_edge(START, "settle")
        return builder.add_conditional_edges(
            "confirm", lambda _: END if len(amounts(target)) > 2 else "settle"
        ).compile()

    run = await (await open_clerk(looping() if in_a_loop else in_turn(settle, confirm))).run("p", {})
    (tmp_path / "case.py").write_text("# Another build.")
    run, _ = await approve_all(await open_clerk(looping() if in_a_loop else in_turn(confirm, settle)), run, most=1)
    assert amounts(target) == [10] * (3 if in_a_loop else 1)
    assert in_a_loop or "asks for the same again" in run.reviews[0].reason


async def test_a_write_that_a_deploy_moves_out_of_a_finished_task_is_for_a_person(open_clerk, target, tmp_path):
    pay = payment_tool(target)

    async def both():
        await shapes(pay)["task"]()
        await pay(10)

    run = await (await open_clerk(in_turn(asking_after(shapes(pay)["task"])))).run("p", {})
    (tmp_path / "case.py").write_text("# Another build.")
    run, _ = await approve_all(await open_clerk(in_turn(asking_after(both))), run, most=1)
    assert amounts(target) == [10]
    assert "settle/charge sent pay" in run.reviews[0].reason


async def test_a_write_is_known_by_its_complete_arguments_after_a_default_has_changed(open_clerk, target):
    def deployed(default):
        @tool
        async def pay(amount: int, currency: str = default) -> dict:
            return await target.post("pay", amount=amount, currency=currency)

        return in_turn(asking_after(lambda: pay(10, "JPY")))

    run = await (await open_clerk(deployed("JPY"))).run("p", {})
    run, asked = await approve_all(await open_clerk(deployed("USD")), run)
    assert (asked, amounts(target)) == (["Close it?"], [10])


@pytest.mark.parametrize("kind", ["subgraph", "task"])
@pytest.mark.parametrize("together", [True, False])
async def test_subgraphs_and_tasks_keep_their_own_state_in_any_order(open_clerk, target, kind, together):
    pay, executions = payment_tool(target, above=100), count()
    subgraph, as_task = paying(pay), task(name="charge")(pay._value)

    async def handle(amount, delay=0):
        await asyncio.sleep(delay)
        receipt = await as_task(amount) if kind == "task" else (await subgraph.ainvoke({"amount": amount}))["result"]
        return str(amount), receipt["amount"]

    async def settle(state):
        turn = next(executions) % 3
        order = [20, 900, 700][turn:] + [20, 900, 700][:turn]
        if together:
            return {"result": dict(await asyncio.gather(*(handle(a, n / 50) for n, a in enumerate(order))))}
        return {"result": dict([await handle(amount) for amount in order])}

    clerk = await open_clerk(in_turn(settle), pay)
    run, _ = await approve_all(clerk, await clerk.run("p", {}))
    assert (run.output["result"], sorted(amounts(target))) == ({a: a for a in ("20", "900", "700")}, [20, 700, 900])


async def test_a_subgraph_after_a_retry_and_a_wait_does_not_take_anothers_result(open_clerk, target):
    subgraph, attempts = paying(payment_tool(target)), count()

    async def settle(state):
        await subgraph.ainvoke({"amount": 1})
        if not next(attempts):
            raise ConnectionError
        await ask("Go on?")
        await subgraph.ainvoke({"amount": 2})

    clerk = await open_clerk(in_turn(settle, retry_policy=RetryPolicy(initial_interval=0.01, jitter=False)))
    await approve_all(clerk, await clerk.run("p", {}))
    assert amounts(target) == [1, 2]


@pytest.mark.parametrize(("varies", "starts"), [("message id", 1), ("time", 2)])
async def test_a_subgraph_whose_input_varies_still_gets_to_its_end(open_clerk, target, varies, starts):
    pay, started = payment_tool(target), []

    async def first(state):
        started.append(await pay(10))

    async def second(state):
        for number in range(3):
            await ask(f"Question {number}?")

    subgraph = StateGraph(MessagesState).add_sequence([first, second]).add_edge(START, "first").compile()

    async def settle(state):
        now = str(time.time())
        await subgraph.ainvoke({"messages": [HumanMessage(now if varies == "time" else "Hello", id=now)]})

    clerk = await open_clerk(in_turn(settle))
    run, _ = await approve_all(clerk, await clerk.run("p", {}))
    assert (run.status, len(started), amounts(target)) == ("completed", starts, [10])


async def test_a_task_with_an_unguarded_write_is_not_repeated_because_its_input_varies(open_clerk, target):
    @task
    async def notify(moment, lines):
        await target.post("mail", lines=list(lines))

    clerk = await open_clerk(in_turn(asking_after(lambda: notify(time.time(), iter("ab")))))
    await approve_all(clerk, await clerk.run("p", {}))
    assert target.done("mail") == [{"lines": ["a", "b"]}]


async def test_two_equal_payments_stay_two_when_the_unpaid_one_asks_first(open_clerk, target):
    pay, executions = payment_tool(target), count()

    @task
    async def charge(order):
        await pay(10)

    async def settle(state):
        for order in "ba" if next(executions) else "a":
            await charge(order)
        await ask("Close it?")

    clerk = await open_clerk(in_turn(settle))
    await approve_all(clerk, await clerk.run("p", {}))
    assert amounts(target) == [10, 10]


@pytest.mark.parametrize("then", ["retries", "gives up", "pays another way", "raises"])
async def test_a_node_that_stopped_waiting_for_a_write_is_told_that_it_happened(open_clerk, target, then):
    pay, other = payment_tool(target), payment_tool(target, "other")

    async def settle(state):
        for _ in range(3 if then == "retries" else 1):
            try:
                return {"result": (await asyncio.wait_for(pay(10), 0.5))["id"]}
            except TimeoutError:
                if then == "raises":
                    raise
        return {"result": await other(10) if then == "pays another way" else "not paid"}

    target.script("pay", "hang:0.8")
    run = await (await open_clerk(in_turn(settle))).run("p", {})
    assert (run.output["result"], amounts(target), amounts(target, "other")) == (1, [10], [])


@pytest.mark.parametrize(
    ("backup", "undone", "standing"),
    [
        ("tool with an undo", ["undo_backup"], []),
        ("tool", [], [("backup", "has no undo")]),
        ("function with an undo", ["undo_backup"], []),
        ("function", [], [("pay", "has no undo")]),
    ],
)
async def test_a_fallbacks_write_is_undone_where_it_was_made(open_clerk, target, backup, undone, standing):
    pay, other = payment_tool(target, undo=True), payment_tool(target, "backup", undo="undo" in backup)
    pay.once_per(lambda amount: amount)
    if backup.startswith("tool"):
        pay.fallback(other)
    else:
        undo = {"undo": lambda receipt: target.post("undo_backup")} if "undo" in backup else {}
        pay.fallback(**undo)(lambda amount: target.post("backup", amount=amount))

    async def settle(state):
        await pay(10)
        raise ToolError("refused", "No carrier.")

    target.script("pay", *[429] * 6)
    clerk = await open_clerk(in_turn(settle), pay, other)
    run = await clerk.run("p", {})
    assert [each["name"] for each in target.effects] == ["backup", *undone]
    assert (run.status, [(each.tool, each.why) for each in run.standing]) == ("rolled_back", standing)

    await clerk.run("p", {})  # Its business key is free only if the effect is gone.
    assert len(amounts(target, "backup")) == 1 + len(undone)


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("ends", ["waits", "fails"])
@pytest.mark.parametrize("late", ["tool", "task", "subgraph", "subgraph under way"])
async def test_a_branch_that_outlives_its_node_pays_once(open_clerk, target, late, ends, nested):
    pay, executions = payment_tool(target), count()

    async def settle(state):
        return {"result": await pay(5)}

    async def dawdle(state):
        await asyncio.sleep(0.15)

    async def slow_branch():
        if late == "subgraph under way":
            return (await in_turn(dawdle, settle).ainvoke({}))["result"]
        await asyncio.sleep(0.15)
        start = {"tool": settle, "task": task(settle), "subgraph": in_turn(settle).ainvoke}[late]
        return (await start({}))["result"]

    async def quick_branch():
        if ends == "waits":
            await ask("Go on?")
        elif next(executions) == 0:
            raise ConnectionError("the first time only")

    async def both(state):
        return {"result": (await asyncio.gather(slow_branch(), quick_branch()))[0]}

    async def keep_the_run_going(state):
        await asyncio.sleep(0.3)

    retry = RetryPolicy(initial_interval=0.01, jitter=False)
    node = in_turn(both, retry_policy=retry) if nested else both
    builder = StateGraph(State).add_node("both", node, retry_policy=retry).add_node(keep_the_run_going)
    clerk = await open_clerk(builder.add_edge(START, "both").add_edge(START, "keep_the_run_going").compile(), pay)
    run, asked = await approve_all(clerk, await clerk.run("p", {}))
    assert (run.status, asked) == ("completed", ["Go on?"] * (ends == "waits"))
    assert (amounts(target), run.output["result"]["id"]) == ([5], 1)


async def test_a_task_that_takes_the_place_of_an_unfinished_one_keeps_its_result_to_itself(open_clerk, target):
    pay, orders = payment_tool(target), iter([[1], [2, 1], [3, 2, 1]])

    @task
    async def settle(amount):
        if amount == 2:
            await ask("Pay 2?")
        return (await pay(amount))["amount"]

    async def after(turn, amount):
        await asyncio.sleep(0.2 * turn)
        return await settle(amount)

    async def process(state):
        order = next(orders, [1, 2, 3])
        receipts = await asyncio.gather(*(after(*each) for each in enumerate(order)), return_exceptions=True)
        await ask("Go on?")
        return {"result": dict(zip(order, receipts, strict=True))}

    clerk = await open_clerk(in_turn(process), pay)
    run, _ = await approve_all(clerk, await clerk.run("p", {}), most=10)
    assert sorted(amounts(target)) == [1, 2, 3]
    assert run.output["result"] == {"1": "1", "2": "2", "3": "3"}


def slow_payment(target, seconds=0.4):
    @tool(effect="write")
    async def pay(amount: int) -> dict:
        receipt = await target.post("pay", amount=amount)
        await asyncio.sleep(seconds)
        return receipt

    return pay


@pytest.mark.parametrize("through", ["tool", "task", "subgraph"])
@pytest.mark.parametrize("then", ["asks again", "pays another way", "gives up"])
async def test_a_node_that_cancels_a_write_and_does_not_wait_is_told_that_it_happened(
    open_clerk, target, through, then
):
    pay, backup = slow_payment(target), payment_tool(target, "backup")

    async def settle(state):
        return {"result": await pay(5)}

    start = {"tool": settle, "task": task(settle), "subgraph": in_turn(settle).ainvoke}[through]

    async def hurry(state):
        patience = 30 if target.done("pay") else 0.15  # On a busy machine, even a recorded result takes that long.
        for _ in range(3 if then == "asks again" else 1):
            paying = asyncio.ensure_future(start({}))
            await until(lambda: target.requests)
            done, _ = await asyncio.wait([paying], timeout=patience)
            if done:
                return paying.result()
            paying.cancel()
        return {"result": await backup(5) if then == "pays another way" else "not paid"}

    run = await (await open_clerk(in_turn(hurry), pay, backup)).run("p", {})
    assert (run.status, amounts(target), amounts(target, "backup")) == ("completed", [5], [])
    assert run.output["result"]["id"] == 1


async def test_a_node_that_cancels_a_write_which_is_then_refused_does_not_start_over_for_ever(open_clerk):
    sends = []

    @tool(effect="write")
    async def pay() -> None:
        sends.append(1)
        await asyncio.sleep(0.2)
        raise ToolError("rate_limited", "Busy.")

    async def hurry(state):
        done, _ = await asyncio.wait([paying := asyncio.ensure_future(pay())], timeout=0.1)
        paying.cancel()
        return {"result": paying.exception().kind if done else "not paid"}

    run = await (await open_clerk(in_turn(hurry), pay)).run("p", {})
    assert (run.output["result"], sends) == ("rate_limited", [1])


@pytest.mark.parametrize("through", ["task", "subgraph"])
async def test_a_task_or_subgraph_that_failed_and_is_started_again_pays_once(open_clerk, target, through):
    pay, tries = payment_tool(target), count()

    async def settle(state):
        receipt = await pay(5)
        if next(tries) == 0:
            raise ConnectionError("the first time only")
        return {"result": receipt["id"]}

    start = task(settle) if through == "task" else in_turn(settle).ainvoke

    async def insist(state):
        try:
            first = await start({})
        except ConnectionError:
            first = await start({})
        second = await start({})
        await ask("Go on?")
        return {"result": [first["result"], second["result"]]}

    clerk = await open_clerk(in_turn(insist), pay)
    run, asked = await approve_all(clerk, await clerk.run("p", {}))
    assert (run.output["result"], amounts(target), asked) == ([1, 2], [5, 5], ["Go on?"])
