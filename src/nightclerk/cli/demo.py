"""`nightclerk demo`: five complaints against the practice company, and its ledger afterwards."""

import asyncio
import json
import os
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import typer

from nightclerk.cli.printing import brief, print_table, say, status_text, text
from nightclerk.cli.serving import stop_on_signal
from nightclerk.cli.template import create_project
from nightclerk.engine.clerk import Clerk
from nightclerk.engine.runs import Run
from nightclerk.errors import NightclerkError
from nightclerk.memory.imports import load_shipped
from nightclerk.testing import scratch_database

_REFUND = {"customer_id": "c_100", "message": "Order #W1000001 never arrived. Where is my lamp?"}
_EXPLANATION = {"customer_id": "c_200", "message": "订单W1000002还没有收到，东西到哪了？"}
_APPROVAL = {
    "customer_id": "c_300",
    "message": "The espresso machine in #W1000003 came with a cracked tank.",
    "photo": "espresso-cracked.jpg",
}
_ROLLBACK = {"customer_id": "c_100", "message": "I was charged twice for order #W1000004."}
_CRASH = {"customer_id": "c_200", "message": "订单W1000005的茶壶收到就碎了。", "photo": "teapot-broken.jpg"}
_LEFT_WAITING = (
    {
        **_APPROVAL,
        "customer_id": "c_100",
        "message": "My espresso machine from order #W1000009 arrived cracked, and it leaks.",
    },
    {"customer_id": "c_100", "message": "订单W1000007晚了五天才到，我要投诉到消协！"},
    {"customer_id": "c_300", "message": "My parcel never arrived."},
)


async def run_demo(console: bool | None) -> bool:
    """Return whether each complaint ended as it should, with nobody paid twice."""
    with TemporaryDirectory(prefix="nightclerk-demo-") as folder, scratch_database():
        root = Path(folder).resolve() / "project"
        create_project(root)
        os.environ["NIGHTCLERK_LEASE_SECONDS"] = "2"
        say(text("Starting the practice company. The first time, a 470 MB embedding model is downloaded.", "dim"))
        async with Clerk.open(root) as clerk:
            with import_module("backoffice").launched(Path(folder)) as office:
                os.environ["BACKOFFICE_URL"] = str(office.base_url)
                await load_shipped(clerk.knowledge, "demo")
                demo = _Demo(clerk, office, root)
                as_planned = await demo.play()
                if console or (console is None and _wants_the_console()):
                    await demo.open_the_console()
                return as_planned


def _wants_the_console() -> bool:
    say()
    if sys.stdin.isatty() and sys.stdout.isatty():
        return typer.confirm("Leave the console open on these runs?", default=True)
    say("To see these runs in the console: nightclerk demo --console")
    return False


@dataclass
class _Demo:
    clerk: Clerk
    office: httpx.Client
    root: Path

    async def play(self) -> bool:
        runs = [
            await self._complain("1. A refund", _REFUND),
            await self._complain("2. An explanation", _EXPLANATION),
            await self._approval(),
            await self._rollback(),
            await self._crash(),
        ]
        _heading("The back office's own ledger")
        ledger = self.office.get("/ledger").json()
        print_table(
            ("refund", "order", "item", "amount", "requests received"),
            [(p["id"], p["order_id"], p["item"], f"{p['amount']} {p['currency']}", p["requests"]) for p in ledger],
        )
        as_planned = [run.status for run in runs] == ["completed"] * 3 + ["rolled_back", "completed"]
        paid_once = [payment["order_id"] for payment in ledger] == ["#W1000001", "#W1000003", "#W1000005"]
        say()
        if as_planned and paid_once:
            say(text("Three refunds were owed, and each was paid once.", "bold green"), " Next: nightclerk init DIR")
        else:
            say(text("This is not how the demo should end.", "bold red"))
        return as_planned and paid_once

    async def open_the_console(self) -> None:
        from nightclerk.server.serving import listen, serving

        for complaint in _LEFT_WAITING:
            await self.clerk.run("complaint", complaint)
        stop = stop_on_signal()
        with listen("127.0.0.1", 0) as listener:
            async with serving(self.clerk._runner, listener) as desk:
                issued = await desk.users.add("demo", ["admin"], ["admin"])
                _heading("The console, with reviews left for you. Ctrl-C closes it, and removes the runs.")
                say(text(f"{desk.url}/login#{issued.token}", "cyan"))
                await stop.wait()

    async def _complain(self, title: str, complaint: dict[str, str]) -> Run:
        _introduce(title, complaint)
        return self._tell(await self.clerk.run("complaint", complaint))

    async def _approval(self) -> Run:
        run = await self._complain("3. An approval", _APPROVAL)
        for review in run.reviews[:1]:
            _line("review", f"{review.tool} {brief(review.args)}")
            _line("", review.reason)
            _line("decision", "approved by the demo, in a reviewer's place")
            run = self._tell(await self.clerk.decide(review.id, "approve", by="demo"))
        return run

    async def _rollback(self) -> Run:
        self._set_fault({"operation": "POST /refunds", "kind": "insufficient_funds"})
        run = await self._complain("4. A rollback: payments has run out of funds", _ROLLBACK)
        for claim in self.office.get("/claims", params={"order_id": "#W1000004"}).json():
            _line("undone", f"claim {claim['id']} is now {claim['status']}")
        return run

    async def _crash(self) -> Run:
        _introduce("5. A crash just after the payment", _CRASH)
        self._set_fault({"operation": "POST /refunds", "kind": "drop_reply", "seconds": 9})
        paid_before = len(self.office.get("/ledger").json())
        command = ["-m", "nightclerk", "run", "complaint", "--input", json.dumps(_CRASH)]
        process = await asyncio.create_subprocess_exec(sys.executable, *command, cwd=self.root)
        try:
            while len(self.office.get("/ledger").json()) == paid_before:
                if process.returncode is not None:
                    raise NightclerkError("The demo's second process ended before it could be killed.")
                await asyncio.sleep(0.05)
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()
        _line("crash", f"the money has left, and process {process.pid} is killed before it hears so (SIGKILL)")
        [run] = await self.clerk.runs(status="running")
        _line("resume", f"nightclerk resume {run.id}")
        return self._tell(await self.clerk.resume(run.id, by="demo"))

    def _set_fault(self, fault: dict[str, object]) -> None:
        self.office.put("/faults", json=[{**fault, "times": 1}]).raise_for_status()

    def _tell(self, run: Run) -> Run:
        paid = f", paid {run.output['paid']} {run.output['currency']}" if run.output.get("paid") else ""
        say(text("   run       ", "dim"), status_text(run.status), paid)
        if run.error:
            _line("because", run.error.message)
        if ticket := run.output.get("ticket_id"):
            for message in self.office.get(f"/tickets/{ticket}").json()["messages"]:
                _line("reply", message)
        return run


def _heading(title: str) -> None:
    say()
    say(text(title, "bold"))


def _introduce(title: str, complaint: dict[str, str]) -> None:
    _heading(title)
    _line("customer", complaint["message"] + (" (with a photo)" if "photo" in complaint else ""))


def _line(label: str, words: str) -> None:
    say(text(f"   {label:10}", "dim"), words)
