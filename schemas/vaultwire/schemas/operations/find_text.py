"""The operation that finds exact text."""

from typing import Annotated

from msgspec import Meta, Struct

from vaultwire.schemas import limits
from vaultwire.schemas.operations.base import Answer, Input, Offset, PathText, ReadOperation


class FindTextInput(Input, frozen=True):
    pattern: Annotated[str, Meta(min_length=1, max_length=limits.QUERY_CHARS, description="The text to find.")]
    regex: Annotated[bool, Meta(description="Read the pattern as a regular expression.")] = False
    match_case: Annotated[bool, Meta(description="Make the search case-sensitive.")] = False
    folder: Annotated[PathText, Meta(description="Only this folder or file.")] | None = None
    context: Annotated[int, Meta(ge=0, le=10, description="Lines around each match.")] = 0
    limit: Annotated[int, Meta(ge=1, le=10_000, description="The most lines to return.")] | None = None
    offset: Offset = 0


class TextMatch(Struct, omit_defaults=True):
    path: str
    line: int
    text: str  # A long line is cut around the match, with `…`.
    page: int | None = None  # In a PDF.
    before: list[str] = []
    after: list[str] = []


class TextMatches(Answer):
    matches: list[TextMatch]  # By path, and then by line.
    total: int  # Matching lines, whatever the page.
    files: int
    next_offset: int | None = None


FIND_TEXT = ReadOperation(
    "find_text",
    "List every line with an exact text, code or regular expression, in notes, PDFs and text files.",
    FindTextInput,
    TextMatches,
    agents=True,
    arguments=("pattern",),
)

OPERATIONS = (FIND_TEXT,)
