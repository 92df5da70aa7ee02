"""memory/complaint_policy.md as code. A claim alone never moves money: the facts must bear it out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import ROUND_DOWN, Decimal
from typing import Literal

from backoffice.records import Delivery, Inspection, Listing, Order
from tools.payments import OVERCHARGE, ceilings

WINDOW_DAYS = 30
LOST_AFTER_DAYS = 7
LATE_FROM_DAYS = 2
LATE_PERCENT = 10
LEAST_CONFIDENCE = 0.6

Explanation = Literal[
    "unknown_order",
    "cancelled",
    "on_its_way",
    "delayed",
    "too_old",
    "slightly_late",
    "already_paid",
    "declined",
    "answered",
]


@dataclass(frozen=True)
class Verdict:
    """Pay `amounts` by item, or give the `explanation`. With neither, a person takes the case."""

    grounds: str
    amounts: dict[str, Decimal] = field(default_factory=dict)
    explanation: Explanation | None = None


@dataclass(frozen=True)
class Facts:
    order: Order
    delivery: Delivery
    listings: list[Listing]
    inspection: Inspection | None


def judge(
    claim: str,
    order: Order,
    delivery: Delivery | None,
    listings: list[Listing],
    inspection: Inspection | Literal["down"] | None,
) -> Verdict:
    if inspection == "down":
        return Verdict("The inspection service is down.")
    if inspection and inspection.confidence < LEAST_CONFIDENCE:
        return Verdict(f"The inspection is only {inspection.confidence:.2f} confident.")
    if order.status == "cancelled" and order.refunded >= order.charged:
        return Verdict("The order was cancelled and refunded.", explanation="cancelled")
    if claim == "wrong_charge":
        return _wrong_charge(order)
    if delivery is None:
        return Verdict("The order has no delivery record.")
    if delivery.delivered_on and (age := (delivery.as_of - delivery.delivered_on).days) > WINDOW_DAYS:
        return Verdict(f"It was delivered {age} days ago.", explanation="too_old")
    return _RULES[claim](Facts(order, delivery, listings, inspection))


def compensate(order: Order, items: list[str], percent: int, grounds: str) -> Verdict:
    """A share of each item that has had nothing yet, rounded down to the cent, within what is left of the payment."""
    amounts, left = {}, order.charged - order.refunded
    for item, price in ceilings(order).items():
        amount = min((price * percent / 100).quantize(Decimal("0.01"), ROUND_DOWN), left)
        if item in items and item not in order.refunds and amount > 0:
            amounts[item], left = amount, left - amount
    return Verdict(grounds, amounts) if amounts else Verdict("It was already compensated.", explanation="already_paid")


def _wrong_charge(order: Order) -> Verdict:
    if overcharge := ceilings(order)[OVERCHARGE]:
        return compensate(order, [OVERCHARGE], 100, f"It was charged {overcharge} {order.currency} above its price.")
    return Verdict("The charge equals the price of the items.")


def _undelivered(facts: Facts) -> Verdict:
    delivery = facts.delivery
    overdue = (delivery.as_of - delivery.promised_on).days
    if delivery.status == "lost":
        return compensate(facts.order, _every_item(facts), 100, "The carrier lost the parcel.")
    if overdue <= 0:
        return Verdict(f"It is due on {delivery.promised_on}.", explanation="on_its_way")
    if delivery.status == "not_shipped":
        return Verdict(f"It is {overdue} days overdue and has not been shipped.")
    if overdue > LOST_AFTER_DAYS:
        return compensate(facts.order, _every_item(facts), 100, f"It is {overdue} days overdue, and counts as lost.")
    return Verdict(f"It is in transit, {overdue} days overdue.", explanation="delayed")


def _not_received(facts: Facts) -> Verdict:
    if facts.delivery.status == "delivered":
        return Verdict(f"The carrier says it was delivered on {facts.delivery.delivered_on}.")
    return _undelivered(facts)


def _late(facts: Facts) -> Verdict:
    delivery = facts.delivery
    if delivery.status != "delivered":
        return _undelivered(facts)
    days = (delivery.delivered_on - delivery.promised_on).days if delivery.delivered_on else 0
    if days >= LATE_FROM_DAYS:
        return compensate(facts.order, _every_item(facts), LATE_PERCENT, f"It was delivered {days} days late.")
    if days > 0:
        return Verdict("It was delivered one day late.", explanation="slightly_late")
    return Verdict("The carrier says it was delivered on time.")


def _damaged(facts: Facts) -> Verdict:
    return _by_photo(facts, "damaged", "The photo shows the item damaged.")


def _not_as_described(facts: Facts) -> Verdict:
    listed = {listing.variant_id: listing.options for listing in facts.listings}
    wrong = [
        item.id
        for item in facts.order.items
        if item.variant_id in listed
        and facts.delivery.packed.get(item.id, listed[item.variant_id]) != listed[item.variant_id]
    ]
    if wrong and facts.delivery.status == "delivered":
        return compensate(facts.order, wrong, 100, "What was packed differs from the listing.")
    return _by_photo(facts, "different", "The photo shows the item differing from its listing.")


def _by_photo(facts: Facts, finding: str, grounds: str) -> Verdict:
    inspection = facts.inspection
    if facts.delivery.status != "delivered":
        return Verdict("The carrier has not delivered it.")
    if inspection is None:
        return Verdict("There is no photo, and the records show nothing wrong.")
    if inspection.finding != finding:
        return Verdict(f"The inspection found the item {inspection.finding}.")
    # One photo is evidence for one item, even when the order has two alike.
    shown = [item.id for item in facts.order.items if item.variant_id == inspection.variant_id][:1]
    return (
        compensate(facts.order, shown, 100, grounds) if shown else Verdict("The photo shows nothing from this order.")
    )


def _every_item(facts: Facts) -> list[str]:
    return [item.id for item in facts.order.items]


_RULES: dict[str, Callable[[Facts], Verdict]] = {
    "not_received": _not_received,
    "late": _late,
    "damaged": _damaged,
    "not_as_described": _not_as_described,
}
