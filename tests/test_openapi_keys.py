"""Idempotency keys of an imported OpenAPI operation: where they go, and for how long they are trusted."""

import json
import time
from types import SimpleNamespace
from urllib.parse import parse_qs

import pytest
from langchain_core.utils.function_calling import convert_to_openai_tool

from nightclerk import NightclerkError
from nightclerk.connectors import from_openapi
from nightclerk.core import clock
from nightclerk.execution.pipeline import doubt
from tests.building import QUICK, in_turn
from tests.served import Receiver
from tests.systems import operation
from tests.test_openapi import body, failure, parameter

FORM, TEXT = "application/x-www-form-urlencoded", {"type": "string"}
IN_A_HEADER = operation(parameters=[parameter("Idempotency-Key", "header")])


def keyed(name="idempotency_key", media="application/json", **limits):
    """The key is demanded in one part of the body's schema, and declared in another."""
    schemas = {
        "Keyed": {"properties": {name: TEXT | limits}},
        "Payment": {
            "allOf": [
                {"$ref": "#/components/schemas/Keyed"},
                {"required": [name, "amount"], "properties": {"amount": {"type": "integer"}}},
            ]
        },
    }
    request = body({"$ref": "#/components/schemas/Payment"}, media)
    return operation(requestBody=request) | {"components": {"schemas": schemas}}


@pytest.fixture
def server():
    """It fails its first request."""
    with Receiver(lambda request: (503 if len(receiver.requests) == 1 else 200, {"id": 1})) as receiver:
        yield receiver


def bodies(server):
    return [json.loads(request.body) for request in server.requests]


@pytest.mark.parametrize(
    ("spec", "terms", "minutes", "sends"),
    [
        (IN_A_HEADER, {}, 9, 2),
        (IN_A_HEADER, {}, 11, 1),
        (IN_A_HEADER, {"key_lifetime": 3600}, 11, 2),
        (IN_A_HEADER, {"idempotency_header": "idempotency-key"}, 11, 2),
        (operation(), {"idempotency_header": "Request-Id"}, 11, 2),
        (keyed(), {}, 11, 1),
        (keyed(), {"idempotency_field": "idempotency_key"}, 11, 2),
    ],
)
async def test_a_key_that_was_only_detected_is_trusted_for_ten_minutes(
    server, open_clerk, monkeypatch, spec, terms, minutes, sends
):
    pay = from_openapi(spec, server.url, retry=QUICK, **terms)["pay"]
    monkeypatch.setattr(doubt, "clock", SimpleNamespace(now=clock.now, timestamp=lambda: time.time() + minutes * 60))

    async def settle(state):
        return {"result": await pay(**{"body": {"amount": 5}} if "components" in spec else {})}

    run = await (await open_clerk(in_turn(settle), pay)).run("p", {})
    assert (len(server.requests), [each.kind for each in run.reviews]) == (sends, ["in_doubt"] * (sends == 1))


@pytest.mark.parametrize(
    ("name", "limits", "length"),
    [
        ("idempotency_key", {"maxLength": 45}, 36),
        ("idempotencyKey", {"maxLength": 20}, 20),
        ("IdempotencyToken", {"pattern": r"^\w+$"}, 32),
    ],
)
async def test_a_key_in_the_body_is_the_same_at_each_send_and_fits_its_field(server, name, limits, length):
    pay = from_openapi(keyed(name, **limits), server.url, retry=QUICK)["pay"]
    await pay(body={"amount": 5})
    await pay(body={"amount": 5, name: None})
    await pay(body={"amount": 5, name: "mine"})
    first, again, second, own = (each[name] for each in bodies(server))
    assert (pay.effect, first == again, first != second, len(second), own) == ("idempotent", True, True, length, "mine")
    assert (await failure(pay(body={}))).kind == "input_invalid"


@pytest.mark.parametrize("media", ["application/json", FORM])
async def test_a_model_is_not_offered_the_key_and_cannot_choose_it(server, media):
    pay = from_openapi(keyed(media=media), server.url, retry=QUICK)["pay"].as_tool()
    assert "idempotency" not in json.dumps([pay.args_schema, convert_to_openai_tool(pay)])
    loose = {"idempotency_key": "1"} if media == FORM else {}
    await pay.ainvoke({"body": {"amount": 5, "idempotency_key": "1"}, **loose})
    sent = server.requests[-1].body.decode()
    assert len(parse_qs(sent)["idempotency_key"][0] if media == FORM else json.loads(sent)["idempotency_key"]) == 36


async def test_a_nested_field_can_be_named(server):
    head = {"required": ["request"], "properties": {"request": TEXT, "note": TEXT}, "nullable": True}
    spec = operation(requestBody=body({"required": ["head"], "properties": {"head": head}}))
    spec["paths"]["/note"] = {"post": {"requestBody": body({})}}
    tools = from_openapi(spec, server.url, idempotency_field="head.request", retry=QUICK)
    assert [each.effect for each in tools.values()] == ["idempotent", "write"]
    await tools["pay"]()
    await tools["pay"](body={"head": {"note": "a"}})
    first, again, second = (each["head"] for each in bodies(server))
    assert (first, len(second["request"]), second["note"]) == (again, 36, "a")
    with pytest.raises(NightclerkError, match=r"no imported write has the field head\.requets"):
        from_openapi(spec, server.url, idempotency_field="head.requets")


async def test_a_field_that_is_not_this_calls_key_stays_an_argument(server):
    in_one_form = {"oneOf": [{"properties": {"idempotency_key": TEXT}}, {"properties": {"card": TEXT}}]}
    for spec in (keyed(maxLength=8), keyed(type="integer"), operation(requestBody=body(in_one_form))):
        assert from_openapi(spec, server.url)["pay"].effect == "write"
    cancelling = keyed()
    cancelling["paths"]["/pay"]["post"]["operationId"] = "CancelPaymentByIdempotencyKey"
    for tools in (from_openapi(cancelling, server.url), from_openapi(keyed(), server.url, effects={"pay": "read"})):
        [each] = tools.values()
        assert "idempotency_key" in (await failure(each(body={"amount": 5}))).message
    assert server.requests == []
    with pytest.raises(NightclerkError, match="neither a UUID"):
        from_openapi(keyed(maxLength=8), server.url, idempotency_field="idempotency_key", only=["pay"])
