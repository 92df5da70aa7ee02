"""The node of `second_look`."""

from typing import Any

from typing_extensions import TypedDict

from nodes.complaint.replies import REPLIES
from tools.crm import tell_customer, update_ticket


class Flag(TypedDict):
    reason: str
    output: dict[str, Any]


async def reopen(state: Flag) -> None:
    if ticket_id := state["output"].get("ticket_id"):
        ticket = await update_ticket(ticket_id, "with_staff", f"Flagged: {state['reason']}")
        await tell_customer(ticket.id, REPLIES["second_look"][ticket.language])
