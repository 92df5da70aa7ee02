"""A question for a person."""

from typing import Any, TypeVar, overload

from pydantic import TypeAdapter, ValidationError

from nightclerk.errors import ToolError, describe_invalid
from nightclerk.flow.reviews import await_decision, collect_answers, open_review
from nightclerk.journal.entries import Decided
from nightclerk.journal.tasks import current_task
from nightclerk.journal.values import fingerprint, plain

T = TypeVar("T")


@overload
async def ask(question: str, schema: type[T]) -> T: ...
@overload
async def ask(question: str, schema: Any = None) -> Any: ...
async def ask(question: str, schema: Any = None) -> Any:
    """Wait for a person's answer. `schema` is a type that pydantic understands, or a JSON Schema.

    Raises a `rejected` ToolError if the person rejects the question.
    """
    adapter = None if schema is None or isinstance(schema, dict) else TypeAdapter(schema)
    shown = adapter.json_schema() if adapter else schema
    task = await current_task()
    history = task.identify(f"ask {fingerprint(question)}")
    async with task.calling(history.call):
        collect_answers(task, history)
        reason = question
        review = history.reviews[-1] if history.reviews else None
        while True:
            review = review or open_review(task, history, None, "question", reason=reason, answer_schema=shown)
            decided, review = await_decision(task, review), None
            if decided.decision == "reject":
                raise rejection(decided)
            if decided.decision == "withdrawn":
                continue
            try:
                return adapter.validate_python(decided.value) if adapter else plain(decided.value)
            except ValidationError as error:  # A rule of the type's that its JSON Schema cannot express.
                reason = f"{question} (The last answer was not valid: {describe_invalid(error)}.)"


def rejection(decided: Decided) -> ToolError:
    why = f": {decided.note}" if decided.note else "."
    return ToolError("rejected", f"Rejected by {decided.by or 'a reviewer'}{why}")
