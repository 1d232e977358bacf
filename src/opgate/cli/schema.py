"""`opgate schema`: a JSON Schema for editors. It admits the spellings that opgate does."""

from typing import Any

from pydantic import TypeAdapter

from opgate.config import schema as config_schema
from opgate.config.schema import ConfigFile, TargetEntry
from opgate.documents import descriptions
from opgate.errors import UserError, unknown
from opgate.library import schema as library_schema
from opgate.library.schema import BindingEntry, BindingsFile, IssuesFile

_FILES = {"config": ConfigFile, "bindings": BindingsFile, "known_issues": IssuesFile}
_SCALAR = {"type": ["string", "number", "boolean"]}


def schema(name: str) -> dict[str, Any]:
    if name not in _FILES:
        raise UserError(unknown("kind of file", name, _FILES))
    found = TypeAdapter(_FILES[name]).json_schema()
    keys = found["properties"]
    # These two are checked later than their file, so its own type says nothing of them.
    if name == "config":
        # A library may add keys of its own to its targets.
        keys["targets"]["additionalProperties"] = _part(
            found, TargetEntry, additionalProperties=True
        )
    if name == "bindings":
        entry = _part(found, BindingEntry, required=[])
        found["$defs"]["BindingEntry"]["properties"]["use"] = {"type": "array", "items": _SCALAR}
        one = {"anyOf": [{"type": "string"}, entry]}
        keys["operators"]["additionalProperties"] = {
            "anyOf": [one, {"type": "array", "items": one}]
        }
        keys["defaults"] = keys["presets"]["additionalProperties"] = entry
    definitions = {key: _described(one, key) for key, one in found.pop("$defs").items()}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **_described(found, _FILES[name].__name__),
        "$defs": definitions,
    }


def _described(node: dict[str, Any], name: str) -> dict[str, Any]:
    """With what each key means, for an editor to show."""
    found: dict[str, Any] = _lenient(node)
    kind = getattr(config_schema, name, None) or getattr(library_schema, name)
    for key, text in descriptions.inherited(kind).items():
        found["properties"][key] = {**found["properties"][key], "description": text}
    return found


def _part(whole: dict[str, Any], kind: type, **changes: Any) -> dict[str, str]:
    own = TypeAdapter(kind).json_schema()
    whole["$defs"] |= {**own.pop("$defs", {}), kind.__name__: own | changes}
    return {"$ref": f"#/$defs/{kind.__name__}"}


def _lenient(node: Any) -> Any:
    """Any scalar may stand for text or a number, one item for a list, and nothing for either."""
    if not isinstance(node, dict):
        return node
    own = {
        key: value
        for key, value in node.items()
        if key not in ("title", "prefixItems", "minItems", "maxItems")
    }
    for key in own.keys() & {"items", "additionalProperties"}:
        own[key] = _lenient(own[key])
    if "properties" in own:
        own["properties"] = {key: _lenient(one) for key, one in own["properties"].items()}
    if "anyOf" in own:
        own["anyOf"] = list(map(_lenient, own["anyOf"]))
    return _lenient_type(own)


def _lenient_type(node: dict[str, Any]) -> dict[str, Any]:
    kind = node.get("type")
    if kind == "array":
        item = node.get("items", True)
        return {
            "anyOf": [node | {"items": {"anyOf": [item, node]}}, item, {"type": ["string", "null"]}]
        }
    if kind == "object":
        return node | {"type": ["object", "null"]}
    if kind in ("string", "integer", "number", "boolean"):
        return node | {
            "type": list(
                dict.fromkeys([kind, "string", *_SCALAR["type"] * (kind == "string"), "null"])
            )
        }
    return node
