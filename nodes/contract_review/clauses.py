"""Finds a contract's clauses by their wording. A chat model only picks among its sentences."""

import re
from collections.abc import Iterator
from typing import Literal
from unicodedata import normalize

from pydantic import BaseModel, Field

from nightclerk.files import Document
from nodes.reading import with_model

Kind = Literal["penalty", "liability", "termination", "termination_for_convenience", "governing_law"]

_MAY_END = (
    r"(?:may|right to|entitled to|can)\b.{0,120}?\b(?:terminated?|cancel(?:l?ed)?)\b.{0,40}?\b"
    r"(?:agreement|contract)|(?:agreement|contract) (?:may|can) be (?:terminated|cancel)"
    r"|may (?:terminate|cancel) (?:for convenience|without cause|at any time)"
    r"|(?:有权|可以?).{0,30}(?:解除|终止).{0,4}(?:合同|协议)"
)
_PATTERNS: dict[Kind, str] = {
    "penalty": (
        r"liquidated damages|(?:pay|owe|incur|forfeit|charged?|subject to)\b.{0,80}\b"
        r"(?:a penalty|penalties of|(?:termination|cancellation) (?:fee|charge|payment))|penalty of|违约金|罚金"
        r"|滞纳金"
    ),
    "liability": (
        r"liab\w+.{0,300}?(?:(?:not|no event|no case) exceed|limited to (?!,)(?:the|an?|direct|actual|\W?\d)"
        r"|capped)|(?:in no (?:\w+ )?event|under no circumstances|neither party).{0,200}?liab"
        r"|(?:not|nor).{0,30}liable.{0,200}?(?:consequential|indirect|punitive|lost profits|loss of profit)"
        r"|(?:sole|exclusive) (?:and exclusive )?(?:remed|liability)"
        r"|unlimited liability|liability.{0,60}(?:unlimited|uncapped)|(?:赔偿|责任).{0,40}(?:不超过|为限|上限)"
        r"|不承担.{0,20}间接|无限.{0,4}责任"
    ),
    "termination": _MAY_END,
    "governing_law": (
        r"(?:governed|construed|interpreted|made under|subject to the (?:provisions? of the )?(?:substantive )?"
        r"(?=laws? of)).{0,200}?\blaws? of\b|governed by \w+(?: \w+)? law\b(?<!applicable law)"
        r"|\blaws of .{0,80}(?:shall|will) (?:govern|apply)"
        r"|(?:适用|依照|依据|受).{0,20}法律(?:管辖|解释|[,.。;]|$)"
    ),
}
_FREELY = re.compile(r"(?i)for convenience|without cause|for any (?:or no )?reason|no reason|随时|无需理由|任意解除")
_ON_NOTICE = re.compile(r"(?i)notice|at any time|提前")
_FOR_CAUSE = re.compile(
    r"(?i)\b(?:if|in the event|in case|breach\w*|default\w*|insolven\w*|bankrupt\w*|fail\w*|should|following"
    r"|where|force majeure|mutual\w*)\b|违[约反]|如|若|破产|逾期|协商"
)
_HINTS: dict[Kind, str] = {
    "penalty": r"penalt|late (?:fee|charge|deliver)|forfeit|each (?:day|week)|迟延|逾期",
    "liability": r"liab|responsible for|owe|赔偿",
    "termination": r"terminat|cancel|\bend\b|walk away|解除|终止",
    "governing_law": r"\blaws?\b|jurisdiction|法律",
}
_MEANINGS: dict[Kind, str] = {
    "penalty": "sets a fixed sum or rate to be paid for a breach or delay",
    "liability": "limits or excludes a party's liability",
    "termination": "lets a party end the contract",
    "governing_law": "says which place's law governs the contract",
}
_NUMBERED = re.compile(
    r"(?i)(?:section |article )?\d{1,2}(?:\.\d{1,2}){1,3}|(?:section |article )\w{1,5}\b|\d{1,2}(?=\.(?: |$))"
    r"|第[\d一二三四五六七八九十百]+条"
)
_BREAK = re.compile(
    r"(?<!\bInc\.)(?<!\bLtd\.)(?<!\bCo\.)(?<!\bNo\.)(?<![. ][A-Z]\.)(?<=[.!?])\s+(?=[^a-z\s])|(?<=[。！？])\s*"
    r"|\n\s*\n\s*(?![a-z\s]|\([a-z]+\))|\n(?=\d+\.\d|第.{1,4}条)"
)
_RUNS_ON = re.compile(r"^.{0,3000}[^.!?。！？]\n[a-z一-鿿]")
_LONGEST = 3000
_OFFERED = 8


class Passage(BaseModel):
    """`place` has what the file tells of its page, heading, clause number and line."""

    quote: str
    place: str


class Clause(Passage):
    kind: Kind
    by_model: bool = False


class Numbers(BaseModel):
    numbers: list[int] = Field(max_length=3)


def passages(document: Document) -> list[Passage]:
    """A sentence that runs over a page's end is one passage, placed where it begins."""
    whole: list[Passage] = []
    for each in _parts(document):
        if whole and _page(whole[-1]) != _page(each) and _RUNS_ON.search(f"{whole[-1].quote}\n{each.quote}"):
            gap = " " * each.quote[0].isascii()
            whole[-1].quote += gap + each.quote
        else:
            whole.append(each)
    return whole


def _page(passage: Passage) -> list[str]:
    return re.findall(r"^page \d+", passage.place)


def _parts(document: Document) -> Iterator[Passage]:
    number = ""
    for section in document.sections:
        text, start, line = section.text, 0, 1
        is_plain_text = len(document.sections) == 1 and not (section.page or section.heading)
        for end in [*(found.end() for found in _BREAK.finditer(text)), len(text)]:
            part, start = text[start:end], end
            first, line = line + part[: len(part) - len(part.lstrip())].count("\n"), line + part.count("\n")
            quote = " ".join(re.sub(r"(?<=[一-鿿，；、])\s*\n\s*", "", part).split())
            number = found[0] if (found := _NUMBERED.match(quote)) else number
            where = (
                section.page and f"page {section.page}",
                section.heading,
                number and f"§ {number}",
                is_plain_text and f"line {first}",
            )
            for at in range(0, len(quote), _LONGEST):
                yield Passage(quote=quote[at : at + _LONGEST + 500], place=", ".join(each for each in where if each))


def by_wording(found: list[Passage]) -> list[Clause]:
    clauses = []
    for passage in found:
        text = normalize("NFKC", passage.quote)
        is_a_heading = len(text.encode()) < 45 and not re.search(r"\b(?:is|are|may|shall|will|must)\b|。$", text)
        for kind in (kind for kind, words in _PATTERNS.items() if not is_a_heading and re.search(words, text, re.I)):
            clauses.append(Clause(kind=kind, **dict(passage)))
            if kind == "termination" and (
                _FREELY.search(text) or (_ON_NOTICE.search(text) and not _FOR_CAUSE.search(text))
            ):
                clauses.append(Clause(kind="termination_for_convenience", **dict(passage)))
    return clauses


async def by_model(found: list[Passage], known: list[Clause]) -> tuple[list[Clause], bool]:
    """A second look for each kind that the wording missed. Also says whether a model answered."""
    clauses, answered = list[Clause](), False
    for kind in (kind for kind in _HINTS if all(each.kind != kind for each in known)):
        hinted = (
            each for each in found if len(each.quote.encode()) >= 45 and re.search(_HINTS[kind], each.quote, re.I)
        )
        offered = sorted(hinted, key=lambda it: -len(re.findall(_HINTS[kind], it.quote, re.I)) / len(it.quote))[
            :_OFFERED
        ]
        listing = "\n".join(f"{number}: {each.quote[:500]}" for number, each in enumerate(offered, 1))
        task = f"Give the numbers of the contract's sentences, if any, of which this is true: it {_MEANINGS[kind]}."
        if offered and (answer := await with_model(Numbers, listing, task)):
            answered = True
            clauses += [
                Clause(kind=kind, by_model=True, **dict(it)) for n, it in enumerate(offered, 1) if n in answer.numbers
            ]
    return clauses, answered
