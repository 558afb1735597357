"""Inputs and outputs of the operations that read."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from vaultwire.schemas.operations.base import Answer, Input, Offset, Path, PathText, ReadOperation, ServiceOperation

_MAX_NOTES = 20
ListLimit = Annotated[int, Meta(ge=1, le=5_000, description="The most entries in each list.")]


class StatusInput(Input, frozen=True):
    sync: Annotated[bool, Meta(description="First wait until all changes on disk are indexed.")] = False


class Progress(Struct):
    done: int
    total: int


class Polling(Struct):
    summary: str  # Why the vault is polled, and what that costs.
    scan_seconds: float
    pause_seconds: float
    watch_failed: bool  # Whether the system refused to watch the vault.


class Status(Answer):
    ready: bool
    notes: int
    pid: int | None
    vault: str
    version: str
    attachments: int
    findings: int
    watch: Literal["events", "polling", "off"]
    rescans: dict[str, int]  # Full scans since the start, by reason.
    problems: list[str]
    indexing: Progress | None = None
    semantic: Progress | None = None  # Notes that are embedded, if there is a model.
    layout: str | None = None
    config: str | None = None
    polling: Polling | None = None
    pdfs_waiting: int = 0  # PDFs whose text has not been extracted yet.


class ReadNoteInput(Input, frozen=True):
    path: Path
    section: (
        Annotated[str, Meta(description="Only this heading (`A#B`: B under A), `^block` or PDF `page=3`.")] | None
    ) = None
    outline: Annotated[bool, Meta(description="List the headings in place of the text.")] = False
    waiting: Annotated[bool, Meta(description="Include your edits that wait for review.")] = False
    also: Annotated[tuple[Path, ...], Meta(max_length=_MAX_NOTES, description="More notes to read at once.")] = ()
    offset: Offset = 0
    max_chars: Annotated[int, Meta(ge=1, le=200_000, description="The page size, in characters.")] | None = None


class OutlineHeading(Struct):
    level: int
    text: str
    line: int


class Image(Struct, omit_defaults=True):
    mime_type: str
    size: int
    data: bytes = b""  # Base64 in JSON. MCP sends it as image content instead.


class NoteText(Answer):
    path: str
    title: str
    text: str
    hash: str
    tags: list[str]
    aliases: list[str]
    line: int  # Where `text` starts.
    total_chars: int
    next_offset: int | None = None
    headings: list[OutlineHeading] | None = None  # With `outline`. Then `text` is empty, and offsets count headings.
    others: "list[NoteText] | None" = None  # The notes of `also`.
    unread: dict[str, str] | None = None  # Why one of `also` could not be read.
    page: int | None = None  # In a PDF, the page on which `text` starts.
    pages: int | None = None
    image: Image | None = None


class LinksInput(Input, frozen=True):
    path: Path
    depth: Annotated[int, Meta(ge=1, le=5, description="Above 1, also list notes this many links away.")] = 1
    context: Annotated[bool, Meta(description="Add the line around each backlink.")] = False
    limit: ListLimit | None = None
    offset: Offset = 0


class Neighbour(Struct):
    path: str
    depth: int


class BacklinkLine(Struct):
    path: str
    line: int
    text: str


class Links(Answer):
    path: str
    outgoing: list[str]
    backlinks: list[str]
    unresolved: list[str]
    totals: dict[str, int]
    neighbours: list[Neighbour] | None = None
    backlink_lines: list[BacklinkLine] | None = None  # With `context`: the first few of each of `backlinks`.
    next_offset: int | None = None


class BrowseInput(Input, frozen=True):
    folder: Annotated[PathText, Meta(description="The whole vault by default.")] | None = None
    only: (
        Annotated[Literal["folders", "files", "tags", "properties"], Meta(description="Give only this list.")] | None
    ) = None
    limit: ListLimit | None = None
    offset: Offset = 0


class FolderCount(Struct):
    path: str
    notes: int  # Both counts include its subfolders.
    files: int


class TagCount(Struct):
    name: str
    count: int


class PropertyCount(Struct):
    name: str
    type: str  # As a query names it: string, number, boolean, date, list, link or object.
    count: int


class FolderContents(Answer):
    """`folders` and `files` lie directly in the folder. The rest counts the notes in it and in its subfolders."""

    folder: str
    notes: int
    folders: list[FolderCount]
    files: list[str]
    tags: list[TagCount]
    properties: list[PropertyCount]
    totals: dict[str, int]  # The full length of each list.
    next_offset: int | None = None


STATUS = ServiceOperation(
    "status", "Report whether the index is ready, the vault's size, and any problems.", StatusInput, Status, agents=True
)
READ_NOTE = ReadOperation(
    "read_note",
    "Read a note, PDF, text file or image by its path, or a part of it. Gives the hash that an edit may need.",
    ReadNoteInput,
    NoteText,
    agents=True,
    arguments=("path",),
)
LINKS = ReadOperation(
    "links",
    "List a note's outgoing links, backlinks and unresolved links.",
    LinksInput,
    Links,
    agents=True,
    arguments=("path",),
)
BROWSE = ReadOperation(
    "browse",
    "List the folders, files, tags and typed properties of the vault or one folder, with counts. Use it to learn the "
    "names for a query.",
    BrowseInput,
    FolderContents,
    agents=True,
    arguments=("folder",),
)

OPERATIONS = (STATUS, BROWSE, READ_NOTE, LINKS)
