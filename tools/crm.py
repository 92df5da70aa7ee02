"""Tickets, and messages to customers."""

from typing import Literal

from backoffice.records import Ticket, TicketStatus
from nightclerk import tool
from tools.office import request


@tool(effect="idempotent")
async def open_ticket(customer_id: str, text: str, language: Literal["en", "zh"]) -> Ticket:
    """Open a ticket for a customer's message."""
    body = {"customer_id": customer_id, "text": text, "language": language}
    return Ticket.model_validate(await request("POST", "/tickets", body=body))


@tool(effect="idempotent")
async def update_ticket(ticket_id: str, status: TicketStatus, note: str) -> Ticket:
    """Close a ticket or pass it to staff, with a note for them."""
    body = {"status": status, "note": note}
    return Ticket.model_validate(await request("PATCH", "/tickets/{}", ticket_id, body=body))


@tool(effect="idempotent")
async def tell_customer(ticket_id: str, text: str) -> Ticket:
    """Send a message to a ticket's customer."""
    return Ticket.model_validate(await request("POST", "/tickets/{}/messages", ticket_id, body={"text": text}))
