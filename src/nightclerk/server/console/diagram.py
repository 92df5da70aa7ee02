"""A graph laid out in rows, top to bottom, with the path that a run took."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from unicodedata import east_asian_width

from langgraph.constants import END, START

from nightclerk.execution.loop.code import Graph
from nightclerk.execution.recording import Recording

HEIGHT = 28
_ROW, _GAP, _MARGIN = 58, 12, 14
_LONGEST_NAME = 24

# A node, or the point at which an edge crosses a row.
Place = str | tuple[str, str, int]
Link = tuple[str, str]


@dataclass
class Box:
    """`x` and `y` are its centre. `state` is how its last execution ended, `current`, or empty."""

    name: str
    x: float
    y: float
    width: float
    state: str
    visits: int


@dataclass
class Diagram:
    width: float
    height: float
    boxes: list[Box]
    # Each edge's path, and whether the run took it.
    arrows: list[tuple[str, bool]]


def draw(graph: Graph, recording: Recording, current: Collection[str]) -> Diagram:
    drawn = graph.get_graph()
    links = {(edge.source, edge.target): edge.conditional for edge in drawn.edges}
    numbers: dict[str, set[int]] = defaultdict(set, {START: {0}})
    states = {START: "done"}
    for _, step in recording.steps:
        if step.step in drawn.nodes:
            numbers[step.step].add(step.number)
            states[step.step] = step.outcome
    done = [step.number for _, step in recording.steps if step.outcome == "done"]
    for name in current:
        if recording.ending.status != "failed" and (
            states.get(name) != "waiting" or recording.ending.status == "running"
        ):
            states[name] = "current"
        if not any(number >= max(done, default=0) for number in numbers[name]) or states.get(name) == "current":
            numbers[name].add(max(done, default=0) + 1)
    if recording.ending.status == "completed":
        numbers[END], states[END] = {max(done, default=0) + 1}, "done"
    followed = {(a, b) for a, b in links if any(number + 1 in numbers[b] for number in numbers[a])}
    followed |= {(a, b) for (a, b), chosen in links.items() if not chosen and states.get(a) == "done" and numbers[b]}

    rows, chains = _rows(list(drawn.nodes), list(links))
    xs = _across(rows, chains)
    ys = {place: _MARGIN + HEIGHT / 2 + row * _ROW for row, places in enumerate(rows) for place in places}
    visits = {name: len({step.number for _, step in recording.steps if step.step == name}) for name in drawn.nodes}
    boxes = [Box(name, xs[name], ys[name], _width(name), states.get(name, ""), visits[name]) for name in drawn.nodes]
    arrows = [
        (_path([(xs[each], ys[each]) for each in chain], chain), link in followed) for link, chain in chains.items()
    ]
    width = max(xs[place] + _width(place) / 2 for place in xs) + _MARGIN + 12
    return Diagram(width, max(ys.values()) + HEIGHT / 2 + _MARGIN, boxes, sorted(arrows, key=lambda each: each[1]))


def _width(place: Place) -> float:
    if not isinstance(place, str) or place in (START, END):
        return 16 if isinstance(place, str) else 2
    return 20 + sum(12 if east_asian_width(letter) in "WF" else 6.8 for letter in place[:_LONGEST_NAME])


def _rows(nodes: list[str], links: list[Link]) -> tuple[list[list[Place]], dict[Link, list[Place]]]:
    """Each node goes below all that lead to it, leaving aside the edges that close a cycle."""
    after = defaultdict(list)
    for source, target in links:
        after[source].append(target)
    finished: dict[str, None] = {}
    seen = set()
    for root in nodes:
        stack = [] if root in seen else [(root, iter(after[root]))]
        seen.add(root)
        while stack:
            if (target := next((each for each in stack[-1][1] if each not in seen), "")) == "":
                finished[stack.pop()[0]] = None
            else:
                seen.add(target)
                stack.append((target, iter(after[target])))
    order = {name: position for position, name in enumerate(reversed(finished))}
    row = dict.fromkeys(nodes, 0)
    for source in order:
        for target in (each for each in after[source] if order[each] > order[source]):
            row[target] = max(row[target], row[source] + 1)
    if END in row:
        row[END] = max(number for name, number in row.items() if name != END) + 1
    rows: list[list[Place]] = [[name for name in nodes if row[name] == n] for n in range(max(row.values()) + 1)]
    chains: dict[Link, list[Place]] = {}
    for source, target in links:
        step = 1 if row[target] > row[source] else -1
        crossings = [(source, target, number) for number in range(row[source] + step, row[target], step)]
        for crossing in crossings:
            rows[crossing[2]].append(crossing)
        chains[source, target] = [source, *crossings, target]
    return rows, chains


def _across(rows: list[list[Place]], chains: dict[Link, list[Place]]) -> dict[Place, float]:
    """Moves each place towards its neighbours, a row at a time, and pushes apart those that overlap."""
    near: dict[Place, list[Place]] = defaultdict(list)
    for one, other in (pair for chain in chains.values() for pair in pairwise(chain)):
        near[one].append(other)
        near[other].append(one)
    xs: dict[Place, float] = {}
    for places in filter(None, [*rows, *[*rows[::-1], *rows] * 6]):
        wanted = {place: fmean([xs[each] for each in near[place] if each in xs] or [0]) for place in places}
        places.sort(key=wanted.__getitem__)
        spots = [wanted[places[0]]]
        for left, right in pairwise(places):
            spots.append(max(wanted[right], spots[-1] + (_width(left) + _width(right)) / 2 + _GAP))
        shift = fmean(spots) - fmean(wanted.values())
        xs |= {place: spot - shift for place, spot in zip(places, spots, strict=True)}
    edge = min(xs[place] - _width(place) / 2 for place in xs) - _MARGIN
    return {place: round(x - edge, 1) for place, x in xs.items()}


def _path(points: list[tuple[float, float]], chain: list[Place]) -> str:
    (x, y), (to_x, to_y) = points[0], points[-1]
    if chain[0] == chain[-1]:
        side = x + _width(chain[0]) / 2
        return f"M{side},{y + 7} c24,10 24,-24 2,-14"
    down = 1 if to_y > y else -1
    leaves, arrives = (8 if place in (START, END) else HEIGHT / 2 for place in (chain[0], chain[-1]))
    # An edge that goes back is set to one side, so that it does not lie on the one that came.
    aside = 0 if down == 1 else 14
    through = [(px, py + down * half) for px, py in points[1:-1] for half in (-HEIGHT / 2, HEIGHT / 2)]
    lean = max(-0.3, min(0.3, (points[-2][0] - to_x) / 400)) * _width(chain[-1]) * (chain[-1] != END)
    route = [(x + aside, y + down * leaves), *through, (to_x + aside + lean, to_y - down * (arrives + 2))]
    curves = (f"C{ax},{(ay + by) / 2} {bx:.1f},{(ay + by) / 2} {bx:.1f},{by}" for (ax, ay), (bx, by) in pairwise(route))
    return f"M{route[0][0]},{route[0][1]} {' '.join(curves)}"
