-- name: lock_knowledge
SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || ' knowledge', 0));

-- name: knowledge
SELECT * FROM nightclerk_knowledge WHERE id = %(id)s AND tenant = %(tenant)s;

-- name: knowledge_page
SELECT * FROM nightclerk_knowledge
WHERE tenant = %(tenant)s AND status = %(status)s AND number > coalesce((SELECT number FROM nightclerk_knowledge WHERE id = %(after)s), 0)
ORDER BY number LIMIT %(limit)s;

-- name: knowledge_versions
SELECT * FROM nightclerk_knowledge WHERE lineage = %(lineage)s ORDER BY version DESC;

-- name: propose_knowledge
WITH earlier AS (
    UPDATE nightclerk_knowledge SET status = 'superseded' WHERE lineage = %(lineage)s AND status = 'proposed'
)
INSERT INTO nightclerk_knowledge (id, lineage, version, text, source, heading, page, tags, valid_from, valid_until, imported, proposed_by, tenant, people)
SELECT %(id)s, %(lineage)s, coalesce(max(version), 0) + 1, %(sealed text)s, %(source)s, %(sealed heading)s, %(page)s, %(tags)s,
       %(valid_from)s, %(valid_until)s, %(imported)s, %(by)s, %(tenant)s,
       array_remove((SELECT people FROM nightclerk_knowledge WHERE id = %(edits)s) || ARRAY[%(person)s::text], NULL)
FROM nightclerk_knowledge WHERE lineage = %(lineage)s
RETURNING *;

-- name: approve_knowledge
UPDATE nightclerk_knowledge
SET approved_by = approved_by || %(by)s::text, status = CASE WHEN %(enough)s THEN 'approved' ELSE status END,
    revision = CASE WHEN %(enough)s THEN nextval('nightclerk_knowledge_revisions') END
WHERE id = %(id)s RETURNING *;

-- name: supersede_knowledge
-- An older version stays in effect until a newer one begins.
UPDATE nightclerk_knowledge AS old
SET status = CASE WHEN new.valid_from > now() AND new.valid_from > coalesce(old.valid_from, '-infinity') THEN old.status ELSE 'superseded' END,
    valid_until = CASE WHEN new.valid_from > now() THEN least(old.valid_until, new.valid_from) ELSE old.valid_until END,
    revision = nextval('nightclerk_knowledge_revisions')
FROM nightclerk_knowledge AS new
WHERE new.id = %(id)s AND old.lineage = new.lineage AND old.version < new.version AND old.status = 'approved';

-- name: retire_knowledge
UPDATE nightclerk_knowledge
SET status = 'retired', retired_by = %(by)s, reason = %(sealed reason)s,
    revision = CASE WHEN status = 'approved' THEN nextval('nightclerk_knowledge_revisions') END
WHERE id = %(id)s RETURNING *;

-- name: move_knowledge
UPDATE nightclerk_knowledge SET page = %(page)s WHERE id = %(id)s;

-- name: imported_pieces
SELECT * FROM (
    SELECT DISTINCT ON (lineage) * FROM nightclerk_knowledge WHERE tenant = %(tenant)s AND source = ANY(%(source)s::text[]) AND imported
    ORDER BY lineage, version DESC
) AS latest ORDER BY number;

-- name: imported_sources
SELECT DISTINCT source FROM nightclerk_knowledge WHERE tenant = %(tenant)s AND imported;

-- name: knowledge_revision
SELECT coalesce(max(revision), 0) AS latest FROM nightclerk_knowledge WHERE tenant = %(tenant)s;

-- name: knowledge_changes
SELECT * FROM nightclerk_knowledge WHERE tenant = %(tenant)s AND revision > %(after)s ORDER BY revision LIMIT 1000;

-- name: knowledge_matching
-- `source` and `tags` hold each stored form of what is wanted. A row's own are all under one key.
SELECT id FROM nightclerk_knowledge
WHERE tenant = %(tenant)s AND status = 'approved' AND text <> '' AND tstzrange(valid_from, NULL) @> %(at)s::timestamptz AND coalesce(%(at)s < valid_until, true)
  AND coalesce(source = ANY(%(source)s::text[]), true)
  AND (SELECT count(DISTINCT tag) FROM unnest(tags) AS tag WHERE tag = ANY(%(tags)s::text[])) = %(wanted_tags)s;

-- name: knowledge_found
-- With the latest revision from the same snapshot, which says whether the index that proposed them was current.
SELECT latest, entry.id, text, source, version, heading, page, vector
FROM (SELECT coalesce(max(revision), 0) AS latest FROM nightclerk_knowledge WHERE tenant = %(tenant)s) AS newest
LEFT JOIN (nightclerk_knowledge AS entry JOIN nightclerk_vectors AS kept ON kept.id = entry.id AND model = %(model)s)
  ON entry.id = ANY(string_to_array(%(ids)s, ' ')) AND kept.id = ANY(string_to_array(%(ids)s, ' ')) AND status = 'approved'
  AND tenant = %(tenant)s AND coalesce(valid_from <= %(at)s, true) AND coalesce(%(at)s < valid_until, true);

-- name: knowledge_beside
-- These, and the proposals that were made just before and after that one.
SELECT * FROM nightclerk_knowledge WHERE id = ANY(%(ids)s::text[]) UNION ALL (
    SELECT * FROM nightclerk_knowledge WHERE tenant = %(tenant)s AND status = 'proposed'
    ORDER BY abs(number - (SELECT number FROM nightclerk_knowledge WHERE id = %(id)s)) LIMIT %(limit)s
);

-- name: knowledge_vectors
SELECT id, vector FROM nightclerk_vectors WHERE id = ANY(%(ids)s::text[]) AND model = %(model)s;

-- name: keep_vectors
INSERT INTO nightclerk_vectors SELECT id, %(model)s, vector FROM unnest(%(ids)s::text[], %(vectors)s::bytea[]) AS made (id, vector)
ON CONFLICT DO NOTHING;
