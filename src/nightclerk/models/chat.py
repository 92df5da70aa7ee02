"""Typed answers from the chat model that the settings name."""

import asyncio
import json
import os
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import BaseModel, ValidationError

from nightclerk.errors import ToolError, describe_invalid
from nightclerk.journal.entries import Unparsed
from nightclerk.journal.redaction import describe, redact
from nightclerk.journal.tasks import live_task
from nightclerk.settings import Settings

if TYPE_CHECKING:
    from langchain_openai import ChatOpenAI

M = TypeVar("M", bound=BaseModel)

_TRIES = 3
_LONGEST_ANSWER_TOKENS = 2048


async def typed_answer(settings: Settings, schema: type[M], instructions: str, text: str) -> M:
    """Ask for JSON in the schema's shape, and ask again with the exact error while it is wrong."""
    if not settings.model:
        raise ToolError(
            "unavailable",
            "No chat model is set. Set NIGHTCLERK_MODEL and OPENAI_API_KEY, and OPENAI_BASE_URL unless it is OpenAI's.",
        )
    endpoint = os.environ.get("OPENAI_BASE_URL"), os.environ.get("OPENAI_API_KEY")
    model = await asyncio.to_thread(_chat_model, settings.model, settings.model_timeout, *endpoint)
    shape = schema.model_json_schema()
    messages: list[BaseMessage] = [
        SystemMessage(
            f"{instructions}\nAnswer with JSON only, in this schema: {json.dumps(shape, ensure_ascii=False)}"
        ),
        HumanMessage(redact(text)),
    ]
    for _ in range(_TRIES):
        reply = await _reply(model, messages, shape)
        if reply.response_metadata.get("finish_reason") == "length":
            _note_unparsed(settings.model, "it was cut off")
            raise ToolError("output_invalid", "The model's reply was cut off.", reply=reply.text)
        answer = reply.text.rpartition("</think>")[2]
        try:
            return schema.model_validate_json(answer[answer.find("{") : answer.rfind("}") + 1] or answer)
        except ValidationError as error:
            problem = describe_invalid(error)
        _note_unparsed(settings.model, problem)
        messages += [AIMessage(reply.text), HumanMessage(f"That is not valid: {problem}. Answer again.")]
    raise ToolError("output_invalid", f"The model's reply was wrong {_TRIES} times: {problem}.", reply=reply.text)


def _note_unparsed(model: str, problem: str) -> None:
    if task := live_task():
        task.recorder.add(Unparsed(step=task.step, model=model, problem=redact(problem)))


async def _reply(model: "ChatOpenAI", messages: list[BaseMessage], shape: dict[str, Any]) -> AIMessage:
    import openai

    structured = {"response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": shape}}}
    try:
        try:
            return await model.ainvoke(messages, extra_body=structured)
        except openai.BadRequestError:  # Not every endpoint takes a schema. The prompt holds it too.
            return await model.ainvoke(messages)
    except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
        raise ToolError(
            "permission_denied", f"The chat model answered {error.status_code}. Check OPENAI_API_KEY."
        ) from error
    except openai.NotFoundError as error:
        raise ToolError(
            "not_found",
            f"The endpoint has no model {model.model_name!r}. Check NIGHTCLERK_MODEL and OPENAI_BASE_URL.",
        ) from error
    except openai.RateLimitError as error:
        raise ToolError("rate_limited", "The chat model answered 429.") from error
    except openai.OpenAIError as error:
        raise ToolError("unavailable", f"The chat model failed. {describe(error)}") from error


@lru_cache(maxsize=8)
def _chat_model(name: str, timeout: float, base_url: str | None, api_key: str | None) -> "ChatOpenAI":
    from langchain_openai import ChatOpenAI
    from pydantic import SecretStr

    if not api_key and not base_url:
        raise ToolError("permission_denied", f"The model is set to {name}, but OPENAI_API_KEY is not set.")
    return ChatOpenAI(
        model=name,
        base_url=base_url,
        api_key=SecretStr(api_key or "none"),
        temperature=0,
        timeout=timeout,
        max_retries=2,
        max_completion_tokens=_LONGEST_ANSWER_TOKENS,
        disable_streaming=True,
    )
