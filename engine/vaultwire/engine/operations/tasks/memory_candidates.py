"""Plans the memories that an agent offers at the end of a task. The policy is applied to each separately."""

from typing import NamedTuple

from vaultwire.engine.access.secret_screen import screen_request
from vaultwire.engine.operations.memory.remember import remember_unchecked
from vaultwire.engine.planning.memory.duplicate_records import are_opposed, content_words
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.operations.memory import RememberInput, RememberResult
from vaultwire.schemas.operations.tasks import MemoryCandidate, MemoryOutcome
from vaultwire.schemas.plans import Plan


class _PlannedMemory(NamedTuple):
    number: int
    text: str
    words: frozenset[str]
    answer: RememberResult

    def repeats(self, other: "_PlannedMemory") -> bool:
        is_paraphrase = self.words == other.words and not are_opposed(self.text, other.text)
        is_same_claim = self.answer.claim == other.answer.claim
        return self.answer.project == other.answer.project and (is_same_claim or is_paraphrase)


def plan_memories(
    context: PlanContext, memories: tuple[MemoryCandidate, ...], project: str | None, task: str
) -> tuple[list[MemoryOutcome], list[Plan[RememberResult]]]:
    """A verdict for each memory, and the plans of those that write something. Each plan builds on the earlier ones."""
    context = context.fork()
    verdicts: list[MemoryOutcome] = []
    plans: list[Plan[RememberResult]] = []
    planned: list[_PlannedMemory] = []  # The generation does not hold these yet, so `remember` cannot see them.
    for number, memory in enumerate(memories, 1):
        request = RememberInput(
            memory.text, memory.scope, project, memory.claim, memory.kind, memory.supersedes, task=task
        )
        try:
            screen_request(request)
            plan = remember_unchecked(context, request)
            answer = plan.answer
            new = _PlannedMemory(number, memory.text, content_words(memory.text), answer)
            if plan.steps and (earlier := next((other.number for other in planned if new.repeats(other)), None)):
                message = f"Not saved: memory {earlier} of this call makes that claim."
                verdicts.append(MemoryOutcome("duplicate", message))
                continue
            context.files.for_review().admit_steps(plan.steps)
        except Refusal as refusal:
            verdicts.append(MemoryOutcome("blocked", str(refusal)))
            continue
        message = " ".join(filter(None, [answer.message, answer.warning]))
        verdicts.append(MemoryOutcome(answer.outcome, message, answer.id, answer.path, answer.proposal))
        if plan.steps:
            plans.append(plan)
            planned.append(new)
    return verdicts, plans
