"""BFCL cases, chosen by seed: the chat model's first call as it is, and after Nightclerk's validation and repair.

Both are of one conversation, so they differ only where a call was repaired or asked for again. The matching follows
BFCL's rules for a simple call, and is not BFCL's own code.
"""

import argparse
import asyncio
import json
import random
import re
from collections import Counter
from pathlib import Path

from langchain_core.messages import convert_to_messages

from nightclerk import ToolError
from nightclerk.core.settings import load_settings
from nightclerk.execution.tools.schema_signature import Schemas, SchemaSignature
from nightclerk.models.chat import Request, answer
from nightclerk.models.replies import UnfitError, read_calls

TYPES = {"dict": "object", "float": "number", "tuple": "array"}


def as_json_schema(part):
    if not isinstance(part, dict):
        return part
    typed = {name: as_json_schema(each) for name, each in part.items() if (name, each) != ("type", "any")}
    return typed | ({"type": TYPES.get(kind, kind)} if isinstance(kind := typed.get("type"), str) else {})


def matches(value, wanted):
    if isinstance(wanted, dict):
        if not isinstance(value, dict) or value.keys() - wanted.keys():
            return False
        return all(any(matches(value[n], it) for it in ok) if n in value else "" in ok for n, ok in wanted.items())
    if isinstance(wanted, list):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(matches, value, wanted))
    if isinstance(wanted, str):
        return isinstance(value, str) and len({re.sub(r"[ ,./_*^-]", "", it).lower() for it in (value, wanted)}) == 1
    return value == wanted and isinstance(value, bool) == isinstance(wanted, bool)


async def attempt(case, wanted):
    [function] = case["function"]
    name, schema = function["name"].replace(".", "_"), as_json_schema(function["parameters"])
    signature, first = SchemaSignature(name, Schemas({**schema, "additionalProperties": False}, {})), []
    tool = {"type": "function", "function": {**function, "name": name, "parameters": schema}}

    def read(reply):
        first.append(reply)
        calls = read_calls(reply)
        if [call["name"] for call in calls] != [name]:
            raise UnfitError(f"it must be one call of {name}")
        try:
            return signature.check_arguments(calls[0]["args"])
        except ToolError as error:
            raise UnfitError(error.message) from None

    try:
        request = Request(convert_to_messages(case["question"][0]), tools=[tool])
        repaired = await answer(load_settings(Path()), "plan", request, read)
    except ToolError as error:
        if error.kind != "output_invalid":
            raise
        repaired = None
    bare = [call["args"] for call in first[0].tool_calls if call["name"] == name] if first else []
    outcome = "right" if matches(repaired, wanted) else "stopped" if repaired is None else "wrong"
    return len(bare) == 1 and matches(bare[0], wanted), outcome, len(first)


async def main(options):
    cases, answers = (
        [json.loads(line) for line in (options.data / "bfcl" / f"live_simple{end}.jsonl").read_text().splitlines()]
        for end in ("", "_answers")
    )
    counts = Counter()
    for case, right in random.Random(options.seed).sample(list(zip(cases, answers, strict=True)), options.cases):
        bare, outcome, replies = await attempt(case, next(iter(right["ground_truth"][0].values())))
        print(case["id"], bare, outcome, replies, flush=True)
        counts.update({"bare": bare, outcome: 1, "again": replies > 1})
    print(
        f"Of {options.cases}: {counts['bare']} right bare. With repair {counts['right']} right, {counts['wrong']} "
        f"valid but wrong, and {counts['stopped']} stopped. {counts['again']} were asked again."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cases", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    asyncio.run(main(parser.parse_args()))
