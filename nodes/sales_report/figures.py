"""Every number of the report."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from unicodedata import normalize

from pydantic import BaseModel

PERIOD = r"^(?:19|20)\d\d(?:-(?:0?[1-9]|1[0-2])|[- ]?[Qq][1-4])?$"
# A region is abnormal if its growth is this many percentage points from the whole company's.
ABNORMAL_POINTS = 25

# A product line, a region and an amount.
Total = tuple[str, str, Decimal]


@dataclass(frozen=True)
class Period:
    """A month, a quarter or a year."""

    start: date
    months: int

    @classmethod
    def named(cls, name: str) -> "Period":
        year, rest = int(name[:4]), name[4:].strip("- ").upper()
        if rest.startswith("Q"):
            return cls(date(year, int(rest[1]) * 3 - 2, 1), 3)
        return cls(date(year, int(rest or 1), 1), 1 if rest else 12)

    def shifted(self, by: int) -> "Period":
        year, month = divmod(self.start.year * 12 + self.start.month - 1 + by * self.months, 12)
        return Period(date(year, month + 1, 1), self.months)

    @property
    def end(self) -> date:
        """The first day after it."""
        return self.shifted(1).start

    def __str__(self) -> str:
        within = {1: f"-{self.start:%m}", 3: f"-Q{self.start.month // 3 + 1}", 12: ""}
        return f"{self.start.year}{within[self.months]}"


class Growth(BaseModel):
    """`percent` is None where there is nothing before to grow from."""

    name: str
    before: Decimal
    now: Decimal
    percent: Decimal | None


class Figures(BaseModel):
    """`ends_on` is set if the sales stop before the period does."""

    period: str
    previous: str
    ends_on: date | None
    total: Growth
    lines: list[Growth]
    regions: list[Growth]
    fastest: list[str]
    abnormal: list[str]


def figures(period: Period, now: list[Total], before: list[Total], last_day: date) -> Figures:
    total = _growth("", *(sum((each[2] for each in side), Decimal(0)) for side in (before, now)))
    lines, regions = (_by(column, before, now) for column in (0, 1))
    return Figures(
        period=str(period),
        previous=str(period.shifted(-1)),
        ends_on=last_day if last_day < period.end - timedelta(1) else None,
        total=total,
        lines=lines,
        regions=regions,
        fastest=[each.name for each in lines if each.percent is not None and each.percent > 0][:3],
        abnormal=[
            each.name
            for each in regions
            if each.percent is not None and total.percent is not None
            if abs(each.percent - total.percent) >= ABNORMAL_POINTS
        ],
    )


def _by(column: int, *sides: Iterable[Total]) -> list[Growth]:
    """The fastest first. Names that differ only in letter case, width or spacing are one."""
    sums: dict[str, list[Decimal]] = defaultdict(lambda: [Decimal(0), Decimal(0)])
    spellings: dict[str, list[str]] = defaultdict(list)
    for position, side in enumerate(sides):
        for each in side:
            name = " ".join(normalize("NFKC", str(each[column])).split())
            sums[name.casefold()][position] += each[2]
            spellings[name.casefold()].append(name)
    shown = {key: min(names, key=lambda it: (it.islower(), it.isupper(), it)) for key, names in spellings.items()}
    found = [_growth(shown[key], *amounts) for key, amounts in sums.items()]
    return sorted(found, key=lambda it: (it.percent is None, -it.now / it.before if it.before > 0 else 0, it.name))


def _growth(name: str, before: Decimal, now: Decimal) -> Growth:
    percent = rounded((now - before) / before * 100, "0.1") if rounded(before) > 0 else None
    return Growth(name=name, before=rounded(before), now=rounded(now), percent=percent)


def rounded(number: Decimal, to: str = "0.01") -> Decimal:
    return number.quantize(Decimal(to), ROUND_HALF_UP) + 0  # Adding drops the sign of a negative zero.
