"""A Chooser that starts from 5 examples per intent of banking77, before and after learning its exported corrections.

Messages from the training split become runs. A script plays the reviewer: it flags each wrong run, and corrects it with
the data set's label. The score is on the test split, which no run sees.
"""

import argparse
import asyncio
import csv
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.chooser import read
from nightclerk import Chooser
from nightclerk.testing import scratch_clerk

PROCESS = """
import json, pathlib
from langgraph.graph import START, StateGraph
from nightclerk import Chooser

chooser = Chooser(*json.loads(pathlib.Path(__file__).with_name("seed.json").read_text()))

async def sort(state):
    return {"label": (await chooser(state["text"])).label}

graph = StateGraph(dict).add_node(sort).add_edge(START, "sort").compile()
"""


async def main(data, folder, messages):
    train, test = read(data, "banking77", "train"), read(data, "banking77", "test")
    random.Random(0).shuffle(train)
    options = {label: label.replace("_", " ").lower() for _, label in train}
    seed = [each for label in options for each in [pair for pair in train if pair[1] == label][:5]]
    unseen = {text.casefold().strip() for text, _ in seed + test}
    traffic = [pair for pair in train if pair[0].casefold().strip() not in unseen][:messages]
    (folder / "seed.json").write_text(json.dumps([options, seed]))
    (folder / "sorting.py").write_text(PROCESS)
    (folder / "langgraph.json").write_text('{"graphs": {"sort": "sorting:graph"}}')

    async with scratch_clerk(folder) as clerk:
        for text, label in traffic:
            run = await clerk.run("sort", {"text": text})
            if run.output["label"] != label:
                [review] = (await clerk.flag(run.id, "Wrong intent.")).reviews
                await clerk.decide(review.id, "respond", value={"label": label}, by="script")
        command = [sys.executable, "-m", "nightclerk", "examples", "out"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    with (folder / "out" / "sort.train.csv").open(encoding="utf-8-sig", newline="") as file:
        corrections = [(row["text"], row["label"]) for row in csv.DictReader(file)]

    scores = []
    for examples in (seed, seed + corrections):
        chooser = Chooser(options, examples)
        scores.append(100 * mean([(await chooser(text)).label == label for text, label in test]))
    print(
        f"{len(seed)} examples: {scores[0]:.1f} on {len(test)} test messages. "
        f"With {len(corrections)} corrections from {len(traffic)} runs: {scores[1]:.1f}."
    )
    return scores[1] > scores[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds banking77/")
    parser.add_argument("--messages", type=int, default=2000)
    arguments = parser.parse_args()
    os.environ.pop("NIGHTCLERK_MODEL", None)
    with TemporaryDirectory() as name:
        sys.exit(0 if asyncio.run(main(arguments.data, Path(name), arguments.messages)) else "It got no better.")
