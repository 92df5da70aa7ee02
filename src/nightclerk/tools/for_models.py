"""A tool as LangChain's agents call it."""

from typing import Any

from langchain_core.tools import BaseTool, ToolException

from nightclerk.errors import ToolError, UsageError
from nightclerk.journal.entries import ModelCalled, Result, to_json
from nightclerk.journal.model_calls import CUT_OFF
from nightclerk.journal.redaction import redact
from nightclerk.journal.tasks import live_task
from nightclerk.journal.values import fingerprint, plain
from nightclerk.tools.definition import Definition
from nightclerk.tools.pipeline import call_tool


def langchain_tool(tool: Definition) -> BaseTool:
    async def call(**given: Any) -> str:
        if _came_cut_off(name, given):
            raise ToolException("output_invalid: Your reply was cut off, so the tool was not called.")
        try:
            result = await call_tool(tool, given, for_model=True)
        except ToolError as error:
            raise ToolException(f"{error.kind}: {error.message}") from error
        text = result.value if isinstance(result.value, str) else to_json(result.value)
        return " ".join([text, *remarks_on(tool, given, result)])

    class Guarded(BaseTool):
        """Unlike a StructuredTool, it keeps no argument's name for itself."""

        def _run(self, /, **given: Any) -> str:
            raise UsageError(f"{tool.name} is async. Use ainvoke.")

        async def _arun(self, /, **given: Any) -> str:
            return await call(**given)

    # Given a JSON Schema, LangChain passes the arguments through untouched for the pipeline to check.
    name, schema = tool.name.replace(".", "_"), tool.signature.input_schema  # Model APIs refuse a dot.
    return Guarded(name=name, description=tool.description or tool.name, args_schema=schema, handle_tool_error=True)


def _came_cut_off(name: str, given: dict[str, Any]) -> bool:
    """LangChain completes a streamed call's JSON by guessing, which turns an amount of 500 into 5."""
    task = live_task()
    for entry in reversed(task.recorder.entries if task else ()):
        if isinstance(entry, ModelCalled) and isinstance(reply := entry.reply, dict):
            asked = [(each["name"], each["args"]) for each in reply.get("tool_calls", ())]
            if (name, redact(plain(given))) in asked:
                return reply.get("finish_reason") in CUT_OFF or bool(reply.get("broken"))
    return False


def remarks_on(tool: Definition, given: dict[str, Any], result: Result) -> list[str]:
    remarks = []
    signature = tool.signature
    asked, sent = signature.check_arguments(given), result.args
    if fingerprint(signature.arguments.dump(asked)[0]) != fingerprint(sent):
        remarks.append(f"(A reviewer changed the arguments to {to_json(sent)}.)")
    if result.source in ("repeat", "adopted"):
        remarks.append("(This was already done, and was not done again.)")
    if result.source == "fallback":
        age = f", {result.age:.0f} s old" if result.age is not None else ""
        remarks.append(f"(From the fallback {result.route}{age}.)")
    return remarks
