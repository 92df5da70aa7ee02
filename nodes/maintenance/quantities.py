"""Amounts with units, as people write them, and their exact comparison."""

import re
from fractions import Fraction
from functools import cache
from typing import Any, Literal
from unicodedata import normalize

from pydantic import BaseModel

Dimension = Literal["time", "temperature", "pressure", "vibration"]

# How each unit is written, with its name in pint. One with no name could be more than one unit.
_UNITS: dict[str, tuple[Dimension, str | None]] = {
    r"mm/s(?:ec)?|毫米/秒|毫米每秒": ("vibration", "mm/s"),
    r"in/s": ("vibration", "inch/s"),
    r"个?小时|hours?|hrs?|h": ("time", "hour"),
    r"分钟|minutes?|mins?": ("time", "minute"),
    r"秒|seconds?|secs?": ("time", "second"),
    r"天|days?": ("time", "day"),
    r"(?:° ?|deg(?:rees?)? ?)?(?:f|fahrenheit)|华氏度": ("temperature", "degF"),
    r"(?:° ?|deg(?:rees?)? ?)?(?:c|celsius|centigrade)|摄氏度|度": ("temperature", "degC"),
    r"kelvin|k": ("temperature", "kelvin"),
    r"°|degrees?": ("temperature", None),
    r"mpa|兆帕": ("pressure", "MPa"),
    r"kpa|千帕": ("pressure", "kPa"),
    r"mbar": ("pressure", "millibar"),
    r"bars?|巴": ("pressure", "bar"),
    r"psi": ("pressure", "psi"),
}
_QUANTITY = re.compile(
    rf"(?<![A-Za-z\d.,-])((?:-|minus |零下)?\d{{1,9}}(?:[.,]\d{{1,9}}){{0,3}})[ -]?({'|'.join(_UNITS)})(?![A-Za-z])",
    re.I,
)


class Quantity(BaseModel):
    """`readings` are what it may mean, each a number and a unit. More than one is to be asked about."""

    written: str
    dimension: Dimension
    readings: dict[str, tuple[str, str]]

    def exact(self) -> Any:
        """In base units, as a fraction: as floats, 95 °F would be above 35 °C."""
        [(number, unit)] = self.readings.values()
        return _registry().Quantity(Fraction(number), unit).to_base_units().magnitude


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(non_int_type=Fraction)


def narrow(text: str) -> str:
    text = normalize("NFKC", text.replace("º", "°").replace("˚", "°")).replace("−", "-")
    text = re.sub(r"华氏 ?([\d.]+) ?度", r"\1华氏度", text)
    text = re.sub(r"(\d+)(个半小时| and a half hours| hours and a half)", r"\1.5 h", text)
    joined = r"(?<!\d)(\d{1,5}) ?(?:h|hours?|个?小时) ?(?:and )?(\d\d?) ?(?:min(?:ute)?s?|m(?![a-z])|分钟?)"
    return re.sub(joined, lambda found: f"{int(found[1]) * 60 + int(found[2])} min", text)


def quantities(text: str) -> list[tuple[Quantity, re.Match[str]]]:
    """`text` has been through `narrow`."""
    found = []
    for each in _QUANTITY.finditer(text):
        dimension, unit = next(it for spelling, it in _UNITS.items() if re.fullmatch(spelling, each[2], re.I))
        numbers, units = _numbers(re.sub("(?i)minus |零下", "-", each[1])), [unit] if unit else ["degC", "degF"]
        readings = {f"{number} {name.replace('deg', '°')}": (number, name) for number in numbers for name in units}
        if readings:
            found.append((Quantity(written=each[0], dimension=dimension, readings=readings), each))
    return found


def _numbers(written: str) -> list[str]:
    thousands = re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", written)
    fraction = re.fullmatch(r"-?\d+([.,]\d+)?", written)
    return [written.replace(",", "")] * bool(thousands) + [written.replace(",", ".")] * bool(fraction)
