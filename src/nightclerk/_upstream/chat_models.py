"""Wraps the methods that every LangChain chat model goes through.

LangChain's own seam, the global cache, is skipped by `stream` and by models that have a cache of their own.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from nightclerk._upstream.patching import Original, wraps
from nightclerk._upstream.traffic import INSIDE_CLIENT, watching

_MODEL = "langchain_core.language_models.chat_models:BaseChatModel"
Replying = Callable[[Any], AbstractContextManager[Any]]

_replying: Replying = lambda messages: nullcontext()  # noqa: E731
_may_stream: Callable[[], bool] = lambda: True  # noqa: E731


def answer_chats_with(replying: Replying, may_stream: Callable[[], bool]) -> None:
    """Each call is made inside `replying(messages)`. If that gives a `ChatResult`, the model is not asked."""
    global _replying, _may_stream
    _replying, _may_stream = replying, may_stream


@wraps(f"{_MODEL}._generate_with_cache")
def _generate(original: Original, model: Any, messages: Any, *args: Any, **kwargs: Any) -> Any:
    with _replying(messages) as reply, watching(INSIDE_CLIENT):  # A model is asked by POST, and changes nothing.
        return reply or original(model, messages, *args, **kwargs)


@wraps(f"{_MODEL}._agenerate_with_cache")
async def _agenerate(original: Original, model: Any, messages: Any, *args: Any, **kwargs: Any) -> Any:
    with _replying(messages) as reply, watching(INSIDE_CLIENT):
        return reply or await original(model, messages, *args, **kwargs)


@wraps(f"{_MODEL}._should_stream")
def _should_stream(original: Original, model: Any, **kwargs: Any) -> Any:
    return _may_stream() and original(model, **kwargs)
