"""A decision holds for what was shown, and for nothing else."""

from datetime import UTC, datetime

import pytest
from langchain_openai import ChatOpenAI
from langgraph.types import interrupt
from pydantic import BaseModel, Field

from nightclerk import ask, tool
from tests.building import amounts, in_turn, journal, paying, payment_tool


async def approved(clerk, run):
    return await clerk.decide(run.reviews[0].id, "approve", by="ops")


@pytest.mark.parametrize("way", ["interrupt", "interrupt with data", "ask"])
async def test_an_answer_is_not_given_to_another_question(open_clerk, target, way):
    pay, quotes = payment_tool(target), iter([120, 9000, 9000])

    async def settle(state):
        amount = next(quotes)
        question = {"question": "Pay?", "amount": amount} if "data" in way else f"Pay {amount}?"
        if await ask(question) if way == "ask" else interrupt(question):
            await pay(amount)

    clerk = await open_clerk(in_turn(settle))
    run = await approved(clerk, await clerk.run("p", {}))
    assert amounts(target) == []
    difference = "amount was 120 and is now 9000" if "data" in way else 'was "Pay 120?" and is now "Pay 9000?"'
    assert difference in run.reviews[0].reason
    assert ((await approved(clerk, run)).status, amounts(target)) == ("completed", [9000])


@pytest.mark.parametrize("streams", [False, True])
async def test_a_node_that_asks_about_a_models_draft_gets_that_draft_back(open_clerk, endpoint, streams):
    async def draft(state):
        model = ChatOpenAI(model="scripted")
        parts = [each async for each in model.astream("Draft it.")] if streams else [await model.ainvoke("Draft it.")]
        text = "".join(each.text for each in parts)
        return {"result": [text, interrupt(f"Send {text}")]}

    endpoint.script = ["the first draft", "another draft"]
    clerk = await open_clerk(in_turn(draft))
    run = await approved(clerk, await clerk.run("p", {}))
    assert (run.output["result"], len(endpoint.requests)) == (["the first draft", True], 1)
    assert len(await journal(clerk, run, "model")) == 1


@pytest.mark.parametrize("decision", ["approve", "edit"])
async def test_a_default_that_changes_while_it_waits_is_shown_before_it_is_sent(open_clerk, target, decision):
    def deployed(default):
        @tool
        async def pay(amount: int, currency: str = default) -> dict:
            return await target.post("pay", amount=amount, currency=currency)

        pay.approval(lambda: "It is large.")
        return paying(pay), pay

    run = await (await open_clerk(*deployed("JPY"))).run("p", {})
    clerk, value = await open_clerk(*deployed("USD")), {"amount": 5} if decision == "edit" else None
    run = await clerk.decide(run.reviews[0].id, decision, value=value, by="ops")
    assert target.effects == []
    assert 'currency was "JPY" and is now "USD"' in run.reviews[0].reason
    await approved(clerk, run)
    assert target.done("pay") == [{"amount": 5 if value else 10, "currency": "USD"}]


@pytest.mark.parametrize("keeps_the_old_hook", [False, True])
async def test_a_hook_that_is_added_while_it_waits_is_asked(open_clerk, target, keeps_the_old_hook):
    before, after = payment_tool(target, above=1), payment_tool(target)
    after.approval(lambda: "The payee is new.")
    if keeps_the_old_hook:
        after.approval(before._definition.approvals[0].hook)
    run = await (await open_clerk(paying(before), before)).run("p", {})
    clerk = await open_clerk(paying(after), after)
    run = await approved(clerk, run)
    assert (amounts(target), run.reviews[0].reason.startswith("The payee is new.")) == ([], True)
    assert ((await approved(clerk, run)).status, amounts(target)) == ("completed", [10])


async def test_a_hook_that_is_added_while_it_is_in_doubt_is_asked_before_the_resend(open_clerk, target):
    before, after = payment_tool(target), payment_tool(target, above=1)
    target.script("pay", 503)
    run = await (await open_clerk(paying(before), before)).run("p", {})
    clerk = await open_clerk(paying(after), after)
    clerk._runner.runtime.build = "a later one"
    run = await approved(clerk, run)
    assert (amounts(target), run.reviews[0].reason) == ([], "10 is above 1.")
    assert ((await approved(clerk, run)).status, amounts(target)) == ("completed", [10])


async def test_an_approval_that_a_varying_argument_voids_says_which(open_clerk):
    class Payment(BaseModel):
        created: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @tool
    def pay(payment: Payment) -> str:
        return "paid"

    async def settle(state):
        await pay(Payment())

    pay.approval(lambda: "It is large.")
    clerk = await open_clerk(in_turn(settle), pay)
    [review] = (await approved(clerk, await clerk.run("p", {}))).reviews
    assert "payment.created was" in review.reason
    assert "compute it in an earlier step" in review.reason
