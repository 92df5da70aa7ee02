-- What the API and the console ask.

-- name: add_user
INSERT INTO nightclerk_users VALUES (%(name)s, %(roles)s, %(tenant)s) ON CONFLICT DO NOTHING RETURNING name;

-- name: set_roles
UPDATE nightclerk_users SET roles = %(roles)s WHERE name = %(name)s RETURNING name;

-- name: remove_user
DELETE FROM nightclerk_users WHERE name = %(name)s RETURNING tenant;

-- name: users
SELECT name, roles, tenant, coalesce((
    SELECT jsonb_agg(jsonb_build_object('id', id, 'created_at', created_at) ORDER BY created_at)
    FROM nightclerk_tokens WHERE name = person.name AND opened_with IS NULL
), '[]') AS tokens
FROM nightclerk_users AS person ORDER BY name;

-- name: add_token
WITH expired AS (DELETE FROM nightclerk_tokens WHERE expires_at < now())
INSERT INTO nightclerk_tokens (id, digest, name, opened_with, expires_at)
SELECT %(id)s, %(digest)s, name, %(opened_with)s, now() + make_interval(secs => %(seconds)s)
FROM nightclerk_users WHERE name = %(name)s
RETURNING id;

-- name: revoke_token
DELETE FROM nightclerk_tokens WHERE id = %(id)s RETURNING name;

-- name: bearer
SELECT token.id AS token_id, name, roles, tenant, EXISTS (SELECT FROM nightclerk_runs WHERE tenant <> 'default') AS among_tenants
FROM nightclerk_tokens AS token JOIN nightclerk_users USING (name)
WHERE digest = %(digest)s AND coalesce(expires_at > now(), true);

-- name: key_of_another_process
SELECT id FROM nightclerk_runs WHERE key_digest = %(key_digest)s AND graph <> %(graph)s LIMIT 1;

-- name: entries_after
SELECT run.status, entry.seq, entry.at, entry.kind, entry.payload
FROM nightclerk_runs AS run LEFT JOIN nightclerk_journal AS entry ON entry.run_id = run.id AND entry.seq > %(after)s
WHERE run.id = %(id)s ORDER BY entry.seq LIMIT 500;

-- name: run_version
SELECT encode(seal, 'hex') || status AS version FROM nightclerk_runs WHERE id = %(id)s AND tenant = coalesce(%(tenant)s, tenant);

-- name: inbox
-- With no `roles`, everyone's. A run that has one of the `hidden` tags is left out, here and in a search.
SELECT review.id, review.run_id, review.opened_at, entry.payload, run.graph, run.key
FROM (
    SELECT * FROM nightclerk_reviews AS review
    WHERE decision IS NULL AND role <> 'user' AND (%(roles)s::text[] IS NULL OR role = ANY(%(roles)s))
      AND coalesce(barred <> %(name)s, true)
      AND (%(after)s::text IS NULL OR (opened_at, id) > (SELECT opened_at, id FROM nightclerk_reviews WHERE id = %(after)s))
      AND (SELECT tenant = %(tenant)s AND NOT coalesce(tags && ('shadow'::text || %(hidden)s::text[]), false) FROM nightclerk_runs WHERE id = review.run_id)
    ORDER BY opened_at, id LIMIT %(limit)s
) AS review
JOIN nightclerk_journal AS entry USING (run_id, seq) JOIN nightclerk_runs AS run ON run.id = review.run_id
ORDER BY review.opened_at, review.id;

-- name: badges
-- Counting stops at 100, so that it costs the same however long the queue is.
SELECT (SELECT count(*) FROM (
    SELECT FROM nightclerk_reviews AS review
    WHERE decision IS NULL AND role <> 'user' AND (%(roles)s::text[] IS NULL OR role = ANY(%(roles)s))
      AND coalesce(barred <> %(name)s, true)
      AND (SELECT tenant = %(tenant)s AND NOT coalesce(tags && ('shadow'::text || %(hidden)s::text[]), false) FROM nightclerk_runs WHERE id = review.run_id)
    ORDER BY opened_at LIMIT 100
) AS some_reviews) AS inbox, (SELECT count(*) FROM nightclerk_incidents WHERE resolved_at IS NULL) AS incidents;

-- name: search_runs
SELECT id, graph, key, status, summary, created_at, updated_at, coalesce(tags, '{}') AS tags, wake_at, erased
FROM nightclerk_runs AS run
WHERE tenant = %(tenant)s AND created_at <= %(before)s AND (created_at, id) < (%(before)s, %(before_id)s)
  AND (%(graph)s::text IS NULL OR graph = %(graph)s)
  AND (%(status)s::text IS NULL OR status = %(status)s)
  AND (%(key_digest)s::bytea IS NULL OR key_digest = %(key_digest)s)
  AND (%(tag)s::text[] IS NULL OR tags && %(tag)s::text[]) AND NOT coalesce(tags && %(hidden)s::text[], false)
  AND (%(terms)s::text[] = '{}' OR %(terms)s::text[] <@ ARRAY(SELECT term FROM nightclerk_terms WHERE run_id = run.id))
ORDER BY created_at DESC, id DESC LIMIT %(limit)s;

-- name: search_terms
-- Walks the first term's runs, newest first, until it has a page. OFFSET 0 keeps the planner to that order.
SELECT run.* FROM nightclerk_terms AS first CROSS JOIN LATERAL (
    SELECT id, graph, key, status, summary, created_at, updated_at, coalesce(tags, '{}') AS tags, wake_at, erased
    FROM nightclerk_runs WHERE id = first.run_id AND tenant = %(tenant)s OFFSET 0
) AS run
WHERE first.term = (%(terms)s::text[])[1] AND (first.created_at, first.run_id) < (%(before)s, %(before_id)s)
  AND (%(status)s::text IS NULL OR (first.status = %(status)s AND run.status = %(status)s))
  AND (%(graph)s::text IS NULL OR run.graph = %(graph)s)
  AND (%(tag)s::text[] IS NULL OR run.tags && %(tag)s::text[]) AND NOT run.tags && %(hidden)s::text[]
  AND (cardinality(%(terms)s::text[]) = 1
       OR %(terms)s::text[] <@ ARRAY(SELECT term FROM nightclerk_terms WHERE run_id = first.run_id))
ORDER BY first.created_at DESC, first.run_id DESC LIMIT %(limit)s;

-- name: latest_scores
SELECT suite, at, cases, scores, fallen FROM (
    SELECT *, row_number() OVER (PARTITION BY suite ORDER BY at DESC) AS age FROM nightclerk_scores
) AS numbered WHERE age <= 30 ORDER BY suite, at;

-- name: is_of_a_playbook
-- By the id of a run, or of one of its reviews.
SELECT id FROM nightclerk_runs
WHERE id IN (%(id)s, (SELECT run_id FROM nightclerk_reviews WHERE id = %(id)s)) AND tenant = %(tenant)s AND tags @> '{playbook}';

-- name: link_revocations
SELECT link_revocations FROM nightclerk_runs WHERE id = %(id)s AND NOT erased;

-- name: revoke_links
UPDATE nightclerk_runs SET link_revocations = link_revocations + 1 WHERE id = %(id)s;

-- name: removals_of_user
-- `detail` is their tenant, where that was recorded.
SELECT detail FROM nightclerk_actions WHERE action = 'remove user' AND subject = %(name)s;

-- name: turns_with_person
SELECT id, payload FROM nightclerk_runs JOIN nightclerk_journal ON run_id = id AND seq = 0
WHERE people @> ARRAY[%(person)s::text] AND strpos(conversation, ' ') = 0;

-- name: close_conversations
-- Their turns stay together and in order, under an id that no name leads to. A message's key would lead there too.
UPDATE nightclerk_runs SET conversation = conversation || ' ' || %(closing)s::text, key_digest = NULL
WHERE id = ANY(%(runs)s::text[]);
