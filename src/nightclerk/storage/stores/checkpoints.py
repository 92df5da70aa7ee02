"""What LangGraph's saver has no method for."""

from datetime import datetime

from nightclerk.storage.queries import Store, one, rows, statement


class Checkpoints(Store):
    @statement
    def drop_task_writes(self, run_id: str | None, checkpoint: str, task: str | None) -> str:
        return """DELETE FROM checkpoint_writes
            WHERE thread_id = %(run_id)s AND checkpoint_ns = '' AND checkpoint_id = %(checkpoint)s AND idx >= 0
              AND (%(task)s::text IS NULL OR task_id = %(task)s)"""

    @statement
    def put_write(
        self, run_id: str | None, checkpoint: str, task: str, idx: int, channel: str, type: str, blob: bytes
    ) -> str:
        return """INSERT INTO checkpoint_writes (thread_id, checkpoint_ns, checkpoint_id, task_id, task_path, idx,
                channel, type, blob)
            VALUES (%(run_id)s, '', %(checkpoint)s, %(task)s, '', %(idx)s, %(channel)s, %(type)s, %(blob)s)"""

    @rows(str)
    def nested_namespaces(self, run_id: str, checkpoint: str) -> str:
        return """SELECT DISTINCT checkpoint_ns FROM checkpoints
            WHERE thread_id = %(run_id)s AND checkpoint_ns <> '' AND metadata -> 'parents' ->> '' = %(checkpoint)s"""

    @rows(datetime)
    def prune(self, seconds: float, after: datetime) -> str:
        """The journal, the run's own row and its business keys stay."""
        return """WITH old AS (
                SELECT id FROM nightclerk_runs WHERE status IN ('completed', 'rolled_back', 'cancelled') AND NOT pruned
                  AND created_at >= %(after)s AND updated_at < now() - make_interval(secs => %(seconds)s)
                ORDER BY created_at LIMIT 500 FOR UPDATE SKIP LOCKED
            ), checkpoints_gone AS (
                DELETE FROM checkpoints WHERE thread_id = ANY(ARRAY(SELECT id FROM old))
            ), blobs_gone AS (
                DELETE FROM checkpoint_blobs WHERE thread_id = ANY(ARRAY(SELECT id FROM old))
            ), writes_gone AS (
                DELETE FROM checkpoint_writes WHERE thread_id = ANY(ARRAY(SELECT id FROM old))
            )
            UPDATE nightclerk_runs SET pruned = true WHERE id IN (SELECT id FROM old) RETURNING created_at"""

    @one(int)
    def prunable(self, seconds: float) -> str:
        return """SELECT count(*) AS count FROM nightclerk_runs
            WHERE status IN ('completed', 'rolled_back', 'cancelled') AND NOT pruned
              AND updated_at < now() - make_interval(secs => %(seconds)s)"""
