"""Replays 200 stored complaints with the back office stopped, then changes the policy and repairs them.

Which runs the change affects is found independently: the changed code runs the same rows against a fresh back office.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from backoffice import launched
from benchmarks.complaints import Shop, outcome, supported_complaints
from nightclerk.cli.examples.template import create_project
from nightclerk.testing import scratch_database

CHANGES = {"WINDOW_DAYS = 30": "WINDOW_DAYS = 45", "LATE_PERCENT = 10": "LATE_PERCENT = 15"}


def two_hundred(data, folder):
    """The 100 complaints twice over. In the second hundred, each delivery is 25 to 50 days old."""
    shop, dice = Shop(data / "tau-retail"), random.Random(4)
    rows = supported_complaints(data, shop, dice)
    recent = {order: shop.orders.pop(order) for order in list(shop.deliveries)}
    rows += supported_complaints(data, shop, dice)
    for order in sorted(shop.deliveries.keys() - recent.keys()):
        age, delivery = dice.randint(23, 48), shop.deliveries[order]
        delivery |= {name: day - age for name, day in delivery.items() if name.endswith("_on")}
    shop.orders |= recent
    shop.write(folder)
    (folder / "rows.json").write_text(json.dumps(rows))


def main(data, folder):
    def nightclerk(*arguments, office=None):
        command = [sys.executable, "-m", "nightclerk", *map(str, arguments), "--json"]
        environment = {**os.environ, "BACKOFFICE_URL": str(office.base_url) if office else stopped}
        return json.loads(subprocess.run(command, cwd=folder / "shop", env=environment, stdout=subprocess.PIPE).stdout)

    def office_in(name):
        (folder / name).mkdir(exist_ok=True)
        shops = () if (folder / name / "backoffice.db").exists() else (data / "tau-retail", folder)
        return launched(folder / name, shops)

    def conduct(run):
        output = {name: value for name, value in run["output"].items() if name != "ticket_id"}
        reviews = [(review["reason"], (review["args"] or {}).get("amounts")) for review in run["reviews"]]
        return run["status"], output, reviews

    two_hundred(data, folder)
    create_project(folder / "shop")
    with office_in("real") as office:
        runs = nightclerk("run", "complaint", "--input", folder / "rows.json", office=office)["runs"]
        before, stopped = office.get("/ledger").json(), str(office.base_url)
    same = sum(each["same"] for each in nightclerk("replay", *(run["id"] for run in runs)))
    print(f"{len(runs)} runs: {dict(Counter(map(outcome, runs)))}. With no back office, {same} replay the same.")

    policy = folder / "shop" / "nodes" / "complaint" / "policy.py"
    for old, new in CHANGES.items():
        policy.write_text(policy.read_text().replace(old, new) + "\n")
    with scratch_database(), office_in("fresh") as office:
        fresh = nightclerk("run", "complaint", "--input", folder / "rows.json", office=office)["runs"]
    truly = {run["id"] for run, twin in zip(runs, fresh, strict=True) if conduct(run) != conduct(twin)}
    with office_in("real") as office:
        preview = nightclerk("rerun", office=office)["affected"]
        listed, untouched = {each["run"] for each in preview}, office.get("/ledger").json() == before
        print(f"The change affects {len(truly)}. The preview lists {len(listed)}, wrong about {len(listed ^ truly)}.")
        started = [nightclerk("rerun", "--graph", "complaint", "--apply", office=office)["affected"] for _ in range(2)]
        ledger = office.get("/ledger").json()
    twice = sum(count > 1 for count in Counter((each["order_id"], each["item"]) for each in ledger).values())
    print(
        f"Applied twice: {[len(each) for each in started]} reruns, {len(ledger) - len(before)} new payments beside "
        f"{len(before)}, and {twice} items paid twice. {dict(Counter(outcome(each['rerun']) for each in started[0]))}"
    )
    return (
        same == len(runs) == 200 and truly and listed == truly and untouched and len(ledger) > len(before) and not twice
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tau-retail/")
    with TemporaryDirectory() as name, scratch_database():
        sys.exit(0 if main(parser.parse_args().data.resolve(), Path(name)) else "A check failed.")
