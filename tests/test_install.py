"""What the base install does without its extras, and what each module needs."""

import ast
import os
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.utils import canonicalize_name
from scipy.optimize import linear_sum_assignment
from scipy.stats import fisher_exact

from nightclerk.core.errors import UsageError, needing
from nightclerk.evals.suites.pairing import best_pairs
from nightclerk.monitoring.causes import chance_of
from tests.building import REPOSITORY, nightclerk

# Each comes at a fixed version with a package that is declared.
CARRIED = {"pydantic_core", "psycopg_pool"}
PROJECT = """
from typing import TypedDict
from langgraph.graph import START, StateGraph
from pydantic import BaseModel
from nightclerk import Chooser, extract
from nightclerk.knowledge import find_duplicates

class State(TypedDict, total=False):
    text: str

class Answer(BaseModel):
    text: str

async def node(state):
    await {call}

graph = StateGraph(State).add_node(node).add_edge(START, "node").compile()
"""


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *(it for each in project["optional-dependencies"].values() for it in each)]
    declared = {canonicalize_name(re.match(r"[\w.-]+", each)[0]) for each in wanted}
    folders = ("src", "graphs", "nodes", "tools", "evals", "backoffice")
    imported = set()
    for file in (file for folder in folders for file in (REPOSITORY / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            imported |= {each.name for each in node.names} if isinstance(node, ast.Import) else set()
            imported |= {node.module} if isinstance(node, ast.ImportFrom) else set()
    libraries = {name.partition(".")[0] for name in imported} - {*sys.stdlib_module_names, *folders, "nightclerk"}
    owners = packages_distributions()
    undeclared = {name for name in libraries if declared.isdisjoint(map(canonicalize_name, owners.get(name, [name])))}
    assert undeclared == CARRIED


@pytest.mark.parametrize(
    ("call", "missing", "extra"),
    [
        ("Chooser({'a': 'A', 'b': 'B'})('a')", "numpy", "chooser"),
        ("Chooser({'a': 'A', 'b': 'B'})('a')", "tokenizers", "embeddings"),
        ("find_duplicates(['a'])", "numpy", "knowledge"),
        ("extract(Answer, 'a')", "langchain_openai", "openai"),
    ],
)
def test_a_run_that_needs_a_missing_extra_names_it(tmp_path, database, endpoint, call, missing, extra):
    (tmp_path / "langgraph.json").write_text('{"graphs": {"p": "case:graph"}}')
    (tmp_path / "case.py").write_text(PROJECT.format(call=call))
    (tmp_path / f"{missing}.py").write_text(f"raise ModuleNotFoundError(name={missing!r})")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    done = nightclerk("run", "p", "--json", cwd=tmp_path, env={**os.environ, "PYTHONPATH": path})
    assert (done.returncode, f"pip install 'nightclerk[{extra}]'" in done.stdout) == (1, True), done


def test_a_library_of_the_wrong_version_names_the_extra_too():
    with pytest.raises(UsageError, match=r"another version of json.*nightclerk\[mcp\]"), needing("mcp"):
        from json import Client  # noqa: F401


@given(st.integers(1, 7).flatmap(lambda n: st.lists(st.lists(st.integers(0, 5), min_size=n, max_size=n), min_size=1)))
def test_writes_are_paired_with_their_expectations_as_well_as_scipy_does_it(scores):
    pairs, best = best_pairs(scores), list(zip(*linear_sum_assignment(scores, maximize=True), strict=True))
    assert len(dict(pairs)) == len({column for _, column in pairs}) == len(best)
    assert sum(scores[row][column] for row, column in pairs) == sum(scores[row][column] for row, column in best)


@given(st.tuples(*[st.integers(0, 300)] * 4))
def test_the_chance_of_a_cause_is_fishers(counts):
    hits, misses, false_hits, clear = counts
    expected = fisher_exact([[hits, misses], [false_hits, clear]], "greater").pvalue
    assert chance_of(hits, hits + misses, false_hits, false_hits + clear) == pytest.approx(expected)
