"""The patterns that a customer's transactions are searched for. They are examples: set your own."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal
from itertools import groupby
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from backoffice.company_records import Account, FraudMark, Transaction

Level = Literal["low", "medium", "high", "unknown"]
Rule = Literal["rising_transfers", "split_cash", "passing_through", "at_night"]

MOST_RISING = 5
LOW_SCORE = 600
# From this amount on, cash must be reported.
REPORTED_FROM = {"USD": Decimal(10_000), "CNY": Decimal(50_000)}
_ELSEWHERE = Decimal(10_000)


class Finding(BaseModel):
    rule: Rule
    transactions: list[Transaction]


def findings(transactions: list[Transaction], account: Account) -> list[Finding]:
    """Days and nights are the customer's own."""
    zone, large = ZoneInfo(account.zone), REPORTED_FROM.get(account.currency, _ELSEWHERE)
    local = [each.model_copy(update={"at": each.at.astimezone(zone)}) for each in transactions]
    sent = [each for each in local if each.kind == "transfer" and each.amount < 0]
    evidence: dict[Rule, list[Transaction]] = {
        "rising_transfers": [it for _, day in groupby(sent, lambda it: it.at.date()) for it in _rising(list(day))],
        "split_cash": _split([it for it in local if it.kind == "cash" and large * 9 / 10 <= abs(it.amount) < large]),
        "passing_through": list(_passed_on([it for it in local if it.amount >= large / 2], sent)),
        "at_night": [each for each in sent if each.at.hour < 5 and -each.amount >= large / 2],
    }
    return [
        Finding(rule=rule, transactions=list({it.id: it for it in found}.values()))
        for rule, found in evidence.items()
        if found
    ]


def level(found: list[Finding], score: int | None, marks: list[FraudMark] | None) -> Level:
    """What could not be read never counts as clean."""
    if marks or len(found) > 1:
        return "high"
    if found or (score is not None and score < LOW_SCORE):
        return "medium"
    return "unknown" if score is None or marks is None else "low"


def _rising(day: list[Transaction]) -> list[Transaction]:
    """The longest chain in which each is larger than the last. A small transfer in between does not break it."""
    ends: list[Transaction] = []
    before: dict[str, Transaction | None] = {}
    for each in day:
        place = bisect_left(ends, -each.amount, key=lambda it: -it.amount)
        before[each.id], ends[place : place + 1] = ends[place - 1] if place else None, [each]
    chain = ends[-1:] if len(ends) > MOST_RISING else []
    while chain and (earlier := before[chain[-1].id]):
        chain.append(earlier)
    return chain[::-1]


def _split(cash: list[Transaction]) -> list[Transaction]:
    threes = zip(cash, cash[1:], cash[2:], strict=False)
    return [each for three in threes if three[2].at - three[0].at <= timedelta(7) for each in three]


def _passed_on(received: list[Transaction], sent: list[Transaction]) -> Iterator[Transaction]:
    for money in received:
        first, last = (bisect_left(sent, money.at + timedelta(days), key=lambda it: it.at) for days in (0, 1))
        if -sum(each.amount for each in sent[first:last]) >= money.amount * 9 / 10:
            yield from (money, *sent[first:last])
