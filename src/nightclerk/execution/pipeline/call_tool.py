"""A tool call from top to bottom.

Arguments, identity, permission and what the journal already knows are here. Then `admission` (guards, approval,
caps, `once_per`), `delivery` (breaker, retries, fallbacks), `attempt` (intent, send, result check) and,
when a send gives no clear answer, `doubt`.
"""

import asyncio
from functools import partial

from nightclerk._upstream.traffic import unwatched
from nightclerk.core.errors import ToolError
from nightclerk.core.journal.entries import Result
from nightclerk.core.labels import new_id
from nightclerk.execution.flow.reviews import collect_answers
from nightclerk.execution.pipeline import caps, once, outages, outside
from nightclerk.execution.pipeline.admission import admit
from nightclerk.execution.pipeline.call import Call
from nightclerk.execution.pipeline.delivery import deliver
from nightclerk.execution.pipeline.rollback import roll_back
from nightclerk.execution.run.context import current_context
from nightclerk.execution.run.lost_context import refuse_if_lost
from nightclerk.execution.run.tasks import Task, current_task, live_task
from nightclerk.execution.tools.definition import Definition
from nightclerk.execution.tools.permissions import check_permission
from nightclerk.execution.tools.signature import Arguments
from nightclerk.storage.values import fingerprint, plain


class NotBegunError(Exception):
    """The call was only to be finished, and had not begun."""


async def call_tool(
    tool: Definition, given: Arguments, *, for_model: bool = False, asks: str | None = None, only_finish: bool = False
) -> Result:
    if tool.effect != "read" and not (live_task() or current_context.get()) and (project := outside.project_for(tool)):
        refuse_if_lost(tool.name, writes=True)
        with unwatched():
            return await project.call(tool, given)
    task = await current_task()
    home = task.context.event_loop
    if home and home is not asyncio.get_running_loop():  # A `def` node called it through asyncio.run().
        work = call_tool(tool, given, for_model=for_model, asks=asks, only_finish=only_finish)
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, home))

    with unwatched():  # Each attempt has a watch of its own, and what hooks send is no write.
        return await _call(tool, task, given, for_model, asks, only_finish)


async def _call(
    tool: Definition, task: Task, given: Arguments, for_model: bool, asks: str | None, only_finish: bool
) -> Result:
    if tool.effect != "read" and task.context.sending:
        await task.land_abandoned()
    call, invalid = _identify(tool, task, given)
    history, call.asks = call.history, asks
    if only_finish and not (history.result or history.failure or history.unresolved):
        raise NotBegunError
    if tool.effect != "read" and not history.result and task.was_misled():
        task.start_over()
    if tool.effect != "read" and task.parked and not history.result:
        raise task.parked
    async with task.calling(call.id):
        collect_answers(task, history)
        if task.owner:  # A hook that runs again means to try again.
            history.try_afresh()
        if history.result:
            return history.result
        if history.failure:
            raise history.failure.as_error()
        try:
            if invalid:
                raise invalid
            return (_repeated_request(call) if for_model else None) or await _perform(call)
        except ToolError as error:
            failure = (history.failure or call.fail(error)).as_error()
            await outages.park_again(call, failure)
            raise failure from error.__cause__
        except asyncio.CancelledError:
            if history.outlived and history.every_send_missed and (miss := history.last_miss):
                call.fail(ToolError(miss.error, miss.message))  # Or its node would start over without end.
            elif tool.effect != "read":
                task.stop_waiting(history)
            raise
        finally:
            if not invalid:
                once.let_go(call)
                caps.give_back(call)


def _identify(tool: Definition, task: Task, given: Arguments) -> tuple[Call, ToolError | None]:
    try:
        arguments, invalid = tool.signature.check_arguments(given), None
        request = tool.signature.digest(arguments)
    except ToolError as error:
        arguments, invalid, request = given, error, fingerprint(given)
    if task.owner and tool.effect == "read":  # A guard or a lookup must see the world as it is now.
        history = task.history(new_id("c"), request)
    elif tool.effect == "read":
        history = task.identify(tool.name, request)
    else:
        history = task.identify_write(tool.name, request, lambda: plain(arguments))
    return Call(tool, task, history, arguments), invalid


async def _perform(call: Call) -> Result:
    tool, context = call.tool, call.context
    if not call.history.unresolved:  # A write that may be out must still be settled.
        check_permission(tool.name, call.task.settings, context.processes)
    if not context.journal.durable:
        refuse_if_lost(tool.name, writes=tool.effect != "read")
    if tool.effect != "read":
        await _prepare_write(call)
    if result := await context.interceptor.answer(call):
        return result
    if call.history.unresolved:
        sent = call.history.intents[-1]
        call.arguments = tool.signature.arguments.load(sent.args, sent.exact)
    else:
        await context.coordinator.check_name(tool.name)
        if result := await admit(call):
            return result
    cacheable = tool.effect == "read" and not call.history.verdicts and context.interceptor.uses_caches
    if cacheable and not call.task.owner and (kept := tool.cache.get(call.cache_key, within=tool.cache.fresh)):
        return call.record(kept[0].value, kept[0].exact, source="cache", age=kept[1])
    result = await deliver(call)
    if cacheable and result.source == "tool":
        tool.cache.put(call.cache_key, result)
    context.journal.commit_soon()
    return result


async def _prepare_write(call: Call) -> None:
    context = call.context
    context.called_tools[call.tool.name] = call.tool
    if not context.journal.durable:
        await outside.check_write(call)
        context.on_refusal = partial(roll_back, context, {})


def _repeated_request(call: Call) -> Result | None:
    """A model that asks again for what a person rejected or edited gets that decision's outcome again."""
    if call.history.reviews or call.history.intents:
        return None
    for earlier in call.journal.calls.values():
        for review, verdict in earlier.verdicts:
            if review.tool != call.tool.name or verdict.decision not in ("reject", "edit"):
                continue
            edited = verdict.decision == "edit" and _digest_of(call.tool, verdict.value) == call.request
            if review.request != call.request and not edited:
                continue
            if done := earlier.result:
                call.arguments = done.args
                return call.record(done.value, done.exact, source="repeat")
            if failure := earlier.failure:
                raise ToolError(failure.error, f"{failure.message} It was not tried again.")
    return None


def _digest_of(tool: Definition, edit: Arguments) -> str | None:
    try:
        return tool.signature.digest(tool.signature.check_arguments(edit))
    except ToolError:
        return None
