"""The owner's operations on agents and their credentials."""

from typing import Annotated

from msgspec import Meta, Struct

from vaultwire.schemas.operations.base import Answer, Input, Path, ServiceOperation

Name = Annotated[str, Meta(max_length=100, description="The agent's name.")]
Code = Annotated[str, Meta(max_length=100, description="The code that the waiting page shows.")]
ReadOnly = Annotated[bool, Meta(description="Allow it to read, but not to write.")]
Folders = Annotated[
    tuple[Path, ...], Meta(max_length=100, description="Limit it to this folder. It can see nothing outside.")
]


class AgentNameInput(Input, frozen=True):
    name: Name


class AgentAddInput(AgentNameInput, frozen=True):
    read_only: ReadOnly = False
    folders: Folders = ()


class AgentSetInput(AgentNameInput, frozen=True):
    read_only: ReadOnly | None = None
    folders: Folders = ()
    whole_vault: Annotated[bool, Meta(description="Remove its folder limits.")] = False


class CodeInput(Input, frozen=True):
    code: Code


class ApproveInput(CodeInput, frozen=True):
    name: Annotated[Name, Meta(description="The agent to use or create. Default: the client's name.")] | None = None
    replace: Annotated[Name, Meta(description="Use this agent, and end its earlier OAuth sign-ins.")] | None = None
    read_only: ReadOnly | None = None
    folders: Folders = ()
    whole_vault: Annotated[bool, Meta(description="Give it the whole vault, with no folder limits.")] = False


class AgentInfo(Struct):
    name: str
    read_only: bool
    folders: tuple[str, ...]
    created_at: str
    has_token: bool
    oauth_clients: list[str]  # By the names that they give themselves.
    missing_folders: tuple[str, ...] = ()  # Those of `folders` that the vault does not have.


class PendingClient(Struct):
    """An OAuth client that asks for access."""

    code: str
    client: str  # The name that the client gives itself, which nothing verifies.
    redirect_uri: str
    asked_at: str
    earlier: AgentInfo | None = None  # The agent that a client of this name signed in as before.
    remote: bool = False  # It came through `public_url`, so the owner must choose its folders.


class UnfinishedSignIn(Struct):
    """An OAuth client that is allowed, but whose waiting page has not come back for the answer."""

    client: str
    agent: str
    ticket: str | None  # The last part of that page's address. None if the page is on another machine.


class AgentList(Answer):
    agents: list[AgentInfo]
    waiting: list[PendingClient]
    port: int | None
    url: str | None
    problem: str | None  # Why there is no `url`, and the remedy.
    unfinished: list[UnfinishedSignIn] = []
    public_url: str | None = None


class IssuedToken(Answer):
    agent: AgentInfo
    name: str
    token: str
    url: str | None  # If there is none, `warning` says why.


class AgentChange(Answer):
    message: str
    agent: AgentInfo | None = None


AGENT_ADD = ServiceOperation(
    "agent_add",
    "Register an agent, and show its token. The token is shown only once.",
    AgentAddInput,
    IssuedToken,
    arguments=("name",),
)
AGENT_LIST = ServiceOperation(
    "agent_list", "List the agents, the clients that ask for access, and the HTTP address.", Input, AgentList
)
AGENT_SET = ServiceOperation(
    "agent_set",
    "Change what an agent may see and do. Its open sessions follow.",
    AgentSetInput,
    AgentChange,
    arguments=("name",),
)
AGENT_ROTATE = ServiceOperation(
    "agent_rotate",
    "Give an agent a new token, and revoke its other credentials.",
    AgentNameInput,
    IssuedToken,
    arguments=("name",),
)
AGENT_REVOKE = ServiceOperation(
    "agent_revoke", "Remove an agent, and end its sessions.", AgentNameInput, AgentChange, arguments=("name",)
)
AGENT_APPROVE = ServiceOperation(
    "agent_approve",
    "Approve an OAuth client that is waiting for access.",
    ApproveInput,
    AgentChange,
    arguments=("code",),
)
AGENT_DENY = ServiceOperation(
    "agent_deny", "Deny an OAuth client that is waiting for access.", CodeInput, AgentChange, arguments=("code",)
)

OPERATIONS = (AGENT_ADD, AGENT_LIST, AGENT_SET, AGENT_ROTATE, AGENT_REVOKE, AGENT_APPROVE, AGENT_DENY)
