"""Reads an element or a field of a value, and calls a method on it. Both depend on the type that it has at run time."""

from collections.abc import Sequence

from vaultwire.engine import paths
from vaultwire.engine.query import functions, operators
from vaultwire.engine.query.files import FILE_FIELDS, VaultReader
from vaultwire.engine.query.values import TYPE_NAMES, EvaluationError, File, Value, describe_value, to_text
from vaultwire.schemas.wording import suggest_name

# On a missing property these are false, and other methods give null.
PREDICATES = frozenset(
    {"contains", "containsAll", "containsAny", "startsWith", "endsWith", "hasTag", "hasLink", "linksTo"}
)


def call_method(vault: VaultReader, name: str, receiver: Value, *arguments: Value) -> Value:
    if method := functions.METHODS[name].get(TYPE_NAMES[type(receiver)]):
        return method(vault, receiver, *arguments)
    if receiver is None:
        return False if name in PREDICATES else None
    return call_method(vault, name, _coerce_receiver(vault, name, receiver, arguments), *arguments)


def read_element(vault: VaultReader, container: Value, key: Value) -> Value:
    """`container[key]` or `container.key`."""
    type_name = TYPE_NAMES[type(container)]
    if container is None or key is None:
        return None
    if isinstance(container, dict):
        name = to_text(key)
        return container.get(name, next((v for k, v in container.items() if paths.fold(k) == paths.fold(name)), None))
    if isinstance(key, float):
        items = container if isinstance(container, list | str) else [container]
        return items[int(key)] if -len(items) <= key < len(items) else None
    key = to_text(key)
    if type_name in ("file", "link") and key in FILE_FIELDS:
        return container.path and FILE_FIELDS[key](vault, container.path)
    fields = functions.FIELDS.get(type_name, {})
    if key in fields:
        return float(fields[key](container))
    if key == "length":  # A single value stands for a list of one.
        return 1.0
    hint = suggest_name(key, FILE_FIELDS if type_name in ("file", "link") else fields)
    hint = hint or (f" For a property, write `.properties.{key[:40]}`." if type_name in ("file", "link") else "")
    raise EvaluationError(f"`{key[:40]}` is not a field of {describe_value(container)}.{hint}")


def _coerce_receiver(vault: VaultReader, name: str, receiver: Value, arguments: Sequence[Value]) -> Value:
    """The receiver as a type that has this method. Properties are typed loosely, so the same one varies by note."""
    type_name, by_type = TYPE_NAMES[type(receiver)], functions.METHODS[name]
    if isinstance(receiver, list) and len(receiver) <= 1:
        return next(iter(receiver), None)
    if type_name == "link" and "file" in by_type:
        return receiver.path and File(receiver.path)
    if type_name == "string" and "link" in by_type:
        return vault.parse_link(receiver)
    if type_name not in ("list", "object"):
        if "string" in by_type and not any(TYPE_NAMES[type(argument)] in ("link", "file") for argument in arguments):
            return to_text(receiver)
        if "list" in by_type:
            return [receiver]
        if "number" in by_type and type_name == "string":
            return operators.to_number(receiver)
        if "date" in by_type and (moment := functions.FUNCTIONS["date"](vault, receiver)) and type_name != "number":
            return moment
    raise EvaluationError(f"`{name}` is a method of a {' or '.join(by_type)}, not of {describe_value(receiver)}.")
