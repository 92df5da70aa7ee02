import argparse
import asyncio
import os
import shutil
import sys
import tempfile


def main():
    from benchmarks.chaos.storm import Storm
    from nightclerk.storage.cluster import Cluster

    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos")
    parser.add_argument("--stack", choices=["nightclerk", "langgraph"], default="nightclerk")
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", default=os.devnull, help="a file for the workers' logs")
    options = parser.parse_args()

    home = os.environ["NIGHTCLERK_HOME"] = tempfile.mkdtemp(prefix="nc-", dir="/tmp")
    os.environ.update(NIGHTCLERK_DATABASE_URL=Cluster().start(), NIGHTCLERK_JOURNAL_KEY="chaos")
    try:
        wrong = asyncio.run(Storm(options.stack, options.seed, options.log).blow(options.faults))
    finally:
        Cluster().stop()
        shutil.rmtree(home)
    print(wrong)
    sys.exit(3 if any(count != 0 for count in wrong.values()) else 0)  # Not 1, which a crash of this script gives.


if __name__ == "__main__":
    main()
