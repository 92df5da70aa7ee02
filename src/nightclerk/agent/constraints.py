"""A goal's numeric bounds: found in its text by pattern, and checked by code before each write."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any
from unicodedata import normalize

from pydantic import BaseModel, ConfigDict

# The arguments that a bound on money, or on a number of things, applies to.
_ARGUMENTS = {"amount": "amount|total|price|cost|fee|budget", "quantity": "quantity|qty|count|units"}
_NOT = r"(?:\bno|\bnot|\bcannot|n't|n’t|\bnever)\b[^.;,]{0,40}?"
# A firm bound is plainly about what may be done. "Orders under 900" may only describe something.
_MOST = (
    rf"(?P<firm>{_NOT}(?:more than|over|above|exceed(?:ing)?)|\b(?:at most|cap(?:ped)? (?:it )?at)"
    r"|\b(?:max(?:imum)?|budget|limit|cap)(?: is| of| to|:)?"
    r"|[不别勿][^,。;]{0,16}?(?:超过|高于|多于)|最多[^,。;\d]{0,6}|至多|(?:预算|上限)[是为:]?)"
    r"|\b(?:up to|under|below|less than|within)|低于|少于"
)
_LEAST = rf"{_NOT}(?:less than|under|below)|\bat least|\bmin(?:imum)?(?: is| of|:)?|不[得能要]?[低少]于|至少|最少"
_NUMBER = (
    r"(?P<sign>[$¥€£]|USD|CNY|RMB)? ?"
    r"(?P<number>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|[零一二两三四五六七八九十百千万]+)"
    r" ?(?P<scale>k\b|千|万|百)?"
)
_BEFORE = re.compile(rf"(?:(?P<least>{_LEAST})|{_MOST}) ?{_NUMBER}(?= ?(?P<rest>.{{0,12}}))", re.I)
_AFTER = re.compile(
    rf"{_NUMBER}(?P<rest> ?\w{{0,8}}?) ?(?:以内|以下|之内|封顶|or less|at most|max\b)(?P<least>(?!))?(?P<firm>(?!))?",
    re.I,
)
_MONEY = re.compile(
    r"dollar|usd|cny|rmb|yuan|euro?|pound|gbp|buck|元|块|美元|欧元"
    r"|in total|total|in all|each|per\b|on\b|for\b|to\b|and\b|\W|$",
    re.I,
)
_THINGS = re.compile(r"item|unit|piece|cop(y|ies)|件|个(?![月小工星])|台|份", re.I)
_OTHER_UNIT = re.compile(
    r"%|percent|(second|minute|hour|day|week|month|year|time|word|order|ticket|call|step|kg|km)s?\b|[秒分天日周年次字]|小时|个",
    re.I,
)
_IN_ALL = re.compile(r"total|in all|altogether|总|一共|合计", re.I)
_EACH = re.compile(r"\b(each|per|at a time)\b|每|单笔", re.I)
_WISH = re.compile(r"\b(never|must|always|only|do not|don't|don’t)\b|不要|不能|不得|必须|务必|只|千万|一定", re.I)
_HUGE = Decimal(10**20)
_DIGITS = {sign: value for value, signs in enumerate(["零", "一", "二两", *"三四五六七八九"]) for sign in signs}
_SCALES = {"十": 10, "百": 100, "千": 1000, "k": 1000, "万": 10_000}


class Constraint(BaseModel):
    """`of` names an argument, at any depth. `at_most` bounds its sum over all writes, or else `each`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    of: str = "amount"
    at_most: Decimal | None = None
    at_least: Decimal | None = None
    each: bool = False

    def __str__(self) -> str:
        bounds = [
            f"{name} {it}" for name, it in (("at least", self.at_least), ("at most", self.at_most)) if it is not None
        ]
        return f"{self.of} {' and '.join(bounds)}{' each time' if self.each or self.at_most is None else ' in all'}"

    def _is_like(self, other: "Constraint") -> bool:
        return (self.of, self.each, self.at_most is None) == (other.of, other.each, other.at_most is None)

    def _size_in(self, arguments: dict[str, Any]) -> Decimal | None:
        name = re.compile(rf"(?:^|_)(?:{_ARGUMENTS.get(self.of, re.escape(self.of))})s?(?:$|_(?!id|code))", re.I)
        sizes = list(_numbers(arguments, name, False))
        return sum(sizes, Decimal(0)) if sizes else None

    def _broken_by(self, size: Decimal, before: Decimal) -> bool:
        too_much = self.at_most is not None and size + (0 if self.each else before) > self.at_most
        return too_much or (self.at_least is not None and size < self.at_least)


def constraints_in(text: str, *, only_firm: bool = False) -> list[Constraint]:
    """A number with another unit, such as days, bounds no argument. The model is only reminded of it."""
    found = []
    for sentence in _sentences(normalize("NFKC", text)):
        for match in (*_BEFORE.finditer(sentence), *_AFTER.finditer(sentence)):
            rest, is_firm = match["rest"].strip(), match["firm"] or match["least"]
            is_money = match["sign"] or (not _OTHER_UNIT.match(rest) and (is_firm or _MONEY.match(rest)))
            if (of := "quantity" if _THINGS.match(rest) else is_money and "amount") and (is_firm or not only_firm):
                size = _number(match["number"]) * _SCALES.get((match["scale"] or "").lower(), 1)
                bound: dict[str, Any] = {"at_least" if match["least"] else "at_most": size}
                clause = re.split(r"[,;](?!\d)", sentence[: match.end()])[-1] + re.split("[,;]", match["rest"])[0]
                found.append(Constraint(of=of, each=bool(_EACH.search(clause) and not _IN_ALL.search(clause)), **bound))
    return list(dict.fromkeys(found))


def wishes_in(text: str) -> list[str]:
    """The sentences that lay down a rule, to be restated for as long as the conversation lasts."""
    return [each[:200] for each in _sentences(text) if _WISH.search(each) or _BEFORE.search(each)]


def _sentences(text: str) -> list[str]:
    return [each.strip() for each in re.split(r"(?<=[.!?])\s+|[。！？\n]", text) if each.strip()]


def _number(written: str) -> Decimal:
    if written[0] not in (*_DIGITS, *_SCALES):
        return Decimal(written.replace(",", ""))
    total, digit, last = 0, 0, 10
    for sign in written:
        if sign in _DIGITS:
            digit, last = _DIGITS[sign], 10 if sign == "零" else last
        else:
            last = _SCALES[sign]
            total, digit = (total + digit or 1) * last if sign == "万" else total + (digit or 1) * last, 0
    return Decimal(total + digit * last // 10)  # 三百五 is 350.


def _numbers(value: Any, name: re.Pattern[str], named: bool) -> Iterator[Decimal]:
    if isinstance(value, dict):
        for field, part in value.items():
            yield from _numbers(part, name, named or bool(name.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", field))))
    elif isinstance(value, list):
        for part in value:
            yield from _numbers(part, name, named)
    elif named and not isinstance(value, bool):
        with suppress(ArithmeticError):
            if (number := Decimal(str(value))).is_finite():
                yield min(number.copy_abs(), _HUGE)
