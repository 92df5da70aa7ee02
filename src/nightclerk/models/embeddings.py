"""The embedding model: local by default, or behind an OpenAI-compatible endpoint."""

import os
from functools import lru_cache
from importlib.metadata import version
from threading import Lock
from types import ModuleType

from langchain_core.embeddings import Embeddings

from nightclerk.errors import ToolError
from nightclerk.journal.redaction import describe

_BATCH = 32
_loading = Lock()


class LocalEmbeddings(Embeddings):
    """A sentence-transformers model from the Hugging Face hub, run without torch."""

    def __init__(self, name: str) -> None:
        try:
            import embed_anything
        except ImportError:
            raise ToolError(
                "unavailable",
                "embed-anything has no build for this machine. Set embedding_url to use an endpoint.",
            ) from None
        self._library = embed_anything
        try:
            self._model = embed_anything.EmbeddingModel.from_pretrained_hf(*_arguments(embed_anything, name))
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # The library reports a failed download as a Rust panic.
            raise ToolError(
                "unavailable",
                f"The embedding model {name} could not be loaded ({describe(error)}). "
                "Its first use downloads it from the Hugging Face hub.",
            ) from None

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        # A batch is padded to its longest text, so texts of like length go together.
        order = sorted(range(len(texts)), key=lambda position: len(texts[position]))
        vectors: dict[int, list[float]] = {}
        for start in range(0, len(order), _BATCH):
            positions = order[start : start + _BATCH]
            found = self._library.embed_query([texts[each] for each in positions], embedder=self._model)
            vectors.update(zip(positions, (each.embedding for each in found), strict=True))
        return [vectors[position] for position in range(len(texts))]

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


def _arguments(library: ModuleType, name: str) -> tuple[object, ...]:
    """Its last release for Python 3.13 on Linux must be told the model's kind, and trusts no company's certificates."""
    if version("embed-anything") != "0.6.4":
        return (name,)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for file in ("config.json", "tokenizer.json", "model.safetensors"):
        if not try_to_load_from_cache(name, file):
            hf_hub_download(name, file)
    return library.WhichModel.Bert, name


def embeddings(name: str, url: str | None) -> Embeddings:
    """Slow the first time, so call it in a thread."""
    with _loading:
        return _load(name, url)


@lru_cache(maxsize=4)
def _load(name: str, url: str | None) -> Embeddings:
    if url is None:
        return LocalEmbeddings(name)
    from langchain_openai import OpenAIEmbeddings
    from pydantic import SecretStr

    key = SecretStr(os.environ.get("OPENAI_API_KEY") or "none")
    # Checking lengths would send token ids, which only OpenAI itself accepts.
    return OpenAIEmbeddings(model=name, base_url=url, api_key=key, check_embedding_ctx_length=False)
