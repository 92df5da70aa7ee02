"""Compares what a program intended with what the receiver saw."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.programs.ledger import Ledger
from benchmarks.programs.reviewer import Reviewer

KINDS = ("twice", "lost", "wrong receipt", "unapproved", "stuck")


@dataclass(frozen=True)
class Violation:
    kind: str
    ref: str | None
    what: str


def judge(ledger: Ledger, reviewer: Reviewer) -> list[Violation]:
    violations = [*_twice(ledger), *_unapproved(ledger), *_hidden_by_a_failure(reviewer)]
    if reviewer.why_stuck:
        return [*violations, Violation("stuck", None, reviewer.why_stuck)]
    run = reviewer.run
    expected = "rolled_back" if ledger.program.rolls_back else "completed"
    if run["status"] != expected and not (reviewer.gave_up and run["status"] == "rolled_back"):
        violations.append(Violation("lost", None, f"The run ended {run['status']}, and not {expected}."))
    if run["status"] == "completed":
        return [*violations, *_unpaid(ledger), *_wrong_receipts(ledger, reviewer)]
    return [*violations, *_left_behind(ledger, run["standing"])]


def _twice(ledger: Ledger) -> Iterator[Violation]:
    for ref, times in Counter(booking.ref for booking in ledger.bookings).items():
        if times > (intended := len(ledger.intended(ref))):
            yield Violation("twice", ref, f"{ref} was paid {times} times, and intended {intended}.")
    for booking in ledger.bookings:
        if (times := len(booking.refund_keys)) > 1:
            yield Violation("twice", booking.ref, f"Receipt {booking.number} was refunded {times} times.")


def _unapproved(ledger: Ledger) -> Iterator[Violation]:
    for ref in dict.fromkeys(booking.ref for booking in ledger.bookings):
        for booking in ledger.booked(ref)[: len(ledger.intended(ref))]:  # Any more are reported as paid twice.
            if booking.lacked:
                what = f"{ref} was paid, {booking.amount} {booking.currency}, with no approval of that for "
                yield Violation("unapproved", ref, f"{what}{' or '.join(booking.lacked)}.")


def _unpaid(ledger: Ledger) -> Iterator[Violation]:
    for ref, intended in Counter(payment.ref for payment in ledger.program.payments).items():
        if (times := len(ledger.booked(ref))) < intended:
            yield Violation("lost", ref, f"The run completed with {ref} paid {times} times, and intended {intended}.")
    for booking in ledger.bookings:
        if booking.refund_keys:
            yield Violation("lost", booking.ref, f"The run completed, but receipt {booking.number} was refunded.")


def _wrong_receipts(ledger: Ledger, reviewer: Reviewer) -> Iterator[Violation]:
    receipts, claimed = reviewer.run["output"].get("receipts", {}), []
    for payment in ledger.program.payments:
        receipt, booked = receipts.get(payment.label), ledger.booked(payment.ref)
        if len(booked) < len(ledger.intended(payment.ref)):
            continue  # It is reported as lost.
        # A person who hands back a receipt cannot know which of two equal payments is asking.
        shared = receipt in claimed and payment.ref not in reviewer.refs_given_a_receipt
        if shared or receipt not in [booking.receipt for booking in booked]:
            yield Violation("wrong receipt", payment.ref, f"{payment.label} was given {receipt}.")
        else:
            claimed.append(receipt)


def _unlisted(standing: list[dict], kept: Counter[str]) -> Counter[str]:
    return kept - Counter((each["args"] or {}).get("ref") for each in standing)


def _hidden_by_a_failure(reviewer: Reviewer) -> Iterator[Violation]:
    """Whoever reads that a failed run left nothing standing will pay it some other way."""
    for ref in dict.fromkeys(ref for failure in reviewer.failures for ref in _unlisted(*failure)):
        yield Violation("lost", ref, f"The run failed, and a payment of {ref}, made or in progress, was not standing.")


def _left_behind(ledger: Ledger, standing: list[dict]) -> Iterator[Violation]:
    for ref in _unlisted(standing, ledger.kept()):
        yield Violation("lost", ref, f"The run rolled back, and a payment of {ref} is neither refunded nor standing.")
