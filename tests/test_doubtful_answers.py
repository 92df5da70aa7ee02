"""Answers that look like a refusal and can come after the work, and `refusal=` for those that cannot."""

import socketserver
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import grpc
import pytest
from aiosmtpd.controller import Controller
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from psycopg.conninfo import conninfo_to_dict
from pydantic import TypeAdapter
from sqlalchemy import URL

from nightclerk import NightclerkError, Secret, connectors
from nightclerk.connectors import OAuth2
from tests import systems
from tests.building import QUICK, in_turn, journal, sql
from tests.served import Receiver
from tests.target import closed_port
from tests.test_openapi import failure, parameter

TERMS = {"retry": QUICK, "breaker": None}
DOUBTED, MISSED = True, False


@pytest.fixture
def fate(open_clerk):
    """Runs a write that has a fallback. Gives the error's kind, and whether a person is asked about it."""

    async def run(write, **arguments):
        others = []
        write.fallback(lambda: others.append("paid") or {"id": 2})

        async def settle(state):
            return {"result": await write(**arguments)}

        clerk = await open_clerk(in_turn(settle), write)
        ended = await clerk.run("p", {})
        doubted = [review.kind for review in ended.reviews] == ["in_doubt"]
        assert not (doubted and others)
        return (await journal(clerk, ended, "attempt_failed"))[0].error, doubted

    return run


@pytest.mark.parametrize(
    ("ending", "terms", "expected"),
    [
        ("a reply over the server's limit", {}, ("rate_limited", DOUBTED)),
        ("vast trailers", {}, ("rate_limited", DOUBTED)),
        ("UNIMPLEMENTED", {}, ("not_found", DOUBTED)),
        ("FAILED_PRECONDITION", {}, ("refused", MISSED)),
        ("ALREADY_EXISTS", {"refusal": lambda error: error.status == "ALREADY_EXISTS"}, ("refused", MISSED)),
        ("UNAVAILABLE", {"refusal": lambda error: True}, ("unavailable", DOUBTED)),
    ],
)
async def test_a_grpc_status_that_the_library_can_make_is_no_refusal(fate, ending, terms, expected):
    def pay(request, context):
        received.append(request)
        if ending.isupper():
            context.abort(grpc.StatusCode[ending], "No.")
        if ending == "vast trailers":
            context.set_trailing_metadata([("receipt", "x" * 40_000)])
            return b""
        return b"x" * 2000

    received = []
    shop = grpc.method_handlers_generic_handler("shop.Shop", {"Pay": grpc.unary_unary_rpc_method_handler(pay)})
    server = grpc.server(ThreadPoolExecutor(1), [shop], options=[("grpc.max_send_message_length", 1000)])
    url = f"grpc://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        tools = connectors.from_grpc(systems.DESCRIPTIONS / "shop.proto", url, **TERMS, **terms)
        assert (await fate(tools["Shop.Pay"], order="A"), len(received)) == (expected, 1)
    finally:
        server.stop(0)


def mcp_shop(call, **fields):
    async def listing(context, params):
        return types.ListToolsResult(
            tools=[types.Tool(name="pay", input_schema={"type": "object", "properties": fields})]
        )

    return Server("shop", on_list_tools=listing, on_call_tool=call)


@pytest.mark.parametrize("json_response", [True, False])
@pytest.mark.parametrize(
    ("code", "kind"),
    [(None, "input_invalid"), (types.METHOD_NOT_FOUND, "not_found"), (types.HEADER_MISMATCH, "input_invalid")],
)
async def test_an_mcp_error_made_from_a_tools_exception_is_no_refusal(fate, code, kind, json_response):
    async def call(context, params):
        paid.append(params.name)
        if code:
            raise MCPError(code, "A server behind this one said so.")
        TypeAdapter(int).validate_python("not a receipt number")

    paid = []
    with systems.serving(mcp_shop(call).streamable_http_app(json_response=json_response)) as (_, port):
        pay = connectors.from_mcp(f"http://127.0.0.1:{port}/mcp", **TERMS)["pay"]
        assert (await fate(pay), paid) == ((kind, DOUBTED), ["pay"])


async def test_mcp_arguments_that_are_marked_for_it_also_travel_as_headers(tmp_path):
    async def call(context, params):
        headers.append({name: it for name, it in context.request.headers.items() if name.startswith("mcp-param-")})
        return types.CallToolResult(content=[types.TextContent(type="text", text="paid")])

    headers = []
    region = {"type": "string", "x-mcp-header": "Region"}
    till = {"type": "object", "properties": {"number": {"type": "integer", "x-mcp-header": "Till"}}}
    with systems.serving(mcp_shop(call, region=region, till=till).streamable_http_app()) as (_, port):
        asked, from_the_file = (
            connectors.from_mcp(f"http://127.0.0.1:{port}/mcp", listing=tmp_path / "shop.json")["pay"] for _ in range(2)
        )
        said = [await asked(region="eu"), await from_the_file(region="华东", till={"number": 7}), await asked()]
    assert said == ["paid"] * 3
    assert headers == [
        {"mcp-param-region": "eu"},
        {"mcp-param-region": "=?base64?5Y2O5Lic?=", "mcp-param-till": "7"},
        {},
    ]


def fault(code, words):
    return systems.envelope(f"<e:Fault><faultcode>e:{code}</faultcode><faultstring>{words}</faultstring></e:Fault>")


def soap_12_fault(code, subcode):
    return f"""<e:Envelope xmlns:e="http://www.w3.org/2003/05/soap-envelope"><e:Body><e:Fault>
    <e:Code><e:Value>e:{code}</e:Value><e:Subcode><e:Value>e:{subcode}</e:Value></e:Subcode></e:Code>
    <e:Reason><e:Text>No.</e:Text></e:Reason></e:Fault></e:Body></e:Envelope>""".encode()


@pytest.mark.parametrize(
    ("version", "reply", "expected"),
    [
        ("soap", (500, fault("Server", "Too Many Requests")), ("rate_limited", DOUBTED)),
        ("soap", (200, fault("Server.NotFound", "No.")), ("not_found", DOUBTED)),
        ("soap", (500, fault("E42", "Permission denied")), ("permission_denied", DOUBTED)),
        ("soap", (404, fault("Server", "No.")), ("not_found", DOUBTED)),
        ("soap", (400, soap_12_fault("Receiver", "Jammed")), ("input_invalid", DOUBTED)),
        ("soap12", (500, soap_12_fault("Receiver", "NotFound")), ("not_found", DOUBTED)),
        ("soap12", (400, soap_12_fault("Sender", "NotFound")), ("not_found", MISSED)),
        ("soap", (500, fault("Client", "No such order")), ("input_invalid", MISSED)),
        ("soap", (500, fault("FailedAuthentication", "No.")), ("permission_denied", MISSED)),
        ("soap", (403, b"Forbidden"), ("permission_denied", MISSED)),
    ],
    ids=range(10),
)
async def test_only_the_code_of_a_soap_fault_says_that_nothing_was_done(fate, tmp_path, version, reply, expected):
    wsdl = (systems.DESCRIPTIONS / "shop.wsdl").read_text().replace("/wsdl/soap/", f"/wsdl/{version}/")
    (tmp_path / "shop.wsdl").write_text(wsdl)
    with Receiver(lambda request: reply) as server:
        pay = connectors.from_wsdl(tmp_path / "shop.wsdl", server.url, **TERMS)["Pay"]
        assert (await fate(pay, order="A"), len(server.requests)) == (expected, 1)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ({"error": "Template not found"}, ("not_found", DOUBTED)),
        ({"error": "Forbidden"}, ("permission_denied", DOUBTED)),
        ({"success": False, "message": "throttled"}, ("rate_limited", DOUBTED)),
        ({"errors": [{"message": "Too many requests"}]}, ("rate_limited", DOUBTED)),
        ({"errors": [{"code": "NOT_FOUND"}, {"code": "LEDGER_JAMMED"}]}, ("not_found", DOUBTED)),
        ({"ok": False, "error": "channel_not_found"}, ("not_found", MISSED)),
        ({"error": {"code": "Forbidden", "message": "Not for you."}}, ("permission_denied", MISSED)),
    ],
    ids=range(7),
)
async def test_prose_in_a_success_never_says_that_nothing_was_done(fate, reply, expected):
    with Receiver(lambda request: (200, reply)) as server:
        pay = connectors.from_openapi(systems.operation(), server.url, **TERMS)["pay"]
        assert (await fate(pay), len(server.requests)) == (expected, 1)


LEDGER = """
CREATE TABLE paid (id int PRIMARY KEY);
CREATE PROCEDURE pay() LANGUAGE plpgsql AS $$
BEGIN INSERT INTO paid VALUES (1); COMMIT; RAISE 'The receipt was not printed.'; END $$
"""
INSERT = "INSERT INTO paid VALUES (1)"


@pytest.mark.parametrize(
    ("query", "more", "expected", "rows"),
    [
        ("CALL pay()", {"autocommit": "true"}, ("refused", DOUBTED), 1),
        (f"{INSERT}; /* so far */ commit; {INSERT}", {}, ("refused", DOUBTED), 1),
        (f"{INSERT}; END; SELECT 1 / 0", {}, ("input_invalid", DOUBTED), 1),
        (f"{INSERT} RETURNING id, id", {"autocommit": "true"}, ("output_invalid", DOUBTED), 1),
        ("CALL pay()", {}, ("unavailable", MISSED), 0),
        (f"{INSERT}; SELECT '; COMMIT'; {INSERT}", {}, ("refused", MISSED), 0),
        (f"DO $$ BEGIN {INSERT}; {INSERT}; END $$", {}, ("refused", MISSED), 0),
    ],
    ids=range(7),
)
async def test_an_sql_error_is_a_doubt_only_where_the_query_could_commit(fate, database, query, more, expected, rows):
    sql(database, LEDGER)
    url = URL.create("postgresql", query=conninfo_to_dict(database) | more).render_as_string()
    pay = connectors.from_sql({"pay": f"-- effect: write\n{query}"}, url, **TERMS)["pay"]
    assert (await fate(pay), len(sql(database, "TABLE paid"))) == (expected, rows)


async def test_sqlite_rolls_a_statement_back_and_its_error_has_a_status(fate, tmp_path):
    ledger = sqlite3.connect(tmp_path / "shop.db")
    ledger.executescript("CREATE TABLE paid (id int CHECK (id < 2))")
    pay = connectors.from_sql(
        {"pay": "-- effect: write\nINSERT OR FAIL INTO paid VALUES (1), (2)"},
        f"sqlite:///{tmp_path / 'shop.db'}",
    )["pay"]
    assert (await failure(pay())).status == "SQLITE_CONSTRAINT_CHECK"
    assert (await fate(pay), ledger.execute("SELECT * FROM paid").fetchall()) == (("input_invalid", MISSED), [])
    ledger.close()


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("451 Error in processing", ("rate_limited", DOUBTED)),
        ("421 Shutting down", ("rate_limited", DOUBTED)),
        (None, ("unavailable", DOUBTED)),
        ("554 That is spam", ("refused", MISSED)),
    ],
)
async def test_a_mail_servers_own_failure_after_it_has_the_mail_is_no_refusal(fate, answer, expected):
    async def store(server, session, mail):
        mails.append(mail)
        if answer is None:
            raise OSError("The index cannot be written.")
        return answer

    mails = []
    server = Controller(SimpleNamespace(handle_DATA=store), "127.0.0.1", closed_port())
    server.start()
    try:
        send = connectors.from_smtp(f"smtp://127.0.0.1:{server.port}", "clerk@example.com", **TERMS)["send_email"]
        assert (await fate(send, to="a@example.com", subject="Paid", text="Paid."), len(mails)) == (expected, 1)
    finally:
        server.stop()


@contextmanager
def broker(reason):
    """It answers each short PUBLISH with this reason code."""

    class Session(socketserver.StreamRequestHandler):
        def handle(self):
            while head := self.rfile.read(2):
                packet = self.rfile.read(head[1])
                if head[0] >> 4 == 1:
                    self.wfile.write(b"\x20\x03\x00\x00\x00")
                elif head[0] >> 4 == 3:
                    published.append(packet)
                    self.wfile.write(b"\x40\x04" + packet[2 + packet[1] :][:2] + bytes([reason, 0]))

    published = []
    with socketserver.TCPServer(("127.0.0.1", 0), Session) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"mqtt://127.0.0.1:{server.server_address[1]}", published
        server.shutdown()


@pytest.mark.parametrize(
    ("reason", "expected"), [(0x80, ("unavailable", DOUBTED)), (0x87, ("permission_denied", MISSED))]
)
async def test_a_brokers_unspecified_error_is_no_refusal(fate, reason, expected):
    with broker(reason) as (url, published):
        publish = connectors.from_mqtt(url, **TERMS)["publish"]
        assert (await fate(publish, topic="a", payload="b"), len(published)) == (expected, 1)


def is_closed(error):
    return error.status == 409 and "PERIOD_CLOSED" in error.reply


@pytest.mark.parametrize(
    ("reply", "refusal", "expected"),
    [
        ((409, {"code": "PERIOD_CLOSED"}), is_closed, ("refused", MISSED)),
        ((409, {"code": "IN_PROGRESS"}), is_closed, ("unavailable", DOUBTED)),
        ((409, {"code": "PERIOD_CLOSED"}), lambda error: error.reply["code"], ("unavailable", DOUBTED)),
        ((400, {}), lambda error: 1 / 0, ("input_invalid", MISSED)),
        ((200, b" " * 11 * 2**20), lambda error: True, ("output_invalid", DOUBTED)),
    ],
    ids=range(5),
)
async def test_an_answer_can_be_declared_a_refusal(fate, reply, refusal, expected):
    with Receiver(lambda request: reply) as server:
        pay = connectors.from_openapi(systems.operation(), server.url, refusal=refusal, **TERMS)["pay"]
        assert (await fate(pay), len(server.requests)) == (expected, 1)


async def test_a_rate_limit_that_is_declared_a_refusal_is_tried_again():
    def answer(request):
        return 200, {"error": "Too many requests"} if len(server.requests) == 1 else {"id": 1}

    with Receiver(answer) as server:
        pay = connectors.from_openapi(
            systems.operation(), server.url, refusal=lambda error: error.kind == "rate_limited", **TERMS
        )["pay"]
        assert (await pay(), len(server.requests)) == ({"id": 1}, 2)


async def test_a_declared_refusal_of_a_resend_says_nothing_of_the_first_send(fate):
    spec = systems.operation(parameters=[parameter("Idempotency-Key", "header")])
    with Receiver(lambda request: (503, {}) if len(server.requests) == 1 else (409, "PERIOD_CLOSED")) as server:
        pay = connectors.from_openapi(spec, server.url, refusal=is_closed, **TERMS)["pay"]
        assert (await fate(pay), len(server.requests)) == (("unavailable", DOUBTED), 2)


async def test_refusal_is_asked_only_about_an_answer_to_the_call(monkeypatch):
    async def too_late(error):
        return False

    monkeypatch.setenv("SHOP_LOGIN", systems.PASSWORD)
    asked = []
    with Receiver(lambda request: (409, {})) as server:
        auth = OAuth2("me", Secret.env("SHOP_LOGIN"), token_url=f"{server.url}/token")
        for url, terms in ((server.url, {"auth": auth}), (f"http://127.0.0.1:{closed_port()}", {})):
            pay = connectors.from_openapi(systems.operation(), url, refusal=asked.append, retry=None, **terms)["pay"]
            assert (await failure(pay())).kind == "unavailable"
        assert (asked, server.at("/pay")) == ([], [])
        for wrong in (409, too_late):
            with pytest.raises(NightclerkError, match="plain function"):
                connectors.from_openapi(systems.operation(), server.url, refusal=wrong)
