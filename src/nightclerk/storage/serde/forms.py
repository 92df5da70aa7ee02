"""The types that are rebuilt by a call of their class, which are the only calls that stored data can ask for."""

import re
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from pathlib import PurePath
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import pydantic
import pydantic_core
from langgraph.types import Send

from nightclerk._upstream.internals import PYTZ_FUNCTIONS, dateutil_zone_name

# A tuple is a call's arguments by position, and a dict by name.
Arguments = Callable[[Any], tuple[Any, ...] | dict[str, Any]]


def _named(*names: str) -> Arguments:
    return lambda value: {name: getattr(value, name) for name in names}


def _text(value: Any) -> tuple[str]:
    return (str(value),)


def _items(value: Any) -> tuple[list[Any]]:
    return (list(value),)


def _pairs(value: Any) -> tuple[list[list[Any]]]:
    return ([[key, item] for key, item in value.items()],)


def _secret(value: Any) -> tuple[Any]:
    return (value.get_secret_value(),)


_DAY, _CLOCK = ("year", "month", "day"), ("hour", "minute", "second", "microsecond", "tzinfo", "fold")

# These classes themselves.
EXACT: dict[type, Arguments] = {
    tuple: _items,
    set: _items,
    frozenset: _items,
    dict: _pairs,
    OrderedDict: _pairs,
    Counter: lambda value: (dict(value),),
    deque: lambda value: (list(value), value.maxlen),
    int: _text,
    str: lambda value: (value.encode(errors="surrogatepass"), "utf-8", "surrogatepass"),
    bytearray: lambda value: (bytes(value),),
    complex: lambda value: (value.real, value.imag),
    range: lambda value: (value.start, value.stop, value.step),
    Fraction: lambda value: (value.numerator, value.denominator),
    timezone: lambda value: value.__getinitargs__(),
    pydantic_core.TzInfo: lambda value: (value.utcoffset(None).total_seconds(),),
    pydantic.NameEmail: _named("name", "email"),
    Send: lambda value: (value.node, value.arg, *([value.timeout] if value.timeout else [])),
}

# These classes, and those derived from them.
DERIVED: dict[type, Arguments] = {
    Enum: lambda value: (value.value,),
    datetime: _named(*_DAY, *_CLOCK),
    date: _named(*_DAY),
    time: _named(*_CLOCK),
    timedelta: _named("days", "seconds", "microseconds"),
    ZoneInfo: lambda value: (value.key,),
    **dict.fromkeys((Decimal, UUID, PurePath, IPv4Address, IPv6Address, IPv4Network, IPv6Network), _text),
    **dict.fromkeys((pydantic.AnyUrl, pydantic.PostgresDsn, pydantic.MongoDsn, pydantic.NatsDsn), _text),
    **dict.fromkeys((pydantic_core.Url, pydantic_core.MultiHostUrl), _text),
    **dict.fromkeys((pydantic.Secret, pydantic.SecretStr, pydantic.SecretBytes), _secret),
}

# Classes of libraries that need not be installed, by name.
BY_NAME: dict[tuple[str, str], Arguments] = {
    ("dateutil.tz.tz", "tzutc"): lambda value: (),
    ("dateutil.tz.tz", "tzlocal"): lambda value: (),
    ("dateutil.tz.tz", "tzoffset"): lambda value: (value.tzname(None), value.utcoffset(None)),
    ("pydantic.v1.types", "SecretStr"): _secret,
    ("pydantic.v1.types", "SecretBytes"): _secret,
    ("types", "SimpleNamespace"): vars,
    ("langgraph.store.base", "Item"): _named("value", "key", "namespace", "created_at", "updated_at"),
    ("langgraph.store.base", "SearchItem"): _named("value", "key", "namespace", "created_at", "updated_at", "score"),
}

# The functions that `by_function` names.
FUNCTIONS = {("re", "compile"), ("dateutil.tz", "gettz"), *PYTZ_FUNCTIONS}
FACTORIES = {each.__name__: each for each in (list, dict, set, int, float, str, bool, Decimal, Counter, deque)}
# A class derived from one of these is rebuilt without its own constructor.
BASES = (str, bytes, int, float, list, tuple, dict, set, frozenset)


def arguments_for(cls: type) -> Arguments | None:
    if found := EXACT.get(cls) or BY_NAME.get((cls.__module__, cls.__qualname__)):
        return found
    if (numpy := sys.modules.get("numpy")) and issubclass(cls, numpy.generic) and cls is not numpy.object_:
        return _text if cls is numpy.datetime64 else lambda value: (value.item(),)
    return next((arguments for base, arguments in DERIVED.items() if issubclass(cls, base)), None)


def is_plain(cls: type) -> bool:
    return cls is defaultdict or cls.__module__ == "builtins" or arguments_for(cls) is not None


def by_function(value: Any) -> tuple[tuple[str, str], tuple[Any, ...]] | None:
    """For a value that a function makes, and not its class."""
    cls = type(value)
    if isinstance(value, re.Pattern):
        return ("re", "compile"), (value.pattern, value.flags)
    if cls.__module__.startswith("dateutil.") and cls.__name__ == "tzfile":
        return ("dateutil.tz", "gettz"), (dateutil_zone_name(value),)
    if cls.__module__.partition(".")[0] == "pytz":
        function, arguments = value.__reduce__()[:2]
        return (("pytz", function.__name__), arguments) if ("pytz", function.__name__) in FUNCTIONS else None
    return None


def default_dict(factory: str | None, items: dict[Any, Any]) -> defaultdict[Any, Any]:
    return defaultdict(FACTORIES[factory] if factory else None, items)
