"""Overrides private methods of ChatOpenAI, which has no hook for a provider's own fields."""

from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI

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
