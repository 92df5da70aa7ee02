"""The geometry of a small chart over time."""

import math
from dataclasses import dataclass
from datetime import datetime

WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 360, 132, 46, 8, 112


@dataclass
class Point:
    x: float
    y: float
    at: datetime
    value: float


@dataclass
class Chart:
    """`lines` has the points of each series. Counts are drawn as bars, `slot` apart."""

    title: str
    unit: str
    headline: float | None
    lines: dict[str, list[Point]]
    ticks: list[tuple[float, float]]
    periods: list[datetime]
    slot: float
    meaning: str = ""

    @property
    def bars(self) -> bool:
        return self.unit in ("count", "cost")


def chart(
    title: str, unit: str, headline: float | None, periods: list[datetime], series: dict[str, list[float | None]]
) -> Chart:
    top = _round_up(max((value for values in series.values() for value in values if value), default=1))
    top = max(top, 2) if unit == "count" else 1 if unit == "share" and top > 0.2 else top
    slot = (WIDTH - LEFT) / max(len(periods), 1)

    def height(value: float) -> float:
        return round(BOTTOM - max(value, 0) / top * (BOTTOM - TOP), 1)

    lines = {
        name: [
            Point(round(LEFT + slot * (position + 0.5), 1), height(value), at, value)
            for position, (at, value) in enumerate(zip(periods, values, strict=True))
            if value is not None
        ]
        for name, values in series.items()
    }
    return Chart(
        title, unit, headline, lines, [(height(top * part), top * part) for part in (0, 0.5, 1)], periods, slot
    )


def _round_up(value: float) -> float:
    scale = 10.0 ** math.floor(math.log10(max(value, 1e-9)))
    return next(step * scale for step in (1, 2, 4, 6, 8, 10) if step * scale >= value * 0.999_999)
