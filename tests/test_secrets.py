"""A secret is masked in whatever form it leaks, and a key goes only to its own provider."""

import html
import json
from base64 import b64encode
from urllib.parse import quote, quote_plus

import httpx
import pytest
from pydantic import BaseModel

from nightclerk import ToolError, extract, tool
from nightclerk.knowledge import find_duplicates
from tests.building import in_turn
from tests.served import Receiver

SECRET = "Zq7/p+x =&'\"ü\\\nW9yKe3v"
FORMS = [
    SECRET,
    quote(SECRET),
    quote(SECRET, safe=""),
    quote(quote_plus(SECRET)),
    quote_plus(SECRET).replace("%2F", "%2f"),
    json.dumps(json.dumps(SECRET)),
    json.dumps(SECRET).replace("/", "\\/"),
    repr(SECRET.encode()),
    html.escape(SECRET),
]


async def test_no_encoding_of_a_secret_reaches_a_runs_error(open_clerk, monkeypatch):
    monkeypatch.setenv("BANK_TOKEN", f"{SECRET}\n")
    basic = [b64encode(f"{user}:{SECRET}".encode()).decode() for user in ("a", "ab", "abc")]

    async def fails(state):
        raise ValueError(" | ".join([*FORMS, *basic]))

    message = (await (await open_clerk(in_turn(fails))).run("p", {})).error.message
    assert message.count("[secret]") == len(FORMS) + len(basic)
    assert not any(part in message for part in ("Zq7", "W9yKe3v", *(each[8:-4] for each in basic)))


async def test_a_secret_in_a_query_is_masked_in_the_clients_own_error(open_clerk, monkeypatch, cli):
    monkeypatch.setenv("BANK_TOKEN", SECRET)
    with Receiver() as bank:

        @tool(effect="read", retry=None)
        async def balance() -> None:
            async with httpx.AsyncClient(trust_env=False) as client:
                reply = await client.get(bank.url, params={"token": SECRET})
            raise RuntimeError(f"{reply.url} failed")

        async def look(state):
            await balance()

        run = await (await open_clerk(in_turn(look), balance)).run("p", {})
    assert "W9yKe3v" in bank.requests[0].path
    assert "token=[secret]" in run.error.message
    assert "W9yKe3v" not in (await cli("show", run.id, "--json")).out


@pytest.fixture
def provider(tmp_path, monkeypatch):
    """It refuses every request, having seen its key."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", "the-usual-key")
    monkeypatch.setenv("OTHER_KEY", "the-other-key")
    with Receiver(lambda request: (401, {})) as receiver:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{receiver.url}/usual")
        yield receiver


@pytest.mark.parametrize(
    ("path", "more", "sent"),
    [
        ("other", "", "none"),
        ("other", 'embedding_key_env = "OTHER_KEY"', "the-other-key"),
        ("usual", "", "the-usual-key"),
    ],
)
async def test_an_embedding_endpoint_gets_only_its_own_key(provider, tmp_path, path, more, sent):
    (tmp_path / "nightclerk.toml").write_text(f'embedding_url = "{provider.url}/{path}"\n{more}')
    with pytest.raises(ToolError, match="embedding_key_env"):
        await find_duplicates(["A text."])
    assert {request.headers["authorization"] for request in provider.requests} == {f"Bearer {sent}"}


class Answer(BaseModel):
    yes: bool


@pytest.mark.parametrize(
    "section", ['base_url = "URL"', 'options.base_url = "URL"', 'use = "langchain_openai:ChatOpenAI"\nbase_url = "URL"']
)
async def test_a_chat_model_at_another_address_is_not_sent_the_usual_key(provider, tmp_path, section):
    section = section.replace("URL", f"{provider.url}/other")
    (tmp_path / "nightclerk.toml").write_text(f'[models.choose]\nmodel = "m"\n{section}')
    with pytest.raises(ToolError):
        await extract(Answer, "Well?")
    assert {request.headers["authorization"] for request in provider.at("/other")} == {"Bearer none"}
