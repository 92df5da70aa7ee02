"""Changes a stored state in place. A new checkpoint would give every task a new id, and so repeat its writes."""

from typing import Any

from langgraph.channels import LastValue
from langgraph.checkpoint.base import CheckpointTuple

from nightclerk.engine.compatibility import Position
from nightclerk.engine.loading import Graph
from nightclerk.store.commits import Lease
from nightclerk.store.saver import Saver

# The task id under which LangGraph keeps the writes of `Command(update=...)`.
_NO_TASK = "00000000-0000-0000-0000-000000000000"


def stage_migration(lease: Lease, saver: Saver, position: Position) -> None:
    if (saved := position.saved) is None:
        return
    checkpoint, versions = saved.checkpoint, saved.checkpoint["channel_versions"]
    for channel in position.changed:
        version: Any = versions.get(channel)
        versions[channel] = saver.get_next_version(version, None)
    place = {**saved.config["configurable"], "checkpoint_id": None}
    saver.stage(lease, {"configurable": place}, checkpoint, saved.metadata, versions)
    # Branches that had finished this step wrote in the old shape. They execute again, on their recorded results.
    _drop_writes(lease, saved, of_no_task=False)


def stage_update(lease: Lease, saver: Saver, graph: Graph, saved: CheckpointTuple, update: dict[str, Any]) -> None:
    """Stage the writes that `Command(update=...)` would make, so that they commit with their journal entry."""
    replaced = {name for name in update if isinstance(graph.channels[name], LastValue)}
    earlier = [(name, value) for task, name, value in saved.pending_writes or () if task == _NO_TASK]
    _drop_writes(lease, saved, of_no_task=True)
    kept = [(name, value) for name, value in earlier if name not in replaced and name in graph.channels]
    for idx, (channel, value) in enumerate([*kept, *update.items()]):
        kind, blob = saver.serde.dumps_typed(value)
        write = {"idx": idx, "channel": channel, "type": kind, "blob": blob}
        lease.staged.statements.append(("put_write", {**_place(lease, saved), **write}))


def _drop_writes(lease: Lease, saved: CheckpointTuple, *, of_no_task: bool) -> None:
    lease.staged.statements.append(("drop_task_writes", {**_place(lease, saved), "of_no_task": of_no_task}))


def _place(lease: Lease, saved: CheckpointTuple) -> dict[str, Any]:
    return {"run_id": lease.run_id, "checkpoint": saved.checkpoint["id"], "no_task": _NO_TASK}
