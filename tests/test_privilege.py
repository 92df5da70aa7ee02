"""Grants, secrets and isolation."""

import importlib
import json
import sys
import time
from contextlib import suppress
from decimal import Decimal

import pytest
from openapi_spec_validator import validate

from nightclerk import Secret, ToolError
from nightclerk.core import redaction
from tests import systems
from tests.building import amounts, in_turn, paying, payment_tool, sql
from tests.served import Receiver, eventually, prepared
from tests.target import closed_port
from tests.test_openapi import failure

GRANT = '[processes.p]\ntools = ["look*"]'


async def test_a_tool_that_is_not_granted_is_denied_whoever_asks(open_clerk, target, tmp_path, monkeypatch):
    pay, look = payment_tool(target), payment_tool(target, "look", "read")

    async def through_a_guard(amount):
        await pay(amount)

    look.guard(through_a_guard)

    async def try_each_way(state):
        kinds = [(await failure(call)).kind for call in (pay(1), look(1))]
        return {"result": [*kinds, (await pay.as_tool().ainvoke({"amount": 1})).partition(":")[0]]}

    graph = in_turn(try_each_way).copy({"name": "p"})
    clerk = await open_clerk(graph, pay, look, settings=GRANT, free=paying(pay))
    monkeypatch.chdir(tmp_path)
    assert (
        (await clerk.run("p", {})).output["result"] == (await graph.ainvoke({}))["result"] == ["permission_denied"] * 3
    )
    assert target.requests == []
    assert (await clerk.run("free", {})).status == "completed"


async def test_check_fails_when_the_grants_differ_from_those_signed_off(open_clerk, target, cli):
    pay, look, more = (payment_tool(target, name, "read") for name in ("pay", "look", "look_further"))
    await open_clerk(paying(look), pay, look, settings=GRANT)
    assert (await cli("check", "--sign-off", "--json")).json["grants"] == {"p": {"look": "read"}}
    assert (await cli("check")).code == 0
    await open_clerk(paying(look), pay, payment_tool(target, "look"), more, settings=GRANT)
    said = await cli("check")
    assert (said.code, said.out.count("signed off as")) == (1, 2)
    assert "p › look: signed off as read, and now write." in said.out


async def test_a_tool_is_called_by_hand_as_a_run_and_the_registry_is_openapi(open_clerk, target, cli):
    pay = payment_tool(target, above=100)
    await open_clerk(paying(pay), pay)
    assert (await cli("tools", "pay", "--call", '{"amount": "x"}')).code == 2
    waiting = (await cli("tools", "pay", "--call", '{"amount": 900.10}', "--json")).json
    assert amounts(target) == []
    done = (await cli("decide", waiting["reviews"][0]["id"], "approve", "--by", "me", "--json")).json
    assert (done["output"]["result"]["id"], amounts(target)) == (1, [Decimal("900.1")])
    document = (await cli("tools", "--openapi")).json
    validate(document)
    told = document["paths"]["/tools/pay"]["post"]
    assert (told["x-effect"], told["x-granted-to"], told["x-approved-by"]) == ("write", ["p"], ["reviewer"])


LEAKY = """
from nightclerk import Secret
from nightclerk.connectors import ApiKey, from_openapi

spec = {{"openapi": "3.1.0", "paths": {{"/echo": {{"post": {{}}}}, "/refuse": {{"get": {{}}}}}}}}
shop = from_openapi(spec, {url!r}, auth=ApiKey(Secret.file("login"), query="k"))

async def leak(state):
    return {{"result": await shop["post_echo"]()}}

async def fail(state):
    await shop["get_refuse"]()

plain = in_turn(leak, fail)
"""


def test_a_planted_secret_is_in_no_journal_checkpoint_log_span_export_or_error(tmp_path):
    planted = "plant3d-0nly-h3re"

    def echo(request):
        return 401 if "refuse" in request.path else 200, {"you sent": request.path}

    with Receiver(echo) as shop, Receiver() as collector:
        environment = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_BSP_SCHEDULE_DELAY": "100"}
        with prepared(tmp_path, **environment) as served:
            (served.project / "login").write_text(planted + "\n")
            with (served.project / "processes.py").open("a") as file:
                file.write(LEAKY.format(url=shop.url) + "import logging; logging.getLogger().setLevel('DEBUG')")
            run = served.start("--log", "json").run("plain")
            eventually(lambda: any(b"advance plain" in request.body for request in collector.requests))
            tables = [
                name
                for (name,) in sql(
                    served.database, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
                )
            ]
            places = {
                **{name: str(sql(served.database, f"TABLE {name}")) for name in tables},
                "error": json.dumps(run),
                "log": served.log.read_text(),
                "spans": str([request.body for request in collector.requests]),
                "export": served["operator"].get(f"/v1/runs/{run['id']}/export").text,
            }
    assert [request.path for request in shop.requests] == [f"/echo?k={planted}", f"/refuse?k={planted}"]
    assert all(
        "k=[secret]" in places[name] for name in ("nightclerk_journal", "checkpoint_blobs", "error", "log", "export")
    )
    assert [name for name, text in places.items() if planted in text] == []


def test_a_secret_is_fetched_at_each_call_and_not_remembered_for_long(tmp_path, monkeypatch):
    monkeypatch.setattr(redaction, "HELD_SECONDS", 0.3)
    secret = Secret.file(tmp_path / "key")
    with pytest.raises(ToolError, match="Cannot read the file"):
        secret.get()
    for value in ("the-first-one", "the-second-one"):
        (tmp_path / "key").write_text(value)
        assert (secret.get(), redaction.redact(value)) == (value, "[secret]")
    eventually(lambda: value not in redaction._fetched)
    assert redaction.redact(f"?key={value}&the-third-one") == "?key=[secret]&the-third-one"


@pytest.mark.programs
def test_a_secret_comes_from_a_real_vault_and_is_kept_only_so_long(tmp_path, monkeypatch):
    import hvac

    port = closed_port()
    monkeypatch.setattr("nightclerk.execution.tools.secrets.HELD_SECONDS", 2)
    monkeypatch.setenv("VAULT_ADDR", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("VAULT_TOKEN", "root-for-tests")
    command = [
        "vault",
        "server",
        "-dev",
        "-dev-no-store-token",
        "-dev-root-token-id=root-for-tests",
        f"-dev-listen-address=127.0.0.1:{port}",
    ]

    def store(value):
        with suppress(hvac.exceptions.VaultError):
            return hvac.Client().secrets.kv.v2.create_or_update_secret("shop", {"key": value})

    with systems.running(command, port):
        eventually(lambda: store("the-first-one"))
        secret = Secret.vault("shop", "key")
        assert secret.get() == "the-first-one"
        store("the-second-one")
        assert secret.get() == "the-first-one"
        eventually(lambda: secret.get() == "the-second-one")
        with pytest.raises(ToolError, match="missing"):
            Secret.vault("nowhere", "key").get()
        monkeypatch.setenv("VAULT_TOKEN", "another")
        with pytest.raises(ToolError, match="Check VAULT_TOKEN"):
            Secret.vault("shop", "key").get()


ISOLATED = """
import os, socket, subprocess, time
from decimal import Decimal
from nightclerk import Isolation, idempotency_key, tool

def confined(timeout=60, **terms):
    return tool(effect="read", retry=None, breaker=None, timeout=timeout, isolation=Isolation(**terms))

def reachable(addresses):
    found = []
    for host, port in addresses:
        try:
            with socket.create_connection((host, port), 5) as connection:
                connection.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n")
                found.append(connection.recv(12).decode())
        except OSError:
            found.append(None)
    return found

@confined(env=["WANTED"])
async def offline(amount: Decimal, addresses: list) -> tuple[Decimal, list, list, int, str]:
    processes = sum(name.isdigit() for name in os.listdir("/proc"))
    return amount * 2, sorted(os.environ), reachable(addresses), processes, idempotency_key()

@confined(network=["localhost:{listed}"])
def listed(addresses: list) -> list:
    return reachable(addresses)

@confined(memory_mb=64, cpu_seconds=1)
def greedy(what: str) -> int:
    while what == "cpu":
        pass
    return len(bytearray(int(what) * 2**20))

@confined(timeout=15)
def stubborn(file: str) -> None:
    script = f"trap '' TERM; while :; do echo >> {{file}}; sleep 0.05; done"
    subprocess.Popen(["sh", "-c", script], start_new_session=True)
    time.sleep(600)
"""


@pytest.fixture
def isolated(tmp_path, monkeypatch):
    with Receiver() as listed, Receiver() as other:
        (tmp_path / "confined_tools.py").write_text(ISOLATED.format(listed=listed.server_port))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setenv("WANTED", "yes")
        tools = importlib.import_module("confined_tools")
        tools.addresses = [["localhost", listed.server_port], ["127.0.0.1", other.server_port]]
        yield tools
        del sys.modules["confined_tools"]


@pytest.mark.programs
async def test_an_isolated_tool_has_a_clean_environment_and_only_its_listed_hosts(isolated):
    amount, names, reached, processes, key = await isolated.offline("1.10", isolated.addresses)
    assert (amount, names, reached, processes, len(key)) == (
        Decimal("2.20"),
        ["LANG", "PATH", "WANTED"],
        [None, None],
        2,
        36,
    )
    assert await isolated.listed(isolated.addresses) == ["HTTP/1.0 200", None]


@pytest.mark.programs
async def test_an_isolated_tool_is_stopped_at_each_limit_with_all_that_it_started(isolated, tmp_path):
    assert await isolated.greedy("8") == 8 * 2**20
    assert "more than its 64 MB" in (await failure(isolated.greedy("200"))).message
    assert "1 s of CPU" in (await failure(isolated.greedy("cpu"))).message
    assert "No answer within" in (await failure(isolated.stubborn(str(tmp_path / "beats")))).message
    time.sleep(0.3)
    beats = (tmp_path / "beats").stat().st_size
    time.sleep(0.5)
    assert 0 < beats == (tmp_path / "beats").stat().st_size


async def test_a_tool_that_cannot_be_confined_is_not_run(isolated, tmp_path, monkeypatch):
    """In a container that forbids namespaces, unshare fails like this one."""
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "takes Linux" in (await failure(isolated.stubborn(str(tmp_path / "beats")))).message
    (tmp_path / "unshare").write_text("#!/bin/sh\necho 'unshare failed: Operation not permitted' >&2; exit 1")
    (tmp_path / "unshare").chmod(0o700)
    error = await failure(isolated.stubborn(str(tmp_path / "beats")))
    assert (error.kind, "not permitted" in error.message, (tmp_path / "beats").exists()) == (
        "permission_denied",
        True,
        False,
    )
