"""Turns a submitted form into a call of one of the owner's operations."""

import hashlib
from typing import Any

import msgspec
from starlette.datastructures import ImmutableMultiDict

from vaultwire.adapters.console.page_request import PageRequest
from vaultwire.adapters.console.rights import SHOWN_PREFIX, describe_changes_elsewhere
from vaultwire.adapters.console.sessions import Flash
from vaultwire.schemas.config import TrustRule
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.agents import IssuedToken
from vaultwire.schemas.operations.base import Answer
from vaultwire.schemas.operations.memory import RememberResult
from vaultwire.schemas.operations.writes import WriteResult

Form = ImmutableMultiDict[str, str]

_CLAIM_VERBS = {"correct": "Corrected", "retract": "Retracted", "pin": "Pinned", "unpin": "Unpinned"}
_CLAIM_VERBS |= {"settle": "Settled"}
_REQUIRES_SHOWN = ("review_approve", "lint_fix", *_CLAIM_VERBS)
_ALLOWED_OPERATIONS = {
    *_REQUIRES_SHOWN,
    *("review_reject", "review_revise", "review_edit", "lint_report", "console_silence", "policy", "trust", "undo"),
    *("agent_add", "agent_set", "agent_rotate", "agent_revoke", "agent_approve", "agent_deny"),
}


async def run_action(request: PageRequest, operation: str, form: Form) -> Flash:
    is_edited = hash_text(form.get("text", "")) != form.get("_text_hash")
    try:
        if operation == "review_approve" and "text" in form:
            if is_edited:
                return await _save_edit(request, form)
            if "_edit" in form:
                return Flash("The text is as it was, so nothing was saved.", stays=True)
        arguments = _parse_form_arguments(operation, form)
        changed_elsewhere = await describe_changes_elsewhere(request, operation, form)
        if operation in ("policy", "agent_set") and not arguments.keys() - {"name"}:
            flash = Flash("You changed nothing, so nothing was saved.")
        else:
            flash = _describe_answer(operation, await request.call_audited(operation, arguments))
        flash.warning = " ".join(filter(None, [changed_elsewhere, flash.warning])) or None
    except Refusal as refusal:
        flash = Flash(str(refusal), failed=True)
    if flash.failed:
        flash.entered = {name: value for name, value in form.items() if name != "text" or is_edited}
    elif form.get("_trust"):
        await _add_trust_rules(request, form["_trust"], flash)
    return flash


def hash_text(text: str) -> str:
    """Tells whether a text area was edited. It ignores what a browser changes by itself: line endings, and NUL."""
    sent = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")
    return hashlib.sha256(sent.encode(errors="backslashreplace")).hexdigest()


async def _save_edit(request: PageRequest, form: Form) -> Flash:
    """The owner has not seen the diff of the edited text, and does not want the one that was shown."""
    await request.call_audited("review_edit", {"id": form.get("ids"), "text": form["text"]})
    return Flash("Your edit is saved, and this is its diff. Nothing is applied until you approve it.", stays=True)


async def _add_trust_rules(request: PageRequest, encoded: str, flash: Flash) -> None:
    try:
        for rule in msgspec.json.decode(encoded, type=list[TrustRule]):
            await request.call_audited("trust", msgspec.to_builtins(rule))
            flash.message += f" From now on, {rule.describe()} without review."
    except (Refusal, msgspec.DecodeError) as error:
        flash.warning = f"The trust rule was not saved. {error}"


def _describe_answer(operation: str, answer: Answer) -> Flash:
    flash = Flash(getattr(answer, "message", None) or "Saved. It applies at once.", warning=answer.warning)
    if isinstance(answer, WriteResult):
        flash.operation, flash.failed = answer.operation, answer.outcome == "blocked"
    if isinstance(answer, RememberResult) and answer.outcome == "saved":
        flash.message = f"{_CLAIM_VERBS[operation]} `{answer.claim}`."
    if isinstance(answer, IssuedToken):
        flash.message, flash.token = f"This is the token of {answer.name}. It is shown only this once.", answer.token
    return flash


def _parse_form_arguments(operation: str, form: Form) -> dict[str, Any]:
    """Fields that start with `_` are not arguments. If a name is repeated, its last value counts."""
    if operation not in _ALLOWED_OPERATIONS:
        raise Refusal(f"The console has no action `{operation[:80]}`.")
    # A setting that was left as the page showed it may have been changed elsewhere since.
    fields = {name: value for name, value in form.items() if name[:1] != "_" and value != form.get(SHOWN_PREFIX + name)}
    arguments: dict[str, Any] = {name: value for name, value in fields.items() if value}
    if (operation in _REQUIRES_SHOWN or "since" in arguments) and "shown" not in arguments:
        raise Refusal("Nothing was applied, since the form does not say which diff you saw. Look at it again.")
    if "ids" in form:
        arguments["ids"] = form.getlist("ids")
    if operation in _CLAIM_VERBS:
        arguments["shown"] = form.getlist("shown")
    if operation == "review_approve":
        arguments.pop("text", None)
    if "folders" in fields:
        arguments["folders"] = [line.strip() for line in form["folders"].split("\n") if line.strip()]
        if "whole_vault" in fields:  # A remote client's form, in which an empty list does not mean the whole vault.
            if bool(arguments["folders"]) == (fields["whole_vault"] == "true"):
                raise Refusal("This client is on another machine. Either list its folders, or tick the whole vault.")
        elif operation != "agent_add":
            arguments["whole_vault"] = not arguments["folders"]
    if "replace" in arguments:  # The field for a new agent's name is sent whichever is chosen.
        arguments.pop("name", None)
    return arguments
