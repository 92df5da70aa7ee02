"""JSON whose numbers are never rounded: one that a float cannot hold becomes a Decimal."""

import json
from decimal import Decimal


def _number(text: str) -> float | Decimal:
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else Decimal(text)


EXACT_JSON = json.JSONDecoder(parse_float=_number)
