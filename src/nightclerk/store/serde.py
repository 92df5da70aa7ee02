"""LangGraph's serialiser, made to fail by name where it would hand back the wrong type."""

from importlib import import_module
from typing import Any

import ormsgpack
from langgraph.checkpoint.serde import jsonplus

from nightclerk.errors import NightclerkError

_NAMES_A_CLASS = {
    jsonplus.EXT_CONSTRUCTOR_SINGLE_ARG,
    jsonplus.EXT_CONSTRUCTOR_POS_ARGS,
    jsonplus.EXT_CONSTRUCTOR_KW_ARGS,
    jsonplus.EXT_PYDANTIC_V1,
    jsonplus.EXT_PYDANTIC_V2,
}


class StoredTypeError(NightclerkError):
    """A stored value's class is gone, or no longer takes the stored fields."""


class Serde(jsonplus.JsonPlusSerializer):
    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        if data[0] != "msgpack":
            return super().loads_typed(data)
        problems: list[str] = []

        def unpack(raw: bytes) -> Any:
            return ormsgpack.unpackb(raw, ext_hook=revive, option=ormsgpack.OPT_NON_STR_KEYS)

        # The unpacker replaces whatever a hook raises with an error of its own, so problems are collected.
        def revive(code: int, raw: bytes) -> Any:
            if code == jsonplus.EXT_DELTA_SNAPSHOT:
                return type(self._unpack_ext_hook(code, b"\xc0"))(unpack(raw))
            if code not in _NAMES_A_CLASS:
                return self._unpack_ext_hook(code, raw)
            module, name, fields, *_ = unpack(raw)
            if module == "langgraph.types" and name == "Send":
                return jsonplus._send_from_args(fields)
            try:
                return _build(code, getattr(import_module(module), name), fields)
            except Exception as error:
                problems.append(f"{module}.{name} ({type(error).__name__}: {error})")
                return None

        value = unpack(data[1])
        if problems:
            raise StoredTypeError(
                f"A stored value cannot be rebuilt as {problems[0]}. Restore that class, or cancel the run."
            )
        return value


def _build(code: int, cls: Any, fields: Any) -> Any:
    if code == jsonplus.EXT_CONSTRUCTOR_SINGLE_ARG:
        return cls(fields)
    if code == jsonplus.EXT_CONSTRUCTOR_POS_ARGS:
        return cls(*fields)
    if code == jsonplus.EXT_PYDANTIC_V2:
        return cls.model_validate(fields, by_name=True)
    return cls(**fields)


SERDE = Serde()
