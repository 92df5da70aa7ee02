"""Orders, deliveries and listings."""

from backoffice.records import Delivery, Listing, Order
from nightclerk import tool
from tools.office import request


@tool(effect="read")
async def list_orders(customer_id: str) -> list[str]:
    """The ids of a customer's orders."""
    return list(await request("GET", "/orders", customer_id=customer_id))


@tool(effect="read")
async def get_order(order_id: str) -> Order:
    """An order's items, and what has been charged and refunded."""
    return Order.model_validate(await request("GET", "/orders/{}", order_id))


@tool(effect="read")
async def get_delivery(order_id: str) -> Delivery:
    """Where an order's parcel is, and what was packed in it."""
    return Delivery.model_validate(await request("GET", "/orders/{}/delivery", order_id))


@tool(effect="read", cache=300, stale=24 * 3600)
async def get_listings(order_id: str) -> list[Listing]:
    """How the shop describes an order's items."""
    return [Listing.model_validate(each) for each in await request("GET", "/orders/{}/listings", order_id)]
