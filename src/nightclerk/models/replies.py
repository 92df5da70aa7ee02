"""Reading a model's reply: never one that was cut off, and never its reasoning."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, AIMessageChunk
from pydantic import BaseModel, ValidationError

from nightclerk.core.errors import describe_invalid, shorten
from nightclerk.core.exact_json import EXACT_JSON

M = TypeVar("M", bound=BaseModel)


class UnfitError(ValueError):
    """What is wrong with a reply, in words that the model can act on."""


def without_reasoning(text: str) -> str:
    return text.rpartition("</think>")[2].partition("<think>")[0].strip()


def for_the_user(so_far: str) -> str:
    """Of a reply that is still coming, the part before anything that may be a call, or a copy of the reminder."""
    return re.split(r'<tool|<function|\[Goal:|^\{\s*(?:"|$)|[<\[]\w*$', without_reasoning(so_far))[0]


def read_json(schema: type[M], reply: AIMessage) -> M:
    """Plain JSON, or else the one object in a fence or in prose that fits."""
    text, fitting, problem = without_reasoning(reply.text), [], "it holds no JSON object"
    fenced = "\n".join(re.findall(r"^ *```(?:json)?\s*(\{.*?)```", text, re.S | re.I | re.M))
    for written in _objects(text if text.startswith("{") or not fenced else fenced):
        try:
            if (found := schema.model_validate_json(written)) not in fitting:
                fitting.append(found)
        except ValidationError as error:
            problem = describe_invalid(error)
    if len(fitting) != 1:
        raise UnfitError("it holds several different answers" if fitting else problem)
    return fitting[0]


def _objects(text: str) -> Iterator[str]:
    end = 0
    while found := re.compile(r"""\{\s*["'}]""").search(text, end):
        try:
            _, end = json.JSONDecoder().raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:  # A part of a broken object must not pass for the whole.
            raise UnfitError(f"it is not valid JSON: {error}") from None
        yield text[found.start() : end]


def read_calls(reply: AIMessage) -> list[dict[str, Any]]:
    """LangChain completes a streamed call's broken JSON by guessing, so its text is read again here."""
    written: list[Any] = [*reply.invalid_tool_calls]
    calls = [{"id": each["id"], "name": each["name"], "args": each["args"]} for each in reply.tool_calls]
    if isinstance(reply, AIMessageChunk) and reply.tool_call_chunks:
        written, calls = [*reply.tool_call_chunks], []
    if not (calls or written):
        written = _call_as_text(reply)
    for each in written:
        try:
            args = EXACT_JSON.decode((each["args"] or "").strip() or "{}")
        except (ValueError, ArithmeticError, RecursionError) as error:
            raise UnfitError(f"the arguments of {each['name']} are not valid JSON: {error}") from None
        if not isinstance(args, dict):
            raise UnfitError(f"the arguments of {each['name']} must be an object, not {shorten(each['args'], 60)}")
        calls.append({"id": each["id"], "name": each["name"] or "", "args": args})
    return calls


def _call_as_text(reply: AIMessage) -> list[dict[str, Any]]:
    """Some endpoints pass on a call that is in the wrong tag, or in none. It counts if the reply is nothing else."""
    call = r'\{\s*"name"\s*:\s*"([\w-]+)"\s*,\s*"arguments"\s*:\s*(\{.*\})\s*\}'
    found = re.fullmatch(rf"(?:<\w+>)?\s*{call}\s*(?:</\w+>)?", without_reasoning(reply.text), re.S)
    return [{"id": None, "name": found[1], "args": found[2]}] if found else []
