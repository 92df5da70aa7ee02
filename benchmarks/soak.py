"""Mixed processes through the API for a long time, while a worker is killed again and again.

It fails if the back office's books differ from the journal, or if memory or connections grow.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
import psutil
import psycopg

from backoffice import launched
from backoffice.shop_files import OWN_SHOP
from nightclerk.cli.examples.template import create_project
from nightclerk.testing import scratch_database

PROCESSES = ["complaint", "fulfilment", "procurement"]
BOOKS = {"refund": "/ledger", "create_shipment": "/shipments", "create_purchase_order": "/purchase-orders"}
USERS = {"operator": "submit", "manager": "approve", "finance": "approve"}
MOST_GROWTH = 1.15


def write_shop(folder, count):
    """Each number has a lost parcel and a sales order, of which every tenth cannot be shipped."""
    own = {name: json.loads((OWN_SHOP / f"{name}.json").read_text()) for name in ("orders", "deliveries", "company")}
    for name in ("orders", "deliveries"):
        own[name] = {f"#W{2_000_000 + number}": own[name]["#W1000001"] for number in range(count)}
    own["company"]["Stock"]["LAMP"]["available"] = count
    own["company"]["SalesOrder"] = {
        f"SO-{n}": {"lines": {"LAMP": 1}, "address": "1 High Street" if n % 10 else "PO Box 1"} for n in range(count)
    }
    for name, records in own.items():
        (folder / f"{name}.json").write_text(json.dumps(records))


def input_for(number):
    return [
        {"customer_id": "c_100", "message": f"Order #W{2_000_000 + number} never arrived."},
        {"order_id": f"SO-{number}"},
        {
            "request_id": f"PR-{number}",
            "requester": "r",
            "title": "Desk",
            "supplier": "S",
            "amount": 9,
            "currency": "USD",
        },
    ][number % 3]


def megabytes(process):
    """With the embedding model's process."""
    whole = psutil.Process(process.pid)
    return sum(each.memory_info().rss for each in (whole, *whole.children())) / 2**20


class Soak:
    def __init__(self, folder, url, stack):
        self.project, self.stack, self.log = folder / "project", stack, folder / "log"
        self.database = stack.enter_context(psycopg.connect(url, autocommit=True))
        self.command("knowledge", "load")
        tokens = {role: self.command("user", "add", role, "--role", role)["token"] for role in USERS}
        self.server, self.steady, self.victim = (
            self.launch("serve", "--port", "0"),
            self.launch("worker"),
            self.launch("worker"),
        )
        while not (found := re.search(r"Listening on (http://[\d.:]+)", self.log.read_text())):
            assert self.server.poll() is None, self.log.read_text()
            time.sleep(0.2)
        self.api = {
            role: httpx.Client(
                base_url=found[1], headers={"authorization": f"Bearer {token}"}, timeout=120, trust_env=False
            )
            for role, token in tokens.items()
        }

    def command(self, *words):
        return json.loads(
            subprocess.check_output([sys.executable, "-m", "nightclerk", *words, "--json"], cwd=self.project)
        )

    def launch(self, *words):
        with self.log.open("a") as log:
            process = subprocess.Popen([sys.executable, "-m", "nightclerk", *words], cwd=self.project, stderr=log)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def attend(self):
        for review in self.api["manager"].get("/v1/reviews").json()["reviews"]:
            if (review["kind"], review["tool"]) == ("in_doubt", "create_shipment"):
                # A kill cut off the carrier's refusal. Were it a shipment, the books would differ in the end.
                role, decision = "manager", {"decision": "reject"}
            elif (role := review["role"]) in USERS:
                decision = {"decision": "respond", "value": USERS[role]}
            else:
                sys.exit(f"No one should have been asked: {review}")
            self.api[role].post(f"/v1/reviews/{review['id']}", json=decision).raise_for_status()

    def count(self, rows):
        return self.database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]

    def go(self, minutes, rate):
        chance, began, number, kills, samples = random.Random(1), time.monotonic(), 0, 0, []
        kill_at = 40
        while (elapsed := time.monotonic() - began) < minutes * 60:
            while number < elapsed * rate:
                body = {"graph": PROCESSES[number % 3], "input": input_for(number)}
                self.api["operator"].post("/v1/runs", json=body).raise_for_status()
                number += 1
            if elapsed > kill_at:
                self.victim.kill()
                self.victim, kills, kill_at = self.launch("worker"), kills + 1, elapsed + chance.uniform(20, 40)
            self.attend()
            connections = self.count("pg_stat_activity WHERE backend_type = 'client backend'")
            samples.append((megabytes(self.server), megabytes(self.steady), connections))
            time.sleep(1)
        give_up = time.monotonic() + 300
        while (
            self.count("nightclerk_runs WHERE status NOT IN ('completed', 'rolled_back')")
            and time.monotonic() < give_up
        ):
            self.attend()
            time.sleep(1)
        return number, kills, samples


def main(options):
    with TemporaryDirectory() as name, scratch_database() as url, ExitStack() as stack:
        create_project((folder := Path(name)) / "project", PROCESSES)
        write_shop(folder, int(options.minutes * 60 * options.rate) + 100)
        office = stack.enter_context(launched(folder, (OWN_SHOP, folder)))
        # Slow, so that a kill often lands in the middle of a write.
        office.put("/faults", json=[{"operation": "POST /", "kind": "slow", "seconds": 0.5}]).raise_for_status()
        os.environ.update(BACKOFFICE_URL=str(office.base_url), NIGHTCLERK_LEASE_SECONDS="10")
        soak = Soak(folder, url, stack)
        try:
            runs, kills, samples = soak.go(options.minutes, options.rate)
        except httpx.HTTPError as error:
            sys.exit(f"{soak.log.read_text()[-8000:]}\n{error!r}. The server's exit status: {soak.server.poll()}.")
        statuses = dict(soak.database.execute("SELECT status, count(*) FROM nightclerk_runs GROUP BY 1").fetchall())
        taken_over = soak.count("""nightclerk_journal WHERE payload LIKE '%"took_over":true%'""")
        doubts = soak.count("""nightclerk_journal WHERE payload LIKE '%"review":"in_doubt"%'""")
        print(f"{runs} runs, {kills} kills, {taken_over} takeovers, {doubts} writes in doubt: {statuses}.")
        owed = Counter(PROCESSES[n % 3] for n in range(runs) if n % 3 != 1 or n % 10)
        is_well = statuses.keys() <= {"completed", "rolled_back"} and soak.command("verify")["ok"]
        for process, (tool, path) in zip(PROCESSES, BOOKS.items(), strict=True):
            results = (
                "SELECT payload::json -> 'value' ->> 'id' FROM nightclerk_journal WHERE kind = 'result' AND tool = %s"
            )
            journalled = sorted(row[0] for row in soak.database.execute(results, [tool]))
            booked = sorted(each["id"] for each in office.get(path).json())
            print(
                f"{tool}: {owed[process]} owed, {len(booked)} booked, and the journal agrees: {journalled == booked}."
            )
            is_well &= journalled == booked and len(booked) == owed[process]
        is_well &= not any(each["status"] == "held" for each in office.get("/reservations").json())
        fifth = len(samples) // 5
        for column, what in enumerate(("The server's MB", "A worker's MB", "Connections")):
            early, late = (
                median(each[column] for each in part) for part in (samples[fifth : 2 * fifth], samples[-fifth:])
            )
            print(f"{what}: {early:.0f} in the second fifth, and {late:.0f} in the last ({late / early:.2f}).")
            is_well &= late / early <= MOST_GROWTH
        return is_well


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=1, help="Runs a second.")
    sys.exit(0 if main(parser.parse_args()) else 1)
