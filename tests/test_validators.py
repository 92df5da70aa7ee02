"""A validator that converts, as from 12.50 to cents, sees each value once."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

import pytest
from langgraph.graph import START, StateGraph
from pydantic import AfterValidator, BaseModel, PrivateAttr, model_validator

from nightclerk import tool
from nightclerk.storage.serde import UnstorableError, pack, unpack
from tests.building import amounts, in_turn, payment_tool

Cents = Annotated[Decimal, AfterValidator(lambda amount: amount * 100)]


class Money(BaseModel):
    amount: Decimal

    @model_validator(mode="after")
    def in_cents(self):
        self.amount *= 100
        return self


class Revalidated(BaseModel, revalidate_instances="always"):
    amount: Cents


@pytest.mark.parametrize("model", [Money, Revalidated])
async def test_a_model_is_not_converted_again_as_an_argument_or_a_result(open_clerk, target, model):
    @tool
    async def pay(first: model, others: list[model | None]) -> model:
        for each in (first, *others):
            await target.post("pay", amount=each.amount)
        return first

    async def settle(state):
        return {"result": (await pay(model(amount="12.50"), [model(amount=1), {"amount": 2}])).amount}

    run = await (await open_clerk(in_turn(settle), pay)).run("p", {})
    assert (amounts(target), Decimal(run.output["result"])) == ([1250, 100, 200], 1250)


class Order(BaseModel):
    amount: Cents
    fee: Money


async def test_the_input_of_a_pydantic_state_is_converted_once(open_clerk, target):
    pay = payment_tool(target)

    async def settle(state):
        await pay(state.amount + state.fee.amount)

    graph = StateGraph(Order).add_node(settle).add_edge(START, "settle").compile()
    await (await open_clerk(graph, pay)).run("p", {"amount": "12.50", "fee": {"amount": 1}})
    assert amounts(target) == [1350]


class Usage(BaseModel):
    _tokens_used: int = PrivateAttr(0)
    _page_token: str = PrivateAttr("")
    _api_key: str = PrivateAttr("")
    _anything: Any = PrivateAttr(None)


@dataclass
class Lines(list):
    name: str = ""


def used(**private):
    (usage := Usage()).__pydantic_private__.update(private)
    return usage


def test_a_private_attribute_comes_back_or_is_refused():
    assert unpack(*pack(kept := used(_tokens_used=900, _page_token="p7"))) == kept
    for value in (used(_api_key="sk-live"), used(_anything=object()), Lines()):
        with pytest.raises(UnstorableError):
            pack(value)


async def test_a_stripe_object_is_a_result_as_its_data(open_clerk):
    import stripe

    @tool
    async def refund():
        return stripe.Refund.construct_from({"id": "re_1", "metadata": {"order": "A"}}, "sk_test_key")

    async def settle(state):
        return {"result": await refund()}

    run = await (await open_clerk(in_turn(settle), refund)).run("p", {})
    assert run.output["result"] == {"id": "re_1", "metadata": {"order": "A"}}
