-- The tools under whose names business keys or spending are stored. A rename would lose those.
-- `until` is NULL if the tool has business keys, which never lapse.
CREATE TABLE nightclerk_limited_tools (
    tool text PRIMARY KEY,
    until timestamptz
);

-- Keys and buckets are digests, so the journal must say whose they may be.
INSERT INTO nightclerk_limited_tools
SELECT DISTINCT tool, NULL::timestamptz FROM nightclerk_journal
WHERE kind = 'intent' AND tool IS NOT NULL AND run_id IN (SELECT run_id FROM nightclerk_claims);

INSERT INTO nightclerk_limited_tools
SELECT DISTINCT tool, now() + interval '24 hours' FROM nightclerk_journal
WHERE kind = 'intent' AND tool IS NOT NULL AND at > now() - interval '24 hours'
  AND EXISTS (SELECT FROM nightclerk_spending WHERE at > now() - interval '24 hours')
ON CONFLICT DO NOTHING;
