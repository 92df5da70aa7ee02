"""The LangChain chat model that a section of the settings describes."""

import os
from functools import lru_cache
from importlib import import_module
from typing import Any

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from nightclerk.core.errors import ToolError, needing
from nightclerk.core.journal.entries import to_json
from nightclerk.core.redaction import describe
from nightclerk.core.settings import ChatModel
from nightclerk.models.keys import USUAL_VARIABLE, key_for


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
        with needing("openai"):
            from nightclerk._upstream.openai_chat import Endpoint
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
