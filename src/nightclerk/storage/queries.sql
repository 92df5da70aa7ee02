-- name: agree_on
WITH added AS (
    INSERT INTO nightclerk_meta VALUES (%(name)s, %(value)s)
    ON CONFLICT (name) DO UPDATE SET value = nightclerk_meta.value
    RETURNING value
)
SELECT value FROM added;

-- name: settle_in
-- DBOS gets a schema `beside` ours, unless this role may not make one.
SELECT nightclerk_notice_restore(), CASE
    WHEN EXISTS (SELECT FROM pg_namespace WHERE nspname = %(beside)s::text) THEN %(beside)s::text
    WHEN EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'dbos_migrations')
         AND current_schema() <> 'public' OR NOT has_database_privilege(current_database(), 'CREATE')
    THEN current_schema()::text
    ELSE %(beside)s::text END AS dbos_schema;

-- name: restored_runs
SELECT count(*) AS count, max(restored_at) AS at FROM nightclerk_runs
WHERE restored_at IS NOT NULL AND status IN ('queued', 'running', 'waiting', 'paused', 'failed');

-- name: confirm_restore
-- An empty signal only wakes its run.
WITH asking AS (SELECT run_id FROM nightclerk_reviews WHERE decision IS NULL),
     confirmed AS (UPDATE nightclerk_origin SET restored_at = NULL)
UPDATE nightclerk_runs
SET restored_at = NULL,
    inbox = CASE WHEN status = 'running' THEN inbox || ''::text ELSE inbox END,
    wake_at = CASE WHEN status = 'waiting' AND id IN (TABLE asking) THEN clock_timestamp() ELSE wake_at END
WHERE restored_at IS NOT NULL
   OR (status = 'waiting' AND id IN (TABLE asking) AND updated_at > (SELECT restored_at FROM nightclerk_origin))
RETURNING status IN ('queued', 'running', 'waiting', 'paused', 'failed') AS unfinished;

-- name: restored_at
SELECT restored_at FROM nightclerk_origin;

-- name: declare_restore
SELECT nightclerk_doubt_runs();

-- name: meta
SELECT value FROM nightclerk_meta WHERE name = %(name)s;

-- name: encryption_keys
SELECT id FROM nightclerk_keys;

-- name: add_encryption_key
INSERT INTO nightclerk_keys VALUES (%(id)s) ON CONFLICT DO NOTHING;

-- name: drop_other_keys
DELETE FROM nightclerk_keys WHERE id <> %(id)s;

-- name: live_workers
SELECT id, keys FROM nightclerk_workers WHERE alive_until > clock_timestamp();

-- name: create_run
WITH run AS (
    INSERT INTO nightclerk_runs (
        id, tenant, people, graph, key, key_digest, input_digest, status, seal, priority, tags, lease_until,
        conversation, turn
    ) SELECT
        %(id)s, %(tenant)s, %(people)s, %(graph)s, %(sealed key)s, %(key_digest)s,
        %(input_digest)s, %(status)s, %(seal)s, %(priority)s, %(tags)s,
        clock_timestamp() + make_interval(secs => %(seconds)s), %(conversation)s::text,
        -- The lock lasts until the commit, so turns become visible in their order.
        (SELECT nextval('nightclerk_turns') FROM (
            SELECT pg_advisory_xact_lock(hashtextextended(%(conversation)s::text, 0))
            WHERE %(conversation)s::text IS NOT NULL OFFSET 0
        ) AS locked)
    -- A process that began before the keys changed must store nothing under its old one, or under none.
    WHERE coalesce((SELECT bool_or(id IS NOT DISTINCT FROM %(cipher)s::text) FROM nightclerk_keys), true)
    ON CONFLICT DO NOTHING
    RETURNING id, created_at
), first_entry AS (
    INSERT INTO nightclerk_journal
    SELECT id, 0, %(at)s, %(kind)s, NULL, %(sealed payload)s, %(digest)s, %(mac)s FROM run
)
SELECT created_at FROM run;

-- name: run_by_key
-- By its id too: the run may be this very one, stored by a statement whose reply was lost.
SELECT id, input_digest FROM nightclerk_runs WHERE id = %(id)s OR (key_digest = %(key_digest)s AND graph = %(graph)s);

-- name: run
SELECT id, graph, key, status, summary, created_at, updated_at, coalesce(tags, '{}') AS tags, wake_at, erased
FROM nightclerk_runs WHERE id = %(id)s AND tenant = coalesce(%(tenant)s, tenant);

-- name: runs
SELECT id, graph, key, status, summary, created_at, updated_at, coalesce(tags, '{}') AS tags, wake_at, erased
FROM nightclerk_runs
WHERE tenant = coalesce(%(tenant)s, tenant) AND (%(graph)s::text IS NULL OR graph = %(graph)s)
  AND (%(status)s::text IS NULL OR status = %(status)s)
  AND (%(key_digest)s::bytea IS NULL OR key_digest = %(key_digest)s)
  AND (%(tag)s::text[] IS NULL OR tags && %(tag)s::text[])
ORDER BY created_at DESC LIMIT %(limit)s;

-- name: selected_runs
-- A page of real runs, oldest first. `active_since` admits a run that began earlier and moved later.
SELECT id, created_at FROM nightclerk_runs AS run
WHERE (created_at, id) > (%(after)s, %(after_id)s) AND created_at >= %(after)s AND created_at < %(until)s
  AND tenant = coalesce(%(tenant)s, tenant) AND NOT erased
  AND (%(among)s::text[] IS NULL OR id = ANY(%(among)s))
  AND (%(active_since)s::timestamptz IS NULL OR updated_at >= %(active_since)s)
  AND (%(graph)s::text IS NULL OR graph = %(graph)s)
  AND (%(status)s::text IS NULL OR status = %(status)s)
  AND (%(tag)s::text[] IS NULL OR tags && %(tag)s::text[])
  AND (%(tool)s::text IS NULL OR EXISTS (SELECT FROM nightclerk_journal WHERE run_id = run.id AND tool = %(tool)s))
  AND NOT coalesce(tags @> '{shadow}', false)
ORDER BY created_at, id LIMIT 500;

-- name: append_entry
WITH entry AS (
    INSERT INTO nightclerk_journal
    VALUES (%(run_id)s, %(seq)s, %(at)s, %(kind)s, %(tool)s, %(sealed payload)s, %(digest)s, %(mac)s)
)
UPDATE nightclerk_runs SET seal = %(seal)s, news = true WHERE id = %(run_id)s;

-- name: retag
UPDATE nightclerk_runs
SET tags = nullif(array_remove(coalesce(tags, '{}'), %(tag)s::text) || %(added)s::text[], '{}') WHERE id = %(id)s;

-- name: scores
SELECT at, scores, fallen FROM nightclerk_scores WHERE suite = %(suite)s AND cases = %(cases)s ORDER BY at;

-- name: add_scores
INSERT INTO nightclerk_scores (suite, cases, scores, fallen)
VALUES (%(suite)s, %(cases)s, %(scores)s::jsonb, %(fallen)s) RETURNING at;

-- name: run_ids
SELECT id FROM nightclerk_runs WHERE id > %(after)s ORDER BY id LIMIT 500;

-- name: orphaned_journals
SELECT DISTINCT run_id FROM nightclerk_journal
WHERE NOT EXISTS (SELECT FROM nightclerk_runs WHERE id = run_id);

-- name: lease_state
SELECT status, lease_until, coalesce(lease_until > clock_timestamp(), false) AS live
FROM nightclerk_runs WHERE id = %(id)s;

-- name: acquire
WITH before AS (
    SELECT id, status FROM nightclerk_runs
    WHERE id = %(id)s AND (status = ANY(%(statuses)s) OR (status = 'waiting' AND wake_at <= clock_timestamp()))
      AND (lease_until IS NULL OR lease_until <= clock_timestamp())
    FOR UPDATE
)
UPDATE nightclerk_runs AS run
SET epoch = epoch + 1, status = 'running', updated_at = clock_timestamp(), ticket = NULL, wake_at = NULL,
    lease_until = clock_timestamp() + make_interval(secs => %(seconds)s),
    crashes = crashes + (before.status = 'running')::int
FROM before WHERE run.id = before.id
RETURNING run.epoch, run.summary, run.inbox, run.inbox_read, run.crashes, run.restored_at, clock_timestamp() AS now;

-- name: journal
-- One statement, so that the seal and the entries come from one snapshot.
SELECT run.seal, entry.seq, entry.at, entry.kind, entry.tool, entry.payload, entry.digest, entry.mac
FROM nightclerk_runs AS run LEFT JOIN nightclerk_journal AS entry ON entry.run_id = run.id
WHERE run.id = %(id)s ORDER BY entry.seq;

-- name: started_entries
SELECT run_id, at, payload FROM nightclerk_journal WHERE run_id = ANY(%(runs)s) AND seq = 0 AND payload IS NOT NULL;

-- name: record_action
INSERT INTO nightclerk_actions (action, subject, detail, by, caller)
VALUES (%(action)s, %(subject)s, %(sealed detail)s, %(by)s, %(caller)s::jsonb);

-- name: actions
SELECT * FROM nightclerk_actions WHERE id < coalesce(%(before)s, 9223372036854775807) ORDER BY id DESC LIMIT %(limit)s;

-- name: post
-- Leave a signal for the run's next holder, and make the run runnable if nobody has it.
UPDATE nightclerk_runs
SET inbox = inbox || %(sealed signal)s::text, wake_at = NULL, updated_at = clock_timestamp(),
    status = CASE WHEN status = ANY(%(wakes)s) THEN 'queued' ELSE status END
WHERE id = %(id)s AND status = ANY(%(statuses)s) AND NOT erased
RETURNING status;

-- name: lock_run
SELECT status, epoch, inbox_read + cardinality(inbox) AS signals
FROM nightclerk_runs WHERE id = %(id)s FOR UPDATE;

-- name: commit
SELECT * FROM nightclerk_commit(%(batch)s::jsonb, %(bytes)b, %(seconds)s);

-- name: drop_task_writes
DELETE FROM checkpoint_writes
WHERE thread_id = %(run_id)s AND checkpoint_ns = '' AND checkpoint_id = %(checkpoint)s AND idx >= 0
  AND (%(task)s::text IS NULL OR task_id = %(task)s);

-- name: put_write
INSERT INTO checkpoint_writes (thread_id, checkpoint_ns, checkpoint_id, task_id, task_path, idx, channel, type, blob)
VALUES (%(run_id)s, '', %(checkpoint)s, %(task)s, '', %(idx)s, %(channel)s, %(type)s, %(blob)s);

-- name: nested_namespaces
SELECT DISTINCT checkpoint_ns FROM checkpoints
WHERE thread_id = %(run_id)s AND checkpoint_ns <> '' AND metadata -> 'parents' ->> '' = %(checkpoint)s;

-- name: open_review
INSERT INTO nightclerk_reviews (id, run_id, seq, role, barred, incident)
VALUES (%(id)s, %(run_id)s, %(seq)s, %(role)s, %(barred)s, %(incident)s) ON CONFLICT DO NOTHING;

-- name: close_review
UPDATE nightclerk_reviews SET decision = %(decision)s, decided_by = %(by)s
WHERE id = %(id)s AND decision IS NULL
RETURNING id;

-- name: review
SELECT review.run_id, review.decision, review.decided_by, review.opened_at, entry.payload
FROM nightclerk_reviews AS review JOIN nightclerk_journal AS entry USING (run_id, seq)
WHERE review.id = %(id)s AND payload IS NOT NULL
  AND EXISTS (SELECT FROM nightclerk_runs WHERE id = review.run_id AND tenant = coalesce(%(tenant)s, tenant));

-- name: open_reviews
SELECT review.run_id, entry.payload
FROM nightclerk_reviews AS review JOIN nightclerk_journal AS entry USING (run_id, seq)
WHERE review.decision IS NULL AND (review.run_id = ANY(%(runs)s::text[]) OR %(runs)s::text[] IS NULL AND (
    SELECT tenant = coalesce(%(tenant)s, tenant) AND NOT coalesce(tags @> '{shadow}', false) FROM nightclerk_runs WHERE id = review.run_id
))
ORDER BY review.opened_at, review.seq LIMIT %(limit)s;

-- name: lock_business_key
SELECT pg_advisory_xact_lock(hashtextextended(%(key)s, 0));

-- name: claims
SELECT call, run_id, args_digest, state,
       coalesce((SELECT lease_until > clock_timestamp() FROM nightclerk_runs WHERE id = run_id), false) AS active
FROM nightclerk_claims WHERE key = %(key)s ORDER BY call;

-- name: claim
INSERT INTO nightclerk_claims (key, call, run_id, args_digest, state)
VALUES (%(key)s, %(call)s, %(run_id)s, %(args_digest)s, 'pending')
ON CONFLICT DO NOTHING;

-- name: adopt_claim
UPDATE nightclerk_claims SET adopted = adopted OR run_id <> %(run_id)s
WHERE key = %(key)s AND call = %(call)s AND state = 'done'
RETURNING call;

-- name: reopen_claim
-- Before an undo: nobody may adopt the effect from here on. Says whether somebody already has.
UPDATE nightclerk_claims SET state = 'pending' WHERE run_id = %(run_id)s AND call = %(call)s
RETURNING adopted;

-- name: await_claim
UPDATE nightclerk_claims SET waiters = array_remove(waiters, %(run_id)s) || %(run_id)s::text
WHERE key = %(key)s AND call = %(call)s AND state = 'pending'
RETURNING call;

-- name: pending_claims
SELECT call FROM nightclerk_claims WHERE run_id = %(run_id)s AND state = 'pending';

-- name: settle_claim
-- A NULL state frees the key. Runs that wait for it get an empty signal, which only wakes them.
WITH freed AS (
    DELETE FROM nightclerk_claims WHERE run_id = %(run_id)s AND call = %(call)s AND %(state)s::text IS NULL
    RETURNING waiters
), settled AS (
    UPDATE nightclerk_claims SET state = %(state)s
    WHERE run_id = %(run_id)s AND call = %(call)s AND %(state)s::text IS NOT NULL
    RETURNING waiters
)
UPDATE nightclerk_runs
SET inbox = inbox || ''::text, wake_at = NULL, status = CASE WHEN status = 'waiting' THEN 'queued' ELSE status END
WHERE status IN ('waiting', 'running')
  AND id IN (SELECT unnest(waiters) FROM freed UNION SELECT unnest(waiters) FROM settled);

-- name: pass_breaker
-- Seconds for which the breaker stays open. Once they are over, one caller gets a trial.
WITH trial AS (
    UPDATE nightclerk_breakers SET open_until = clock_timestamp() + make_interval(secs => %(trial)s)
    WHERE tool = %(tool)s AND open_until <= clock_timestamp()
    RETURNING tool
)
SELECT greatest(extract(epoch FROM open_until - clock_timestamp())::float, 0.001) AS seconds
FROM nightclerk_breakers
WHERE tool = %(tool)s AND open_until IS NOT NULL AND NOT EXISTS (SELECT FROM trial);

-- name: count_failure
INSERT INTO nightclerk_breakers AS breaker
VALUES (%(tool)s, 1, CASE WHEN %(limit)s <= 1 THEN clock_timestamp() + make_interval(secs => %(cooldown)s) END)
ON CONFLICT (tool) DO UPDATE
SET failures = breaker.failures + %(count)s,
    open_until = CASE WHEN breaker.failures + %(count)s >= %(limit)s
        THEN clock_timestamp() + make_interval(secs => %(cooldown)s) END;

-- name: await_recovery
INSERT INTO nightclerk_outage_waits (tool, run_id, tried)
SELECT tool, %(run_id)s, %(tried)s FROM nightclerk_breakers WHERE tool = %(tool)s AND open_until IS NOT NULL
ON CONFLICT (tool, run_id) DO UPDATE SET since = excluded.since, tried = excluded.tried
RETURNING tool;

-- name: wake_outage_waits
-- All the runs behind a breaker that has closed, and one to probe behind each that is due a trial.
WITH probe AS (
    SELECT breaker.tool, next.run_id FROM nightclerk_breakers AS breaker, LATERAL (
        SELECT run_id FROM nightclerk_outage_waits JOIN nightclerk_runs ON id = run_id
        WHERE tool = breaker.tool AND status = 'waiting' ORDER BY tried, since LIMIT 1
    ) AS next WHERE open_until <= clock_timestamp()
), due AS (
    DELETE FROM nightclerk_outage_waits
    WHERE (tool, run_id) IN (TABLE probe)
       OR tool NOT IN (SELECT tool FROM nightclerk_breakers WHERE open_until IS NOT NULL)
    RETURNING run_id
)
UPDATE nightclerk_runs
SET inbox = inbox || ''::text, wake_at = NULL, status = CASE WHEN status = 'waiting' THEN 'queued' ELSE status END
WHERE status IN ('waiting', 'running') AND id IN (TABLE due);

-- name: close_breaker
DELETE FROM nightclerk_breakers WHERE tool = %(tool)s;

-- name: breakers
SELECT tool, failures, CASE WHEN open_until > clock_timestamp() THEN open_until END AS open_until, (
    SELECT count(*) FROM nightclerk_outage_waits JOIN nightclerk_runs ON id = run_id
    WHERE tool = breaker.tool AND status = 'waiting'
) AS waiting
FROM nightclerk_breakers AS breaker;

-- name: reserve_turn
-- Seconds until this caller's turn. Turns are spaced evenly, across all processes.
INSERT INTO nightclerk_rates AS rate VALUES (%(tool)s, clock_timestamp() + make_interval(secs => %(gap)s))
ON CONFLICT (tool) DO UPDATE
SET next_at = greatest(rate.next_at, clock_timestamp()) + make_interval(secs => %(gap)s)
RETURNING extract(epoch FROM next_at - clock_timestamp())::float - %(gap)s AS seconds;

-- name: spent
SELECT count(*) AS count, coalesce(sum(amount), 0) AS total FROM nightclerk_spending
WHERE bucket = %(bucket)s AND at > now() - interval '24 hours' AND call <> %(call)s;

-- name: spend
INSERT INTO nightclerk_spending (bucket, call, amount) VALUES (%(bucket)s, %(call)s, %(amount)s)
ON CONFLICT (call, bucket) DO UPDATE SET amount = excluded.amount, at = excluded.at;

-- name: unspend
DELETE FROM nightclerk_spending WHERE call = %(call)s;

-- name: hold
INSERT INTO nightclerk_holds (tool, owner, by) VALUES (%(tool)s, %(owner)s, %(by)s) ON CONFLICT DO NOTHING;

-- name: holds
SELECT tool, by, at FROM nightclerk_holds;

-- name: await_hold
-- The share lock makes a release wait until this run is on its list.
WITH hold AS (
    SELECT tool, by FROM nightclerk_holds WHERE tool = %(tool)s FOR SHARE
), listed AS (
    INSERT INTO nightclerk_held_runs SELECT tool, %(run_id)s FROM hold ON CONFLICT DO NOTHING
)
SELECT by FROM hold;

-- name: end_hold
DELETE FROM nightclerk_holds WHERE tool = %(tool)s AND owner = coalesce(%(owner)s, owner) RETURNING tool;

-- name: wake_held_runs
WITH held AS (DELETE FROM nightclerk_held_runs WHERE tool = %(tool)s RETURNING run_id)
UPDATE nightclerk_runs
SET inbox = inbox || ''::text, wake_at = NULL, status = CASE WHEN status = 'waiting' THEN 'queued' ELSE status END
WHERE status IN ('waiting', 'running') AND id IN (SELECT run_id FROM held)
RETURNING id;

-- name: unfinished_runs
SELECT id FROM nightclerk_runs
WHERE status IN ('queued', 'running', 'waiting', 'paused', 'failed') ORDER BY created_at;

-- name: prune
-- The journal, the run's own row and its business keys stay.
WITH old AS (
    SELECT id FROM nightclerk_runs
    WHERE status IN ('completed', 'rolled_back', 'cancelled') AND NOT pruned
      AND created_at >= %(after)s AND updated_at < now() - make_interval(secs => %(seconds)s)
    ORDER BY created_at LIMIT 500 FOR UPDATE SKIP LOCKED
), checkpoints_gone AS (
    DELETE FROM checkpoints WHERE thread_id = ANY(ARRAY(SELECT id FROM old))
), blobs_gone AS (
    DELETE FROM checkpoint_blobs WHERE thread_id = ANY(ARRAY(SELECT id FROM old))
), writes_gone AS (
    DELETE FROM checkpoint_writes WHERE thread_id = ANY(ARRAY(SELECT id FROM old))
)
UPDATE nightclerk_runs SET pruned = true WHERE id IN (SELECT id FROM old) RETURNING created_at;

-- name: prunable
SELECT count(*) AS count FROM nightclerk_runs
WHERE status IN ('completed', 'rolled_back', 'cancelled') AND NOT pruned
  AND updated_at < now() - make_interval(secs => %(seconds)s);

-- name: prune_spending
DELETE FROM nightclerk_spending WHERE at < now() - interval '24 hours';

-- name: limited_tools
SELECT tool FROM nightclerk_limited_tools WHERE until IS NULL OR until > now() ORDER BY tool;

-- name: note_limited_tool
INSERT INTO nightclerk_limited_tools AS known
VALUES (%(tool)s, CASE WHEN NOT %(has_keys)s THEN now() + interval '25 hours' END)
ON CONFLICT (tool) DO UPDATE SET until = CASE WHEN known.until IS NOT NULL THEN excluded.until END;
