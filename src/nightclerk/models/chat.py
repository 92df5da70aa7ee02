"""Answers from the chat models that the settings name: asked again while wrong, and then the next model."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage, SystemMessage
from langgraph.errors import GraphBubbleUp
from pydantic import BaseModel

from nightclerk.core.errors import NightclerkError, ToolError
from nightclerk.core.journal.entries import Unparsed
from nightclerk.core.redaction import describe, redact
from nightclerk.core.settings import ChatModel, ModelRole, Settings
from nightclerk.execution.run.model_calls import CUT_OFF, finish_reason
from nightclerk.execution.run.tasks import live_task
from nightclerk.models.replies import UnfitError, for_the_user, read_json, without_reasoning

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

NO_MODEL = "No chat model is set. Set NIGHTCLERK_MODEL and OPENAI_API_KEY, and OPENAI_BASE_URL unless it is OpenAI's."
_TRIES = 3
_ECHOED_BYTES = 400


@dataclass(frozen=True)
class Request:
    """`shape` is a JSON Schema for the reply. `on_text` is given the reply's text so far, as it is written."""

    messages: Sequence[BaseMessage]
    shape: dict[str, Any] | None = None
    tools: Sequence[dict[str, Any]] = ()
    on_text: Callable[[str], None] | None = None


async def typed_answer(
    settings: Settings, schema: type[M], instructions: str, text: str, role: ModelRole = "choose"
) -> M:
    shape = schema.model_json_schema()
    told = f"{instructions}\nAnswer with JSON only, in this schema: {json.dumps(shape, ensure_ascii=False)}"
    request = Request([SystemMessage(told), HumanMessage(redact(text))], shape)
    return await answer(settings, role, request, partial(read_json, schema))


async def answer(settings: Settings, role: ModelRole, request: Request, read: Callable[[AIMessage], T]) -> T:
    """`read` raises UnfitError to have the model told what is wrong."""
    errors = []
    for section in settings.models_for(role):
        try:
            return await _from_one(section, settings.model_timeout, request, read)
        except ToolError as error:
            errors.append(error)
    raise errors[0] if errors else ToolError("unavailable", NO_MODEL)


async def _from_one(section: ChatModel, timeout: float, request: Request, read: Callable[[AIMessage], T]) -> T:
    again: list[BaseMessage] = []
    for _ in range(_TRIES):
        reply = await reply_of(section, timeout, request, [*request.messages, *again])
        if finish_reason(reply) in CUT_OFF:
            _note_unparsed(section, "it was cut off")
            raise ToolError("output_invalid", "The model's reply was cut off.", reply=reply.text)
        try:
            return read(reply)
        except UnfitError as error:
            problem = str(error).rstrip(".")
        _note_unparsed(section, problem)
        # Only the start of the last mistake is shown, so that the prompt stays within its budget.
        calls = [
            {"name": each["name"], "args": str(each["args"])} for each in reply.invalid_tool_calls or reply.tool_calls
        ]
        echo = _start_of(without_reasoning(reply.text) or json.dumps(calls or "", ensure_ascii=False))
        reasoning = {name: "…" for name in reply.additional_kwargs if name == "reasoning_content"}
        again = [
            AIMessage(echo, additional_kwargs=reasoning),
            HumanMessage(f"That is not valid: {_start_of(problem)}. Answer again."),
        ]
    raise ToolError("output_invalid", f"The model's reply was wrong {_TRIES} times: {problem}.", reply=reply.text)


def _start_of(text: str) -> str:
    return text.encode(errors="replace")[:_ECHOED_BYTES].decode(errors="ignore")


def _note_unparsed(section: ChatModel, problem: str) -> None:
    if task := live_task():
        task.journal.add(Unparsed(step=task.step, model=section.model or "", problem=redact(problem)))


async def reply_of(section: ChatModel, timeout: float, request: Request, messages: Sequence[BaseMessage]) -> AIMessage:
    def made() -> Any:
        from nightclerk.models.endpoints import chat_model

        return chat_model(section, timeout, streamed=streamed)

    streamed = bool(request.on_text) if section.stream is None else section.stream
    model = await asyncio.to_thread(made)

    async def ask(**options: Any) -> AIMessage:
        bound = model.bind_tools(request.tools) if request.tools else model
        whole: Any = None
        async for part in bound.astream(messages, **options):
            whole = part if whole is None else whole + part
            if request.on_text:
                request.on_text(for_the_user(whole.text))
        if isinstance(whole, AIMessageChunk) and not section.use:  # A stream that merely stops names no reason.
            whole.response_metadata.setdefault("finish_reason", "length")
        reply: AIMessage = whole
        return reply

    try:
        if request.shape and not section.use:
            structured = {"type": "json_schema", "json_schema": {"name": "answer", "schema": request.shape}}
            try:
                return await ask(extra_body={**section.options.get("extra_body", {}), "response_format": structured})
            except Exception as error:  # Not every endpoint takes a schema. The prompt describes the answer too.
                if getattr(error, "status_code", None) not in (400, 422):
                    raise
        return await ask()
    except (ToolError, NightclerkError, GraphBubbleUp):
        raise
    except Exception as error:  # Each provider's library has errors of its own.
        raise _as_tool_error(section, error) from error


def _as_tool_error(section: ChatModel, error: Exception) -> ToolError:
    match getattr(error, "status_code", None):
        case 401 | 403 as status:
            variable = section.key_env or "OPENAI_API_KEY"
            return ToolError("permission_denied", f"The chat model answered {status}. Check {variable}.")
        case 404:
            advice = "Check NIGHTCLERK_MODEL and OPENAI_BASE_URL."
            return ToolError("not_found", f"The endpoint has no model {section.model!r}. {advice}")
        case 429:
            return ToolError("rate_limited", "The chat model answered 429.")
    return ToolError("unavailable", f"The chat model failed. {describe(error)}")
