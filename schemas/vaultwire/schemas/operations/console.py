"""The operation that lets the owner's browser into the console, and those that only its pages need."""

from typing import Annotated, Literal

from msgspec import Meta

from vaultwire.schemas.findings import Finding
from vaultwire.schemas.operations.base import Answer, Input, Path, PathText, ReadOperation, ServiceOperation

CONSOLE_PATH = "/console"
SIGN_IN_PATH = "/sign-in"  # Under the console's path.
LINK_SECONDS = 300

IMAGE_URL = "image?path="  # Relative to a page.
IMAGE_TYPES = {name: f"image/{name}" for name in ("avif", "bmp", "gif", "jpeg", "png", "webp")}
IMAGE_TYPES |= {"jpg": "image/jpeg", "svg": "image/svg+xml"}
ID_PREFIX = "note-"  # Of every id in a rendered note.
PLACE_ID = f"{ID_PREFIX}place"  # The element at the line, heading or block that was asked for.
ALL_RULES = "*"

NameKind = Literal["agent", "base", "folder", "path", "project", "tag"]


class ConsoleLink(Answer):
    url: str  # It signs in one browser, once.


class RenderInput(Input, frozen=True):
    path: Path
    source: Annotated[bool, Meta(description="Show the text as it is written.")] = False
    line: Annotated[int, Meta(ge=1, description="Mark this line.")] | None = None
    fragment: Annotated[PathText, Meta(description="Mark this heading or `^block`.")] | None = None


class RenderedNote(Answer):
    path: str
    title: str
    html: str  # Sanitised. Empty for an attachment that cannot be shown.
    is_markdown: bool = False


class ImageInput(Input, frozen=True):
    path: Path


class Image(Answer):
    media_type: str
    data: bytes


class NamesInput(Input, frozen=True):
    kind: NameKind
    text: Annotated[PathText, Meta(description="A name, or a part of one.")] = ""


class NameLists(Answer):
    names: list[str]  # The closest few, best first.
    match: str | None  # The name that is clearly meant.


class TitleInput(Input, frozen=True):
    key: Annotated[str, Meta(description="The path of a note, or the id of a task or proposal.")]


class Title(Answer):
    title: str | None


class LintOverviewInput(Input, frozen=True):
    path: PathText | None = None
    rule: str | None = None


class LintOverview(Answer):
    recent: list[Finding]  # Those that appeared last while the daemon ran, newest first.
    silenced: list[tuple[str, str]]  # A rule and a place, which is empty for the whole vault.


class SilenceInput(Input, frozen=True):
    rule: Annotated[str, Meta(description="A rule's id, or `*` for all.")]
    path: Annotated[PathText, Meta(description="A note or folder. Default: the whole vault.")] = ""
    remove: Annotated[bool, Meta(description="Report it again.")] = False


class SilenceResult(Answer):
    message: str


CONSOLE = ServiceOperation("console", "Make a one-time link to the console.", Input, ConsoleLink)
CONSOLE_NOTE = ReadOperation("console_note", "Render a note as HTML.", RenderInput, RenderedNote)
CONSOLE_IMAGE = ServiceOperation("console_image", "Read an image that a note shows.", ImageInput, Image)
CONSOLE_NAMES = ServiceOperation("console_names", "Complete a name in a filter.", NamesInput, NameLists)
CONSOLE_TITLE = ReadOperation("console_title", "Find the title that an id or path stands for.", TitleInput, Title)
CONSOLE_LINT = ReadOperation(
    "console_lint", "List the newest findings, and what is silenced.", LintOverviewInput, LintOverview
)
CONSOLE_SILENCE = ServiceOperation(
    "console_silence", "Stop reporting a rule, everywhere or in one place.", SilenceInput, SilenceResult
)

PAGE_OPERATIONS = (CONSOLE_NOTE, CONSOLE_IMAGE, CONSOLE_NAMES, CONSOLE_TITLE, CONSOLE_LINT, CONSOLE_SILENCE)
OPERATIONS = (CONSOLE, *PAGE_OPERATIONS)
