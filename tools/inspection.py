"""The photo inspection service."""

from backoffice.records import Inspection
from nightclerk import Breaker, tool
from tools.office import request


@tool(effect="read", concurrency=8, breaker=Breaker(failures=5, cooldown=300))
async def inspect_photo(photo: str) -> Inspection:
    """Which product a customer's photo shows, and in what state."""
    return Inspection.model_validate(await request("POST", "/inspections", body={"photo": photo}))
