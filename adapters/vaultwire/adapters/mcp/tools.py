"""The table of operations as MCP tools."""

from base64 import b64encode
from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp_types import CallToolResult, ImageContent, TextContent, Tool, ToolAnnotations

from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.base import Answer, Operation, Path
from vaultwire.schemas.operations.reads import NoteText
from vaultwire.schemas.operations.writes import Text

# The tool list costs tokens in every conversation, and these keywords only repeat what an error would explain.
_OMITTED_KEYWORDS = ("title", "minLength", "maxLength", "minimum", "maxItems")
# These arguments recur in many tools, or say what they are. The commands' help and the reference have the full text.
_SELF_EXPLANATORY = (
    "limit offset cursor folder mention op view id related dry_run explain regex match_case max_chars format summary "
    "valid_from valid_to evidence key dismiss contradicts neighbours sources aliases tags period only pattern rule "
    "source "
    # These would repeat their own tool's description.
    "remember.text memory.claim edit_note.property triage.path start_task.goal capture_source.text "
    "save_pack.query save_pack.budget save_pack.project save_pack.tag"
)
_BRIEF_DESCRIPTIONS = dict.fromkeys(_SELF_EXPLANATORY.split(), "") | {
    "task": "From start_task.",
    "project": "Name or path.",
    "budget": "In tokens.",
    "tag": "All of these.",
    "force": "Despite similar ones.",
    "merge_into": "Add it to this note.",
    "template": "The owner's template to start from.",
}
_GENERIC_DESCRIPTIONS = {msgspec.json.schema(kind)["description"] for kind in (Path, Text)}


@cache
def describe_tool(operation: Operation) -> Tool:
    # No output schema: clients check each answer against it, which takes longer than the search does.
    return Tool(
        name=operation.name,
        description=operation.summary,
        input_schema=_shorten_schema(operation.name, build_input_schema(operation)),
        annotations=ToolAnnotations(
            read_only_hint=not operation.writes,
            destructive_hint=operation.writes and not operation.only_adds,
            open_world_hint=False,
        ),
    )


def build_input_schema(operation: Operation) -> dict[str, Any]:
    """Build a flat schema, with no `$ref` or `anyOf`, which some clients reject."""
    schema = msgspec.json.schema(operation.input)
    flat = _flatten_schema(schema, schema["$defs"])
    flat.pop("description", None)
    return flat


def build_result(answer: Answer) -> CallToolResult:
    """The result has no structured content yet. `add_structured_content` completes it."""
    images = []
    if isinstance(answer, NoteText) and (image := answer.image):
        images.append(ImageContent(data=b64encode(image.data).decode(), mime_type=image.mime_type))
        answer = msgspec.structs.replace(answer, image=msgspec.structs.replace(image, data=b""))
    return CallToolResult(content=[TextContent(text=msgspec.json.encode(answer).decode()), *images])


async def add_structured_content(
    embed_json: Callable[[str], object], context: ServerRequestContext[Any], call_next: CallNext
) -> HandlerResult:
    """Middleware that repeats a tool's JSON text as its structured content.

    The SDK validates and copies a handler's result several times on the event loop. Adding the structured content
    afterwards spares a large answer those passes.
    """
    result = await call_next(context)
    if context.method == "tools/call" and isinstance(result, dict) and not result.get("isError"):
        result["structuredContent"] = embed_json(result["content"][0]["text"])
    return result


def build_error_result(refusal: Refusal) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=str(refusal))], is_error=True)


def _shorten_schema(tool: str, schema: dict[str, Any]) -> dict[str, Any]:
    for name, field in schema["properties"].items():
        field.get("items", {}).pop("description", None)
        field.pop("maximum", None)
        description = _BRIEF_DESCRIPTIONS.get(name, field.pop("description", None))
        description = _BRIEF_DESCRIPTIONS.get(f"{tool}.{name}", description)
        if description and description not in _GENERIC_DESCRIPTIONS:
            field["description"] = description
    return schema


def _flatten_schema(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    flat = dict(schema)
    flat.pop("$defs", None)
    if options := flat.pop("anyOf", None):
        # Optional fields are `T | None`, and leaving a field out says the same as null.
        flat = next(option for option in options if option != {"type": "null"}) | flat
    if reference := flat.pop("$ref", None):
        flat = definitions[reference.rpartition("/")[2]] | flat
    if "properties" in flat:
        flat["properties"] = {name: _flatten_schema(field, definitions) for name, field in flat["properties"].items()}
        flat.pop("additionalProperties", None)
    if "items" in flat:
        flat["items"] = _flatten_schema(flat["items"], definitions)
    if "enum" in flat:
        flat["type"] = "string"
    if not flat.get("default"):
        flat.pop("default", None)
    return {key: value for key, value in flat.items() if key not in _OMITTED_KEYWORDS and value != []}
