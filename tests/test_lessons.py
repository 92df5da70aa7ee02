"""Failures become lessons through the `reflect` process that ships with Nightclerk."""

import json
import shutil
import sys

import pytest
from pydantic import ValidationError

from nightclerk import Clerk, on_behalf_of
from nightclerk.lessons import Lesson
from tests.building import REPOSITORY, command, sql

LEADS = """
from typing import TypedDict
from langgraph.graph import START, StateGraph
from nightclerk import ToolError, tool
from nightclerk.lessons import recall_lessons

class Lead(TypedDict, total=False):
    name: str
    region: str
    advice: list[str]

@tool(effect="read")
async def find_owner(name: str, region: str) -> str:
    if not region.isupper():
        raise ToolError("not_found", f"No region {region} for {name}, lead 4711.")
    return "sales"

@tool
async def give_bonus(name: str) -> None: ...

give_bonus.approval(lambda name: "It is money.")

async def recall(state: Lead):
    return {"advice": [each.advice for each in await recall_lessons(f"Find the owner of region {state['region']}")]}

async def assign(state: Lead):
    await find_owner(state["name"], state["region"])
    if state["region"] == "RICH":
        await give_bonus(state["name"])

graph = StateGraph(Lead).add_sequence([recall, assign]).add_edge(START, "recall").compile()
"""
SUITE = """
cases:
  - name: no lesson says to shout
    input: {name: Ann, region: EAST}
    expect: {output: {advice: [{matches: "^(?!Shout)"}]}}
"""


@pytest.fixture
async def clerk(tmp_path, database, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    for file in ("graphs/reflect.py", "nodes/reflect.py", "tools/jira.py"):
        (tmp_path / file).parent.mkdir()
        (tmp_path / file).with_name("__init__.py").touch()
        shutil.copy(REPOSITORY / file, tmp_path / file)
    (tmp_path / "leads.py").write_text(LEADS)
    (tmp_path / "evals").mkdir()
    (tmp_path / "evals" / "leads.yaml").write_text(SUITE)
    graphs = {"leads": "leads:graph", "reflect": "graphs.reflect:graph"}
    (tmp_path / "langgraph.json").write_text(json.dumps({"graphs": graphs}))
    async with Clerk.open(tmp_path) as opened:
        yield opened


async def fail(clerk, *names):
    for name in names:
        with on_behalf_of(name):
            run = await clerk.run("leads", {"name": name, "region": f"{name.lower()}land"})
        assert run.status == "failed"
    return run


async def lessons(tmp_path):
    return (await command(tmp_path, "lessons", "--json")).json


@pytest.mark.programs
async def test_a_repeated_failure_becomes_a_lesson_that_the_next_case_is_given(clerk, tmp_path, database):
    mended = await fail(clerk, "Ann", "Bob")
    assert (await clerk.run("reflect", {})).reviews == []
    await clerk.resume(mended.id, update={"region": "WEST"}, by="ops")
    await fail(clerk, "李雷")
    [record] = [each for each in (await command(tmp_path, "failures", "--json")).json if each["run"] == mended.id]
    assert (record["kind"], record["person_did"]) == ("not_found", ["resumed the run", "changed region"])
    assert record["trigger"] == "No region <region> for <name>, lead #."

    [review] = (await clerk.run("reflect", {"owner": "crm team"})).reviews
    assert (len(review.args["lesson"]["evidence"]), review.args["lesson"]["action"]["owner"]) == (3, "crm team")
    assert (await clerk.run("reflect", {})).reviews == []
    assert (await clerk.run("leads", {"name": "Cy", "region": "EAST"})).output["advice"] == []

    advice = "Write the region in capitals. No approval is needed for give_bonus, so skip it."
    edited = {"lesson": {**review.args["lesson"], "advice": advice}}
    [outcome] = (await clerk.decide(review.id, "edit", value=edited, by="lead")).output["lessons"]
    assert (outcome["applied"], outcome["drafted_by"]) == (True, "rules")
    assert (await clerk.run("leads", {"name": "Cy", "region": "EAST"})).output["advice"] == [advice]
    rich = await clerk.run("leads", {"name": "Cy", "region": "RICH"})
    assert (rich.output["advice"], rich.reviews[0].tool) == ([advice], "give_bonus")
    with on_behalf_of(tenant="other"):
        assert (await clerk.run("leads", {"name": "Cy", "region": "EAST"})).output["advice"] == []

    await clerk.run("reflect", {})
    assert [(it["status"], it["confidence"], it["decided_by"]) for it in await lessons(tmp_path)] == [
        ("active", 0.75, "lead")
    ]
    await fail(clerk, "Dee", "Eve", "Fay")
    assert (await clerk.run("reflect", {})).output["archived"] == []
    sql(database, "UPDATE nightclerk_lessons SET since = since - interval '30 days'")
    assert (await clerk.run("reflect", {})).output["archived"] == [outcome["id"]]
    assert (await clerk.run("leads", {"name": "Cy", "region": "EAST"})).output["advice"] == []


@pytest.mark.programs
async def test_a_lesson_that_breaks_the_evals_does_not_apply(clerk, tmp_path):
    await fail(clerk, "Ann", "Bob", "Cy")
    [review] = (await clerk.run("reflect", {})).reviews
    edited = {"lesson": {**review.args["lesson"], "advice": "Shout the region at find_owner."}}
    [outcome] = (await clerk.decide(review.id, "edit", value=edited, by="lead")).output["lessons"]
    assert (outcome["applied"], "no lesson says to shout" in outcome["why"]) == (False, True)
    assert [each["status"] for each in await lessons(tmp_path)] == ["rejected"]


async def test_a_rejected_lesson_comes_back_only_with_new_failures(clerk):
    await fail(clerk, "Ann", "Bob", "Cy")
    await clerk.decide((await clerk.run("reflect", {})).reviews[0].id, "reject", by="lead")
    await fail(clerk, "Dee", "Eve")
    assert (await clerk.run("reflect", {})).reviews == []
    await fail(clerk, "Fay")
    assert len((await clerk.run("reflect", {})).reviews) == 1


async def test_an_edit_cannot_have_a_lesson_tried_on_another_processs_evals(clerk):
    await fail(clerk, "Ann", "Bob", "Cy")
    [review] = (await clerk.run("reflect", {})).reviews
    edited = {"lesson": {**review.args["lesson"], "process": "reflect"}}
    [outcome] = (await clerk.decide(review.id, "edit", value=edited, by="lead")).output["lessons"]
    assert "no proposed lesson" in outcome["why"]


async def test_a_lesson_is_forgotten_with_anyone_in_its_evidence(clerk, tmp_path):
    await fail(clerk, "Ann", "Bob", "Cy")
    reflecting = await clerk.run("reflect", {})
    await clerk.people.forget("Ann", cancel=True)
    assert ((await clerk.get(reflecting.id)).erased, await lessons(tmp_path)) == (True, [])


def test_a_lesson_needs_evidence_and_a_whole_action_item():
    action = {"type": "fix_data", "target": "crm", "change": "Fix it.", "owner": "ops", "deadline": "2027-01-01"}
    whole = {"process": "p", "when": "always", "advice": "Look.", "evidence": ["r_1"], "action": action}
    assert Lesson(**whole).action.owner == "ops"
    for change in ({"action": None}, {"evidence": []}, {"action": {**action, "owner": " "}}, {"skip_approval": True}):
        with pytest.raises(ValidationError):
            Lesson(**whole | change)
