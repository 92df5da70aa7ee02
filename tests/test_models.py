"""Chooser on the real embedding model, and the chat model's faults against a scripted endpoint."""

from decimal import Decimal

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

from nightclerk import Chooser, NightclerkError, ToolError, ask, extract
from tests.building import in_turn, journal
from tests.chat_endpoint import ScriptedEndpoint

PRICES = "[prices.scripted]\ninput = 2\noutput = 10"
OPTIONS = {"billing": "Charges, invoices and payments", "delivery": "Parcels, couriers and shipping"}
EXAMPLES = [("I was charged twice", "billing"), ("Where is my parcel?", "delivery")]


class Claim(BaseModel):
    amount: Decimal


@pytest.mark.parametrize("examples", [EXAMPLES, ()])
async def test_with_no_key_the_local_model_chooses_across_languages(examples):
    chooser = Chooser(OPTIONS, examples)
    choices = [await chooser(text) for text in ("快递还没送到", "my invoice shows the wrong payment", "")]
    assert [(choice.label, choice.sure) for choice in choices[:2]] == [("delivery", True), ("billing", True)]
    assert not choices[2].sure


async def test_the_chat_model_is_asked_only_where_the_local_one_is_unsure(endpoint):
    chooser = Chooser(OPTIONS, EXAMPLES, sure_at=0.8)
    assert ((await chooser("Where is my parcel?")).by, endpoint.requests) == ("local", [])

    endpoint.script += ['{"label": "billing"}', '{"label": "none of these"}', 500, 500, 500]
    choices = [await chooser("Hello") for _ in range(3)]
    assert [(choice.by, choice.sure) for choice in choices] == [("chat", True), ("local", False), ("local", False)]
    assert choices[0].label == "billing"


def test_an_example_with_an_unknown_label_is_refused():
    with pytest.raises(NightclerkError, match="Valid names: billing, delivery"):
        Chooser(OPTIONS, [("Hi", "greeting")])


async def test_extract_asks_again_with_the_exact_error(endpoint):
    endpoint.script += ['{"amount": "some"}', 'Sure:\n```json\n{"amount": "12.50"}\n```']
    assert await extract(Claim, "Give me 12.50") == Claim(amount=Decimal("12.50"))
    assert "amount: expected a valid decimal" in endpoint.requests[1]["messages"][-1]["content"]


async def test_extract_works_on_an_endpoint_that_takes_no_schema(endpoint):
    endpoint.script += [400, '{"amount": 3}']
    assert (await extract(Claim, "Three")).amount == 3
    assert ["response_format" in request for request in endpoint.requests] == [True, False]


@pytest.mark.parametrize("script", [[('{"amount": 12}', "length")], ["", "no", "{"]])
async def test_extract_raises_on_a_reply_that_is_cut_off_or_stays_wrong(endpoint, script):
    endpoint.script += script
    with pytest.raises(ToolError) as raised:
        await extract(Claim, "Give me 1250")
    assert (raised.value.kind, endpoint.script) == ("output_invalid", [])


async def test_extract_with_no_model_says_what_to_set():
    with pytest.raises(ToolError, match="Set NIGHTCLERK_MODEL"):
        await extract(Claim, "Three")


async def test_a_node_that_executes_again_gets_the_models_first_answer(open_clerk, endpoint):
    async def read(state):
        claim = await extract(Claim, "Give me something")
        await ask("Go on?")
        return {"amount": claim.amount}

    endpoint.script += ['{"amount": 1}', '{"amount": 82000}']
    clerk = await open_clerk(in_turn(read))
    run = await clerk.decide((await clerk.run("p", {})).reviews[0].id, "approve", by="ops")
    assert (run.output["amount"], len(endpoint.requests)) == ("1", 1)


async def test_every_model_call_is_journalled_with_tokens_and_cost(open_clerk, endpoint):
    model = ChatOpenAI(model="scripted")

    async def through_extract(state):
        await extract(Claim, "Three")

    async def directly(state):
        await model.ainvoke("Hello")

    def from_a_thread(state):
        model.invoke("Hello")

    endpoint.script += ['{"amount": 3}', "Hi", "Hi"]
    clerk = await open_clerk(in_turn(through_extract, directly, from_a_thread), settings=PRICES)
    calls = await journal(clerk, await clerk.run("p", {}), "model")
    assert [call.step for call in calls] == ["through_extract", "directly", "from_a_thread"]
    assert {(call.tokens_in, call.tokens_out, call.cost) for call in calls} == {(1000, 100, Decimal("0.003"))}
    assert (calls[1].request[0]["content"], calls[1].reply["content"]) == ("Hello", "Hi")


async def test_a_wrong_api_key_fails_the_run_with_one_line_and_is_not_stored(open_clerk, endpoint):
    async def read(state):
        await extract(Claim, "Three")

    endpoint.script += [401, '{"amount": 3}']
    clerk = await open_clerk(in_turn(read))
    run = await clerk.run("p", {})
    assert (run.error.kind, "Check OPENAI_API_KEY" in run.error.message) == ("permission_denied", True)
    assert "sk-not" not in repr(await journal(clerk, run))
    assert (await clerk.resume(run.id)).status == "completed"


async def reads(state):
    return {"result": (await extract(Claim, "five")).amount}


@pytest.mark.parametrize(
    ("reply", "amount"),
    [
        ('Sure {like this}:\n```json\n{"amount": 5}\n```\nOr {"amount": 6}.', 5),
        ('Given {"text": "five"}, I say {"amount": 5}.', 5),
        ('<think>{"amount": 9}</think>{"amount": 5}', 5),
        ('{"amount": 8} or {"amount": 9}', 0),
        ('{"guess": {"amount": 9}, oops', 0),
        ('<think>{"amount": 9}', 0),
    ],
)
async def test_json_is_found_in_fences_and_prose_unless_it_is_ambiguous(endpoint, reply, amount):
    endpoint.script = [reply, '{"amount": 0}']
    assert (await extract(Claim, "five")).amount == amount


class Canned(GenericFakeChatModel):
    def __init__(self, says, **_):
        super().__init__(messages=iter([says]))


async def test_a_role_has_its_own_endpoint_and_key_and_falls_back_to_any_langchain_model(open_clerk, endpoint):
    with ScriptedEndpoint() as other:
        other.script = [503] * 3
        settings = f"""
            models.choose = {{model = "small", base_url = "{other.url}", temperature = 0.7, fallbacks = ["canned"]}}
            models.canned = {{use = "tests.test_models:Canned", options.says = '{{"amount": 5}}'}}
        """
        assert (await (await open_clerk(in_turn(reads), settings=settings)).run("p", {})).output["result"] == "5"
    assert [other.requests[0][name] for name in ("model", "temperature", "key")] == ["small", 0.7, "Bearer none"]
    assert endpoint.requests == []
    with pytest.raises(NightclerkError, match="neither a fallback nor one of"):
        await open_clerk(in_turn(reads), settings="[models.planner]")
