"""The scores of the suites that are tracked."""

from datetime import datetime
from typing import Annotated, NamedTuple

from nightclerk.storage.queries import AS_JSON, Store, one, rows


class Tracked(NamedTuple):
    """`cases` is a digest of the suite's cases, and `fallen` names the measures that drifted."""

    suite: str
    at: datetime
    cases: str
    scores: dict[str, float]
    fallen: list[str]


class Scores(Store):
    @rows(Tracked)
    def scores(self, suite: str, cases: str) -> str:
        return """SELECT suite, at, cases, scores, fallen FROM nightclerk_scores
            WHERE suite = %(suite)s AND cases = %(cases)s ORDER BY at"""

    @one(datetime)
    def add_scores(
        self, suite: str, cases: str, scores: Annotated[dict[str, float], AS_JSON], fallen: list[str]
    ) -> str:
        return """INSERT INTO nightclerk_scores (suite, cases, scores, fallen)
            VALUES (%(suite)s, %(cases)s, %(scores)s::jsonb, %(fallen)s) RETURNING at"""

    @rows(Tracked)
    def latest_scores(self) -> str:
        return """SELECT suite, at, cases, scores, fallen FROM (
                SELECT *, row_number() OVER (PARTITION BY suite ORDER BY at DESC) AS age FROM nightclerk_scores
            ) AS numbered WHERE age <= 30 ORDER BY suite, at"""
