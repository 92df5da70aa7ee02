CREATE TABLE nightclerk_meta (
    name text PRIMARY KEY,
    value text NOT NULL
);

CREATE TABLE nightclerk_runs (
    id text PRIMARY KEY,
    tenant text NOT NULL DEFAULT 'default',
    graph text NOT NULL,
    key text,
    -- Keyed, and of the tenant too. It outlives `forget`, so that the key still cannot start a second run.
    key_digest bytea,
    -- Keyed digests of those whose data it holds.
    people text[],
    erased boolean NOT NULL DEFAULT false,
    -- A keyed digest of the conversation that it is a turn of. Turns are taken in the order of `turn`.
    conversation text,
    turn bigint,
    input_digest bytea NOT NULL,
    status text NOT NULL,
    -- The output, error and standing writes as of the last activation, as JSON.
    summary text NOT NULL DEFAULT '{}',
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    updated_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- Each grant of the lease raises the epoch, and a write from an older epoch is refused.
    epoch integer NOT NULL DEFAULT 0,
    lease_until timestamptz,
    -- Only the lease's holder extends the journal. Decisions and requests wait here until it does.
    inbox text[] NOT NULL DEFAULT '{}',
    inbox_read integer NOT NULL DEFAULT 0,
    -- Signs the journal's last entry, so that cutting entries off the end shows.
    seal bytea NOT NULL,
    priority integer NOT NULL DEFAULT 0,
    tags text[],
    -- When a waiting run's first timer is due, or a queued one that was put off may be tried again.
    wake_at timestamptz,
    -- The DBOS workflow that is on its way to advance the run. Taking the lease uses it up.
    ticket text,
    -- How many holders in a row died before finishing a step.
    crashes integer NOT NULL DEFAULT 0,
    pruned boolean NOT NULL DEFAULT false,
    -- It has come to rest since the server last read its journal.
    news boolean NOT NULL DEFAULT true
) WITH (fillfactor = 70);

CREATE UNIQUE INDEX nightclerk_runs_key ON nightclerk_runs (key_digest, graph) WHERE key_digest IS NOT NULL;
CREATE INDEX nightclerk_runs_by_tenant ON nightclerk_runs (tenant, created_at) WHERE tenant <> 'default';
CREATE INDEX nightclerk_runs_by_person ON nightclerk_runs USING gin (people) WHERE people IS NOT NULL;
CREATE SEQUENCE nightclerk_turns;
CREATE INDEX nightclerk_runs_by_conversation ON nightclerk_runs (conversation, turn) WHERE conversation IS NOT NULL;
CREATE INDEX nightclerk_runs_newest ON nightclerk_runs (created_at);
CREATE INDEX nightclerk_runs_by_graph ON nightclerk_runs (graph, created_at);
CREATE INDEX nightclerk_runs_by_status ON nightclerk_runs (status, created_at);

CREATE INDEX nightclerk_runs_by_tag ON nightclerk_runs USING gin (tags) WHERE tags IS NOT NULL;
CREATE INDEX nightclerk_runs_to_dispatch ON nightclerk_runs (priority DESC, created_at)
    WHERE status = 'queued' AND ticket IS NULL;
CREATE INDEX nightclerk_runs_to_wake ON nightclerk_runs (wake_at) WHERE status = 'waiting' AND wake_at IS NOT NULL;
CREATE INDEX nightclerk_runs_to_follow ON nightclerk_runs (created_at) WHERE news;

CREATE FUNCTION nightclerk_announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('nightclerk_runnable', TG_TABLE_SCHEMA);
    RETURN NULL;
END $$;

CREATE TRIGGER announce AFTER INSERT OR UPDATE OF status ON nightclerk_runs
    FOR EACH ROW WHEN (NEW.status = 'queued') EXECUTE FUNCTION nightclerk_announce();

-- `code` differs between workers whose graphs differ, as during a deploy.
CREATE TABLE nightclerk_workers (
    id text PRIMARY KEY,
    code text NOT NULL,
    alive_until timestamptz NOT NULL,
    -- The ids of its encryption keys. It writes with the first.
    keys text[] NOT NULL DEFAULT '{}'
);

-- The ids of the encryption keys that stored values may need.
CREATE TABLE nightclerk_keys (id text PRIMARY KEY);

CREATE TABLE nightclerk_journal (
    run_id text NOT NULL,
    seq integer NOT NULL,
    at timestamptz NOT NULL,
    kind text NOT NULL,
    tool text,
    -- JSON, as text: the digest covers these exact bytes, and jsonb refuses NUL. NULL once erased.
    payload text,
    digest bytea NOT NULL,
    mac bytea NOT NULL,
    PRIMARY KEY (run_id, seq)
);

-- An index of the journal's review entries, and the row that two reviewers race for.
CREATE TABLE nightclerk_reviews (
    id text PRIMARY KEY,
    run_id text NOT NULL,
    seq integer NOT NULL,
    opened_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    decision text,
    decided_by text,
    role text NOT NULL,
    -- The run's starter, if someone else must decide.
    barred text,
    -- The incident whose end approves it.
    incident text,
    -- The notices that are out: the first, a reminder, the escalation.
    notices integer NOT NULL DEFAULT 0
);

CREATE INDEX nightclerk_reviews_open ON nightclerk_reviews (run_id) WHERE decision IS NULL;
CREATE INDEX nightclerk_reviews_oldest ON nightclerk_reviews (opened_at, id) WHERE decision IS NULL;

-- The calls that hold a business key. There are several only when a person allowed another.
CREATE TABLE nightclerk_claims (
    key text NOT NULL,
    call text NOT NULL,
    run_id text NOT NULL,
    args_digest text NOT NULL,
    state text NOT NULL CHECK (state IN ('pending', 'done', 'unknown')),
    adopted boolean NOT NULL DEFAULT false,
    waiters text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (key, call)
);

CREATE INDEX nightclerk_claims_by_run ON nightclerk_claims (run_id);

-- A row exists while a tool's latest call failed.
CREATE TABLE nightclerk_breakers (
    tool text PRIMARY KEY,
    failures integer NOT NULL,
    open_until timestamptz
);

CREATE TABLE nightclerk_rates (
    tool text PRIMARY KEY,
    next_at timestamptz NOT NULL
);

-- What each call has used of a daily cap.
CREATE TABLE nightclerk_spending (
    bucket text NOT NULL,
    call text NOT NULL,
    amount numeric NOT NULL,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (call, bucket)
);

CREATE INDEX nightclerk_spending_by_bucket ON nightclerk_spending (bucket, at) INCLUDE (amount, call);

CREATE TABLE nightclerk_holds (
    tool text NOT NULL,
    owner text NOT NULL,
    by text,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (tool, owner)
);

CREATE TABLE nightclerk_held_runs (
    tool text NOT NULL,
    run_id text NOT NULL,
    PRIMARY KEY (tool, run_id)
);

-- Each tracked run of a suite. `cases` is a digest of its cases, and `fallen` names the measures that drifted.
CREATE TABLE nightclerk_scores (
    suite text NOT NULL,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    cases text NOT NULL,
    scores jsonb NOT NULL,
    fallen text[] NOT NULL,
    PRIMARY KEY (suite, at)
);

-- Each version of each piece. A change to what is searchable takes the next `revision`, which is what indexes follow.
CREATE TABLE nightclerk_knowledge (
    id text PRIMARY KEY,
    tenant text NOT NULL DEFAULT 'default',
    -- The users on whose behalf it, and the versions that it was edited from, were proposed.
    people text[] NOT NULL DEFAULT '{}',
    number bigint GENERATED ALWAYS AS IDENTITY,
    lineage text NOT NULL,
    version integer NOT NULL,
    status text NOT NULL DEFAULT 'proposed',
    revision bigint,
    text text NOT NULL,
    source text NOT NULL,
    heading text NOT NULL,
    page integer,
    tags text[] NOT NULL,
    valid_from timestamptz,
    valid_until timestamptz,
    imported boolean NOT NULL,
    proposed_by text NOT NULL,
    proposed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    approved_by text[] NOT NULL DEFAULT '{}',
    retired_by text,
    reason text,
    UNIQUE (lineage, version),
    UNIQUE (tenant, revision)
);

CREATE SEQUENCE nightclerk_knowledge_revisions;
CREATE INDEX nightclerk_knowledge_by_status ON nightclerk_knowledge (tenant, status, number);
CREATE INDEX nightclerk_knowledge_by_source ON nightclerk_knowledge (source);

-- Four bytes that count the rows, and then rows of float32, each of length 1: the whole text, and then its parts.
CREATE TABLE nightclerk_vectors (
    id text NOT NULL,
    model text NOT NULL,
    vector bytea NOT NULL,
    PRIMARY KEY (id, model)
);

-- Facts and preferences. `person` and `name` are keyed digests, and `at` is when the user said or did it.
CREATE TABLE nightclerk_personal (
    person text NOT NULL,
    name text NOT NULL,
    item text NOT NULL,
    at timestamptz NOT NULL,
    PRIMARY KEY (person, name)
);

-- `signature` stands for the failure that it is about, and `run_id` is the run that proposed it.
CREATE TABLE nightclerk_lessons (
    id text PRIMARY KEY,
    tenant text NOT NULL,
    process text NOT NULL,
    signature text NOT NULL,
    status text NOT NULL DEFAULT 'proposed',
    item text NOT NULL,
    evidence text[] NOT NULL,
    run_id text NOT NULL,
    decided_by text,
    since timestamptz NOT NULL DEFAULT clock_timestamp()
);

CREATE UNIQUE INDEX nightclerk_lessons_live ON nightclerk_lessons (tenant, signature) WHERE status IN ('proposed', 'active');

-- The runs that were given a lesson. `helped` is NULL until the run has been looked at.
CREATE TABLE nightclerk_lesson_uses (
    lesson text NOT NULL REFERENCES nightclerk_lessons ON DELETE CASCADE,
    run_id text NOT NULL,
    helped boolean,
    PRIMARY KEY (lesson, run_id)
);

-- What people did to no run in particular.
CREATE TABLE nightclerk_actions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    action text NOT NULL,
    subject text NOT NULL,
    detail text,
    by text,
    caller jsonb NOT NULL
);

CREATE TABLE nightclerk_users (
    name text PRIMARY KEY,
    roles text[] NOT NULL,
    tenant text NOT NULL
);

CREATE UNIQUE INDEX nightclerk_users_in_any_case ON nightclerk_users (lower(name));

-- A console session is a token too. It expires, and goes with the token that it was opened with.
CREATE TABLE nightclerk_tokens (
    id text PRIMARY KEY,
    digest bytea NOT NULL UNIQUE,
    name text NOT NULL REFERENCES nightclerk_users ON DELETE CASCADE,
    opened_with text REFERENCES nightclerk_tokens ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    expires_at timestamptz
);

-- How many of each journal's entries the next three tables reflect. All four can be rebuilt from the journals.
CREATE TABLE nightclerk_followed (
    run_id text PRIMARY KEY,
    entries integer NOT NULL
);

-- What a run can be searched by, such as `tool refund`. `status` is the one that it last came to rest in.
CREATE TABLE nightclerk_terms (
    run_id text NOT NULL,
    term text NOT NULL,
    status text NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (run_id, term)
);

CREATE INDEX nightclerk_terms_newest ON nightclerk_terms (term, created_at, run_id);
CREATE INDEX nightclerk_terms_by_status ON nightclerk_terms (term, status, created_at, run_id);

-- `subject` is a process, a tool or a model, as `kind` says.
CREATE TABLE nightclerk_tallies (
    hour timestamptz NOT NULL,
    process text NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    measure text NOT NULL,
    amount numeric NOT NULL,
    PRIMARY KEY (hour, process, kind, subject, measure)
);

-- Each run's latest error of each kind.
CREATE TABLE nightclerk_errors (
    run_id text NOT NULL,
    source text NOT NULL,
    kind text NOT NULL,
    at timestamptz NOT NULL,
    PRIMARY KEY (run_id, source, kind)
);

CREATE INDEX nightclerk_errors_newest ON nightclerk_errors (at);

-- `key` is the same for each occurrence of one trouble, and `since` tells them apart. `report` is JSON.
CREATE TABLE nightclerk_incidents (
    id text PRIMARY KEY,
    key text NOT NULL,
    since timestamptz NOT NULL,
    cause text NOT NULL,
    title text NOT NULL,
    tool text,
    opened_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    last_at timestamptz NOT NULL,
    runs integer NOT NULL DEFAULT 0,
    report text NOT NULL,
    announced boolean NOT NULL DEFAULT false,
    playbook_run text,
    resolved_at timestamptz,
    resolved_by text,
    remedy text,
    UNIQUE (key, since)
);

CREATE UNIQUE INDEX nightclerk_incidents_open ON nightclerk_incidents (key) WHERE resolved_at IS NULL;
CREATE INDEX nightclerk_incidents_newest ON nightclerk_incidents (opened_at);

-- Webhooks and notices. `target` names a setting, never an address. `due_at` is NULL once it is sent or given up.
CREATE TABLE nightclerk_outbox (
    id text PRIMARY KEY,
    target text NOT NULL,
    body text NOT NULL,
    -- The run or incident that it tells of.
    about text,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    due_at timestamptz DEFAULT clock_timestamp(),
    attempts integer NOT NULL DEFAULT 0,
    problem text
);

CREATE INDEX nightclerk_outbox_due ON nightclerk_outbox (target, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX nightclerk_outbox_failing ON nightclerk_outbox (created_at) WHERE problem IS NOT NULL;

-- Stores what any number of runs have staged, fenced by each one's epoch. Safe to repeat.
--
-- Each row in `batch` is a JSON array of its table's columns, with a blob given as its start and length in `bytes`.
-- It is a function so that its plans are made once, also behind a pooler, and use indexes however small the tables were then.
CREATE FUNCTION nightclerk_commit(batch jsonb, bytes bytea, lease_seconds float)
RETURNS TABLE (id text, status text, inbox text[], updated_at timestamptz, failing_tools text[], held_tools text[])
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    staged jsonb;
    lost text[] := '{}';
BEGIN
    failing_tools := ARRAY(SELECT tool FROM nightclerk_breakers);
    held_tools := ARRAY(SELECT tool FROM nightclerk_holds);

    -- id, epoch, seal, signals read, whether a step finished; and on release: status, summary, time to wake.
    FOR staged IN SELECT jsonb_array_elements(batch -> 'runs') LOOP
        UPDATE nightclerk_runs AS run
        SET seal = coalesce(decode(staged ->> 2, 'hex'), run.seal),
            inbox = run.inbox[(staged ->> 3)::int - run.inbox_read + 1:],
            inbox_read = (staged ->> 3)::int,
            crashes = CASE WHEN (staged ->> 4)::bool OR staged ->> 5 IS NOT NULL THEN 0 ELSE run.crashes END,
            -- A signal that arrived during the activation keeps the run from parking.
            status = CASE
                WHEN staged ->> 5 IN ('waiting', 'failed', 'paused')
                     AND run.inbox_read + cardinality(run.inbox) > (staged ->> 3)::int THEN 'queued'
                ELSE coalesce(staged ->> 5, run.status) END,
            summary = coalesce(staged ->> 6, run.summary),
            wake_at = CASE WHEN run.inbox_read + cardinality(run.inbox) = (staged ->> 3)::int
                THEN (staged ->> 7)::timestamptz END,
            lease_until = CASE WHEN staged ->> 5 IS NULL THEN clock_timestamp() + make_interval(secs => lease_seconds) END,
            ticket = NULL,
            news = run.news OR staged ->> 5 IS NOT NULL,
            updated_at = clock_timestamp()
        WHERE run.id = staged ->> 0 AND run.epoch = (staged ->> 1)::int
        RETURNING run.id, run.status, run.inbox, run.updated_at INTO id, status, inbox, updated_at;
        IF FOUND THEN RETURN NEXT; ELSE lost := lost || (staged ->> 0); END IF;
    END LOOP;

    IF batch -> 'entries' <> '[]' THEN
        INSERT INTO nightclerk_journal
        SELECT r ->> 0, (r ->> 1)::int, (r ->> 2)::timestamptz, r ->> 3, r ->> 4, r ->> 5,
               decode(r ->> 6, 'hex'), decode(r ->> 7, 'hex')
        FROM jsonb_array_elements(batch -> 'entries') AS r WHERE r ->> 0 <> ALL(lost)
        ON CONFLICT DO NOTHING;
    END IF;

    IF batch -> 'checkpoints' <> '[]' THEN
        INSERT INTO checkpoint_blobs (thread_id, checkpoint_ns, channel, version, type, blob)
        SELECT r ->> 0, r ->> 1, r ->> 2, r ->> 3, r ->> 4, substr(bytes, (r ->> 5)::int, (r ->> 6)::int)
        FROM jsonb_array_elements(batch -> 'blobs') AS r WHERE r ->> 0 <> ALL(lost)
        ON CONFLICT DO NOTHING;

        INSERT INTO checkpoints (thread_id, checkpoint_ns, checkpoint_id, parent_checkpoint_id, checkpoint, metadata)
        SELECT r ->> 0, r ->> 1, r ->> 2, r ->> 3, r -> 4, r -> 5
        FROM jsonb_array_elements(batch -> 'checkpoints') AS r WHERE r ->> 0 <> ALL(lost)
        ON CONFLICT (thread_id, checkpoint_ns, checkpoint_id)
        DO UPDATE SET checkpoint = excluded.checkpoint, metadata = excluded.metadata;
    END IF;

    IF batch -> 'writes' <> '[]' THEN
        INSERT INTO checkpoint_writes (thread_id, checkpoint_ns, checkpoint_id, task_id, task_path, idx, channel, type, blob)
        SELECT r ->> 0, r ->> 1, r ->> 2, r ->> 3, r ->> 4, (r ->> 5)::int, r ->> 6, r ->> 7,
               substr(bytes, (r ->> 8)::int, (r ->> 9)::int)
        FROM jsonb_array_elements(batch -> 'writes') AS r WHERE r ->> 0 <> ALL(lost)
        -- Errors, interrupts and resume values have negative positions, and replace their earlier selves.
        ON CONFLICT (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
        DO UPDATE SET channel = excluded.channel, type = excluded.type, blob = excluded.blob
        WHERE excluded.idx < 0;
    END IF;
END $$;
