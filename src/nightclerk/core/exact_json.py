"""JSON whose numbers are never rounded: one that a float cannot hold becomes a Decimal."""

import json
from decimal import Decimal


def fits_a_float(number: Decimal) -> bool:
    return Decimal(repr(float(number))) == number


def exact_number(text: str) -> float | Decimal:
    return float(text) if fits_a_float(Decimal(text)) else Decimal(text)


EXACT_JSON = json.JSONDecoder(parse_float=exact_number)
