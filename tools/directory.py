"""The company's people and rooms."""

from backoffice.company_records import Person, Room
from nightclerk import tool
from tools.office import listed


@tool(effect="read")
async def list_people() -> list[Person]:
    """Everyone, with their address, time zone and calendar."""
    return await listed(Person)


@tool(effect="read")
async def list_rooms() -> list[Room]:
    """The meeting rooms, with their seats and the notice that they need."""
    return await listed(Room)
