"""An order under Nightclerk: a keyed write with an undo, a write with a lookup and an approval, and a bare write."""

from typing import TypedDict

from bank import APPROVAL_ABOVE, TIMEOUT, post
from langgraph.graph import START, StateGraph

from nightclerk import Breaker, idempotency_key, tool

POLICY = {"timeout": TIMEOUT, "breaker": Breaker(cooldown=1)}


class Order(TypedDict):
    order: str
    amount: int


@tool(effect="idempotent", **POLICY)
async def reserve(order: str) -> dict:
    return {**await post("reserve", order, idempotency_key()), "order": order}


@tool(**POLICY)
async def pay(order: str, amount: int) -> dict:
    return await post("pay", order, amount=amount)


@tool(**POLICY)
async def email(order: str) -> dict:
    return await post("email", order)


reserve.undo(effect="idempotent")(lambda reserved: post("release", reserved["order"], idempotency_key()))
pay.approval(lambda amount: amount > APPROVAL_ABOVE)
pay.lookup(lambda order: post("find", order))
pay.once_per(lambda order: order)


async def reserve_stock(state):
    await reserve(state["order"])


async def take_payment(state):
    await pay(state["order"], state["amount"])


async def confirm(state):
    await email(state["order"])


graph = (
    StateGraph(Order).add_sequence([reserve_stock, take_payment, confirm]).add_edge(START, "reserve_stock").compile()
)
