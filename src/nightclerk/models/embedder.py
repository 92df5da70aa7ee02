"""The process that runs the local embedding model. It ends when its parent does.

The library holds the GIL while it downloads, loads and embeds. In a thread, it would stop a worker's leases and API.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from multiprocessing.connection import Connection
from types import ModuleType

from nightclerk.core.redaction import describe


def serve(parent: "Connection[list[list[float]] | str, list[str]]", name: str) -> None:
    """Answer each list of texts with its vectors, or with a sentence that says what failed."""
    texts = parent.recv()
    try:
        embed = _load(name)
    except ImportError:
        return parent.send("embed-anything has no build for this machine. Set embedding_url to use an endpoint.")
    except BaseException as error:  # The library reports a failed download as a Rust panic.
        return parent.send(
            f"The embedding model {name} could not be loaded ({describe(error)}). "
            "Its first use downloads it from the Hugging Face hub."
        )
    while True:
        try:
            vectors = embed(texts)
        except BaseException as error:
            return parent.send(f"The embedding model failed. {describe(error)}")
        parent.send(vectors)
        texts = parent.recv()


def _load(name: str) -> Callable[[list[str]], list[list[float]]]:
    import embed_anything

    model = embed_anything.EmbeddingModel.from_pretrained_hf(*_arguments(embed_anything, name))
    return lambda texts: [each.embedding for each in embed_anything.embed_query(texts, embedder=model)]


def _arguments(library: ModuleType, name: str) -> tuple[object, ...]:
    """Its last release for Python 3.13 on Linux must be told the model's kind, and trusts no company's certificates."""
    if version("embed-anything") != "0.6.4":
        return (name,)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for file in ("config.json", "tokenizer.json", "model.safetensors"):
        if not try_to_load_from_cache(name, file):
            hf_hub_download(name, file)
    return library.WhichModel.Bert, name


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])), sys.argv[2])
