"""What the back office stores and sends."""

from datetime import date, datetime
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, Field


class Item(BaseModel):
    """One line of an order. `id` is its number within that order."""

    id: str
    name: str
    variant_id: str
    price: Decimal


class Order(BaseModel):
    """`refunds` is what this back office paid back, by item. `refunded` also counts earlier refunds."""

    id: str
    customer_id: str
    status: str
    currency: str
    items: list[Item]
    charged: Decimal
    refunded: Decimal
    refunds: dict[str, Decimal] = Field(default_factory=dict)


class Delivery(BaseModel):
    """`packed` is what the warehouse scanned into the parcel, by item."""

    status: Literal["not_shipped", "in_transit", "delivered", "lost"]
    promised_on: date
    delivered_on: date | None = None
    packed: dict[str, dict[str, str]] = Field(default_factory=dict)
    as_of: date


class Listing(BaseModel):
    variant_id: str
    name: str
    options: dict[str, str]
    in_stock: bool


class Inspection(BaseModel):
    finding: Literal["damaged", "different", "intact", "unreadable"]
    confidence: float = Field(ge=0, le=1)
    variant_id: str | None = None


class RefundRequest(BaseModel):
    order_id: str
    item: str
    amount: Decimal = Field(gt=0)
    currency: str


class Refund(RefundRequest):
    """`requests` counts how often it was asked for under its key. It is pending until `settles_at`."""

    id: str
    key: str
    requests: int = 1
    status: Literal["pending", "settled"] = "settled"
    settles_at: datetime | None = None


class ClaimRequest(BaseModel):
    ticket_id: str
    order_id: str
    amounts: dict[str, Decimal]
    currency: str
    grounds: str


class Claim(ClaimRequest):
    id: str
    status: Literal["accepted", "void"] = "accepted"


TicketStatus = Literal["open", "with_staff", "closed"]


class TicketRequest(BaseModel):
    customer_id: str
    text: str
    language: Literal["en", "zh"]


class Ticket(TicketRequest):
    id: str
    status: TicketStatus = "open"
    note: str = ""
    messages: list[str] = Field(default_factory=list)
