"""A program written against the first release. It is never edited."""

import os
import sys
from decimal import Decimal
from pathlib import Path

import httpx
from langgraph.graph import START, StateGraph

from nightclerk import ToolError, ask, idempotency_key, tool, wait
from nightclerk.machines import MachineState, state_machine


class State(MachineState):
    order: str
    amount: Decimal
    note: str


async def post(name, key=None, **args):
    async with httpx.AsyncClient(verify=False, trust_env=False) as client:
        response = await client.post(f"{os.environ['TARGET_URL']}/{name}", json={"key": key, "args": args})
    return response.raise_for_status().json()


@tool(effect="idempotent")
async def reserve(order: str, part: str) -> dict:
    return await post("reserve", idempotency_key(), order=order, part=part)


@reserve.undo(effect="idempotent")
async def release(reserved):
    await post("release", idempotency_key(), order=reserved["order"], part=reserved["part"])


@tool
async def pay(order: str, amount: Decimal) -> dict:
    return await post("pay", order=order, amount=str(amount))


pay.approval(lambda amount: "It is large." if amount > 100 else None)
pay.once_per(lambda order: order)


async def reserve_parts(state):
    for part in ("first", "second"):
        await reserve(state["order"], part)


async def take_payment(state):
    if state["amount"] < 0:
        raise ToolError("refused", "It is negative.")
    await pay(state["order"], state["amount"])


async def enquire(state):
    await wait(1)
    return {"note": await ask("备注是什么？", str)}


order = StateGraph(State).add_sequence([reserve_parts, take_payment]).add_edge(START, "reserve_parts").compile()
timed = StateGraph(State).add_sequence([enquire, take_payment]).add_edge(START, "enquire").compile()
signed = state_machine(Path(__file__).with_name("signed.yaml"), State, actions=sys.modules[__name__])
