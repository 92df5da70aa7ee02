"""Tools from a WSDL. zeep writes and reads the XML, and nothing else: it is given no way to the network."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from pathlib import Path
from ssl import SSLContext
from typing import Any, Unpack

import httpx

from nightclerk.connectors.auth import Auth, Basic
from nightclerk.connectors.descriptions import Descriptions
from nightclerk.connectors.faults import Fault, kind_in
from nightclerk.connectors.http import Service, malformed
from nightclerk.connectors.importing import CannotImportError, Imported, Operation, Options, described, tools_for
from nightclerk.connectors.values import as_bytes, with_supplied, without_supplied
from nightclerk.errors import ToolError, UsageError, needing, shorten
from nightclerk.journal.entries import Effect
from nightclerk.journal.redaction import without_fetched_secrets
from nightclerk.tools.failures import error_for
from nightclerk.tools.schema_signature import Schema, Schemas

with needing("soap"):
    import zeep
    from lxml import etree
    from zeep import xsd
    from zeep.helpers import serialize_object
    from zeep.wsdl.bindings.soap import SoapBinding
    from zeep.wsse.username import UsernameToken

_SIMPLE: list[tuple[Any, Schema]] = [
    (xsd.Boolean, {"type": "boolean"}),
    (xsd.Integer, {"type": "integer"}),
    ((xsd.Decimal, xsd.Float, xsd.Double), {"type": "number"}),
    (xsd.DateTime, {"type": "string", "format": "date-time"}),
    (xsd.Date, {"type": "string", "format": "date"}),
    (xsd.Time, {"type": "string", "format": "time"}),
    (xsd.Duration, {"type": "string", "format": "duration"}),
    (xsd.Base64Binary, {"type": "string", "format": "binary"}),
]


class _Named(dict[str, Schema]):
    """The schemas of complex types, and the type that each name stands for."""

    def __init__(self) -> None:
        self.types: dict[str, Any] = {}


def from_wsdl(
    wsdl: str | Path,
    base_url: str | None = None,
    *,
    auth: Auth | None = None,
    username_token: Basic | None = None,
    supplied: Mapping[str, Any] | None = None,
    port: str | None = None,
    fault: Fault | None = None,
    tls: SSLContext | None = None,
    **options: Unpack[Options],
) -> Imported:
    """A tool for each operation of the first SOAP port, or of the one named. All are writes until `effects` says not.

    The request's elements are keyword arguments, and SOAP headers go in `headers`. `username_token` is WS-Security's.
    """
    files = Descriptions(wsdl, tls)
    name, client = files.name(files.root), _client(files)
    ports = {
        n: p for s in client.wsdl.services.values() for n, p in s.ports.items() if isinstance(p.binding, SoapBinding)
    }
    if (chosen := ports.get(port or next(iter(ports), ""))) is None:
        raise UsageError(f"{name} has no SOAP port{f' {port}' if port else ''}. It has: {', '.join(ports) or 'none'}.")
    if files.is_remote and not base_url and (auth or username_token or supplied):
        raise UsageError(f"{name} is fetched, so it does not choose where credentials go. Pass base_url.")
    binding, service = chosen.binding, Service(base_url or chosen.binding_options["address"], auth, tls)

    def operation(called: str) -> Operation:
        declared, named, replied = binding.get(called), _Named(), _Named()
        if declared.input is None:
            raise CannotImportError("It takes no request.")
        arguments = _fields(declared.input.body.type, named) if declared.input.body else described()
        if (header := declared.input.header) and header.type.elements:
            arguments["properties"]["headers"] = _fields(header.type, named) | {"required": []}
        body = declared.output and declared.output.body
        result = _fields(body.type, replied) | {"$defs": dict(replied)} if body else {"type": "null"}
        shown, used = without_supplied(arguments, supplied or {}, named)

        async def send(effect: Effect, given: dict[str, Any]) -> Any:
            values = _for_zeep(await with_supplied(given, used), arguments, named)
            values |= (
                {"_soapheaders": values.pop("headers")}
                if header and header.type.elements and "headers" in values
                else {}
            )
            try:
                envelope, headers = binding._create(called, (), values, client, {"address": service.url})
            except (zeep.exceptions.Error, TypeError, ValueError) as error:
                raise ToolError("input_invalid", f"{shorten(str(error), 300)}.") from None
            if username_token:
                UsernameToken(username_token.user, await username_token._secret.aget()).apply(envelope, headers)
            content = etree.tostring(envelope, xml_declaration=True, encoding="utf-8")
            reply = await service.send("POST", headers=headers, content=content, also_fine=(400, 500))
            answer = without_fetched_secrets(_read(client, binding, declared, reply))
            if fault and (carried := fault(answer)):
                carried.reply = carried.reply or answer
                raise carried
            return answer

        return Operation(
            f"The SOAP operation {called}.", "write", Schemas(shown | {"$defs": dict(named)}, result), send
        )

    return tools_for(name, service.host, {each: partial(operation, each) for each in binding.all()}, options)


def _client(files: Descriptions) -> Any:
    last = files.root

    class Confined(zeep.Transport):  # type: ignore[misc]
        def load(self, url: str) -> bytes:
            nonlocal last
            # zeep asks for this one only to learn of types that it has built in.
            if url.rstrip("/") == "http://schemas.xmlsoap.org/soap/encoding":
                return _SOAP_ENCODING
            return files.read(last := url if "://" in url else Path(url).resolve().as_uri())

    settings = zeep.Settings(forbid_dtd=True, forbid_entities=True, force_https=False)
    try:
        return zeep.Client(
            files.root if files.is_remote else files.name(files.root), transport=Confined(), settings=settings
        )
    except UsageError:
        raise
    except Exception as error:  # It has no one error for a description that it cannot follow.
        line = f", line {error.sourceline}" if getattr(error, "sourceline", None) else ""  # type: ignore[attr-defined]
        raise UsageError(
            f"{files.name(last)}{line} is not a WSDL that can be used: {shorten(str(error), 300)}"
        ) from None


_SOAP_ENCODING = b"""<schema xmlns="http://www.w3.org/2001/XMLSchema"
targetNamespace="http://schemas.xmlsoap.org/soap/encoding/">
<attribute name="arrayType" type="string"/>
<complexType name="Array">
<sequence><any minOccurs="0" maxOccurs="unbounded" processContents="lax"/></sequence></complexType>
</schema>"""


def _read(client: Any, binding: Any, declared: Any, reply: httpx.Response) -> Any:
    if declared.output is None and reply.is_success and not reply.content:
        return None
    try:
        answer = _as_data(serialize_object(binding.process_reply(client, declared, reply), dict))
    except zeep.exceptions.Fault as fault:
        if fault.code:
            codes = [re.split("[:}]", str(each))[-1] for each in (fault.code, *(fault.subcodes or ()))]
            named = next(
                filter(None, map(kind_in, [fault.message or "", *(each.rpartition(".")[2] for each in codes)])), None
            )
            kind = named or ("input_invalid" if codes[0].startswith(("Client", "Sender")) else "unavailable")
            told: dict[str, Any] = {"reply": shorten(reply.text, 10_000), "status": codes[0]}
            raise ToolError(
                kind, f"It answered with a fault: {shorten(fault.message or codes[0], 300)}", **told
            ) from None
    except (zeep.exceptions.Error, AttributeError, LookupError, TypeError, ValueError):
        pass
    else:
        # zeep gives a lone element's value by itself. The result is always the object that its schema describes.
        fields = (
            [name for name, _ in getattr(declared.output.body.type, "elements", ())] if declared.output.body else []
        )
        return (
            _wrapped(answer, declared.output.body.type)
            if len(fields) == 1 and not declared.output.header.type.elements
            else answer
        )
    raise malformed(reply, "the SOAP message that was described") if reply.is_success else error_for(reply)


def _wrapped(answer: Any, kind: Any) -> Any:
    [(name, element)] = kind.elements
    inner: list[Any] = getattr(element.type, "elements", []) if element.max_occurs == 1 else []
    if answer is not None and len(inner) == 1 and not element.type.attributes:
        answer = {inner[0][0]: answer}
    return {name: answer}


def _as_data(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_data(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_as_data(each) for each in value]
    if etree.iselement(value):
        return etree.tostring(value, encoding="unicode")
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value if isinstance(value, str | int | float | Decimal | bytes | None) else str(value)


def _fields(kind: Any, named: _Named) -> Schema:
    if not isinstance(kind, xsd.ComplexType):
        raise CannotImportError("Its message is a bare value, and not an element with parts.")
    parts, required = {}, []
    # Of a choice's elements, none is needed by itself.
    needed = {
        name
        for _, group in kind.elements_nested
        if not isinstance(group, xsd.Choice)
        for name in _outside_choices(group)
    }
    for name, element in (*kind.elements, *kind.attributes):
        if not isinstance(element, xsd.Element):
            continue
        one = _schema(element.type, named)
        one = {"anyOf": [one, {"type": "null"}]} if element.nillable else one
        parts[name] = {"type": "array", "items": one} if element.max_occurs != 1 else one
        is_needed = element.required if isinstance(element, xsd.Attribute) else element.min_occurs and name in needed
        required += [name] * bool(is_needed and not element.nillable)
    return described(required, **parts)


def _outside_choices(group: Any) -> list[str]:
    if isinstance(group, xsd.Element):
        return [group.attr_name]
    inner = () if isinstance(group, xsd.Choice | xsd.Any) or not group.min_occurs else getattr(group, "child", group)
    return [name for each in inner for name in _outside_choices(each)]


def _schema(kind: Any, named: _Named) -> Schema:
    if not isinstance(kind, xsd.ComplexType):
        usual = {"type": "string"} if isinstance(kind, xsd.AnySimpleType) else {}
        return next((dict(schema) for classes, schema in _SIMPLE if isinstance(kind, classes)), usual)
    # Types from two namespaces, or with no name of their own, may be called the same.
    stem = re.sub(r"\W", "", kind.name or "type")
    name = next(n for n in (stem + "_" * count for count in range(1000)) if named.types.setdefault(n, kind) is kind)
    if name not in named:
        named[name] = {}
        named[name] = _fields(kind, named)
    return {"$ref": f"#/$defs/{name}"}


def _for_zeep(value: Any, schema: Schema, named: dict[str, Schema]) -> Any:
    schema = schema.get("anyOf", [schema])[0]
    schema = named[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    if isinstance(value, dict):
        return {
            name: _for_zeep(each, schema.get("properties", {}).get(name, {}), named) for name, each in value.items()
        }
    if isinstance(value, list):
        return [_for_zeep(each, schema.get("items", {}), named) for each in value]
    if isinstance(value, str) and schema.get("format") == "binary":
        return as_bytes(value)[0]
    return Decimal(repr(value)) if isinstance(value, float) else value
