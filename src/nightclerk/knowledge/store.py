"""Knowledge in PostgreSQL."""

from datetime import datetime
from typing import NamedTuple

from nightclerk.knowledge.entries import KnowledgeEntry, Standing
from nightclerk.storage.queries import (
    Label,
    Labels,
    Sealed,
    SoughtLabel,
    SoughtLabels,
    Store,
    one,
    row,
    rows,
    statement,
)


class Change(KnowledgeEntry):
    revision: int


class Found(NamedTuple):
    """If none is found, one row has only the `latest` revision."""

    latest: int
    id: str
    text: Sealed
    source: Label
    version: int
    heading: Sealed
    page: int | None
    vector: bytes


class Source(NamedTuple):
    source: Label


class KnowledgeStore(Store):
    @statement
    def lock_knowledge(self) -> str:
        return "SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || ' knowledge', 0))"

    @row(KnowledgeEntry)
    def knowledge(self, id: str) -> str:
        return "SELECT * FROM nightclerk_knowledge WHERE id = %(id)s AND tenant = %(tenant)s"

    @rows(KnowledgeEntry)
    def knowledge_page(self, status: Standing, after: str | None, limit: int) -> str:
        return """SELECT * FROM nightclerk_knowledge WHERE tenant = %(tenant)s AND status = %(status)s
              AND number > coalesce((SELECT number FROM nightclerk_knowledge WHERE id = %(after)s), 0)
            ORDER BY number LIMIT %(limit)s"""

    @rows(KnowledgeEntry)
    def knowledge_versions(self, lineage: str) -> str:
        return "SELECT * FROM nightclerk_knowledge WHERE lineage = %(lineage)s ORDER BY version DESC"

    @one(KnowledgeEntry)
    def propose_knowledge(
        self,
        id: str,
        by: str,
        edits: str | None,
        *,
        lineage: str,
        text: Sealed,
        source: Label,
        heading: Sealed,
        tags: Labels,
        page: int | None = None,
        valid_from: datetime | None = None,
        valid_until: datetime | None = None,
        imported: bool = False,
        person: str | None = None,
    ) -> str:
        return """WITH earlier AS (
                UPDATE nightclerk_knowledge SET status = 'superseded'
                WHERE lineage = %(lineage)s AND status = 'proposed'
            )
            INSERT INTO nightclerk_knowledge (id, lineage, version, text, source, heading, page, tags, valid_from,
                valid_until, imported, proposed_by, tenant, people)
            SELECT %(id)s, %(lineage)s, coalesce(max(version), 0) + 1, %(text)s, %(source)s, %(heading)s, %(page)s,
                %(tags)s, %(valid_from)s, %(valid_until)s, %(imported)s, %(by)s, %(tenant)s,
                array_remove((SELECT people FROM nightclerk_knowledge WHERE id = %(edits)s)
                    || ARRAY[%(person)s::text], NULL)
            FROM nightclerk_knowledge WHERE lineage = %(lineage)s RETURNING *"""

    @one(KnowledgeEntry)
    def approve_knowledge(self, id: str, by: str, enough: bool) -> str:
        return """UPDATE nightclerk_knowledge
            SET approved_by = approved_by || %(by)s::text,
                status = CASE WHEN %(enough)s THEN 'approved' ELSE status END,
                revision = CASE WHEN %(enough)s THEN nextval('nightclerk_knowledge_revisions') END
            WHERE id = %(id)s RETURNING *"""

    @statement
    def supersede_knowledge(self, id: str) -> str:
        """An older version stays in effect until a newer one begins."""
        return """UPDATE nightclerk_knowledge AS old
            SET status = CASE WHEN new.valid_from > now() AND new.valid_from > coalesce(old.valid_from, '-infinity')
                THEN old.status ELSE 'superseded' END,
                valid_until = CASE WHEN new.valid_from > now() THEN least(old.valid_until, new.valid_from)
                    ELSE old.valid_until END,
                revision = nextval('nightclerk_knowledge_revisions')
            FROM nightclerk_knowledge AS new
            WHERE new.id = %(id)s AND old.lineage = new.lineage AND old.version < new.version
              AND old.status = 'approved'"""

    @one(KnowledgeEntry)
    def retire_knowledge(self, id: str, by: str, reason: Sealed) -> str:
        return """UPDATE nightclerk_knowledge SET status = 'retired', retired_by = %(by)s, reason = %(reason)s,
                revision = CASE WHEN status = 'approved' THEN nextval('nightclerk_knowledge_revisions') END
            WHERE id = %(id)s RETURNING *"""

    @statement
    def move_knowledge(self, id: str, page: int | None) -> str:
        return "UPDATE nightclerk_knowledge SET page = %(page)s WHERE id = %(id)s"

    @rows(KnowledgeEntry)
    def imported_pieces(self, source: SoughtLabel) -> str:
        return """SELECT * FROM (
                SELECT DISTINCT ON (lineage) * FROM nightclerk_knowledge
                WHERE tenant = %(tenant)s AND source = ANY(%(source)s::text[]) AND imported
                ORDER BY lineage, version DESC
            ) AS latest ORDER BY number"""

    @rows(Source)
    def imported_sources(self) -> str:
        return "SELECT DISTINCT source FROM nightclerk_knowledge WHERE tenant = %(tenant)s AND imported"

    @one(int)
    def knowledge_revision(self) -> str:
        return "SELECT coalesce(max(revision), 0) AS latest FROM nightclerk_knowledge WHERE tenant = %(tenant)s"

    @rows(Change)
    def knowledge_changes(self, after: int) -> str:
        return """SELECT * FROM nightclerk_knowledge WHERE tenant = %(tenant)s AND revision > %(after)s
            ORDER BY revision LIMIT 1000"""

    @rows(str)
    def knowledge_matching(self, source: SoughtLabel | None, tags: SoughtLabels, wanted_tags: int, at: datetime) -> str:
        """A row's own tags are all under one key, so each that is wanted matches once."""
        return """SELECT id FROM nightclerk_knowledge WHERE tenant = %(tenant)s AND status = 'approved' AND text <> ''
              AND tstzrange(valid_from, NULL) @> %(at)s::timestamptz AND coalesce(%(at)s < valid_until, true)
              AND coalesce(source = ANY(%(source)s::text[]), true)
              AND (SELECT count(DISTINCT tag) FROM unnest(tags) AS tag WHERE tag = ANY(%(tags)s::text[]))
                = %(wanted_tags)s"""

    @rows(Found)
    def knowledge_found(self, ids: str, model: str, at: datetime) -> str:
        """With the latest revision in the same snapshot, which says whether the index was current."""
        return """SELECT latest, entry.id, text, source, version, heading, page, vector
            FROM (SELECT coalesce(max(revision), 0) AS latest FROM nightclerk_knowledge WHERE tenant = %(tenant)s)
                AS newest
            LEFT JOIN (
              nightclerk_knowledge AS entry JOIN nightclerk_vectors AS kept ON kept.id = entry.id AND model = %(model)s
            ) ON entry.id = ANY(string_to_array(%(ids)s, ' ')) AND kept.id = ANY(string_to_array(%(ids)s, ' '))
              AND status = 'approved' AND tenant = %(tenant)s
              AND coalesce(valid_from <= %(at)s, true) AND coalesce(%(at)s < valid_until, true)"""

    @rows(KnowledgeEntry)
    def knowledge_beside(self, id: str, ids: list[str], limit: int) -> str:
        """These, and the proposals that were made just before and after that one."""
        return """SELECT * FROM nightclerk_knowledge WHERE id = ANY(%(ids)s::text[]) UNION ALL (
                SELECT * FROM nightclerk_knowledge WHERE tenant = %(tenant)s AND status = 'proposed'
                ORDER BY abs(number - (SELECT number FROM nightclerk_knowledge WHERE id = %(id)s)) LIMIT %(limit)s
            )"""

    @rows(tuple[str, bytes])
    def knowledge_vectors(self, ids: list[str], model: str) -> str:
        return "SELECT id, vector FROM nightclerk_vectors WHERE id = ANY(%(ids)s::text[]) AND model = %(model)s"

    @statement
    def keep_vectors(self, ids: list[str], model: str, vectors: list[bytes]) -> str:
        return """INSERT INTO nightclerk_vectors SELECT id, %(model)s, vector
            FROM unnest(%(ids)s::text[], %(vectors)s::bytea[]) AS made (id, vector) ON CONFLICT DO NOTHING"""

    @statement
    def erase_knowledge(self, person: str, by: str | None) -> str:
        return """WITH erased AS (
                UPDATE nightclerk_knowledge
                SET text = '', heading = '', source = 'forgotten', tags = '{}', people = '{}', status = 'retired',
                    proposed_by = 'forgotten', retired_by = %(by)s, reason = 'Its user was forgotten.',
                    revision = CASE WHEN revision IS NOT NULL THEN nextval('nightclerk_knowledge_revisions') END
                WHERE %(person)s::text = ANY(people) RETURNING id
            ), vectors AS (DELETE FROM nightclerk_vectors WHERE id IN (TABLE erased)) TABLE erased"""
