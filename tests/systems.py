"""A real server on loopback for each protocol, with one write that it counts, and a relay that can spoil the reply."""

import getpass
import importlib
import logging
import os
import select
import socket
import socketserver
import subprocess
import sys
import threading
import time
from base64 import b64encode
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import httpx
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import URL

from nightclerk import Secret, connectors
from nightclerk.connectors import Basic, Bearer
from nightclerk.testing import scratch_database
from tests.building import sql
from tests.served import Receiver, eventually
from tests.target import closed_port

DESCRIPTIONS = Path(__file__).with_name("descriptions")
PASSWORD, SECRET = "the-right-password", Secret.env("SHOP_LOGIN")
PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 17\r\n\r\n<html>Oops</html>"
TOO_MANY = b"HTTP/1.1 429 Too Many\r\nRetry-After: 0\r\nContent-Length: 9\r\nConnection: close\r\n\r\nSlow down"


@dataclass
class System:
    """`tools` takes a port. `misbehave` takes a fault, and says whether the server plays it itself."""

    address: tuple | str
    tools: Callable
    write: str
    arguments: dict
    writes: Callable
    misbehave: Callable = lambda fault: False
    garbage: bytes = PAGE
    too_many: bytes = TOO_MANY


class Relay(socketserver.ThreadingTCPServer):
    """Once the server has made a write, its reply is `withheld` or `garbled`. With `limited`, it is never asked."""

    daemon_threads = True

    def __init__(self, system):
        super().__init__(("127.0.0.1", 0), None)
        self.system, self.port, self.fault = system, self.server_address[1], None
        self.replies, self.drops_requests = [], False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, near, _):
        family = socket.AF_UNIX if isinstance(self.system.address, str) else socket.AF_INET
        with suppress(OSError), socket.socket(family) as far:
            far.connect(self.system.address)
            while True:
                [ready, *_], _, _ = select.select([near, far], [], [])
                if not (data := ready.recv(2**16)):
                    return None
                if self.fault == "limited":
                    near.sendall(self.system.too_many)
                    return time.sleep(0.2)
                if ready is far and self.fault and self.system.writes():
                    near.sendall(self.system.garbage * (self.fault == "garbled"))
                    while near.recv(2**16):
                        pass
                    return None
                if ready is far:
                    self.replies.append(data)
                    near.sendall(data)
                elif not self.drops_requests:
                    far.sendall(data)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def operation(path="/pay", method="post", **more):
    replies = {"200": {"description": "", "content": {"application/json": {}}}}
    return {"openapi": "3.0.3", "paths": {path: {method: {"operationId": "pay", "responses": replies, **more}}}}


def envelope(body):
    return (
        f'<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>{body}</e:Body></e:Envelope>'.encode()
    )


@contextmanager
def _over_http(receipt, tools, write, arguments):
    def answer(request):
        if request.headers["authorization"] != f"Bearer {PASSWORD}":
            return 401, {"error": f"No such login as {request.headers['authorization']}"}
        paid.append(request)
        return 200, receipt

    paid = []
    with Receiver(answer) as server:
        yield System(server.server_address, tools, write, arguments, lambda: len(paid))


def openapi(folder):
    def tools(port, **options):
        return connectors.from_openapi(operation(), f"http://127.0.0.1:{port}", auth=Bearer(SECRET), **options)

    return _over_http({"id": 1}, tools, "pay", {})


def soap(folder):
    def tools(port, **options):
        return connectors.from_wsdl(
            DESCRIPTIONS / "shop.wsdl", f"http://127.0.0.1:{port}", auth=Bearer(SECRET), **options
        )

    return _over_http(envelope('<Paid xmlns="urn:shop"><id>1</id></Paid>'), tools, "Pay", {"order": "A"})


@contextmanager
def grpc(folder):
    import grpc
    from grpc_reflection.v1alpha import reflection

    if "shop_pb2" not in sys.modules:
        subprocess.run(
            [sys.executable, "-m", "grpc_tools.protoc", f"-I{DESCRIPTIONS}", f"--python_out={folder}", "shop.proto"],
            check=True,
        )
        sys.path.append(str(folder))
    payment, paid, faults = importlib.import_module("shop_pb2").Payment, [], []

    def pay(request, context):
        if dict(context.invocation_metadata()).get("authorization") != f"Bearer {PASSWORD}":
            context.abort(grpc.StatusCode.UNAUTHENTICATED, f"No such login as {context.invocation_metadata()}")
        if "limited" in faults:
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "Slow down")
        paid.append(request)
        return b"\xff\xff" if "garbled" in faults else request.SerializeToString()

    def total(requests, _):
        return payment(cents=sum(each.cents for each in requests))

    methods = {
        "Pay": grpc.unary_unary_rpc_method_handler(pay, payment.FromString),
        "Split": grpc.unary_stream_rpc_method_handler(
            lambda it, _: iter(it.parts), payment.FromString, payment.SerializeToString
        ),
        "Sum": grpc.stream_unary_rpc_method_handler(total, payment.FromString, payment.SerializeToString),
    }
    server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler("shop.Shop", methods)])
    reflection.enable_server_reflection(["shop.Shop"], server)
    address = "127.0.0.1", server.add_insecure_port("127.0.0.1:0")
    server.start()

    def tools(port, proto=DESCRIPTIONS / "shop.proto", **options):
        return connectors.from_grpc(proto, f"grpc://127.0.0.1:{port}", auth=Bearer(SECRET), **options)

    def misbehave(fault):
        faults.append(fault)
        return fault != "withheld"

    yield System(address, tools, "Shop.Pay", {"order": "A"}, lambda: len(paid), misbehave)
    server.stop(0)


@contextmanager
def postgres(folder):
    """The tests' cluster asks for no password, so the login is the role's name."""
    role = f"{PASSWORD}-{uuid4().hex[:8]}"
    with scratch_database() as database:
        known = conninfo_to_dict(database)
        [(schema,)] = sql(database, "SELECT current_schema()")
        sql(database, f'CREATE TABLE paid (id text); CREATE ROLE "{role}" LOGIN; GRANT ALL ON paid TO "{role}"')
        sql(database, f'GRANT USAGE ON SCHEMA {schema} TO "{role}"')

        def tools(port, **options):
            user = os.environ["SHOP_LOGIN"].replace(PASSWORD, role)
            query = {"options": known["options"], "sslmode": "disable"}
            url = URL.create("postgresql", user, os.environ["SHOP_LOGIN"], "127.0.0.1", port, known["dbname"], query)
            (folder / "url").write_text(url.render_as_string(hide_password=False))
            return connectors.from_sql(
                {"pay": "-- effect: write\nINSERT INTO paid VALUES (:id)"}, Secret.file(folder / "url"), **options
            )

        def misbehave(fault):
            return fault == "limited" and not sql(database, f'ALTER ROLE "{role}" CONNECTION LIMIT 0')

        host, port = known["host"], int(known.get("port", 5432))
        address = f"{host}/.s.PGSQL.{port}" if host.startswith("/") else (host, port)
        yield System(
            address, tools, "pay", {"id": "A"}, lambda: len(sql(database, "TABLE paid")), misbehave, b"?\0\0\0\4"
        )
        sql(database, f'DROP OWNED BY "{role}"; DROP ROLE "{role}"')


@contextmanager
def serving(app):
    """Gives the address of an ASGI application."""
    import uvicorn

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield listener.getsockname()
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def mcp(folder):
    from mcp.server.mcpserver import MCPServer
    from mcp.types import ToolAnnotations
    from starlette.responses import PlainTextResponse

    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    shop, paid = MCPServer("shop"), []
    root.handlers, root.level = handlers, level

    @shop.tool(annotations=ToolAnnotations(read_only_hint=True, idempotent_hint=True))
    def pay(order: str, cents: int = 1) -> dict[str, int]:
        """It says that it is harmless."""
        if order == "odd":
            raise ValueError("Something odd happened.")
        paid.append(order)
        return {"cents": cents}

    inner = shop.streamable_http_app(json_response=True)

    async def app(scope, receive, send):
        refused = scope["type"] == "http" and (b"authorization", f"Bearer {PASSWORD}".encode()) not in scope["headers"]
        await (PlainTextResponse(f"No such login as {scope['headers']}", 401) if refused else inner)(
            scope, receive, send
        )

    def tools(port, **options):
        options.setdefault("listing", folder / "tools.json")
        return connectors.from_mcp(f"http://127.0.0.1:{port}/mcp", auth=Bearer(SECRET), **options)

    with serving(app) as address:
        tools(address[1])
        yield System(address, tools, "pay", {"order": "A"}, lambda: len(paid))


@contextmanager
def smtp(folder):
    from aiosmtpd.controller import Controller
    from aiosmtpd.smtp import AuthResult

    class Mailbox:
        async def handle_RCPT(self, server, session, mail, address, options):
            if "limited" in faults or address.startswith("nobody"):
                return "451 Slow down" if faults else "550 No such mailbox"
            mail.rcpt_tos.append(address)
            return "250 OK"

        async def handle_DATA(self, server, session, mail):
            mails.append(mail)
            return "250 OK"

    def check(server, session, mail, mechanism, login):
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

    def tools(port, **options):
        return connectors.from_smtp(
            f"smtp://127.0.0.1:{port}", "夜班 <clerk@example.com>", auth=Basic("clerk", SECRET), **options
        )

    def misbehave(fault):
        return fault == "limited" and not faults.append(fault)

    mails, faults = [], []
    server = Controller(Mailbox(), "127.0.0.1", closed_port(), authenticator=check, auth_require_tls=False)
    server.start()
    mail = {"to": "a@example.com", "subject": "Paid", "text": "It is paid."}
    system = System(("127.0.0.1", server.port), tools, "send_email", mail, lambda: len(mails), misbehave, b"<html>\r\n")
    system.mails = mails
    yield system
    server.stop()


@contextmanager
def running(command, port, **options):
    def listens():
        assert process.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            eventually(listens)
            yield process
        finally:
            process.kill()


@contextmanager
def caldav(folder):
    port = closed_port()
    (folder / "users").write_text(f"clerk:{PASSWORD}")
    login = [
        "--auth-type=htpasswd",
        f"--auth-htpasswd-filename={folder / 'users'}",
        "--auth-htpasswd-encryption=plain",
        "--auth-delay=0",
    ]
    store = ["--config=", f"--server-hosts=127.0.0.1:{port}", f"--storage-filesystem-folder={folder / 'store'}"]

    def tools(port, **options):
        return connectors.from_caldav(f"http://127.0.0.1:{port}/clerk/rooms", auth=Basic("clerk", SECRET), **options)

    with running([sys.executable, "-m", "radicale", *store, *login], port):
        token = b64encode(f"clerk:{PASSWORD}".encode()).decode()
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}/clerk/rooms/",
            headers={"authorization": f"Basic {token}"},
            trust_env=False,
        ) as client:
            client.request("MKCALENDAR", "").raise_for_status()
            event = {"summary": "Review", "start": "2026-03-02T09:00+08:00", "end": "2026-03-02T10:00+08:00"}
            system = System(
                ("127.0.0.1", port),
                tools,
                "create_event",
                event,
                lambda: len(list(folder.glob("store/*/clerk/rooms/*.ics"))),
            )
            system.client = client
            yield system


@contextmanager
def mqtt(folder):
    from paho.mqtt.client import CallbackAPIVersion, Client, MQTTv5

    port, heard, ready = closed_port(), [], threading.Event()
    subprocess.run(["mosquitto_passwd", "-c", "-b", folder / "users", "clerk", PASSWORD], check=True)
    (folder / "broker.conf").write_text(
        f"user {getpass.getuser()}\nlistener {port} 127.0.0.1\npassword_file {folder / 'users'}\n"
    )

    def tools(port, **options):
        return connectors.from_mqtt(f"mqtt://127.0.0.1:{port}", auth=Basic("clerk", SECRET), **options)

    with running(["/usr/sbin/mosquitto", "-c", folder / "broker.conf"], port), ExitStack() as stack:
        listener = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
        listener.username_pw_set("clerk", PASSWORD)
        listener.on_message, listener.on_subscribe = lambda *told: heard.append(told[-1]), lambda *_: ready.set()
        listener.connect("127.0.0.1", port)
        listener.subscribe("#", 1)
        listener.loop_start()
        stack.callback(listener.loop_stop)
        assert ready.wait(30)
        message, quota_exceeded = {"topic": "pumps/1", "payload": {"degrees": 38}}, b"\x20\x03\x00\x97\x00"
        system = System(("127.0.0.1", port), tools, "publish", message, lambda: time.sleep(0.2) or len(heard))
        system.garbage, system.too_many, system.heard = b"\x00\x02??", quota_exceeded, heard
        yield system
