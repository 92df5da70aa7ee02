import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial

from benchmarks.programs.batch import run_batch
from benchmarks.programs.report import summary
from nightclerk.testing import scratch_database


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.programs")
    parser.add_argument("--count", type=positive, default=1000, help="how many programs")
    parser.add_argument("--seed", type=positive, default=1, help="the first program's seed; the others count up")
    parser.add_argument("--only", type=positive, metavar="SEED", help="run one program, and show all that happened")
    parser.add_argument("--kills", type=int, help="for each batch (default: 3, or none with --only)")
    parser.add_argument("--batch", type=positive, default=500, help="programs in one project")
    parser.add_argument("--at-once", type=positive, default=40, help="programs under way in one process")
    parser.add_argument("--jobs", type=positive, default=4, help="batches under way")
    parser.add_argument("--show", type=int, default=20, help="how many programs with a violation to print in full")
    return parser.parse_args()


@contextmanager
def database_server() -> Iterator[None]:
    """A PostgreSQL of its own, unless NIGHTCLERK_DATABASE_URL names one."""
    if os.environ.get("NIGHTCLERK_DATABASE_URL"):
        yield
        return
    with tempfile.TemporaryDirectory(prefix="nc-", dir="/tmp") as home:
        os.environ["NIGHTCLERK_HOME"] = home
        try:
            with scratch_database():
                yield
        finally:
            subprocess.run([sys.executable, "-m", "nightclerk", "db", "stop"], check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    options = parse_options()
    seeds = [options.only] if options.only else range(options.seed, options.seed + options.count)
    kills = options.kills if options.kills is not None else 0 if options.only else 3
    batches = [seeds[start : start + options.batch] for start in range(0, len(seeds), options.batch)]
    outcomes, killed, wrong, started = [], 0, 0, time.monotonic()
    with database_server(), ProcessPoolExecutor(min(options.jobs, len(batches))) as pool:
        for batch, batch_kills in pool.map(partial(run_batch, kills=kills, at_once=options.at_once), batches):
            outcomes += batch
            killed += batch_kills
            for outcome in batch:
                wrong += bool(outcome.violations)
                if options.only or (outcome.violations and wrong <= options.show):
                    print(outcome.account, flush=True)
            print(f"{len(outcomes)} of {len(seeds)} programs, {wrong} with a violation", file=sys.stderr)
    print(summary(outcomes, killed, time.monotonic() - started))
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
