"""Operations that search."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from vaultwire.schemas import limits
from vaultwire.schemas.memory import Scope
from vaultwire.schemas.operations.base import (
    Answer,
    Input,
    Offset,
    PathText,
    ProjectName,
    ReadOperation,
    WriteOperation,
)
from vaultwire.schemas.operations.writes import WriteInput, WriteResult

Origin = Literal["person", "agent", "source"]
Role = Literal["memory", "passage", "linked"]
_Short = Annotated[str, Meta(max_length=200)]
_Query = Annotated[str, Meta(max_length=limits.QUERY_CHARS, description='Words, a question, or an "exact phrase".')]
_Folder = Annotated[PathText, Meta(description="Only this folder and its subfolders.")]
_Budget = Annotated[int, Meta(ge=100, le=50_000, description="The most tokens to return.")]
_Tags = Annotated[
    tuple[_Short, ...], Meta(max_length=20, description="Only notes with all of these tags or their subtags.")
]


class RecallInput(Input, frozen=True):
    query: _Query | None = None
    also: Annotated[
        tuple[Annotated[str, Meta(max_length=1_000)], ...],
        Meta(max_length=8, description="Other phrasings of the query, such as synonyms or translations."),
    ] = ()
    folder: _Folder | None = None
    tag: _Tags = ()
    kind: Annotated[_Short, Meta(description="Only this kind, such as person, task or memory.")] | None = None
    status: Annotated[_Short, Meta(description="Only this status, such as active.")] | None = None
    property: Annotated[
        tuple[_Short, ...], Meta(max_length=20, description="Only notes with `name` or `name=value`.")
    ] = ()
    since: Annotated[_Short, Meta(description="Only from this date.")] | None = None
    until: Annotated[_Short, Meta(description="Only up to this date.")] | None = None
    scope: Annotated[Scope, Meta(description="Search only this memory, and no notes.")] | None = None
    project: ProjectName | None = None
    history: Annotated[bool, Meta(description="Include superseded and retracted memory.")] = False
    explain: Annotated[bool, Meta(description="Add the parts of each score.")] = False
    neighbours: Annotated[bool, Meta(description="Add each hit's linked notes.")] = False
    limit: Annotated[int, Meta(ge=1, le=100, description="The most hits to return. Default: up to 10.")] | None = None
    offset: Annotated[Offset, Meta(le=10_000)] = 0


class ScoreParts(Struct):
    """score = (words + passage + name + time + meaning + exact) × weight × freshness"""

    score: float
    words: float  # BM25 over names, headings, tags and text, with feedback terms for a topic.
    passage: float  # The words lie close together.
    name: float  # The query is the note's name or alias, or one typo away from it.
    time: float  # The note is of the time that the query names.
    meaning: float
    weight: float  # A factor for the note's kind and state.
    freshness: float
    exact: float = 0.0  # The note has the query's words in order and as typed. It lifts the note above those without.


class Hit(Struct, omit_defaults=True):
    path: str
    title: str
    excerpt: str
    line: int
    date: str | None
    state: str  # A record's state, or for a note `live`, `stale`, or a status such as `archived`.
    origin: Origin
    heading: str | None = None
    page: int | None = None  # In a PDF.
    partial: bool = False  # The note lacks some of the query's words, as they were typed.
    id: str | None = None  # Of a memory record.
    reasons: ScoreParts | None = None
    neighbours: list[str] | None = None


class RecallResult(Answer):
    hits: list[Hit]
    next_offset: int | None = None
    waiting: int = 0  # How many proposals match. Their text stays out until they are approved.


class PackInput(Input, frozen=True):
    query: _Query
    budget: _Budget = 2_000
    project: ProjectName | None = None
    folder: _Folder | None = None
    tag: _Tags = ()


class SavePackInput(WriteInput, frozen=True):
    query: _Query
    budget: _Budget = 2_000
    project: ProjectName | None = None
    folder: _Folder | None = None
    tag: _Tags = ()


class Citation(Struct, omit_defaults=True):
    path: str
    line: int
    role: Role
    flag: str | None = None  # Its state, unless that is `live` or `current`.
    page: int | None = None  # In a PDF.


class ContextPack(Answer):
    text: str  # Markdown. The budget is for this.
    tokens: int  # An estimate that errs high.
    items: list[Citation]
    left_out: int  # Notes that match, or are linked, and did not fit.


RECALL = ReadOperation(
    "recall",
    "Search notes, PDFs and memory by topic or question. Gives the best matches first, with excerpts. With filters "
    "and no query, it lists the newest.",
    RecallInput,
    RecallResult,
    agents=True,
    arguments=("query",),
)
CONTEXT_PACK = ReadOperation(
    "context_pack",
    "Gather the best passages and memory on a subject as one cited text, within a token budget. Use it instead of "
    "reading several notes.",
    PackInput,
    ContextPack,
    agents=True,
    arguments=("query",),
)
SAVE_PACK = WriteOperation(
    "save_pack",
    "Save what context_pack gives for the same arguments as a note.",
    SavePackInput,
    WriteResult,
    agents=True,
    only_adds=True,
    arguments=("query",),
)

OPERATIONS = (RECALL, CONTEXT_PACK, SAVE_PACK)
