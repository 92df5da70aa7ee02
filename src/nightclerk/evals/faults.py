"""What can go wrong with one send, in a drill or an eval case."""

from collections.abc import Awaitable, Callable
from typing import Literal, NoReturn

from nightclerk.core.errors import ToolError
from nightclerk.evals.simulation import Simulation
from nightclerk.execution.tools.failures import UnsentError

Fault = Literal[
    "crash_before",
    "crash_after",
    "lost_reply",
    "timeout",
    "unavailable",
    "rate_limited",
    "refused",
    "not_found",
    "permission_denied",
    "output_invalid",
]

DESCRIPTIONS: dict[Fault, str] = {
    "crash_before": "a crash just before the send",
    "crash_after": "a crash just after the send",
    "lost_reply": "a reply that is lost after the work was done",
    "timeout": "a request that is lost on its way",
    "unavailable": "a refused connection",
    "rate_limited": "a rate limit",
    "refused": "a refusal",
    "not_found": "an answer that it was not found",
    "permission_denied": "wrong credentials",
    "output_invalid": "a garbled reply after the work was done",
}
INJECTED = "Injected fault:"
# Long enough for a time stamp in minutes to change.
RESTART_SECONDS = 61


async def suffer(fault: Fault, simulation: Simulation, do_the_work: Callable[[], Awaitable[object]]) -> NoReturn:
    if fault in ("crash_after", "lost_reply", "output_invalid"):
        await do_the_work()
    message = f"{INJECTED} {DESCRIPTIONS[fault]}."
    match fault:
        case "crash_before" | "crash_after":
            simulation.clock.skip(RESTART_SECONDS)
            simulation.crash()
        case "lost_reply" | "timeout":
            raise ToolError("unavailable", message)
        case "unavailable":
            raise UnsentError(fault, message)
    raise ToolError(fault, message)
