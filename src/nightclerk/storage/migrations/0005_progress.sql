-- Until when somebody waits to hear that a run's status has changed, or that it has new entries.
ALTER TABLE nightclerk_runs ADD COLUMN status_watched_until timestamptz, ADD COLUMN entries_watched_until timestamptz;

CREATE FUNCTION nightclerk_announce_progress() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('nightclerk_progress', TG_TABLE_SCHEMA || ' ' || NEW.id);
    RETURN NULL;
END $$;

-- Commits that notify take turns for one lock in the whole cluster, so only a change that is awaited does.
CREATE TRIGGER announce_progress AFTER UPDATE OF status, seal ON nightclerk_runs FOR EACH ROW WHEN (
    NEW.status_watched_until > now()
    AND (NEW.status <> OLD.status OR (NEW.entries_watched_until > now() AND NEW.seal <> OLD.seal))
) EXECUTE FUNCTION nightclerk_announce_progress();
