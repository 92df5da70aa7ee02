-- What the server asks in order to follow runs, find incidents, and send webhooks and notices.

-- name: runs_with_news
SELECT id, tenant, graph, key, status, summary, created_at, updated_at, seal, coalesce(tags, '{}') AS tags,
       coalesce((SELECT entries FROM nightclerk_followed WHERE run_id = id), 0) AS followed
FROM nightclerk_runs WHERE news AND created_at >= %(after)s ORDER BY created_at LIMIT 50;

-- name: lock_following
SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || ' following', 0));

-- name: mark_followed
-- Returns the runs that no other server has followed meanwhile.
WITH read AS (
    SELECT * FROM unnest(%(runs)s::text[], %(before)s::int[], %(after)s::int[]) AS each (run_id, before, after)
)
INSERT INTO nightclerk_followed
SELECT run_id, after FROM read
WHERE before = coalesce((SELECT entries FROM nightclerk_followed WHERE run_id = read.run_id), 0)
  AND NOT (SELECT erased FROM nightclerk_runs WHERE id = read.run_id)
ON CONFLICT (run_id) DO UPDATE SET entries = excluded.entries
RETURNING run_id;

-- name: clear_news
-- A run that has moved on, or that a commit has locked, is read again.
UPDATE nightclerk_runs SET news = false WHERE id IN (
    SELECT run.id FROM unnest(%(runs)s::text[], %(seals)s::bytea[], %(times)s::timestamptz[]) AS read (id, seal, at)
    JOIN nightclerk_runs AS run ON run.id = read.id AND run.seal = read.seal AND run.updated_at = read.at
    FOR UPDATE OF run SKIP LOCKED
);

-- name: put_terms
INSERT INTO nightclerk_terms AS stored
SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb) AS each (run_id text, term text, status text, created_at timestamptz)
ON CONFLICT (run_id, term) DO UPDATE SET status = excluded.status WHERE stored.status <> excluded.status;

-- name: put_errors
INSERT INTO nightclerk_errors AS stored
SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb) AS each (run_id text, source text, kind text, at timestamptz)
ON CONFLICT (run_id, source, kind) DO UPDATE SET at = excluded.at WHERE stored.at <> excluded.at;

-- name: add_tallies
INSERT INTO nightclerk_tallies AS stored
SELECT (r ->> 0)::timestamptz, r ->> 1, r ->> 2, r ->> 3, r ->> 4, (r ->> 5)::numeric
FROM jsonb_array_elements(%(rows)s::jsonb) AS r
ON CONFLICT (hour, process, kind, subject, measure) DO UPDATE SET amount = stored.amount + excluded.amount;

-- name: tallies_over_time
SELECT date_bin(%(period)s, hour, %(since)s) AS period, measure, sum(amount)::float AS amount FROM nightclerk_tallies
WHERE hour >= %(since)s AND process = coalesce(%(process)s, process)
  AND kind = %(kind)s AND subject = coalesce(%(subject)s, subject)
GROUP BY 1, 2;

-- name: tallies_by_subject
SELECT kind, subject, measure, sum(amount)::float AS amount
FROM nightclerk_tallies WHERE hour >= %(since)s AND process = coalesce(%(process)s, process) GROUP BY 1, 2, 3;

-- name: recent_errors
-- Those from before the end of an incident belong to that one.
SELECT source, kind, count(*) AS hour, min(at) AS first_at, max(at) AS last_at,
       count(*) FILTER (WHERE at > now() - interval '10 minutes') AS latest,
       count(*) FILTER (WHERE at <= now() - interval '10 minutes' AND at > now() - interval '20 minutes') AS before
FROM nightclerk_errors
WHERE at > now() - interval '1 hour' AND NOT EXISTS (
    SELECT FROM nightclerk_incidents WHERE key = source || ' ' || kind AND resolved_at >= at
)
GROUP BY source, kind;

-- name: runs_with_error
SELECT run_id, count(*) OVER () AS total FROM nightclerk_errors
WHERE at >= %(since)s AND source = %(source)s AND kind = %(kind)s ORDER BY at DESC LIMIT %(limit)s;

-- name: runs_without_error
SELECT id FROM nightclerk_runs
WHERE graph = %(graph)s AND status = 'completed' AND NOT news AND NOT erased AND NOT coalesce(tags @> '{shadow}', false)
  AND NOT EXISTS (SELECT FROM nightclerk_errors WHERE run_id = id AND source = %(source)s AND kind = %(kind)s)
ORDER BY created_at DESC LIMIT %(limit)s;

-- name: open_incident
INSERT INTO nightclerk_incidents (id, key, since, cause, title, tool, last_at, runs, report)
VALUES (%(id)s, %(key)s, %(since)s, %(cause)s, %(sealed title)s, %(tool)s, %(last_at)s, %(runs)s, %(sealed report)s)
ON CONFLICT DO NOTHING;

-- name: update_incident
UPDATE nightclerk_incidents SET last_at = %(last_at)s, runs = %(runs)s, report = %(sealed report)s WHERE id = %(id)s;

-- name: incident
SELECT * FROM nightclerk_incidents WHERE id = %(id)s;

-- name: open_incidents
SELECT * FROM nightclerk_incidents WHERE resolved_at IS NULL ORDER BY opened_at DESC;

-- name: incidents
SELECT * FROM nightclerk_incidents
WHERE opened_at < coalesce((SELECT opened_at FROM nightclerk_incidents WHERE id = %(after)s), 'infinity')
ORDER BY opened_at DESC LIMIT %(limit)s;

-- name: incidents_of_key
SELECT * FROM nightclerk_incidents WHERE key = %(key)s ORDER BY since DESC LIMIT 20;

-- name: mark_announced
UPDATE nightclerk_incidents SET announced = true, playbook_run = %(run_id)s WHERE id = %(id)s;

-- name: resolve_incident
UPDATE nightclerk_incidents
SET resolved_by = CASE WHEN resolved_at IS NULL THEN %(by)s ELSE resolved_by END,
    resolved_at = coalesce(resolved_at, clock_timestamp()), remedy = coalesce(%(sealed remedy)s, remedy)
WHERE id = %(id)s;

-- name: actions_on
SELECT DISTINCT action FROM nightclerk_actions WHERE subject = %(subject)s AND at BETWEEN %(since)s AND %(until)s;

-- name: reviews_of_resolved_incidents
SELECT review.id FROM nightclerk_reviews AS review JOIN nightclerk_incidents AS it ON it.id = review.incident
WHERE review.decision IS NULL AND it.resolved_at IS NOT NULL;

-- name: orphaned_holds
-- Of playbooks that will not get to their release.
SELECT hold.tool, owner FROM nightclerk_holds AS hold JOIN nightclerk_runs AS run ON run.id = owner
WHERE run.status IN ('cancelled', 'rolled_back') OR (run.status = 'failed' AND NOT EXISTS (
    SELECT FROM nightclerk_incidents WHERE playbook_run = run.id AND resolved_at IS NULL
));

-- name: reviews_to_announce
-- `stage` is 1 for a new review, 2 once a reminder is due and 3 once it is to be escalated.
SELECT review.id, review.role, review.notices, due.stage, run.graph, entry.tool,
       extract(epoch FROM now() - opened_at)::float AS seconds
FROM nightclerk_reviews AS review
LEFT JOIN unnest(%(roles)s::text[], %(remind)s::float[], %(escalate)s::float[]) AS terms (role, remind, escalate) USING (role)
CROSS JOIN LATERAL (SELECT CASE
    WHEN opened_at < now() - make_interval(secs => nullif(coalesce(escalate, %(usual_escalate)s), 0)) THEN 3
    WHEN opened_at < now() - make_interval(secs => nullif(coalesce(remind, %(usual_remind)s), 0)) THEN 2
    ELSE 1 END AS stage
) AS due
JOIN nightclerk_runs AS run ON run.id = review.run_id
JOIN nightclerk_journal AS entry ON (entry.run_id, entry.seq) = (review.run_id, review.seq)
WHERE decision IS NULL AND incident IS NULL AND review.role <> 'user' AND notices < stage AND NOT coalesce(tags @> '{shadow}', false)
ORDER BY opened_at LIMIT 500;

-- name: mark_noticed
UPDATE nightclerk_reviews SET notices = %(stage)s WHERE id = %(id)s AND notices < %(stage)s;

-- name: post_out
INSERT INTO nightclerk_outbox (id, target, body, about)
SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb) AS each (id text, target text, body text, about text)
ON CONFLICT DO NOTHING;

-- name: take_from_outbox
-- Putting it off is the claim: if this server dies, it comes due again.
UPDATE nightclerk_outbox SET due_at = now() + interval '2 minutes', attempts = attempts + 1
WHERE id IN (
    SELECT id FROM nightclerk_outbox WHERE target = %(target)s AND due_at <= now()
    ORDER BY due_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED
)
RETURNING id, body, attempts;

-- name: settle_in_outbox
UPDATE nightclerk_outbox SET due_at = now() + make_interval(secs => %(seconds)s), problem = %(problem)s WHERE id = %(id)s;

-- name: failing_deliveries
SELECT target, count(*) FILTER (WHERE due_at IS NOT NULL) AS retrying, count(*) FILTER (WHERE due_at IS NULL) AS given_up,
       (array_agg(problem ORDER BY created_at DESC))[1] AS problem
FROM nightclerk_outbox WHERE problem IS NOT NULL AND created_at > now() - interval '7 days' GROUP BY target;

-- name: prune_outbox
DELETE FROM nightclerk_outbox WHERE created_at < now() - interval '30 days';

-- name: gauges
SELECT 'reviews_open' AS name, role AS label, count(*)::float AS value FROM nightclerk_reviews AS review
WHERE decision IS NULL AND incident IS NULL AND review.role <> 'user'
  AND NOT EXISTS (SELECT FROM nightclerk_runs WHERE id = review.run_id AND tags @> '{shadow}') GROUP BY role
UNION ALL
SELECT 'review_oldest_seconds', role, extract(epoch FROM now() - min(opened_at))::float FROM nightclerk_reviews AS review
WHERE decision IS NULL AND incident IS NULL AND review.role <> 'user'
  AND NOT EXISTS (SELECT FROM nightclerk_runs WHERE id = review.run_id AND tags && '{shadow,audit}') GROUP BY role
UNION ALL
SELECT 'runs_unfinished', status, count(*) FROM nightclerk_runs
WHERE status IN ('queued', 'running', 'waiting', 'paused') GROUP BY status
UNION ALL
SELECT 'incidents_open', cause, count(*) FROM nightclerk_incidents WHERE resolved_at IS NULL GROUP BY cause
UNION ALL
SELECT 'breaker_open', tool, 1 FROM nightclerk_breakers WHERE open_until > now()
UNION ALL
SELECT DISTINCT 'tool_held', tool, 1 FROM nightclerk_holds
UNION ALL
SELECT 'deliveries_failing', target, count(*) FROM nightclerk_outbox
WHERE problem IS NOT NULL AND due_at IS NOT NULL GROUP BY target;
