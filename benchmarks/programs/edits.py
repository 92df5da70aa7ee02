"""Everyday changes to a program whose run is waiting. None of them changes which payments are intended."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from random import Random

from benchmarks.programs.program import DEPLOY_QUESTION, Edit, Node, Pause, Pay, Program, Refuse, Validate


@dataclass
class Site:
    """A copy of the program to change, with the node that the run waits in."""

    program: Program
    node: Node
    random: Random

    @property
    def stage_number(self) -> int:
        return next(number for number, stage in enumerate(self.program.stages) if self.node in stage)

    def pick(self, suits: Callable[[Pay], object]) -> Pay | None:
        """A payment of the waiting node. The inner nodes of a subgraph that a run waits in must stay as they are."""
        payments = [each for each in self.node.payments if suits(each)] if self.node.kind != "subgraph" else []
        return self.random.choice(payments) if payments else None


def plan_edit(program: Program, random: Random) -> Edit | None:
    """Also gives `program` the place to wait at, if the edit needs one."""
    if random.random() < 0.6 and (edit := _edit_during_an_approval(program, random)):
        return edit
    nodes = [node for node in program.nodes if node.payments and node.kind != "send"]
    if not nodes:
        return None
    node = random.choice(nodes)
    last = len(node.steps) - isinstance(node.steps[-1], Refuse)
    place = last if random.random() < 0.7 else random.randint(1, last)
    node.steps.insert(place, Pause(random.choice(["ask", "interrupt"]), DEPLOY_QUESTION))
    for change in random.sample(CHANGES, len(CHANGES)):
        edited = deepcopy(program)
        if change(Site(edited, edited.nodes[program.nodes.index(node)], random)):
            return Edit(change.__name__, edited)
    return None


def _edit_during_an_approval(program: Program, random: Random) -> Edit | None:
    held = [
        payment
        for payment in program.payments
        if program.tools[payment.tool].hooks_that_demand(payment.amount)
        and not payment.rejected
        and not _makes_equal_payments(program, payment.tool)
    ]
    if not held:
        return None
    payment, edited = random.choice(held), deepcopy(program)
    tool = edited.tools[payment.tool]
    match kind := random.choice(["add_a_hook_in_front", "replace_a_hook", "change_a_default_under_review"]):
        case "add_a_hook_in_front":
            tool.hooks.insert(0, "is_screened")
        case "replace_a_hook":
            tool.hooks = ["is_screened"]
        case _:
            tool.currency = "USD"
    return Edit(kind, edited, payment.ref)


def _makes_equal_payments(program: Program, tool: str) -> bool:
    """If one of two equal payments comes back changed, not even a person can tell which of them it is."""
    return any(program.is_repeated(payment) for payment in program.payments if payment.tool == tool)


def add_a_comment(site: Site) -> bool:
    site.program.comment = "Reviewed by finance."
    return True


def add_a_join_edge(site: Site) -> bool:
    """To the waiting node, or to one beside it that has finished."""
    site.random.choice(site.program.stages[site.stage_number]).has_unused_join = True
    return site.node.kind != "entrypoint"


def add_a_task(site: Site) -> bool:
    site.node.steps.insert(0, Validate())
    return bool(site.pick(lambda each: each.via))


def remove_a_task(site: Site) -> bool:
    if site.node.kind == "subgraph" or Validate() not in site.node.steps:
        return False
    site.node.steps.remove(Validate())
    return True


def rename_a_task(site: Site) -> bool:
    site.program.task_word = "job"
    return any("task" in payment.via for payment in site.node.payments)


def move_into_a_task(site: Site) -> bool:
    return _wrap(site, "task")


def move_into_a_subgraph(site: Site) -> bool:
    return _wrap(site, "subgraph")


def _wrap(site: Site, wrapper: str) -> bool:
    # A task goes on after a time limit has given up on it, so a retry loop around one does ask for two payments.
    if payment := site.pick(lambda each: not each.time_limit):
        payment.via = (wrapper, *payment.via)
    return bool(payment)


def move_out_of_a_task(site: Site) -> bool:
    return _unwrap(site, "task")


def move_out_of_a_subgraph(site: Site) -> bool:
    return _unwrap(site, "subgraph", "asking_subgraph", "entrypoint")


def _unwrap(site: Site, *wrappers: str) -> bool:
    if payment := site.pick(lambda each: each.via and each.via[0] in wrappers):
        payment.via = payment.via[1:]
    return bool(payment)


def move_to_the_next_node(site: Site) -> bool:
    payment = site.pick(lambda each: each in site.node.steps and not site.program.is_repeated(each))
    later = [node for stage in site.program.stages[site.stage_number + 1 :] for node in stage if node.kind != "send"]
    if not payment or not later:
        return False
    site.node.steps.remove(payment)
    later[0].steps.insert(0, payment)
    return True


def reorder(site: Site) -> bool:
    steps = site.node.steps
    places = [place for place, step in enumerate(steps) if not isinstance(step, Pause | Refuse)]
    if site.node.kind == "subgraph" or len(places) < 2:
        return False
    first, second = site.random.sample(places, 2)
    steps[first], steps[second] = steps[second], steps[first]
    return True


def change_a_default(site: Site) -> bool:
    if payment := site.pick(lambda each: not _makes_equal_payments(site.program, each.tool)):
        site.program.tools[payment.tool].currency = "USD"
    return bool(payment)


# Those that suit few programs are listed more than once.
CHANGES = [
    add_a_comment,
    add_a_join_edge,
    change_a_default,
    move_into_a_task,
    move_into_a_subgraph,
    move_to_the_next_node,
    reorder,
    *[add_a_task, rename_a_task, move_out_of_a_task, move_out_of_a_subgraph] * 2,
    *[remove_a_task] * 6,
]
