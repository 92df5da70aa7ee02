"""The msgpack extension codes of LangGraph's serialiser, and the private classes that it stores."""

from langgraph.checkpoint.serde.types import _DeltaSnapshot as DeltaSnapshot
from langgraph.checkpoint.serde.types import _TranscriptRef as TranscriptRef
from langgraph.checkpoint.serde.types import _TranscriptWrite as TranscriptWrite

__all__ = ["DeltaSnapshot", "TranscriptRef", "TranscriptWrite"]

# Not imported: stored runs hold these numbers, so they must stay whatever LangGraph does.
EXT_CONSTRUCTOR_SINGLE_ARG, EXT_CONSTRUCTOR_POS_ARGS, EXT_CONSTRUCTOR_KW_ARGS, EXT_METHOD_SINGLE_ARG = 0, 1, 2, 3
EXT_PYDANTIC_V1, EXT_PYDANTIC_V2, EXT_NUMPY_ARRAY, EXT_DELTA_SNAPSHOT, EXT_TRANSCRIPT_REF = 4, 5, 6, 7, 8
