"""The LangChain chat model that a section of the settings describes."""

import os
from functools import lru_cache
from importlib import import_module
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from nightclerk.core.errors import ToolError
from nightclerk.core.journal.entries import to_json
from nightclerk.core.redaction import describe
from nightclerk.core.settings import ChatModel
from nightclerk.models.keys import USUAL_VARIABLE, key_for

REASONING = "reasoning_content"


class Endpoint(ChatOpenAI):
    """Keeps `reasoning_content`, which ChatOpenAI drops. DeepSeek refuses a later turn that comes without it."""

    def _create_chat_result(self, response: Any, generation_info: dict[str, Any] | None = None) -> ChatResult:
        result = super()._create_chat_result(response, generation_info)
        choices = (response if isinstance(response, dict) else response.model_dump())["choices"]
        for generation, choice in zip(result.generations, choices, strict=True):
            if reasoning := choice["message"].get(REASONING):
                generation.message.additional_kwargs[REASONING] = reasoning
        return result

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: dict[str, Any] | None
    ) -> ChatGenerationChunk | None:
        made = super()._convert_chunk_to_generation_chunk(chunk, default_chunk_class, base_generation_info)
        if made and chunk.get("choices") and (reasoning := (chunk["choices"][0].get("delta") or {}).get(REASONING)):
            made.message.additional_kwargs[REASONING] = reasoning
        return made

    def _get_request_payload(self, input_: Any, *, stop: list[str] | None = None, **kwargs: Any) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, stop=stop, **kwargs)
        for message, sent in zip(self._convert_input(input_).to_messages(), payload.get("messages", ()), strict=False):
            if isinstance(message, AIMessage) and REASONING in message.additional_kwargs:
                sent[REASONING] = message.additional_kwargs[REASONING]
        return payload


def chat_model(section: ChatModel, timeout: float, *, streamed: bool) -> BaseChatModel:
    """Slow the first time, so call it in a thread."""
    url = section.base_url or os.environ.get("OPENAI_BASE_URL")
    own_url = section.options.get("base_url") or section.options.get("openai_api_base") or section.base_url
    takes_the_usual_key = not section.use or section.use.endswith(":ChatOpenAI")
    key = key_for(own_url, section.key_env, section.model) if section.key_env or takes_the_usual_key else None
    if not (key or url or own_url or section.use):
        raise ToolError("permission_denied", f"The model is set to {section.model}, but {USUAL_VARIABLE} is not set.")
    if takes_the_usual_key and own_url:
        key = key or "none"  # Given no key, ChatOpenAI would take the usual one from the environment itself.
    return _made(
        to_json({**dict(section), "base_url": section.base_url if section.use else url}), key, timeout, streamed
    )


@lru_cache(maxsize=32)
def _made(written: str, key: str | None, timeout: float, streamed: bool) -> BaseChatModel:
    section = ChatModel.model_validate_json(written)
    given: dict[str, Any] = {
        "model": section.model,
        "temperature": section.temperature,
        "disable_streaming": not streamed,
    }
    given |= {name: value for name, value in {"base_url": section.base_url, "api_key": key}.items() if value}
    try:
        if section.use:
            module, _, name = section.use.partition(":")
            model: BaseChatModel = getattr(import_module(module), name)(**given | section.options)
            return model
        given |= {
            "timeout": timeout,
            "max_retries": 2,
            "max_completion_tokens": section.max_tokens,
            "stream_usage": True,
        }
        given["api_key"] = SecretStr(key or "none")
        return Endpoint(**given | section.options)
    except Exception as error:
        raise ToolError(
            "not_found", f"The chat model {section.use or section.model} cannot be made. {describe(error)}"
        ) from None
