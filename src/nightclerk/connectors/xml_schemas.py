"""A WSDL's types as JSON Schema."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from itertools import count
from typing import Any

from lxml import etree
from zeep import xsd

from nightclerk.connectors.importing import CannotImportError, described
from nightclerk.connectors.values import as_bytes
from nightclerk.execution.tools.schema_signature import Schema

_XS = "{http://www.w3.org/2001/XMLSchema}"
_SIMPLE: list[tuple[Any, Schema]] = [
    (xsd.Boolean, {"type": "boolean"}),
    (xsd.Integer, {"type": "integer"}),
    ((xsd.Decimal, xsd.Float, xsd.Double), {"type": "number"}),
    (xsd.DateTime, {"type": "string", "format": "date-time"}),
    (xsd.Date, {"type": "string", "format": "date"}),
    (xsd.Time, {"type": "string", "format": "time"}),
    (xsd.Duration, {"type": "string", "format": "duration"}),
    (xsd.HexBinary, {"type": "string", "pattern": "^([0-9A-Fa-f]{2})*$"}),
    (xsd.Base64Binary, {"type": "string", "format": "binary"}),
]


# By namespace, the name of the enclosing type or element (or nothing, for a named simple type), and its own name.
Facets = dict[tuple[str | None, str, str], Schema]


def facets_in(documents: Iterable[bytes]) -> Facets:
    """zeep keeps no enumeration, pattern or fixed value, and those are what a caller most needs to be told."""
    found: Facets = {}
    for document in documents:
        root = etree.fromstring(document, etree.XMLParser(resolve_entities=False))
        for node in root.iter(f"{_XS}simpleType", f"{_XS}element"):
            *within, schema = _up_to_its_schema(node)
            rules = node.find(f"{_XS}restriction" if node.tag.endswith("Type") else f"{_XS}simpleType/{_XS}restriction")
            told: Schema = {"const": node.get("fixed")} if node.get("fixed") else {}
            if rules is not None:
                choices, patterns = (
                    [e.get("value") for e in rules.iterfind(_XS + tag)] for tag in ("enumeration", "pattern")
                )
                told |= {"enum": choices} if choices else {}
                with suppress(re.error):  # XML Schema has classes, such as \\p{L}, that Python lacks.
                    if patterns and not re.search(r"(?<!\\)-\[|\\[cCiIwW]", "".join(patterns)):
                        told["pattern"] = re.compile(f"^(?:{'|'.join(patterns)})$").pattern
            if node.get("name") and told:
                owner = next(filter(None, (each.get("name") for each in within)), "")
                found[schema.get("targetNamespace"), owner, node.get("name")] = told
    return found


def _up_to_its_schema(node: Any) -> list[Any]:
    ancestors = list(node.iterancestors())
    return ancestors[: [each.tag for each in ancestors].index(f"{_XS}schema") + 1]


class Types:
    """The schemas of one message. Those of its complex types are in `named`."""

    def __init__(self, facets: Facets) -> None:
        self.named: dict[str, Schema] = {}
        self._facets = facets
        self._types: dict[str, Any] = {}

    def fields(self, kind: Any) -> Schema:
        if not isinstance(kind, xsd.ComplexType):
            raise CannotImportError("Its message is a bare value, and not an element with parts.")
        parts, required = {}, []
        needed = {name for _, group in kind.elements_nested for name in _outside_choices(group)}
        for name, element in (*kind.elements, *kind.attributes):
            if not isinstance(element, xsd.Element):
                continue
            one = self._schema(element.type)
            one = _narrowed(one, self._facets.get((getattr(kind.qname, "namespace", None), kind.name, name), {}))
            one = {"anyOf": [one, {"type": "null"}]} if element.nillable else one
            parts[name] = {"type": "array", "items": one} if element.max_occurs != 1 else one
            is_needed = (
                element.required if isinstance(element, xsd.Attribute) else element.min_occurs and name in needed
            )
            required += [name] * bool(is_needed and not element.nillable)
        return described(required, **parts)

    def for_zeep(self, value: Any, schema: Schema) -> Any:
        schema = schema.get("anyOf", [schema])[0]
        schema = self.named[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
        if isinstance(value, dict):
            return {
                name: self.for_zeep(each, schema.get("properties", {}).get(name, {})) for name, each in value.items()
            }
        if isinstance(value, list):
            return [self.for_zeep(each, schema.get("items", {})) for each in value]
        if isinstance(value, str) and schema.get("format") == "binary":
            return as_bytes(value)[0]
        return Decimal(repr(value)) if isinstance(value, float) else value

    def _schema(self, kind: Any) -> Schema:
        if isinstance(kind, xsd.ListType):
            return {"type": "array", "items": self._schema(kind.item_type)}
        if not isinstance(kind, xsd.ComplexType):
            usual = {"type": "string"} if isinstance(kind, xsd.AnySimpleType) else {}
            plain = next((schema for classes, schema in _SIMPLE if isinstance(kind, classes)), usual)
            return _narrowed(
                plain, self._facets.get((kind.qname.namespace, "", kind.qname.localname), {}) if kind.qname else {}
            )
        # Types from two namespaces, or with no name of their own, may be called the same.
        names = (re.sub(r"\W", "", kind.name or "type") + "_" * more for more in count())
        name = next(each for each in names if self._types.setdefault(each, kind) is kind)
        if name not in self.named:
            self.named[name] = {}
            self.named[name] = self.fields(kind)
        return {"$ref": f"#/$defs/{name}"}


def _narrowed(schema: Schema, facets: Schema) -> Schema:
    if schema.get("type") == "integer":
        with suppress(KeyError, ValueError):
            return {**schema, "enum": [int(each) for each in facets.get("enum") or [facets["const"]]]}
    return schema | (facets if schema.get("type") == "string" and "format" not in schema else {})


def _outside_choices(group: Any) -> list[str]:
    """Of a choice's elements, none is needed by itself."""
    if isinstance(group, xsd.Element):
        return [group.attr_name]
    inner = () if isinstance(group, xsd.Choice | xsd.Any) or not group.min_occurs else getattr(group, "child", group)
    return [name for each in inner for name in _outside_choices(each)]
