-- How often a run's customer links were revoked. A link is signed with the count, so raising it ends them all.
ALTER TABLE nightclerk_runs ADD COLUMN link_revocations integer NOT NULL DEFAULT 0;
