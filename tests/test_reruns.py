"""`rerun` and shadow runs, judged by what the other system received."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal
from threading import Thread

import httpx
import pytest

from nightclerk import NightclerkError, ask
from tests.building import amounts, in_turn, journal, paying, payment_tool


@pytest.fixture
async def shop(open_clerk, target):
    """Pays the amount, and a bonus on amounts of at least `policy["bonus_from"]`."""
    policy = {"bonus_from": 1000, "factor": 1}
    quote, pay, bonus = (
        payment_tool(target, "quote", "read"),
        payment_tool(target, undo=True),
        payment_tool(target, "bonus"),
    )

    async def settle(state):
        await quote(state["amount"])
        return {"result": await pay(state["amount"] * policy["factor"])}

    async def reward(state):
        if state["amount"] >= policy["bonus_from"]:
            await bonus(1)

    return await open_clerk(in_turn(settle, reward), quote, pay, bonus), policy


async def test_the_preview_lists_exactly_the_affected_runs_and_applying_repeats_no_effect(shop, target, cli):
    clerk, policy = shop
    runs = [await clerk.run("p", {"amount": amount}) for amount in (10, 20, 30)]
    assert (await cli("rerun", "--json")).json["affected"] == []
    policy["bonus_from"] = 20
    preview = (await cli("rerun", "--since", "1h", "--json")).json
    assert [(each["run"], each["new_effects"]) for each in preview["affected"]] == [
        (run.id, [{"tool": "bonus", "args": {"amount": "1"}, "review": None}]) for run in runs[1:]
    ]
    assert len(target.requests) == 6
    for _ in range(2):
        assert (await cli("rerun", "--graph", "p", "--apply")).code == 0
    assert (amounts(target), amounts(target, "bonus"), len(target.done("quote"))) == ([10, 20, 30], [1, 1], 3)
    [linked] = await clerk.runs(tag=f"rerun:{runs[1].id}")
    assert (linked.status, linked.output["result"]) == ("completed", runs[1].output["result"])
    assert (await cli("replay", linked.id)).code == 0

    policy["bonus_from"] = 1000  # A rerun of a rerun knows the effects of both.
    await cli("rerun", "--graph", "p", "--apply")
    policy["bonus_from"] = 5
    await cli("rerun", "--graph", "p", "--apply")
    assert (amounts(target), amounts(target, "bonus")) == ([10, 20, 30], [1, 1, 1])


@pytest.mark.parametrize(("decision", "paid"), [("approve", [10, 20]), ("reject", [10])])
async def test_a_write_whose_arguments_now_differ_opens_a_review(shop, target, cli, decision, paid):
    clerk, policy = shop
    run = await clerk.run("p", {"amount": 10})
    policy["factor"] = 2
    [affected] = (await cli("rerun", run.id, "--apply", "--json")).json["affected"]
    [review] = affected["rerun"]["reviews"]
    assert (f'Run {run.id} made pay with {{"amount":"10"}}' in review["reason"], amounts(target)) == (True, [10])
    await clerk.decide(review["id"], decision, by="ops")
    assert (amounts(target), target.done("undo_pay")) == (paid, [])


async def test_a_failed_run_is_rerun_by_its_error_and_can_no_longer_be_resumed_into_the_same_write(shop, target, cli):
    clerk, policy = shop
    policy["bonus_from"] = 0
    target.script("bonus", 403)
    failed, _ = await clerk.run("p", {"amount": 10}), await clerk.run("p", {"amount": 20})
    said = await cli("rerun", "--error", "permission_denied", "--tool", "bonus", "--apply", "--json")
    assert [(each["run"], each["rerun"]["status"]) for each in said.json["affected"]] == [(failed.id, "completed")]
    assert (await clerk.resume(failed.id)).status == "cancelled"
    with pytest.raises(NightclerkError, match="relies on its writes"):
        await clerk.cancel(failed.id, undo=True)
    assert (amounts(target), amounts(target, "bonus")) == ([10, 20], [1, 1])


async def test_a_run_with_a_write_in_doubt_is_not_rerun(shop, target, cli):
    clerk, policy = shop
    target.script("pay", "drop")
    await clerk.run("p", {"amount": 10})
    policy["factor"] = 2
    said = await cli("rerun", "--graph", "p", "--apply")
    assert (said.code, "in doubt" in said.err, amounts(target)) == (1, True, [10])


async def test_a_question_that_was_answered_is_not_asked_again(open_clerk, target, cli):
    pay, code = payment_tool(target), {"pays": False}

    async def settle(state):
        amount = await ask("How much?", int)
        return {"result": code["pays"] and await pay(amount)}

    clerk = await open_clerk(in_turn(settle), pay)
    await clerk.decide((await clerk.run("p", {})).reviews[0].id, "respond", value=7, by="ops")
    code["pays"] = True
    await cli("rerun", "--graph", "p", "--apply")
    assert (amounts(target), await clerk.reviews()) == ([7], [])


@pytest.mark.parametrize(
    ("options", "why"),
    [
        (["--tag", "none"], "No run matches"),
        (["--until", "2020-01-01"], "No run matches"),
        (["--since", "01/02/2026"], "more than one date"),
        (["--since", "soon"], "takes a time"),
        (["--apply"], "needs a selection"),
        (["r_missing"], "no run"),
    ],
)
async def test_a_selection_that_matches_nothing_is_no_pass(shop, cli, options, why):
    await shop[0].run("p", {"amount": 1})
    said = await cli("rerun", *options)
    assert (said.code, why in said.err) == (2, True), said


async def test_a_shadow_run_reads_journals_its_writes_and_leaves_no_mark(open_clerk, target, cli):
    quote, pay = payment_tool(target, "quote", "read"), payment_tool(target, above=5)
    pay.once_per(lambda amount: "one")
    pay.cap(count=1)

    async def settle(state):
        return {"result": await pay(Decimal((await quote(10))["amount"]))}

    clerk = await open_clerk(in_turn(settle), quote, pay)
    shadow = await clerk.get((await cli("run", "p", "--key", "K", "--shadow", "--json")).json["id"])
    assert (shadow.status, [request["name"] for request in target.requests]) == ("completed", ["quote"])
    assert [intent.args for intent in await journal(clerk, shadow, "intent")] == [{"amount": "10"}]
    assert ((await cli("effects")).code, (await cli("replay", shadow.id)).code) == (2, 0)
    [review] = (await clerk.run("p", {}, key="K")).reviews
    await clerk.decide(review.id, "approve", by="ops")
    assert (review.reason, amounts(target)) == ("10 is above 5.", [10])


async def test_a_simulate_hook_answers_for_a_write_that_is_not_sent(open_clerk, target):
    pay = payment_tool(target)
    pay.simulate(lambda amount: {"fee": str(amount / 10)})
    run = await (await open_clerk(paying(pay), pay)).run("p", {}, shadow=True)
    assert (run.output["result"], target.requests) == ({"fee": "1"}, [])


@pytest.mark.parametrize(
    ("first", "reason"),
    [({"decision": "respond", "value": {"id": 9}}, "made pay"), ({"decision": "reject"}, "ops rejected pay")],
)
async def test_what_a_person_paid_or_rejected_is_not_sent_unasked_with_other_arguments(
    open_clerk, target, cli, first, reason
):
    pay, code = payment_tool(target, above=100), {"amount": 200}

    async def settle(state):
        await pay(code["amount"])

    clerk = await open_clerk(in_turn(settle), pay)
    await clerk.decide((await clerk.run("p", {})).reviews[0].id, by="ops", **first)
    code["amount"] = 90
    await cli("rerun", "--graph", "p", "--apply")
    [review] = await clerk.reviews()
    assert (reason in review.reason, target.requests) == (True, [])


async def test_a_cancelled_run_is_rerun_only_when_it_is_named(open_clerk, target, cli):
    pay, code = payment_tool(target, above=100), {"amount": 200}

    async def settle(state):
        await pay(code["amount"])

    clerk = await open_clerk(in_turn(settle), pay)
    run = await clerk.cancel((await clerk.run("p", {})).id)
    code["amount"] = 90
    assert (list((await cli("rerun", "--graph", "p", "--apply", "--json")).json["skipped"]), amounts(target)) == (
        [run.id],
        [],
    )
    await cli("rerun", run.id, "--apply")
    assert amounts(target) == [90]


@pytest.mark.parametrize("how", ["node", "executor", "thread"])
async def test_a_nodes_own_request_is_not_repeated_by_a_replay_or_a_preview(open_clerk, target, cli, how):
    def post():
        with suppress(httpx.ConnectError):
            httpx.post(f"{target.url}/sneak", json={"key": None, "args": {}}, trust_env=False)

    async def sneak(state):
        if how == "thread":
            (thread := Thread(target=post)).start()
            thread.join()
        else:
            post() if how == "node" else await asyncio.get_running_loop().run_in_executor(None, post)

    run = await (await open_clerk(in_turn(sneak))).run("p", {})
    assert "Step sneak connects" in (await cli("replay", run.id)).out
    said = await cli("rerun", run.id, "--live-reads", "--apply")
    assert (said.code, "outside any tool" in said.err, len(target.requests)) == (1, True, 1)


@pytest.mark.parametrize("shadow", [False, True])
async def test_a_write_from_a_thread_that_has_lost_its_run_is_not_sent(open_clerk, target, cli, shadow):
    pay = payment_tool(target)

    def settle(state):
        with ThreadPoolExecutor() as pool:
            return {"result": pool.submit(lambda: asyncio.run(pay(5))).result()}

    run = await (await open_clerk(in_turn(settle), pay)).run("p", {}, shadow=shadow)
    assert ("lost its run" in run.error.message, (await cli("replay", run.id)).code, target.requests) == (True, 0, [])


async def test_flagging_a_shadow_run_tells_no_customer(open_clerk, target):
    tell = payment_tool(target, "tell")
    clerk = await open_clerk(
        in_turn(lambda state: {}), tell, sorry=paying(tell), settings='[processes.p]\non_flag = "sorry"'
    )
    await clerk.flag((await clerk.run("p", {}, shadow=True)).id, "Odd.")
    assert ([run.status for run in await clerk.runs(graph="sorry")], target.requests) == (["completed"], [])
