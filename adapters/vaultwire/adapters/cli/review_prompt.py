"""The interactive review queue, with one key for each decision."""

from collections.abc import Iterator
from contextlib import suppress

import click
import msgspec

from vaultwire.adapters.cli.owner_calls import call_daemon
from vaultwire.adapters.cli.render import print_answer
from vaultwire.adapters.cli.terminal import print_notice, style_text
from vaultwire.ops.home import Home
from vaultwire.schemas import limits
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations import review
from vaultwire.schemas.operations.review import ProposalSummary, ReviewPreview
from vaultwire.schemas.wording import format_count

_KEYS = {
    "a": "approve",
    "t": "trust and approve",
    "r": "reject",
    "c": "comment for revision",
    "e": "edit",
    "o": "one by one",
    "v": "view all together",
    "s": "skip",
}


class _Quit(Exception):
    pass


def review_interactively(home: Home) -> None:
    seen: set[str] = set()
    split: set[str] = set()  # Proposals that the owner wants to review one by one.
    allows_batches = call_daemon(home, review.POLICY).policy.notes != "review_each"
    key = ""
    with suppress(_Quit):
        while waiting := [proposal for proposal in _list_pending(home) if proposal.id not in seen]:
            click.secho(f"\n── {format_count(len(waiting), 'proposal')} to go ".ljust(60, "─"), dim=True)
            first = waiting[0]
            related = [each for each in waiting if allows_batches and each.id not in split and _is_related(first, each)]
            batch = _preview_batch(home, waiting if key == "v" else [] if first.id in split else related)
            chosen = batch.proposals if batch else [first]
            key = _prompt_decision(home, chosen, batch, allows_batches and key != "v" and len(waiting) > len(chosen))
            if key != "v":
                (split if key == "o" else seen).update(proposal.id for proposal in chosen)
    remaining = len(list(_list_pending(home)))
    print_notice(f"{format_count(remaining, 'proposal')} left for later." if remaining else "Nothing waits for review.")


def _list_pending(home: Home) -> Iterator[ProposalSummary]:
    answer = call_daemon(home, review.REVIEW_LIST, limit=limits.OPEN_PROPOSALS)
    return (proposal for proposal in answer.proposals if proposal.state == "pending")


def _is_related(first: ProposalSummary, other: ProposalSummary) -> bool:
    """Whether they are from one task, or are one agent's changes of one note."""
    return other.agent == first.agent and (
        other.target == first.target or bool(first.task and other.task == first.task)
    )


def _preview_batch(home: Home, proposals: list[ProposalSummary]) -> ReviewPreview | None:
    with suppress(Refusal):  # None of them applies. Each is then shown alone, with the reason.
        if ids := [proposal.id for proposal in proposals[: limits.BATCH_PROPOSALS]]:
            return call_daemon(home, review.REVIEW_SHOW, ids=ids)
    return None


def _prompt_decision(
    home: Home, proposals: list[ProposalSummary], preview: ReviewPreview | None, has_more: bool
) -> str:
    """Ask for a decision, and carry it out. Returns the key that the owner chose."""
    ids = [proposal.id for proposal in proposals]
    edited = None  # If an edit is refused, the next one starts from it.
    while True:
        try:
            print_answer(preview := preview or call_daemon(home, review.REVIEW_SHOW, ids=ids))
        except Refusal as refusal:
            print_notice(str(refusal), "red")
        try:
            if preview and preview.trust:
                print_notice(f"With [t], from now on {' and '.join(rule.describe() for rule in preview.trust)}.")
            match key := _read_key(_list_keys(preview, is_batch=len(ids) > 1, has_more=has_more)):
                case "a" | "t" if preview:
                    print_answer(call_daemon(home, review.REVIEW_APPROVE, ids=ids, shown=preview.shown))
                    for rule in preview.trust if key == "t" else ():
                        print_answer(call_daemon(home, review.TRUST, **msgspec.to_builtins(rule)))
                case "r":
                    comment = click.prompt("Why (optional)", default="", show_default=False)
                    print_answer(call_daemon(home, review.REVIEW_REJECT, ids=ids, comment=comment or None))
                case "c":
                    comment = click.prompt("What should change")
                    print_answer(call_daemon(home, review.REVIEW_REVISE, id=ids[0], comment=comment))
                case "e" if preview:
                    if (text := click.edit(edited or preview.text, extension=".md")) is not None:
                        edited = text
                        call_daemon(home, review.REVIEW_EDIT, id=ids[0], text=text)
                    preview = None
                    continue
            return key
        except Refusal as refusal:
            print_notice(str(refusal), "red")
            preview = None


def _list_keys(preview: ReviewPreview | None, is_batch: bool, has_more: bool) -> str:
    """A proposal that cannot be previewed cannot be approved either."""
    approving = "" if preview is None else "at" if preview.trust else "a"
    others = "ro" if is_batch else "rce" if preview and preview.text is not None else "rc"
    return f"{approving}{others}{'v' if has_more else ''}s"


def _read_key(keys: str) -> str:
    choices = [*(_KEYS[key] for key in keys), "quit"]
    click.echo("  ".join(style_text(f"[{choice[0]}]", bold=True) + choice[1:] for choice in choices))
    while (key := click.getchar().lower()) not in (*keys, "q"):
        pass
    if key == "q":
        raise _Quit
    return key
