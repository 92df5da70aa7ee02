-- The runs that wait behind a tool's open breaker. They take turns to probe, and those that were never
-- sent go first: the others' own requests may be what fails.
CREATE TABLE nightclerk_outage_waits (
    tool text NOT NULL,
    run_id text NOT NULL,
    tried boolean NOT NULL,
    since timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (tool, run_id)
);

CREATE INDEX nightclerk_outage_waits_in_turn ON nightclerk_outage_waits (tool, tried, since);

-- Set while the run's journal may lack its end, until an operator says that nothing was lost.
ALTER TABLE nightclerk_runs ADD COLUMN restored_at timestamptz;
CREATE INDEX nightclerk_runs_restored ON nightclerk_runs (restored_at) WHERE restored_at IS NOT NULL;

-- One row: where this data was last seen. `place` is cheap to read, and changes whenever `history` can have.
CREATE TABLE nightclerk_origin (place text NOT NULL, history text NOT NULL, restored_at timestamptz);
INSERT INTO nightclerk_origin VALUES ('', '');

CREATE FUNCTION nightclerk_doubt_runs() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE nightclerk_origin SET restored_at = clock_timestamp();
    -- A holder may have outlived the failover, with an epoch that was granted in the commits that are lost.
    UPDATE nightclerk_runs SET restored_at = clock_timestamp(), epoch = epoch + 10000, lease_until = clock_timestamp()
    WHERE status IN ('queued', 'running', 'waiting', 'paused', 'failed');
END $$;

-- A restore gives the tables new oids, and a promoted replica begins a new timeline. Either may have lost commits.
CREATE FUNCTION nightclerk_notice_restore() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    tables text := concat_ws(
        ' ', (SELECT oid FROM pg_database WHERE datname = current_database()),
        (SELECT tableoid FROM nightclerk_origin LIMIT 1)
    );
    here text := concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), tables);
    cluster text;
    timeline text;
    known text;
BEGIN
    IF EXISTS (SELECT FROM nightclerk_origin WHERE place = here) THEN RETURN; END IF;
    -- A hosted PostgreSQL may keep any of these to itself.
    BEGIN
        cluster := (pg_control_system()).system_identifier;
    EXCEPTION WHEN insufficient_privilege OR feature_not_supported THEN NULL;
    END;
    BEGIN
        timeline := left(pg_walfile_name(pg_current_wal_lsn()), 8);
    EXCEPTION WHEN insufficient_privilege OR feature_not_supported OR object_not_in_prerequisite_state THEN NULL;
    END;
    SELECT history INTO known FROM nightclerk_origin FOR UPDATE;
    UPDATE nightclerk_origin SET place = here, history = concat_ws(' ', cluster, timeline, tables);
    IF known NOT IN ('', concat_ws(' ', cluster, timeline, tables)) THEN
        PERFORM nightclerk_doubt_runs();
    END IF;
END $$;

-- A run that is started after a failover has lost nothing, so the failover must be noticed before it is stored.
CREATE FUNCTION nightclerk_before_new_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM nightclerk_notice_restore();
    RETURN NULL;
END $$;

CREATE TRIGGER notice_restore BEFORE INSERT ON nightclerk_runs EXECUTE FUNCTION nightclerk_before_new_run();

-- As before, but it first looks for a restore: behind a pooler, the server can change under an open connection.
CREATE OR REPLACE FUNCTION nightclerk_commit(batch jsonb, bytes bytea, lease_seconds float)
RETURNS TABLE (id text, status text, inbox text[], updated_at timestamptz, failing_tools text[], held_tools text[])
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    staged jsonb;
    lost text[] := '{}';
BEGIN
    PERFORM nightclerk_notice_restore();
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
