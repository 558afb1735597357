"""Builds a command from a row of the table of operations."""

import json
import os
import sys
from functools import partial, update_wrapper
from typing import Any, NoReturn

import click
from msgspec import inspect

from vaultwire.adapters.cli.options import locate_chosen_vault, shared_options
from vaultwire.adapters.cli.owner_calls import call_daemon, print_and_exit
from vaultwire.adapters.cli.path_arguments import resolve_path_arguments
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.base import Operation


def build_command(operation: Operation, name: str | None = None) -> click.Command:
    """`name` overrides the name of a command in a group, such as `list` for `review_list`."""

    struct = inspect.type_info(operation.input)
    assert isinstance(struct, inspect.StructType)
    fields = {field.name: field for field in struct.fields}
    ordered = [*operation.arguments, *(name for name in fields if name not in operation.arguments)]
    parameters = [_build_parameter(fields[name], name in operation.arguments) for name in ordered]
    argument_help = [_describe_argument(fields[name]) for name in operation.arguments]
    return click.Command(
        name or operation.name.replace("_", "-"),
        callback=partial(run_operation, operation),
        params=[*parameters, *shared_options()],
        help="\n\n".join([operation.summary, *argument_help]),
    )


def run_operation(operation: Operation, /, **options: Any) -> NoReturn:
    home = locate_chosen_vault()
    print_and_exit(call_daemon(home, operation, **resolve_path_arguments(home.root, to_arguments(options))))


def to_arguments(options: dict[str, Any]) -> dict[str, Any]:
    """Turn the values that click has parsed into an operation's arguments."""
    arguments = {name: value for name, value in options.items() if value not in (None, ())}
    if arguments.get("project", "").partition("/")[0] in (".", ".."):  # The daemon has another working folder.
        arguments["project"] = os.path.abspath(arguments["project"])
    # As the status of a task, `-` means cancelled.
    is_stdin = arguments.get("text") == "-" and arguments.get("op") != "set_task"
    return arguments | {"text": _read_stdin()} if is_stdin else arguments


def _read_stdin() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal("Standard input is not UTF-8 text.") from None


def _describe_argument(field: inspect.Field) -> str:
    kind, description = _unwrap_type(field.name, field.type)
    choices = f" One of: {', '.join(map(str, kind.values))}." if isinstance(kind, inspect.LiteralType) else ""
    return f"{field.name.upper()}: {description}{choices}"


def _build_parameter(field: inspect.Field, positional: bool) -> click.Parameter:
    kind, description = _unwrap_type(field.name, field.type)
    is_list = isinstance(kind, inspect.VarTupleType)
    if positional and field.name == "query":  # Its words need no quotes.
        return click.Argument(["query"], required=field.required, nargs=-1, callback=_join_words)
    if positional:
        return click.Argument([field.name], required=field.required, nargs=-1 if is_list else 1)
    flag = "--" + field.name.replace("_", "-")
    if isinstance(kind, inspect.BoolType):
        negation = f"/--no-{flag[2:]}" if field.default is not False else ""
        return click.Option([flag + negation], is_flag=True, default=None, help=description)
    metavar = None
    value: Any = float if isinstance(kind, inspect.FloatType) else int if isinstance(kind, inspect.IntType) else str
    if isinstance(kind, inspect.LiteralType):
        value = click.Choice(kind.values)
    if not field.required and field.default:
        description += f" Default: {str(field.default).removesuffix('.')}."
    item = _unwrap_type("", kind.item_type)[0] if isinstance(kind, inspect.VarTupleType) else None
    if isinstance(item, inspect.StructType):
        value, metavar = update_wrapper(partial(_parse_object, item.fields[0].name), _parse_object), "TEXT|JSON"
    description += " May be repeated." if is_list else ""
    return click.Option(
        [flag], type=value, required=field.required, multiple=is_list, metavar=metavar, help=description
    )


def _join_words(context: click.Context, parameter: click.Parameter, words: tuple[str, ...]) -> str | None:
    return " ".join(words) if words else None


def _parse_object(first_field: str, text: str) -> object:
    """Parse a JSON object. Plain text is short for an object with only its first field."""
    return json.loads(text) if text.lstrip().startswith("{") else {first_field: text}


def _unwrap_type(name: str, kind: inspect.Type) -> tuple[inspect.Type, str]:
    """Return a field's type without `| None`, and its description."""
    description = ""
    while isinstance(kind, inspect.UnionType | inspect.Metadata):
        if isinstance(kind, inspect.Metadata):
            description = description or (kind.extra_json_schema or {}).get("description", "")
            kind = kind.type
        else:
            kind = kind.types[0]
    return kind, description + (" `-` reads standard input." if name == "text" else "")
