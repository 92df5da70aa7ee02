"""Which task holds each write and each question of a step, and which of them have yet to be asked for again.

A task that starts lets go of all that it held, in its whole tree. It gets a call back by asking for the same thing,
and so may any other task of the step. A task or subgraph whose stored work is restored keeps what it held.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Any

from nightclerk.core.journal.entries import (
    Decided,
    Entry,
    Intent,
    Moved,
    ReviewOpened,
    Spawned,
    Started,
    StatusChanged,
    StepEnded,
)
from nightclerk.core.journal.history import History

UNMATCHED = "unmatched "
Calls = dict[str, History]


def root_of(key: str) -> str:
    return key.partition("/")[0]


def scopes(key: str) -> Iterator[str]:
    """The keys of the task, and of each task and subgraph around it."""
    while key:
        yield key
        outer, _, last = key.rpartition("/")
        if outer and ":" in last:
            yield f"{outer}/{last.rpartition(':')[0]}"
        key = outer


class Holders:
    def __init__(self) -> None:
        # Effects of steps that ended without asking for them again, until a person has seen them beside another.
        self.passed_over: Calls = {}
        # Tasks and subgraphs whose stored work counts on a write that another task has taken since.
        self.robbed: set[str] = set()
        # Reviews that were asked again in another form.
        self.replaced: set[str | None] = set()
        # The build of the code that is executing, and every write by what it asked for.
        self.code: str | None = None
        self._effects: dict[tuple[str | None, str], list[History]] = defaultdict(list)
        self._under: dict[str, Calls] = defaultdict(dict)
        self._free: dict[str, dict[tuple[str | None, str], Calls]] = defaultdict(dict)
        self._executions: Counter[str] = Counter()
        self._activations = 0

    def apply(self, entry: Entry, history: History | None) -> None:
        match entry:
            case Intent() | ReviewOpened() if history:
                if entry.task and history.holder is None:
                    history.tool, history.execution = entry.tool, self.execution(entry.task)
                    self._move(history, entry.task)
                if isinstance(entry, ReviewOpened):
                    self.replaced.add(entry.replaces)
                elif not history.intents:
                    history.code = self.code
                    self._effects[entry.tool, entry.request].append(history)
            case Moved() if history:
                if entry.robs:
                    self.robbed |= set(scopes(history.holder or "")) - set(scopes(entry.task))
                self._move(history, entry.task)
            case Spawned(kept=False):
                self.robbed.discard(entry.task)
                if entry.nodes:  # It starts over, and may take another way.
                    for each in self.under(entry.task):
                        self._move(each, entry.parent)
            case Decided(decision="approve" | "edit") if history:
                for concern in (each for r in history.reviews if r.id == entry.review for each in r.concerns):
                    self.passed_over.pop(concern.removeprefix(UNMATCHED), None)
            case StepEnded():
                self._executions[entry.task] += 1
            case Started() | StatusChanged(status="running"):
                self.code = entry.code or self.code
                self._activations += 1

    def execution(self, key: str) -> tuple[int, int]:
        """Equal for two calls only if one execution of the step asked for both."""
        return self._activations, self._executions[root_of(key)]

    def under(self, key: str) -> list[History]:
        return list(self._under.get(key, {}).values())

    def free(self, key: str) -> list[History]:
        """What the task's step held before, and has not asked for again."""
        return [each for calls in self._free.get(root_of(key), {}).values() for each in calls.values()]

    def match(self, key: str, names: Collection[str], request: str, shown: Callable[[], Any]) -> History | None:
        """The task's own goes first."""
        if not (free := self._free.get(root_of(key))):
            return None
        calls = [each for name in names for each in free.get((name, request), {}).values()]
        if not calls:
            args = shown()
            calls = [each for each in self.free(key) if each.tool in names and _was_sent_with(each, args)]
        return next((each for each in calls if each.holder == key), None) or next(iter(calls), None)

    def effects(self, tool: str, request: str) -> list[History]:
        return self._effects.get((tool, request), [])

    def is_free(self, history: History) -> bool:
        return history.call in self._free.get(root_of(history.holder or ""), {}).get(_asks(history), {})

    def let_go(self, history: History) -> None:
        if history.holder:
            self._free[root_of(history.holder)].setdefault(_asks(history), {})[history.call] = history

    def claim(self, history: History) -> None:
        if self.is_free(history):
            free = self._free[root_of(history.holder or "")]
            del free[_asks(history)][history.call]
            if not free[_asks(history)]:
                del free[_asks(history)]

    def _move(self, history: History, key: str) -> None:
        was_free = self.is_free(history)
        self.claim(history)
        for scope in scopes(history.holder or ""):
            del self._under[scope][history.call]
        history.holder = key
        for scope in scopes(key):
            self._under[scope][history.call] = history
        if key:
            self.passed_over.pop(history.call, None)
        else:
            self.passed_over[history.call] = history
        if was_free:
            self.let_go(history)


def _was_sent_with(history: History, args: Any) -> bool:
    return bool(history.intents) and not history.verdicts and history.intents[0].args == args


def _asks(history: History) -> tuple[str | None, str]:
    return history.tool, history.request
