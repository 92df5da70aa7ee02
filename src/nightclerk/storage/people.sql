-- Personal memory, lessons, and forgetting a person.

-- name: lock_person
SELECT pg_advisory_xact_lock(hashtextextended(%(person)s, 0));

-- name: personal
SELECT name, item, at FROM nightclerk_personal WHERE person = %(person)s ORDER BY at DESC;

-- name: put_personal
INSERT INTO nightclerk_personal AS stored VALUES (%(person)s, %(name)s, %(sealed item)s, %(at)s)
ON CONFLICT (person, name) DO UPDATE SET item = excluded.item, at = excluded.at WHERE excluded.at >= stored.at;

-- name: personal_count
SELECT count(*) AS others FROM nightclerk_personal WHERE person = %(person)s AND name <> %(name)s;

-- name: inherit_people
-- This run is shown data of those, so it goes with them.
UPDATE nightclerk_runs AS run SET people = nullif(ARRAY(
    SELECT DISTINCT unnest(people) FROM nightclerk_runs WHERE id = run.id OR id = ANY(%(others)s::text[])
), '{}') WHERE id = %(id)s;

-- name: has_other_people
SELECT other.id FROM nightclerk_runs AS run, nightclerk_runs AS other
WHERE run.id = %(id)s AND other.id = %(other)s AND NOT coalesce(run.people, '{}') @> other.people;

-- name: runs_of_person
-- With those that a playbook began for an incident that is mostly this person's, since its report may describe them.
WITH own AS (
    SELECT id FROM nightclerk_runs WHERE people @> ARRAY[%(person)s::text]
), playbooks AS (
    SELECT playbook_run FROM nightclerk_incidents AS incident
    JOIN nightclerk_errors AS error ON incident.key = source || ' ' || kind AND at >= since AND run_id IN (TABLE own)
    GROUP BY incident.id HAVING count(*) * 2 >= runs
)
SELECT id, tenant, status FROM nightclerk_runs WHERE id IN (TABLE own UNION TABLE playbooks) AND NOT erased
ORDER BY id FOR UPDATE;

-- name: incidents_of_runs
SELECT id, report FROM nightclerk_incidents WHERE EXISTS (
    SELECT FROM nightclerk_errors WHERE run_id = ANY(%(runs)s::text[]) AND key = source || ' ' || kind AND at >= since
);

-- name: replace_report
WITH notices AS (DELETE FROM nightclerk_outbox WHERE about = %(id)s)
UPDATE nightclerk_incidents SET report = %(sealed report)s WHERE id = %(id)s;

-- name: erase_runs
-- Each link of the chain, the digests of keys, the business keys and what was spent all stay.
WITH journal AS (
    UPDATE nightclerk_journal SET payload = NULL WHERE run_id = ANY(%(runs)s::text[])
), reviews AS (
    UPDATE nightclerk_reviews SET decision = coalesce(decision, 'withdrawn'), decided_by = NULL, barred = NULL
    WHERE run_id = ANY(%(runs)s::text[])
), checkpoints_gone AS (
    DELETE FROM checkpoints WHERE thread_id = ANY(%(runs)s::text[])
), blobs_gone AS (
    DELETE FROM checkpoint_blobs WHERE thread_id = ANY(%(runs)s::text[])
), writes_gone AS (
    DELETE FROM checkpoint_writes WHERE thread_id = ANY(%(runs)s::text[])
), terms AS (
    DELETE FROM nightclerk_terms WHERE run_id = ANY(%(runs)s::text[])
), errors AS (
    DELETE FROM nightclerk_errors WHERE run_id = ANY(%(runs)s::text[])
), messages AS (
    DELETE FROM nightclerk_outbox WHERE about = ANY(%(runs)s::text[])
), lessons AS (
    DELETE FROM nightclerk_lessons WHERE evidence && %(runs)s::text[]
)
UPDATE nightclerk_runs
SET erased = true, pruned = true, news = false, key = NULL, people = NULL, conversation = NULL, summary = '{}',
    inbox_read = inbox_read + cardinality(inbox), inbox = '{}',
    tags = CASE WHEN tags @> '{shadow}' THEN '{shadow}'::text[] END
WHERE id = ANY(%(runs)s::text[]);

-- name: erase_personal
DELETE FROM nightclerk_personal WHERE person = %(person)s RETURNING name;

-- name: erase_knowledge
WITH erased AS (
    UPDATE nightclerk_knowledge
    SET text = '', heading = '', source = 'forgotten', tags = '{}', people = '{}', status = 'retired',
        proposed_by = 'forgotten', retired_by = %(by)s, reason = 'Its user was forgotten.',
        revision = CASE WHEN revision IS NOT NULL THEN nextval('nightclerk_knowledge_revisions') END
    WHERE %(person)s::text = ANY(people) RETURNING id
), vectors AS (DELETE FROM nightclerk_vectors WHERE id IN (TABLE erased))
TABLE erased;

-- name: runs_with_failures
SELECT id FROM nightclerk_runs AS run
WHERE tenant = %(tenant)s AND created_at >= %(since)s AND NOT erased AND NOT coalesce(tags @> '{shadow}', false)
  AND graph <> %(except)s AND (status = 'failed' OR EXISTS (
    SELECT FROM nightclerk_reviews WHERE run_id = run.id AND decision IN ('reject', 'edit', 'respond')
  ) OR EXISTS (
    SELECT FROM nightclerk_journal WHERE run_id = run.id AND kind IN ('failure', 'attempt_failed', 'unparsed', 'request')
  ))
ORDER BY created_at DESC LIMIT %(limit)s;

-- name: lessons
SELECT id, signature, status, item, evidence, decided_by, since,
       (SELECT count(*) FROM nightclerk_lesson_uses WHERE lesson = id AND helped) AS helped,
       (SELECT count(*) FROM nightclerk_lesson_uses WHERE lesson = id AND NOT helped) AS recurred
FROM nightclerk_lessons
WHERE tenant = %(tenant)s AND status = coalesce(%(status)s, status) AND process = coalesce(%(process)s, process)
ORDER BY since DESC;

-- name: drop_abandoned_lessons
DELETE FROM nightclerk_lessons AS lesson WHERE status = 'proposed' AND EXISTS (
    SELECT FROM nightclerk_runs WHERE id = lesson.run_id AND status IN ('completed', 'cancelled', 'rolled_back')
);

-- name: propose_lesson
INSERT INTO nightclerk_lessons (id, tenant, process, signature, item, evidence, run_id)
VALUES (%(id)s, %(tenant)s, %(process)s, %(signature)s, %(sealed item)s, %(evidence)s, %(run_id)s)
ON CONFLICT DO NOTHING;

-- name: move_lesson
UPDATE nightclerk_lessons
SET status = %(status)s, item = coalesce(%(sealed item)s, item), decided_by = coalesce(%(by)s, decided_by), since = clock_timestamp()
WHERE id = %(id)s AND tenant = %(tenant)s AND status = %(former)s RETURNING id;

-- name: use_lessons
INSERT INTO nightclerk_lesson_uses SELECT id, %(run_id)s FROM nightclerk_lessons WHERE id = ANY(%(ids)s::text[])
ON CONFLICT DO NOTHING;

-- name: unweighed_uses
SELECT lesson, use.run_id, signature, run.status, erased FROM nightclerk_lesson_uses AS use
JOIN nightclerk_lessons AS it ON it.id = lesson JOIN nightclerk_runs AS run ON run.id = use.run_id
WHERE helped IS NULL AND it.tenant = %(tenant)s AND run.status IN ('completed', 'failed', 'rolled_back', 'cancelled')
LIMIT 500;

-- name: weigh_use
-- A run that says nothing either way is dropped.
WITH dropped AS (
    DELETE FROM nightclerk_lesson_uses WHERE lesson = %(lesson)s AND run_id = %(run_id)s AND %(helped)s::bool IS NULL
)
UPDATE nightclerk_lesson_uses SET helped = %(helped)s
WHERE lesson = %(lesson)s AND run_id = %(run_id)s AND %(helped)s::bool IS NOT NULL;
