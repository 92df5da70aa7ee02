"""Finds the sentences that decide something, or give someone a task. A chat model only picks among them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from nodes.reading import mentions, sentences, with_model
from tools.minutes import Item
from tools.transcripts import Utterance

Kind = Literal["decision", "action"]

_DECISION = re.compile(
    r"(?i)\b(?:(?:we|it)(?:'ve| have| all| was| is|'s)? (?:decided|agreed)|^(?:decision|decided|agreed|resolved) ?:|"
    r"the decision is|(?:we(?:'ll| will|'re going to| are going to|'re gonna)|let's) "
    r"(?:go (?:with|for)|stick (?:with|to)|drop|choose)|"
    r"we(?:'re| are) going (?:with|for)|that's (?:settled|decided))"
    r"|(?:我们|大家|会议|公司|最[后终]|已经?|^)决定|决议|结论[是:：]|一致同意|就这么定"
    r"|定下来|确定(?:采用|使用|为)"
)
_TASKS = (
    "send|write|prepare|draft|call|email|e-mail|check|look into|find out|update|fix|book|order|review|follow up"
    "|set up|contact|ask|talk to|share|put together|work on|take care|handle|finish|deliver|arrange|report"
    "|get back|circulate|design|test"
)
_WILL = (
    rf"(?:['’]ll| will| (?:am|are|is) going to|['’](?:m|re|s) (?:going to|gonna)| needs? to| ha(?:ve|s) to| to) "
    rf"(?:also |then |just |uh |um )*(?:{_TASKS})\b"
)
_OWN_TASK = re.compile(rf"(?i)\bI{_WILL}|我(?:来|负责|去|会|将)(?![说看讲])")
_LABELLED_TASK = re.compile(r"(?i)^(?:action(?: item)?|to-?do|待办|行动项) ?[:：]")
_DOUBT = re.compile(
    r"(?i)\b(?:not|never|n't|maybe|perhaps|if|whether|might|unless)\b|n['’]t\b|[没未不]\w{0,2}(?:决定|同意|定)"
    r"|再决定|如果|也许|可能|是否|不会|不负责"
)
_FEWEST_LETTERS = 8
_CHUNK_BYTES = 3000


class Pick(BaseModel):
    number: int
    kind: Kind


class Picks(BaseModel):
    picks: list[Pick] = Field(max_length=10)


class Judgement(BaseModel):
    kind: Literal["small talk", "fact", "opinion", "decision", "action"]


@dataclass(frozen=True)
class Sentence:
    said: Utterance
    text: str

    @property
    def words(self) -> str:
        """Without a transcriber's marks, such as {laughter}."""
        return " ".join(re.sub(r"\{\w+\}", " ", self.text).split())


async def find_items(transcript: list[Utterance], names: dict[str, str]) -> tuple[dict[Kind, list[Item]], bool]:
    """`names` maps what people are called to who they are. Also says whether a chat model read all of it."""
    parts = (Sentence(each, text) for each in transcript for text in _sentences(each.text))
    spoken = [each for each in parts if len(re.sub(r"\W", "", each.words).encode()) >= _FEWEST_LETTERS]
    picked, by_model = await _picked(spoken)
    items: dict[Kind, list[Item]] = {"decision": [], "action": []}
    for number, sentence in enumerate(spoken):
        owner = _owner(sentence, names)
        kinds = _by_rules(sentence.words, owner)
        if is_a_pick := not kinds and number in picked:
            kinds = await _second_look(sentence)
        for kind in kinds:
            said, its_owner = sentence.said, owner if kind == "action" else None
            items[kind].append(
                Item(quote=sentence.text, line=said.line, speaker=said.speaker, owner=its_owner, by_model=is_a_pick)
            )
    return items, by_model


async def _second_look(sentence: Sentence) -> list[Kind]:
    """Shown a list, a small model picks most of it. So each pick is judged again, alone."""
    if sentence.words[-1] in "?？" or _DOUBT.search(sentence.words):
        return []
    task = (
        "Classify this sentence from a meeting. decision: it announces what was finally settled. "
        "action: someone takes on or is given a task for after the meeting. Most are small talk, a fact or an opinion."
    )
    answer = await with_model(Judgement, sentence.words[:500], task)
    return [answer.kind] if answer and answer.kind in ("decision", "action") else []


def _sentences(text: str) -> list[str]:
    return [part for whole in sentences(text) for part in re.split(r"(?<= [.?!]) ", whole)]


def _by_rules(words: str, owner: str | None) -> list[Kind]:
    decided, doubt = _DECISION.search(words), _DOUBT.search(words)
    met: dict[Kind, object] = {
        # "We decided not to" is a decision, and "we have not decided" is none.
        "decision": decided and not (doubt and doubt.start() < decided.end()) and words[-1] not in "?？",
        "action": _LABELLED_TASK.search(words) or (owner and not (doubt and doubt.start() < len(words) / 3)),
    }
    return [kind for kind in met if met[kind]]


def _owner(sentence: Sentence, names: dict[str, str]) -> str | None:
    words = sentence.words
    if _OWN_TASK.search(words) and words[-1] not in "?？":
        return names.get(sentence.said.speaker or "", sentence.said.speaker) or "the speaker"
    named = [name for name in names if name.casefold() in words.casefold() and mentions(words, name)]
    for name in sorted(named, key=len, reverse=True):
        asked = rf" ?,? (?:(?:can|could|will|would) you(?: please)?|please|you(?:['’]ll| will)) (?:{_TASKS})\b"
        if re.search(
            rf"(?i){re.escape(name)}(?:{_WILL}|{asked}|[，,]?你?(?:来|负责)|[，,]?[请麻])|[请由让]{re.escape(name)}",
            words,
        ):
            return names[name]
    if stranger := re.search(
        rf"\b(?!(?:We|You|They|It|He|She|That|This|Who|Some\w+|Every\w+)\b)([A-Z][a-z]+) will (?:{_TASKS})\b", words
    ):
        return stranger[1]
    return names[named[0]] if len({names[each] for each in named}) == 1 and _LABELLED_TASK.search(words) else None


async def _picked(spoken: list[Sentence]) -> tuple[set[int], bool]:
    task = (
        "These are numbered sentences of a meeting. Pick only those that state a decision which the meeting made, "
        "or an action which someone must do after it. Most parts of a meeting have none."
    )
    picked: set[int] = set()
    for chunk in _chunks(spoken):
        if (answer := await with_model(Picks, "\n".join(chunk.values()), task)) is None:
            return picked, False
        picked |= {each.number for each in answer.picks if each.number in chunk}
    return picked, bool(spoken)


def _chunks(spoken: list[Sentence]) -> Iterator[dict[int, str]]:
    chunk: dict[int, str] = {}
    for number, sentence in enumerate(spoken):
        chunk[number] = f"{number} {sentence.said.speaker or ''}: {sentence.words[:500]}"
        if sum(len(line.encode()) for line in chunk.values()) > _CHUNK_BYTES or number == len(spoken) - 1:
            yield chunk
            chunk = {}
