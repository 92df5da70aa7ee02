"""Reads YAML as plain data, remembering each value's line. No tag is followed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from nightclerk.core.errors import UsageError, shorten
from nightclerk.core.exact_json import exact_number
from nightclerk.core.limits import DEEPEST_NESTING

M = TypeVar("M", bound=BaseModel)
Place = tuple[str | int, ...]

LARGEST_BYTES = 2 * 2**20
# Aliases let a small file stand for a huge value.
_MOST_VALUES = 500_000
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,99})(\.\d+)?([eE][-+]?\d{1,2})?")
_TAG = "tag:yaml.org,2002:"


class YamlFile:
    def __init__(self, path: Path, shown: Path) -> None:
        self.path, self.shown = path, shown
        self._lines: dict[Place, int] = {(): 1}
        self._values = 0
        try:
            if path.stat().st_size > LARGEST_BYTES:
                raise UsageError(f"{shown} is over {LARGEST_BYTES // 2**20} MB. Split it among several files.")
            self._text = path.read_text("utf-8-sig")
            root = YAML(typ="safe", pure=True).compose(self._text)
            self.value = {} if root is None else self._value(root, ())
        except OSError as error:
            raise UsageError(f"Cannot read {shown}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise UsageError(f"{shown} is not UTF-8 text. Save it with that encoding.") from None
        except RecursionError:
            raise UsageError(f"{shown} is nested too deeply.") from None
        except (YAMLError, AssertionError) as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or str(error).splitlines()[0]
            raise UsageError(f"{shown}{f':{mark.line + 1}' if mark else ''}: not valid YAML: {problem}.") from None

    def where(self, place: Place) -> str:
        known = next(place[:size] for size in range(len(place), -1, -1) if place[:size] in self._lines)
        return f"{self.shown}:{self._lines[known]}"

    def mistake(self, place: Place, message: str) -> UsageError:
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
        return UsageError(f"{self.where(place)}: {f'{shorten(field, 200)}: ' if field else ''}{message}")

    @contextmanager
    def blaming(self, *place: str | int) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            raise self.mistake(place, str(error)) from None

    def read_as(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.value)
        except ValidationError as error:
            # A misspelt name explains the missing one.
            problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        place: Place = ()
        for part in problem["loc"]:  # Pydantic adds the names of a union's members.
            if (*place, part) in self._lines or (problem["type"] == "missing" and part == problem["loc"][-1]):
                place = (*place, part)
        if problem["type"] == "extra_forbidden":
            raise self.mistake(place, f"It is not a known field here.{_suggestion(str(place[-1]), model)}")
        if problem["type"] == "missing":
            raise self.mistake(place, "It is missing.")
        expected = re.sub(r"a valid dictionary.*", "fields, as name: value", problem["msg"])
        expected = expected.replace("Input should be", "Expected")
        raise self.mistake(place, f"{expected}, got {shorten(repr(problem['input']), 80)}.")

    def _value(self, node: Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        self._values += 1
        if self._values > _MOST_VALUES or len(place) > DEEPEST_NESTING:
            raise self.mistake(place[:4], "It is nested too deeply, or its aliases stand for too many values.")
        kind = str(node.tag).removeprefix(_TAG)
        if kind not in ("map", "seq", "str", "int", "float", "bool", "null", "timestamp", "merge", "value"):
            raise self.mistake(place, f"The tag {kind} is not allowed. Quote text that begins with !.")
        if isinstance(node, MappingNode):
            return self._mapping(node, place)
        if isinstance(node, SequenceNode):
            return [self._value(item, (*place, index)) for index, item in enumerate(node.value)]
        end, text = node.end_mark.index, str(node.value)
        if not getattr(node, "style", None) and re.match(r" +#\w", self._text[end : end + 4]):
            raise self.mistake(place, "YAML takes everything from the # on as a comment. Put the text in quotes.")
        if kind in ("int", "float") and _NUMBER.fullmatch(text):  # 007 stays as it is written.
            return int(Decimal(text)) if kind == "int" else exact_number(text)
        return {"null": None, "bool": text.lower() == "true"}.get(kind, text)

    def _mapping(self, node: MappingNode, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if isinstance(key, MappingNode | SequenceNode):
                raise self.mistake(place, "A field's name must be text. Quote text that begins with { or [.")
            if str(key.tag) == f"{_TAG}merge":
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if not isinstance(fields := self._value(source, place), dict):
                        raise self.mistake(place, "<< takes fields.")
                    merged = fields | merged
                continue
            self._lines[*place, key.value] = key.start_mark.line + 1
            if key.value in own:
                raise self.mistake((*place, key.value), "It is given twice.")
            own[key.value] = self._value(value, (*place, key.value))
        return merged | own


def _suggestion(name: str, model: type[BaseModel]) -> str:
    schema = model.model_json_schema()
    homes = {field for each in (schema, *schema.get("$defs", {}).values()) for field in each.get("properties", ())}
    if name in homes:
        return " Check its indentation."
    close = get_close_matches(name.lower(), sorted(homes), 1)
    return f" Did you mean {close[0]}?" if close else ""
