"""Compensation: a claim is accepted as a whole, and then refunded item by item."""

from contextlib import suppress
from decimal import Decimal
from typing import Annotated

from pydantic import Field

from backoffice.records import Claim, Order, Refund
from nightclerk import ToolError, idempotency_key, tool
from tools.crm import tell_customer, update_ticket
from tools.office import request
from tools.orders import get_order

Money = Annotated[Decimal, Field(gt=0, decimal_places=2)]

# Stands in for an item when the money is owed on the charge itself.
OVERCHARGE = "overcharge"
APPROVAL_ABOVE = {"USD": Decimal(500), "CNY": Decimal(3500)}
_NOT_PAID = {
    "en": "We accepted your claim, but could not complete the payment. Our staff will contact you.",
    "zh": "您的申请已通过，但退款暂时未能完成，客服会尽快与您联系。",
}


def ceilings(order: Order) -> dict[str, Decimal]:
    """The most that can be paid back on each item."""
    prices = {item.id: item.price for item in order.items}
    overcharge = order.charged - order.refunded + sum(order.refunds.values()) - sum(prices.values())
    return {**prices, OVERCHARGE: max(overcharge, Decimal(0))}


def _more_than_was_paid(order: Order, amounts: dict[str, Decimal], currency: str) -> str | None:
    if currency != order.currency:
        return f"{order.id} was paid in {order.currency}."
    for item, amount in amounts.items():
        if amount > (most := ceilings(order).get(item, Decimal(0)) - order.refunds.get(item, 0)):
            return f"At most {most} {currency} can be paid on item {item} of {order.id}."
    if sum(amounts.values()) > order.charged - order.refunded:
        return f"Only {order.charged - order.refunded} {currency} of {order.id} is left to refund."
    return None


@tool(effect="idempotent")
async def accept_claim(
    ticket_id: str,
    order_id: str,
    amounts: Annotated[dict[str, Money], Field(min_length=1)],
    currency: str,
    grounds: str,
) -> Claim:
    """Record that these amounts are owed, by item."""
    body = {"ticket_id": ticket_id, "order_id": order_id, "amounts": amounts, "currency": currency, "grounds": grounds}
    return Claim.model_validate(await request("POST", "/claims", body=body))


@accept_claim.guard
async def within_what_was_paid(order_id: str, amounts: dict[str, Decimal], currency: str) -> str | None:
    order = await get_order(order_id)
    # An item that another run has just refunded will not be paid again, so it does not count.
    return _more_than_was_paid(order, {k: v for k, v in amounts.items() if k not in order.refunds}, currency)


@accept_claim.approval
async def above_threshold(order_id: str, amounts: dict[str, Decimal], currency: str) -> str | None:
    """The order's earlier compensation counts too, so splitting a claim does not avoid a reviewer."""
    accepted = (claim.amounts for claim in await list_claims(order_id) if claim.status == "accepted")
    owed = [*accepted, (await get_order(order_id)).refunds, amounts]
    total = sum(max(each.get(item, Decimal(0)) for each in owed) for item in set().union(*owed))
    threshold = APPROVAL_ABOVE.get(currency, Decimal(0))
    return f"{total} {currency} on one order is above {threshold}." if total > threshold else None


@accept_claim.undo(effect="idempotent")
async def void_claim(claim: Claim) -> None:
    await request("DELETE", "/claims/{}", claim.id)
    ticket = await update_ticket(claim.ticket_id, "with_staff", f"Claim {claim.id} could not be paid, and is void.")
    with suppress(ToolError):
        await tell_customer(ticket.id, _NOT_PAID[ticket.language])


@tool(effect="idempotent")
async def refund(order_id: str, item: str, amount: Money, currency: str) -> Refund:
    """Pay an amount back to the order's original payment method."""
    body = {"order_id": order_id, "item": item, "amount": amount, "currency": currency}
    return Refund.model_validate(await request("POST", "/refunds", body=body))


@tool(effect="read")
async def list_claims(order_id: str) -> list[Claim]:
    """The claims that were accepted on an order, and those since voided."""
    return [Claim.model_validate(each) for each in await request("GET", "/claims", order_id=order_id)]


@refund.guard
async def covered_by_a_claim(order_id: str, item: str, amount: Decimal, currency: str) -> str | None:
    claims = await list_claims(order_id)
    if not any(claim.status == "accepted" and claim.amounts.get(item, 0) >= amount for claim in claims):
        return f"No accepted claim covers {amount} {currency} on item {item} of {order_id}."
    return _more_than_was_paid(await get_order(order_id), {item: amount}, currency)


refund.cap(count=5000)


@refund.once_per
def order_item(order_id: str, item: str) -> str:
    return f"{order_id} item {item}"


@refund.lookup
async def refund_under_its_key() -> Refund | None:
    found = await request("GET", "/refunds/by-key/{}", idempotency_key())
    return Refund.model_validate(found) if found else None


@tool(effect="read")
async def get_refund(refund_id: str) -> Refund:
    """A refund, and whether it has settled."""
    return Refund.model_validate(await request("GET", "/refunds/{}", refund_id))
