"""Logistic regression over a sentence embedding and character n-grams."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from langchain_core.embeddings import Embeddings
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
    def __init__(self, embeddings: Embeddings, examples: Sequence[tuple[str, str]], tuning: Tuning) -> None:
        self._embeddings = embeddings
        self._tuning = tuning
        texts = [text[:_LONGEST_TEXT] for text, _ in examples]
        self._ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=tuning.ngrams, sublinear_tf=True).fit(texts)
        self._model = LogisticRegression(C=tuning.strength, class_weight="balanced", max_iter=1000)
        self._model.fit(self._features(texts), [label for _, label in examples])

    def probabilities(self, texts: Sequence[str]) -> list[dict[str, float]]:
        rows = self._model.predict_proba(self._features([text[:_LONGEST_TEXT] for text in texts]))
        return [dict(zip(self._model.classes_.tolist(), row.tolist(), strict=True)) for row in rows]

    def _features(self, texts: list[str]) -> Any:
        # The embedding model is cased, and reads shouting and lower case as different things.
        meanings = normalize(np.array(self._embeddings.embed_documents([text.lower() for text in texts])))
        return sparse.hstack([meanings, self._ngrams.transform(texts) * self._tuning.ngram_weight], format="csr")
