"""Business keys and daily caps."""

from decimal import Decimal

from nightclerk.core.coordination import Claim, ClaimState
from nightclerk.storage.queries import Store, one, rows, statement
from nightclerk.storage.stores.runs import WAKE


class Claims(Store):
    @statement
    def lock_business_key(self, key: str) -> str:
        return "SELECT pg_advisory_xact_lock(hashtextextended(%(key)s, 0))"

    @rows(Claim)
    def claims(self, key: str) -> str:
        return """SELECT call, run_id, args_digest, state,
                   coalesce((SELECT lease_until > clock_timestamp() FROM nightclerk_runs WHERE id = run_id), false)
                       AS active
            FROM nightclerk_claims WHERE key = %(key)s ORDER BY call"""

    @statement
    def claim(self, key: str, call: str, run_id: str, args_digest: str) -> str:
        return """INSERT INTO nightclerk_claims (key, call, run_id, args_digest, state)
            VALUES (%(key)s, %(call)s, %(run_id)s, %(args_digest)s, 'pending') ON CONFLICT DO NOTHING"""

    @statement
    def adopt_claim(self, key: str, call: str, run_id: str) -> str:
        return """UPDATE nightclerk_claims SET adopted = adopted OR run_id <> %(run_id)s
            WHERE key = %(key)s AND call = %(call)s AND state = 'done'"""

    @rows(bool)
    def reopen_claim(self, run_id: str, call: str) -> str:
        """Before an undo: nobody may adopt the effect from here on. Says whether somebody already has."""
        return """UPDATE nightclerk_claims SET state = 'pending' WHERE run_id = %(run_id)s AND call = %(call)s
            RETURNING adopted"""

    @statement
    def await_claim(self, key: str, call: str, run_id: str) -> str:
        return """UPDATE nightclerk_claims SET waiters = array_remove(waiters, %(run_id)s) || %(run_id)s::text
            WHERE key = %(key)s AND call = %(call)s AND state = 'pending'"""

    @rows(str)
    def pending_claims(self, run_id: str) -> str:
        return "SELECT call FROM nightclerk_claims WHERE run_id = %(run_id)s AND state = 'pending'"

    @statement
    def settle_claim(self, run_id: str, call: str, state: ClaimState | None) -> str:
        """No state frees the key. The runs that wait for it are woken."""
        return f"""WITH freed AS (
                DELETE FROM nightclerk_claims WHERE run_id = %(run_id)s AND call = %(call)s AND %(state)s::text IS NULL
                RETURNING waiters
            ), settled AS (
                UPDATE nightclerk_claims SET state = %(state)s
                WHERE run_id = %(run_id)s AND call = %(call)s AND %(state)s::text IS NOT NULL RETURNING waiters
            )
            {WAKE} (SELECT unnest(waiters) FROM freed UNION SELECT unnest(waiters) FROM settled)"""

    @one(tuple[int, Decimal])
    def spent(self, bucket: str, call: str) -> str:
        return """SELECT count(*) AS count, coalesce(sum(amount), 0) AS total FROM nightclerk_spending
            WHERE bucket = %(bucket)s AND at > now() - interval '24 hours' AND call <> %(call)s"""

    @statement
    def spend(self, bucket: str, call: str, amount: Decimal) -> str:
        return """INSERT INTO nightclerk_spending (bucket, call, amount) VALUES (%(bucket)s, %(call)s, %(amount)s)
            ON CONFLICT (call, bucket) DO UPDATE SET amount = excluded.amount, at = excluded.at"""

    @statement
    def unspend(self, call: str) -> str:
        return "DELETE FROM nightclerk_spending WHERE call = %(call)s"

    @statement
    def prune_spending(self) -> str:
        return "DELETE FROM nightclerk_spending WHERE at < now() - interval '24 hours'"

    @rows(str)
    def limited_tools(self) -> str:
        return "SELECT tool FROM nightclerk_limited_tools WHERE until IS NULL OR until > now() ORDER BY tool"

    @statement
    def note_limited_tool(self, tool: str, has_keys: bool) -> str:
        return """INSERT INTO nightclerk_limited_tools AS known
            VALUES (%(tool)s, CASE WHEN NOT %(has_keys)s THEN now() + interval '25 hours' END)
            ON CONFLICT (tool) DO UPDATE SET until = CASE WHEN known.until IS NOT NULL THEN excluded.until END"""
