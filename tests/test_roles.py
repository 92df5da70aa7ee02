from decimal import Decimal

import pytest
from langgraph.types import interrupt

from nightclerk import NightclerkError, ask
from tests.building import amounts, in_turn, paying, payment_tool

pytestmark = pytest.mark.slow


def with_roles(target, *limits, **options):
    pay = payment_tool(target, **options)
    for role, limit in limits:
        pay.approval(role=role)(lambda amount, role=role, limit=limit: f"For {role}." if amount > limit else None)
    return pay


async def roles_asked(clerk, run, edits=()):
    asked, edits = [], dict(edits)
    while run.reviews:
        asked.append(run.reviews[0].role)
        edit = edits.pop(len(asked), None)
        run = await clerk.decide(run.reviews[0].id, "edit" if edit else "approve", by="someone", value=edit)
    return asked


async def test_a_role_that_includes_the_others_is_the_only_one_asked(open_clerk, target):
    pay = with_roles(target, ("reviewer", 10), ("finance", 100), ("director", 1000))
    settings = 'roles.finance.includes = ["reviewer"]\nroles.director.includes = ["finance"]'
    clerk = await open_clerk(paying(pay), pay, settings=settings)
    assert await roles_asked(clerk, await clerk.run("p", {"amount": 5000})) == ["director"]
    assert amounts(target) == [5000]


async def test_unrelated_roles_each_approve_and_again_after_the_others_edit(open_clerk, target):
    pay = with_roles(target, ("finance", 100), ("legal", 100))
    clerk = await open_clerk(paying(pay), pay)
    assert await roles_asked(clerk, await clerk.run("p", {"amount": 200})) == ["finance", "legal"]
    run = await clerk.run("p", {"amount": 200})
    assert await roles_asked(clerk, run, {2: {"amount": "90000"}}) == ["finance", "legal", "finance"]
    assert amounts(target) == [200, Decimal(90000)]


@pytest.mark.parametrize(
    ("approvers", "role"),
    [
        (["finance"], "finance"),
        (["finance", "reviewer"], "director"),
        (["warehouse", "reviewer"], "admin"),
        (["user"], "reviewer"),
    ],
)
async def test_sending_a_doubtful_write_again_takes_every_role_that_approved_it(open_clerk, target, approvers, role):
    pay = with_roles(target, *((each, 100) for each in approvers))
    target.script("pay", 503)
    clerk = await open_clerk(paying(pay), pay, settings='roles.director.includes = ["finance", "reviewer"]')
    run = await clerk.run("p", {"amount": 200})
    for _ in approvers:
        run = await clerk.decide(run.reviews[0].id, "approve", by="someone")
    assert [(review.kind, review.role) for review in run.reviews] == [("in_doubt", role)]


async def test_an_open_review_does_not_cover_a_role_that_its_own_no_longer_includes(open_clerk, target):
    pay = with_roles(target, ("reviewer", 10), ("warehouse", 10))
    before = await open_clerk(paying(pay), pay, settings='roles.warehouse.includes = ["reviewer"]')
    run = await before.run("p", {"amount": 10_000})
    assert await roles_asked(await open_clerk(paying(pay), pay), run) == ["warehouse", "reviewer"]
    assert amounts(target) == [10_000]


async def test_a_question_can_be_for_a_role(open_clerk, target):
    async def consult(state):
        return {"result": await ask("May we?", bool, role="legal")}

    assert (await (await open_clerk(in_turn(consult))).run("p", {})).reviews[0].role == "legal"
    with pytest.raises(NightclerkError, match="role's name"):
        payment_tool(target).approval(role="two words")


async def test_an_agents_own_allowed_decisions_are_kept_to(open_clerk):
    def ask_as_langchain_does(state):
        allowed = [{"action_name": "pay", "allowed_decisions": ["approve", "reject"]}]
        return {
            "result": interrupt({"action_requests": [{"name": "pay", "args": {"n": 1}}], "review_configs": allowed})
        }

    clerk = await open_clerk(in_turn(ask_as_langchain_does))
    [review] = (await clerk.run("p", {})).reviews
    with pytest.raises(NightclerkError, match="takes approve, reject"):
        await clerk.decide(review.id, "edit", value={"n": 2}, by="someone")
    assert (await clerk.decide(review.id, "approve", by="someone")).status == "completed"
