"""Logistic regression over a sentence embedding and character n-grams."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from langchain_core.embeddings import Embeddings
from platformdirs import user_cache_path

from nightclerk.core.errors import needing

with needing("chooser"):
    import numpy as np
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import normalize

_LONGEST_TEXT = 2000


@dataclass(frozen=True)
class Tuning:
    """From `benchmarks/chooser.py --tune`, which sees only training splits.

    Its best settings lie within 0.2 points. Of those, these include single characters, which Chinese
    needs, and spread the probabilities enough for a threshold to work.
    """

    strength: float = 30
    ngram_weight: float = 1
    ngrams: tuple[int, int] = (1, 4)


class Classifier:
    def __init__(
        self, embeddings: Embeddings, examples: Sequence[tuple[str, str]], tuning: Tuning, cache_name: str | None = None
    ) -> None:
        self._cache_name = cache_name
        self._embeddings = embeddings
        self._tuning = tuning
        texts = [text[:_LONGEST_TEXT] for text, _ in examples]
        self._ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=tuning.ngrams, sublinear_tf=True).fit(texts)
        self._model = LogisticRegression(class_weight="balanced", max_iter=1000)
        has_alpha = "alpha" in self._model.get_params()  # It replaces C from scikit-learn 1.10.
        self._model.set_params(**{"alpha": 1 / tuning.strength} if has_alpha else {"C": tuning.strength})
        self._model.fit(self._features(texts, remember=True), [label for _, label in examples])

    def probabilities(self, texts: Sequence[str]) -> list[dict[str, float]]:
        rows = self._model.predict_proba(self._features([text[:_LONGEST_TEXT] for text in texts]))
        return [dict(zip(self._model.classes_.tolist(), row.tolist(), strict=True)) for row in rows]

    def _features(self, texts: list[str], *, remember: bool = False) -> Any:
        # The embedding model is cased, and reads shouting and lower case as different things.
        lowered = [text.lower() for text in texts]
        vectors = self._remembered(lowered) if remember else self._embeddings.embed_documents(lowered)
        ngrams = self._ngrams.transform(texts) * self._tuning.ngram_weight
        return sparse.hstack([normalize(np.asarray(vectors, np.float32)), ngrams], format="csr")

    def _remembered(self, texts: list[str]) -> Any:
        """Embedding the examples takes many seconds, which each new process would otherwise spend again."""
        if self._cache_name is None:
            return self._embeddings.embed_documents(texts)
        digest = sha256(json.dumps([self._cache_name, texts]).encode()).hexdigest()[:32]
        file = user_cache_path("nightclerk") / f"{digest}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.load(file)
        vectors = np.asarray(self._embeddings.embed_documents(texts), np.float32)
        with suppress(OSError):
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=file.parent, delete=False) as draft:
                np.save(draft, vectors)
            Path(draft.name).replace(file)
        return vectors
