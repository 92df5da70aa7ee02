"""A result for a call that is not sent, so that its run can go on."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from nightclerk.core.errors import ToolError, UsageError
from nightclerk.core.journal.entries import Result
from nightclerk.execution.pipeline.call import Call
from nightclerk.storage.values import plain

_DEEPEST = 8


async def simulate(call: Call, like: Any = None) -> Result:
    """The tool's `simulate` hook answers, if it has one."""
    tool = call.tool
    if call.undoes:
        return call.succeed(None, source="simulated", route="undo")
    if tool.simulation:
        return call.succeed(await call.run_hook("simulate", tool.simulation), source="simulated")
    try:
        return call.succeed(made_up_result(call, like), source="simulated")
    except (ToolError, LookupError, TypeError) as error:
        advice = f"Give it a @{tool.name}.simulate hook."
        raise UsageError(f"No result could be made up for {tool.name}. {error} {advice}") from None


def made_up_result(call: Call, like: Any) -> Any:
    """A value of the tool's result type. Its fields come from the arguments of the same name, or else from `like`."""
    signature = call.tool.signature
    schema, named = signature.output_schema, signature.output_schema.get("$defs", {})
    with suppress(ToolError):
        return signature.check_result(_made_up(schema, named, plain(call.arguments), like, 0))
    return signature.check_result(_made_up(schema, named, {}, like, 0))


def _made_up(schema: dict[str, Any], named: dict[str, Any], arguments: dict[str, Any], like: Any, depth: int) -> Any:
    if "$ref" in schema:
        schema = named[schema["$ref"].rpartition("/")[2]]
    if isinstance(schema.get("type"), list):
        schema = {**schema, "type": schema["type"][0]}
    if isinstance(like, dict):
        return {name: arguments.get(name, value) for name, value in like.items()}
    if like is not None or depth > _DEEPEST:
        return like
    if forms := schema.get("anyOf") or schema.get("oneOf"):
        optional = depth and any(form.get("type") == "null" for form in forms)
        return None if optional else _made_up(forms[0], named, arguments, None, depth + 1)
    if "const" in schema or "enum" in schema:
        return schema["const"] if "const" in schema else schema["enum"][0]
    if "properties" not in schema and schema.get("type", "object") == "object":
        return {"id": "simulated", **arguments} if not depth else {}
    if "properties" in schema:
        return {
            name: arguments[name] if name in arguments else _made_up(field, named, {}, None, depth + 1)
            for name, field in schema["properties"].items()
            if name in arguments or name in schema.get("required", ())
        }
    return _leaf(schema)


def _leaf(schema: dict[str, Any]) -> Any:
    now = datetime.now(UTC)
    texts = {"date-time": now.isoformat(), "date": now.date().isoformat(), "uuid": "0" * 32}
    number = schema["exclusiveMinimum"] + 1 if "exclusiveMinimum" in schema else schema.get("minimum", 0)
    text = texts.get(schema.get("format", ""), "simulated")
    return {"string": text, "integer": number, "number": number, "boolean": True, "array": []}.get(schema["type"])
