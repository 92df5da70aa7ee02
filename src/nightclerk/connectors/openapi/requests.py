"""Writes a call's arguments into a request, in the styles that its description names."""

import mimetypes
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote

from nightclerk.connectors.openapi.reading import FORM, Endpoint, Parameter
from nightclerk.connectors.values import as_bytes, as_text, json_bytes
from nightclerk.core.errors import ToolError

_quoted = partial(quote, safe="", errors="replace")
_SEPARATORS = {"spaceDelimited": "%20", "pipeDelimited": "%7C", "tabDelimited": "%09"}


def request_for(endpoint: Endpoint, arguments: dict[str, Any]) -> dict[str, Any]:
    """The options of `Service.send`."""
    query: list[str] = []
    cookies: list[str] = []
    path = quote(endpoint.path.partition("#")[0], safe="/{}:@=,;?&%$*+!'()")
    accepted = sorted(
        {kind for kinds in endpoint.replies.values() for kind in kinds}, key=lambda kind: ("json" not in kind, kind)
    )
    headers = {"accept": ", ".join(accepted)} if accepted else {}
    for name, parameter in endpoint.parameters.items():
        if (value := arguments.get(name)) is None:
            continue
        if parameter.place == "path":
            if (segment := _in_one_piece(parameter, value, _quoted)) in ("", ".", ".."):
                raise ToolError("input_invalid", f"{name}: {segment!r} would lead to another path.")
            path = path.replace(quote(f"{{{parameter.name}}}", safe="{}$"), segment)
        elif parameter.place == "header":
            headers[parameter.name] = _in_one_piece(parameter, value, str)
        else:
            (query if parameter.place == "query" else cookies).extend(_pairs(parameter, value))
    headers |= {"cookie": "; ".join(cookies)} if cookies else {}
    path, _, fixed = path.partition("?")
    request = {"path": path, "query": "&".join(filter(None, (fixed, *query))), "headers": headers}
    if endpoint.media is None or "body" not in arguments or "body" in endpoint.parameters:
        return request
    return request | _body(endpoint, endpoint.media, arguments["body"], headers)


def _body(endpoint: Endpoint, media: str, body: Any, headers: dict[str, str]) -> dict[str, Any]:
    if media == FORM or media.startswith("multipart/"):
        if not isinstance(body, dict):
            raise ToolError("input_invalid", "body: a form must be an object of fields.")
        fields = {name: value for name, value in body.items() if value is not None}
        if media != FORM:
            return {"files": [part for name, value in fields.items() for part in _parts(endpoint, name, value)]}
        usual = {
            name: Parameter(name, "query", "json" if isinstance(v, dict) else "form", True)
            for name, v in fields.items()
        }
        pairs = (
            pair for name, value in fields.items() for pair in _pairs(endpoint.encodings.get(name, usual[name]), value)
        )
        content, stated = "&".join(pairs).encode(), None
    else:
        content, stated = (json_bytes(body), None) if "json" in media else as_bytes(body)
    headers["content-type"] = stated or "application/octet-stream" if "*" in media else media
    return {"content": content}


def _parts(endpoint: Endpoint, name: str, value: Any) -> list[Any]:
    forms = list(endpoint.forms(endpoint.fields().get(name, {})))
    forms += [inner for form in forms if "items" in form for inner in endpoint.forms(form["items"])]
    parts: list[Any] = []
    is_file, media = any(form.get("format") == "binary" for form in forms), endpoint.part_types.get(name)
    media = None if "*" in (media or "") else media
    whole = not isinstance(value, list) or (
        not is_file and ("json" in (media or "") or any(isinstance(e, dict) for e in value))
    )
    for each in [value] if whole else value:
        content, stated = as_bytes(each)
        if is_file or stated:
            kind = stated if stated not in (None, "application/octet-stream") else media or "application/octet-stream"
            parts.append((name, (name + (mimetypes.guess_extension(kind or "") or ""), content, kind)))
        else:
            parts.append(
                (name, (None, content, media or ("application/json" if isinstance(each, dict | list) else None)))
            )
    return parts


def _in_one_piece(parameter: Parameter, value: Any, escaped: Callable[[str], str]) -> str:
    """The styles simple, label and matrix."""
    items = _items(parameter, value, escaped)
    if parameter.style == "label":
        return "." + ("." if parameter.explode else ",").join(items)
    if parameter.style != "matrix":
        return _SEPARATORS.get(parameter.style, ",").join(items)
    if not parameter.explode:
        return f";{parameter.name}={','.join(items)}"
    return "".join(f";{each}" if isinstance(value, dict) else f";{parameter.name}={each}" for each in items)


def _pairs(parameter: Parameter, value: Any) -> list[str]:
    """The style form, and those that only a query has."""
    name = _quoted(parameter.name)
    if parameter.style == "deepObject" and isinstance(value, dict | list):
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        inner = ((Parameter(f"{parameter.name}[{key}]", "query", "deepObject", True), each) for key, each in parts)
        return [pair for each in inner for pair in _pairs(*each)]
    items = _items(parameter, value, _quoted)
    if not parameter.explode:
        return [f"{name}={_SEPARATORS.get(parameter.style, ',').join(items)}"]
    return items if isinstance(value, dict) and parameter.style != "json" else [f"{name}={each}" for each in items]


def _items(parameter: Parameter, value: Any, escaped: Callable[[str], str]) -> list[str]:
    if parameter.style == "json":
        return [escaped(json_bytes(value).decode())]
    if isinstance(value, dict):
        return [
            f"{escaped(key)}{'=' if parameter.explode else ','}{escaped(as_text(each))}" for key, each in value.items()
        ]
    return [escaped(as_text(each)) for each in (value if isinstance(value, list) else [value])]
