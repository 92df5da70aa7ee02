"""The errors in a journal that an operator would want to hear of if they kept coming."""

from dataclasses import dataclass
from datetime import datetime

from nightclerk.core.journal import entries as e
from nightclerk.execution.recording import Recording

# A node that catches one of these has had an ordinary answer.
_ANSWERS = ("not_found", "refused")


@dataclass(frozen=True)
class Occurrence:
    """`source` is a tool, a model, or else the process. `call` is the call that met it."""

    source: str
    kind: str
    at: datetime
    message: str
    call: str | None = None


def occurrences(recording: Recording) -> list[Occurrence]:
    """The latest of each source and kind. Those that a retry or a fallback absorbed are among them."""
    found: list[Occurrence] = []
    for entry in recording.entries:
        match entry:
            case e.AttemptFailed(seconds=None) | e.Failure(error="rejected"):
                pass
            case e.AttemptFailed(tool=str(tool)) | e.Failure(tool=str(tool)):
                if entry.error not in _ANSWERS or recording.calls[entry.call].ended_its_node:
                    found.append(Occurrence(tool, entry.error, entry.at, entry.message, entry.call))
            case e.ModelCalled(error=str(message)):
                found.append(Occurrence(entry.model, "model_error", entry.at, message))
            case e.Unparsed():
                found.append(Occurrence(entry.model, "output_invalid", entry.at, entry.problem))
            case e.StatusChanged(status="failed", error=e.RunError() as error):
                if all(each.kind != error.kind or each.call is None for each in found):
                    found.append(Occurrence(recording.started.graph, error.kind, entry.at, error.message))
    return list({(each.source, each.kind): each for each in found}.values())
