"""A node that executes again gets the model's earlier answer back, so it cannot change its mind about a write."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from pydantic import TypeAdapter

from nightclerk.core.errors import ToolError
from nightclerk.core.journal.entries import Failure, Result
from nightclerk.core.redaction import redact
from nightclerk.core.settings import Settings
from nightclerk.execution.run import tracking  # noqa: F401  (Importing it starts the tracking of tasks.)
from nightclerk.execution.run.model_calls import making_for
from nightclerk.execution.run.tasks import current_task
from nightclerk.storage.values import Codec, fingerprint, plain

T = TypeVar("T")


async def recorded(
    name: str, request: dict[str, Any], shape: TypeAdapter[T], work: Callable[[Settings], Awaitable[T]]
) -> T:
    task, codec = await current_task(), Codec(shape)
    history = task.identify(name, fingerprint(request))
    if task.owner:
        history.try_afresh()
    if not history.result and not history.failure:
        place = {**task.place(history, name), "args": redact(plain(request))}
        try:
            if not task.context.interceptor.answer_for_model(task, place):
                with making_for(history.call):
                    value, exact = codec.dump(await work(task.settings))
                task.journal.add(Result(**place, value=value, exact=exact, source="model"))
        except ToolError as error:
            message, reply = redact([error.message, plain(error.reply)])
            task.journal.add(Failure(**place, error=error.kind, message=message, reply=reply, did_nothing=True))
    if history.failure:
        raise history.failure.as_error()
    assert history.result is not None
    answer: T = codec.load(history.result.value, history.result.exact)
    return answer
