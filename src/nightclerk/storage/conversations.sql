-- name: turns
-- The latest, newest first.
SELECT id, graph, key, status, summary, created_at, updated_at, coalesce(tags, '{}') AS tags, wake_at
FROM nightclerk_runs WHERE conversation = %(conversation)s ORDER BY turn DESC LIMIT %(limit)s;

-- name: unfinished_turns
SELECT id, status, wake_at FROM nightclerk_runs
WHERE conversation = %(conversation)s AND status IN ('queued', 'running', 'waiting', 'paused') ORDER BY turn;

-- name: turns_before
SELECT earlier.id, earlier.status, earlier.summary, EXISTS (
    SELECT FROM nightclerk_runs WHERE conversation = run.conversation AND turn < run.turn
      AND status IN ('queued', 'running', 'waiting', 'paused')
) AS must_wait
FROM nightclerk_runs AS run JOIN nightclerk_runs AS earlier ON earlier.conversation = run.conversation AND earlier.turn < run.turn
WHERE run.id = %(id)s AND earlier.turn < coalesce((SELECT turn FROM nightclerk_runs WHERE id = %(before)s), run.turn)
ORDER BY earlier.turn DESC LIMIT 1;

-- name: later_turn
SELECT later.id FROM nightclerk_runs AS run
JOIN nightclerk_runs AS later ON later.conversation = run.conversation AND later.turn > run.turn
WHERE run.id = %(id)s LIMIT 1;

-- name: wake_next_turn
UPDATE nightclerk_runs
SET inbox = inbox || ''::text, wake_at = NULL, status = CASE WHEN status = 'waiting' THEN 'queued' ELSE status END
WHERE status IN ('waiting', 'running') AND id = (
    SELECT later.id FROM nightclerk_runs AS run
    JOIN nightclerk_runs AS later ON later.conversation = run.conversation AND later.turn > run.turn
    WHERE run.id = %(id)s AND later.status IN ('queued', 'running', 'waiting', 'paused') ORDER BY later.turn LIMIT 1
);

-- name: last_entry
SELECT max(seq) AS seq FROM nightclerk_journal WHERE run_id = %(id)s;

-- name: calls_after
SELECT seq, at, kind, payload FROM nightclerk_journal
WHERE run_id = %(id)s AND seq > %(after)s AND kind IN ('result', 'failure') AND payload IS NOT NULL
  AND (SELECT conversation = %(conversation)s FROM nightclerk_runs WHERE id = %(id)s)
ORDER BY seq LIMIT 100;
